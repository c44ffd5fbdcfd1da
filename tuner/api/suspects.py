"""The unwatched files, variables and libraries that have changed since a store's runs were made."""

import math
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from tuner.core.output import is_ours
from tuner.core.words import first_few
from tuner.execution.libraries import installed_since
from tuner.execution.readings import DIGITS, MAX_WITNESSES, Sighting, Sightings, alias
from tuner.execution.repeating import SHORT_SECONDS, StoredRun, is_timed
from tuner.execution.store import Store
from tuner.execution.store.inputs import if_any
from tuner.study.inputs.files import name_of, path_of
from tuner.study.inputs.surroundings import changed_variables, heeded, mentioned, unwatched
from tuner.study.inputs.versions import SETTLING_SECONDS, looked_at
from tuner.study.model import Study

MAX_REPEATS = 8  # cells of one heuristic and table of problems: a change may spare some
# Of a file's witnesses, so many are heard however long they take, and more within the seconds.
MIN_WITNESSES, WITNESS_SECONDS = 3, 10.0
_EXPORTS = (".csv", ".tsv", ".xlsx", ".json")


class Suspects:
    def __init__(self, study: Study, path: Path, is_format_1: bool) -> None:
        self._study = study
        sightings, self._variables = Sightings({}, []), list[str]()
        with if_any(path) as opened:
            if opened:
                sightings = Sightings.of(store := Store(opened))
                if isinstance(before := store.note("environment"), dict):
                    self._variables = changed_variables(before)
        used = min((it.used for it in study.inputs.values() if it.used), default=math.inf)
        self.heeded = [f"the variable {name}" for name in heeded(study, self._variables)]
        self.heeded += [f"the library {name}" for name in installed_since(study, used)]
        inputs = {name for it in study.inputs.values() for name in (*it.files, *it.outputs)}
        # Read while runs were made, and edited since.
        self.edited: dict[str, Sighting] = {
            name: it
            for name, it in sightings.read.items()
            if name not in inputs
            and looked_at(path_of(name, study.folder), it.file).content != it.file.content
        }
        newer = [it for it in _newer(study, path, used, is_format_1) if it not in sightings.read]
        self._has_newer = bool(newer)
        # Newer than the runs, of which nobody knows whether they would read them.
        idle = set(sightings.idle)
        self.unknown = sorted({it for it in newer if alias(it) not in idle})
        self.acquit({it for it in self.unknown if _is_export(path_of(it, study.folder))})

    def __bool__(self) -> bool:
        return bool(self._variables or self.heeded or self._has_newer or self.edited)

    @property
    def files(self) -> list[str]:
        return [*self.edited, *self.unknown]

    def acquit(self, outputs: set[str]) -> None:
        self.edited = {name: it for name, it in self.edited.items() if name not in outputs}
        self.unknown = [name for name in self.unknown if name not in outputs]

    def to_repeat(self, runs: list[StoredRun], thoroughly: bool) -> list[StoredRun]:
        """Of one run a cell, shortest first, those that are likeliest to show a change."""
        groups: dict[tuple[str, str], list[StoredRun]] = defaultdict(list)
        for run in runs:
            # A run that the clock ends gives nothing to compare, but shows what it reads.
            if self.files or not is_timed(run.cell):
                groups[run.cell.heuristic.label, run.cell.problem.table].append(run)
        chosen = []
        by_identity = {run.cell.identity[:DIGITS]: run for run in runs}
        for _, witnesses in self.edited.values():
            stored = [by_identity[it] for it in witnesses if it in by_identity]
            chosen += _within(stored, WITNESS_SECONDS, MIN_WITNESSES)
        for alike in groups.values():
            short = [run for run in alike if run.outcome.seconds < SHORT_SECONDS]
            spread = short[:: math.ceil(len(short) / MAX_REPEATS) or 1]
            is_worth_a_long_run = thoroughly or self.files or self.heeded
            chosen += _within(spread, SHORT_SECONDS) or alike[: bool(is_worth_a_long_run)]
        return list({run.cell.key: run for run in chosen}.values())

    def doubts(self, heard: list[StoredRun], read: set[str], labels: list[str]) -> Iterable[str]:
        """What to say of the heuristics whose runs still count, once `heard` have `read` files."""
        folder, cells = self._study.folder, {run.cell.identity[:DIGITS] for run in heard}
        compared = {run.cell.identity[:DIGITS] for run in heard if not is_timed(run.cell)}
        named = mentioned(self._study, {Path(name).name for name in self.unknown})
        files = read | {name for name in self.unknown if Path(name).name in named}
        for name, (_, witnesses) in self.edited.items():
            clearing = cells if path_of(name, folder).exists() else compared
            if len(witnesses) > MAX_WITNESSES or not clearing.issuperset(witnesses):
                files.add(name)
        for names, remedy in (
            (sorted(files), "name it under `depends_on`"),
            (self.heeded, "change it back or give a new --store"),
        ):
            if names and labels:
                yield (
                    f"The stored runs of {first_few(labels)} still count, but may have used "
                    f"{first_few(names)}, which has changed since. If that bears on their results, "
                    f"{remedy}."
                )


def _newer(study: Study, store: Path, used: float, is_format_1: bool) -> Iterable[str]:
    # Format 1 has only the file's own time, which a copy blurs.
    since = store.stat().st_mtime + SETTLING_SECONDS if is_format_1 else used
    for path in unwatched(study) if since < math.inf else ():
        with suppress(OSError):
            if (path.stat().st_mtime if is_format_1 else path.stat().st_ctime) > since:
                yield name_of(path, study.folder)


def _is_export(path: Path) -> bool:
    return path.suffix in _EXPORTS and is_ours(path)


def _within(runs: list[StoredRun], seconds: float, at_least: int = 0) -> list[StoredRun]:
    while len(runs) > at_least and sum(run.outcome.seconds for run in runs) > seconds:
        runs = runs[:-1]
    return runs
