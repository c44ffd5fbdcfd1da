import textwrap

import pytest

from tuner.api.studies import checked_study
from tuner.core.errors import TunerError


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    return write


@pytest.fixture
def load(write):
    return lambda text: checked_study(write("spec.toml", text))


@pytest.fixture
def refusal(load):
    """The message with which a spec, or its grid, is refused."""

    def refusal(text):
        with pytest.raises(TunerError) as caught:
            load(text).cells()
        return str(caught.value)

    return refusal
