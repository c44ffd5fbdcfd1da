"""The unwatched files, variables and libraries that have changed since a store's runs were made."""

import math
import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from itertools import accumulate
from pathlib import Path

from tuner.core.output import is_ours
from tuner.execution.libraries import installed_since
from tuner.execution.readings import DIGITS, MAX_WITNESSES, Sighting, Sightings, alias
from tuner.execution.repeating import SHORT_SECONDS, StoredRun, is_timed
from tuner.execution.store import Store
from tuner.execution.store.doubts import ANY, Doubt, Doubts, stored_doubts
from tuner.execution.store.inputs import if_any
from tuner.study.inputs.files import name_of, path_of, stamp_of
from tuner.study.inputs.named import LOGS, is_program
from tuner.study.inputs.owners import code_of
from tuner.study.inputs.surroundings import heeded, mentioned, unwatched
from tuner.study.inputs.variables import changed_variables, variables
from tuner.study.inputs.versions import SETTLING_SECONDS, UNSURE, File, looked_at
from tuner.study.model import Cell, Study

MAX_REPEATS = 8  # cells of one heuristic and table of problems: a change may spare some
# Of the cells that a change points to, so many are repeated however long they take.
MIN_WITNESSES = 3
WITNESS_SECONDS = 10.0  # within which more are, or all cells
MAX_CELLS = 64  # within those seconds, since watching a run takes time too
UNNOTICED_SECONDS = 0.1  # what is spent on repeating commands when nothing seems to have changed
MAX_DOUBTS = 20  # files of one sitting, since the store lists the cells for each
UNSEEN = "something that tuner does not watch"
_EXPORTS = (".csv", ".tsv", ".xlsx", ".json")
_VARIABLE, _LIBRARY = "the variable ", "the library "


class Suspects:
    def __init__(self, study: Study, path: Path, is_format_1: bool) -> None:
        self._study = study
        sightings, self._environment = Sightings({}, []), variables()
        self.standing: Doubts = {}
        self.erratic: set[str] = set()  # digests of the code that has proved not to be repeatable
        self.unexplained: set[str] = set()  # keys of contradicted cells that no others bear out
        with if_any(path) as opened:
            if opened:
                sightings = Sightings.of(store := Store(opened))
                self._environment = store.note("environment") or self._environment
                self.standing = stored_doubts(opened)
                self.erratic = set(store.note("erratic") or ())
        used = min((it.used for it in study.inputs.values() if it.used), default=math.inf)
        self._variables = changed_variables(self._environment)
        libraries = [_LIBRARY + name for name in installed_since(study, used)]
        self._heeded = {
            owner: [_VARIABLE + name for name in heeded(study, owner, self._variables)]
            + (libraries if code_of(owner) else [])
            for owner in study.inputs
        }
        self.heeded = sorted({name for names in self._heeded.values() for name in names})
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
        read = {*sightings.read, *(name for it in study.inputs.values() for name in it.files)}
        self._kinds_read = {_kind(it) for it in read if not is_program(path_of(it, study.folder))}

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
        if not (self or thoroughly):
            # What Python opens is watched, and its workers are slow to start.
            commands = [run for run in runs if run.cell.heuristic.command]
            # Nor is a user's output to be written again for no reason.
            inputs = self._study.inputs
            commands = [run for run in commands if not inputs[run.cell.heuristic].outputs]
            return _within(self._sample(commands, False), UNNOTICED_SECONDS)
        chosen = []
        by_identity = {run.cell.identity[:DIGITS]: run for run in runs}
        for _, witnesses in self.edited.values():
            stored = [by_identity[it] for it in witnesses if it in by_identity]
            chosen += _within(stored, WITNESS_SECONDS, MIN_WITNESSES)
        # A program may compose a file's name from a cell's values.
        parts = {part for name in self.unknown for part in _parts(Path(name).stem)}
        alluded = [run for run in runs if parts and _is_alluded_to(run.cell, parts)]
        chosen += _within(alluded[:MAX_CELLS], WITNESS_SECONDS, MIN_WITNESSES)
        telling = [run for run in runs if self._is_telling(run.cell)]
        if _within(telling[:MAX_CELLS], WITNESS_SECONDS) == telling:
            chosen += telling
        chosen += self._sample(telling, True)
        chosen += self._sample(runs, thoroughly)
        if thoroughly:
            for subject, doubt in self.doubts(runs, set(), {}).items():
                cells = set(doubt.cells)
                doubted = (run for run in runs if run.cell.key in cells)
                chosen += [run for run in doubted if is_file(subject) or not is_timed(run.cell)]
        return list({run.cell.key: run for run in chosen}.values())

    def _heeded_by(self, cell: Cell) -> list[str]:
        return self._heeded.get(cell.heuristic, []) + self._heeded.get(cell.problem, [])

    def _is_telling(self, cell: Cell) -> bool:
        """A run that the clock ends gives nothing to compare, but shows what it reads."""
        return bool(self.files or (self._heeded_by(cell) and not is_timed(cell)))

    def _sample(self, runs: list[StoredRun], is_worth_a_long_run: bool) -> list[StoredRun]:
        groups: dict[tuple[str, str], list[StoredRun]] = defaultdict(list)
        for run in runs:
            if self.files or not is_timed(run.cell):
                groups[run.cell.heuristic.label, run.cell.problem.table].append(run)
        chosen = []
        for alike in groups.values():
            short = [run for run in alike if run.outcome.seconds < SHORT_SECONDS]
            spread = short[:: math.ceil(len(short) / MAX_REPEATS) or 1]
            chosen += _within(spread, SHORT_SECONDS) or alike[:is_worth_a_long_run]
        return chosen

    def doubts(self, runs: list[StoredRun], agreed: set[str], read: dict[str, set[str]]) -> Doubts:
        """All doubts, old and new, once repeated cells have `agreed` and `read` files, by key."""
        sound = {subject: dict(doubt.sound) for subject, doubt in self.standing.items()}
        for subject, before, cells in self._changes([run.cell for run in runs], read):
            sound[subject] = {cell.key: [before] for cell in cells} | sound.get(subject, {})
        if self.unexplained:
            sound[UNSEEN] = sound.get(UNSEEN, {}) | {key: [] for key in self.unexplained}
        doubts = {}
        for subject, states in sound.items():
            now = self._state(subject)
            states |= {key: sorted({*states[key], now}) for key in agreed & states.keys()}
            if sys.platform == "linux" and now and is_file(subject):
                states |= {it: [ANY] for it in states.keys() & read if subject not in read[it]}
            doubts[subject] = Doubt(now, states)
        return doubts

    def _changes(
        self, cells: list[Cell], read: dict[str, set[str]]
    ) -> Iterable[tuple[str, str, list[Cell]]]:
        """What may matter, each with its former state and the cells that may have used it."""
        for subject in self.heeded:
            before = self._environment.get(subject.removeprefix(_VARIABLE), "")
            yield subject, before, [it for it in cells if subject in self._heeded_by(it)]
        for name, (file, witnesses) in [*self.edited.items()][:MAX_DOUBTS]:
            are_all, known = len(witnesses) <= MAX_WITNESSES, set(witnesses)
            yield (
                name,
                file.content,
                [it for it in cells if not are_all or it.identity[:DIGITS] in known],
            )
        named = mentioned(self._study, {Path(name).name for name in self.unknown})
        seen = set[str]().union(*read.values())
        likely = [
            it
            for it in self.unknown
            if it in seen or Path(it).name in named or _kind(it) in self._kinds_read
        ]
        for name in sorted(likely, key=lambda it: it not in seen)[:MAX_DOUBTS]:
            yield name, "", cells

    def _state(self, subject: str) -> str:
        if subject.startswith(_VARIABLE):
            return variables().get(subject.removeprefix(_VARIABLE), "")
        if subject.startswith(_LIBRARY):
            module = sys.modules.get(subject.removeprefix(_LIBRARY))
            return stamp_of(Path(getattr(module, "__file__", None) or subject))
        return looked_at(path_of(subject, self._study.folder), File(UNSURE, "")).content


