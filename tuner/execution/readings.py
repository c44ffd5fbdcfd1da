"""Seeing which unwatched files are read while runs are made, by whatever program.

The kernel tells that a file was read, but not by whom: it may have been an editor or a backup. So
the cells that were running are noted as witnesses, to be heard if the file ever changes.
"""

import sys
import time
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Self

from tuner.core.outcome import Outcome
from tuner.execution.dispatch import Finished
from tuner.execution.records import SECONDS
from tuner.execution.repeating import StoredRun, made_by
from tuner.execution.store import Store
from tuner.execution.store.guard import DELIVERY_SECONDS
from tuner.execution.store.inputs import cell_identities
from tuner.execution.workers import Workers
from tuner.study.inputs.files import name_of, path_of, stamp_of
from tuner.study.inputs.surroundings import unwatched
from tuner.study.inputs.versions import UNSURE, File, looked_at
from tuner.study.keys import digest
from tuner.study.model import Study

MAX_FILES = 4000  # the nearest ones; Linux may allow a user no more than 8192 watches
MAX_WITNESSES = 256
DIGITS = 10  # of a cell's identity, by which a witness is known
MIXED = File(UNSURE, "edited while runs were made")


class Readings(ExitStack):
    """Tells of the first reading of each file. Off Linux, `files` stays empty."""

    def __init__(self, paths: Iterable[Path]) -> None:
        super().__init__()
        self.files: dict[int, list[Path]] = {}  # by watch, which links to one file share
        if sys.platform == "linux" and (paths := list(paths)):
            from inotify_simple import INotify, flags

            with suppress(OSError):  # the user's quota may be used up
                self._inotify = self.enter_context(INotify())
                for path in paths:
                    with suppress(OSError):
                        watch = self._inotify.add_watch(path, flags.CLOSE_NOWRITE | flags.ONESHOT)
                        self.files.setdefault(watch, []).append(path)

    def take(self) -> list[Path]:
        """The files that have been read, or replaced, since the last call."""
        events = self._inotify.read(timeout=0) if self.files else []
        return [path for event in events for path in self.files.pop(event.wd, [])]


def observed(
    workers: Workers, study: Study, run: StoredRun, names: list[str]
) -> tuple[Outcome, set[str], set[str]]:
    """Make a run again. Returns its outcome, the files that it only reads, and those it writes."""
    paths = {name: path_of(name, study.folder) for name in names[:MAX_FILES]}
    stamps = {name: stamp_of(path) for name, path in paths.items()}
    read = set(paths)
    for _ in range(2):  # once might have been another program
        with Readings(paths[name] for name in read) as readings:
            outcome = made_by(workers, run.cell, run.repetition)
            read = {name_of(path, study.folder) for path in readings.take()}
        written = {name for name, path in paths.items() if stamp_of(path) != stamps[name]}
        if not (read := read - written):
            break
    return outcome, read, written


def alias(name: str) -> str:
    """A store may be passed on, and should not list its owner's unrelated files."""
    return digest(name)[:DIGITS]


class Sighting(NamedTuple):
    file: File  # as the runs met it
    witnesses: list[str]  # the identities of the cells that ran when it was first read


class Sightings(NamedTuple):
    """What a store knows of the unwatched files, by name."""

    read: dict[str, Sighting]
    idle: list[str]  # the aliases of those that nothing read while runs were made

    @classmethod
    def of(cls, store: Store) -> Self:
        read, idle = store.note("readings") or ({}, [])
        return cls({k: Sighting(File(*file), cells) for k, (file, cells) in read.items()}, idle)


class Onlooker:
    """Adds to a store's `Sightings` what one sitting shows."""

    def __init__(self, study: Study, store: Store, is_local: bool) -> None:
        self._study, self._store = study, store
        self._moments: list[tuple[float, list[Path], dict[int, None]]] = []  # with cell ids
        self._has_runs = False
        # A change before the sitting has been looked into. Its own runs meet the new file.
        self._earlier = Sightings.of(store)
        for name, (file, _) in list(self._earlier.read.items()):
            if looked_at(path_of(name, study.folder), file).content != file.content:
                del self._earlier.read[name]
        near = unwatched(study) if study.inputs and is_local else ()
        self._readings = Readings(islice(near, MAX_FILES))
        self._stamps = {it: stamp_of(it) for paths in self._readings.files.values() for it in paths}

    def hear(self, finished: Finished) -> None:
        now = time.monotonic()
        if paths := self._readings.take():
            self._moments.append((now, paths, {}))
        self._has_runs |= bool(finished)
        for (job, *_), (values, _, _) in finished if self._moments else ():
            start = now - values[SECONDS] - DELIVERY_SECONDS
            for moment, _, cells in reversed(self._moments):
                if moment < start:
                    break
                if len(cells) <= MAX_WITNESSES:  # one too many shows that the list is not whole
                    cells[job.cell] = None

    def close(self) -> None:
        self._readings.close()
        folder, (read, idle) = self._study.folder, self._earlier
        if self._has_runs and self._stamps:
            others = set(unwatched(self._study))
            identities = cell_identities(self._store.database)
            for _, paths, cells in self._moments:
                for path in others.intersection(paths) if cells else ():
                    is_same = stamp_of(path) == self._stamps[path]
                    file = looked_at(path, MIXED) if is_same else MIXED
                    witnesses = [identities[cell][:DIGITS] for cell in cells]
                    read.setdefault(name_of(path, folder), Sighting(file, witnesses))
            names = (name_of(path, folder) for path in others.intersection(self._stamps))
            idle = sorted(alias(name) for name in names if name not in read)
        self._store.set_note("readings", (read, idle) if read or idle else None)
