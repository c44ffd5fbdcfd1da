"""`tuner.grid` and `tuner.refine`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from tuner.api import places
from tuner.api.current import Current
from tuner.api.places import StrPath
from tuner.api.studies import checked_study
from tuner.core.errors import TunerError
from tuner.execution import progress
from tuner.execution.runner import Options, Runner
from tuner.execution.store import read_results
from tuner.search import grid as search
from tuner.study.model import Study
from tuner.study.source import Spec

if TYPE_CHECKING:
    from tuner.api.report import Report


def grid(
    spec: Spec,
    *,
    store: StrPath | None = None,
    jobs: int | None = None,
    runs: int | None = None,
    race: bool = False,
    retry: bool = False,
    keep_going: bool = False,
    scheduler: str | None = None,
    shard: str | None = None,
    quiet: bool = False,
) -> Report:
    """Run what is missing of a spec's grid. The arguments are the options of `tuner grid`."""
    options = Options(jobs, scheduler, retry, keep_going)
    part = None if shard is None else search.Shard.parse(shard)
    if part and race:
        raise TunerError("A race compares all cells as it goes, so --race excludes --shard.")
    with _quietly(quiet):
        study = checked_study(spec, runs)
        path = whole = _store_path(study, store)
        if part and not store:
            path = places.shard_of(whole, *part)
        study = Current(study, path, whole).verified()
        requests = search.requests_of(study, part)
        with Runner.open(study, path, options) as runner:
            search.grid(study, runner, requests, race)
        if part:
            progress.say(f"Shard {shard} is in {path}. Join the shards with `tuner merge`.")
    return _report(study, path, "grid", runner)


def refine(
    spec: Spec,
    *,
    store: StrPath | None = None,
    jobs: int | None = None,
    each: bool = False,
    retry: bool = False,
    scheduler: str | None = None,
    quiet: bool = False,
) -> Report:
    """Search a spec's ranges and choices. The arguments are the options of `tuner refine`."""
    from tuner.search.each import refine_each
    from tuner.search.refine import refine as run_search

    options = Options(jobs, scheduler, retry)
    with _quietly(quiet):
        study = checked_study(spec)
        path = _store_path(study, store)
        if each and len(study.heuristics) == 1:
            progress.say("There is only one heuristic, so this is a plain refinement.")
            each = False
        study = Current(study, path).verified()
        with Runner.open(study, path, options) as runner:
            (refine_each if each else run_search)(study, runner)
    return _report(study, path, "each" if each else "refine", runner)


def _store_path(study: Study, store: StrPath | None) -> Path:
    return places.store_of(study.path or Path(re.sub(r"[^\w-]+", "_", study.title)[:100]), store)


def _report(study: Study, path: Path, view: str, runner: Runner) -> Report:
    from tuner.api.report import Report

    return Report(read_results(path, view, verify=False), path, runner.crashed, source=study.path)


@contextmanager
def _quietly(quiet: bool) -> Iterator[None]:
    before, progress.console.quiet = progress.console.quiet, quiet
    try:
        yield
    finally:
        progress.console.quiet = before