def is_file(subject: str) -> bool:
    return not subject.startswith((_VARIABLE, _LIBRARY, UNSEEN))


def _kind(name: str) -> tuple[Path, str]:
    """What files share that a program reads alike. Beside the spec, their type is too little."""
    path = Path(name)
    return path.parent, path.suffix if path.parent.parts else re.sub(r"\d+", "0", name)


def _parts(text: str) -> set[str]:
    return set(re.findall(r"\d+|[^\W\d_]+", text))


def _is_alluded_to(cell: Cell, parts: set[str]) -> bool:
    values = Path(cell.problem.label).stem, *cell.params.values()
    return any(own <= parts for it in values if (own := _parts(str(it))))


def _newer(study: Study, store: Path, used: float, is_format_1: bool) -> Iterable[str]:
    # Format 1 has only the file's own time, which a copy blurs.
    since = store.stat().st_mtime + SETTLING_SECONDS if is_format_1 else used
    for path in unwatched(study) if since < math.inf else ():
        with suppress(OSError):
            changed = path.stat().st_mtime if is_format_1 else path.stat().st_ctime
            if changed > since and not _is_log(path):
                yield name_of(path, study.folder)


def _is_log(path: Path) -> bool:
    """Whether it is named like a job's output, or this very command's output goes there."""
    if f".{path.name}".endswith(LOGS) and not is_program(path):
        return True
    return any(os.path.samestat(path.stat(), os.fstat(stream)) for stream in (1, 2))


def _is_export(path: Path) -> bool:
    return path.suffix in _EXPORTS and is_ours(path)


def _within(runs: list[StoredRun], seconds: float, at_least: int = 0) -> list[StoredRun]:
    totals = accumulate(run.outcome.seconds for run in runs)
    return runs[: max(at_least, sum(total <= seconds for total in totals))]
