"""`tuner prune`: which runs are outdated, judged by the spec as it is now."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tuner.api import places
from tuner.api.current import Current
from tuner.api.studies import checked_study
from tuner.core.errors import TunerError
from tuner.execution.store import Store
from tuner.execution.store.pruning import Pruning
from tuner.search.grid import requests_of


class Pruned(NamedTuple):
    runs: int
    is_shared: bool  # by untitled dicts, so that no run can be called outdated


def prune(source: Path, path: Path, unused: bool, dry_run: bool) -> Pruned:
    """Prune the store at `path`, which the user has named by the spec or store `source`."""
    spec = source if places.is_spec(source) else places.spec_of(path)
    study, requests = None, []
    if source == spec or spec.is_file():
        study = Current(checked_study(spec), path).study
        with suppress(TunerError):  # a spec for `refine` need have no grid
            requests = requests_of(study)
    with Store.reading(path) as store:
        pruning = Pruning(store, study, requests, unused)
    if pruning.runs and not dry_run:
        with Store.writing(path) as store:
            pruning = Pruning(store, study, requests, unused)  # it may have changed meanwhile
            pruning.carry_out()
    return Pruned(pruning.runs, pruning.is_shared)
