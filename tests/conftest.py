import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[1]))  # `benchmarks` is not installed


@pytest.fixture(scope="session", autouse=True)
def own_record_of_written_files(tmp_path_factory):
    """Keeps the digests of what tests write out of the developer's real record."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield
