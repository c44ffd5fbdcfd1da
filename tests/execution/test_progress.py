import warnings
from importlib.util import find_spec

import pytest

from tuner.execution import progress


@pytest.mark.skipif(bool(find_spec("ipywidgets")), reason="then the bar is drawn")
def test_a_notebook_without_ipywidgets_gets_no_warning(monkeypatch):
    monkeypatch.setattr(progress.console, "is_jupyter", True)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        with progress.progress_bar("Running", 2) as advance:
            advance(2)
    assert not caught
