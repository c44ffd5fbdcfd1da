"""Watching a study's files while it runs, so that no run is stored under an outdated key.

A run is certain once its files have been found unchanged after its end. But a file on a command
line may be an output, and nothing tells who wrote it. So one that changes during the very first
runs is in doubt: it is an output unless a later run leaves it alone. One that changes
later is an output if the runs of that moment, made again, write it again.
"""

import math
import time
from collections import deque
from contextlib import closing
from pathlib import Path

from tuner.core.errors import TunerError
from tuner.core.words import first_few
from tuner.execution.jobs import Workload
from tuner.execution.records import SECONDS, STATUS, Record, unpack
from tuner.execution.repeating import StoredRun, is_timed, made_by
from tuner.execution.sameness import same_result
from tuner.execution.workers import Workers
from tuner.study.folder import files_among
from tuner.study.inputs.files import path_of, stamp_of
from tuner.study.inputs.indirect import RECIPES
from tuner.study.inputs.learning import Inputs, bare_names
from tuner.study.inputs.named import is_program, is_script
from tuner.study.inputs.owners import Owner
from tuner.study.inputs.versions import UNSURE, File, Version
from tuner.study.model import Cell, Study

DELIVERY_SECONDS = 1.5  # the longest that the news of a run's end takes to get here
TIME_SHARE = 0.05  # the most that looking at files may take, between commits
MAX_SUSPECTS = 1000  # the latest batches of runs, of which one may have written a file
# What making them again may take: so many seconds, or this share of the sitting so far.
INQUIRY_SECONDS, INQUIRY_SHARE = 10.0, 0.25

RunKey = tuple[int, ...]  # of a run: cell id, cutoff and repetition


class Guard:
    def __init__(self, study: Study) -> None:
        self.inputs = Inputs(study)
        self.uncertain: list[RunKey] = []
        self.changed: list[str] = []  # once it names a file, no further run is to be kept
        self._study = study
        self._keyed: dict[Owner, Version] = {}  # the files that the keys hold, in the same form
        self._unchecked: dict[Version, float] = {}  # with the latest start of a run that ended well
        self._starts: dict[str, float] = {}  # the same for each file on a command line
        self._quiet: set[str] = set()  # files that runs have left alone
        self._doubts: dict[str, tuple[str, float]] = {}  # the new stamp, and when it was seen
        self._next_look = 0.0
        self._is_closing = False
        self._fresh = {it for it in self.inputs.versions if not it.used}  # they have no runs yet
        self._built: dict[str, str] = {}  # the contents of programs that the first runs built
        self._first: dict[str, StoredRun] = {}  # by heuristic, its first whole run that worked
        self._suspects: deque[tuple[Cell, dict[RunKey, Record]]] = deque(maxlen=MAX_SUSPECTS)

    def watches(self, cell: Cell) -> bool:
        return cell.heuristic in self._study.inputs or cell.problem in self._study.inputs

    def ended(self, cell: Cell, runs: dict[RunKey, Record]) -> None:
        self.uncertain += runs
        self._suspects.append((cell, runs))
        self.inputs.learn([use for _, _, uses in runs.values() for use in uses])
        worked = {place: values for place, (values, _, _) in runs.items() if values[STATUS] == "ok"}
        shortest = min((values[SECONDS] for values in worked.values()), default=math.inf)
        start = time.monotonic() - shortest - DELIVERY_SECONDS
        if self.inputs.on_lines and worked:
            self._starts |= dict.fromkeys(self.inputs.on_lines & bare_names(cell), start)
        for (_, cutoff, repetition), values in worked.items():
            if cell.heuristic.label in self._first:
                break
            if not cutoff:
                self._first[cell.heuristic.label] = StoredRun(cell, repetition, unpack(values))
        for owner in cell.heuristic, cell.problem:
            if owner not in self._keyed:
                files = files_among(owner.components).items()
                self._keyed[owner] = Version("", files={k: File(UNSURE, v) for k, v in files})
            for version in filter(None, (self._keyed[owner], self._study.inputs.get(owner))):
                self._unchecked[version] = max(self._unchecked.get(version, -math.inf), start)

    def look(self, if_due: bool = False) -> None:
        """Check the files of the runs that have ended since the last look."""
        began = time.monotonic()
        if not self._unchecked or self.changed or (if_due and began < self._next_look):
            return
        unchecked, self._unchecked = self._unchecked, {}
        for version, latest_start in unchecked.items():
            self._check(version, latest_start)
        if not self.changed and not self._doubts:
            self.uncertain = []
            self._suspects.clear()
        self._next_look = began + (time.monotonic() - began) / TIME_SHARE

    def _check(self, version: Version, start_of_any: float) -> None:
        now = version.present(self._study.folder)
        differing = version.differences(now)
        for name in list(version.files):
            # Only a run that is given a file can show that runs leave it alone.
            bare = name.rpartition("/")[2]
            is_given = bare in self.inputs.on_lines
            latest_start = self._starts.get(bare, -math.inf) if is_given else start_of_any
            is_edited = name in differing and not self._is_just_built(name, now[name], version)
            if is_edited or name in self._doubts:
                self._judge(name, version, latest_start)
                continue
            version.files[name] = now[name]
            if latest_start > -math.inf and name not in self._quiet and self._is_untouched(name):
                self._quiet.add(name)

    def _is_just_built(self, name: str, file: File, version: Version) -> bool:
        """Whether the first runs have brought a program up to date with its watched sources."""
        return (
            version in self._fresh
            and name not in self._quiet
            and is_program(path := path_of(name, self._study.folder))
            and not is_script(path)
            and any(it.rpartition("/")[2] in RECIPES for it in version.files)
            and self._built.setdefault(name, file.content) == file.content
        )

    def _is_untouched(self, name: str) -> bool:
        """An output may be written again with the same content."""
        path = path_of(name, self._study.folder)
        return path.exists() and path.stat().st_ctime_ns < self.inputs.began

    def _judge(self, name: str, version: Version, latest_start: float) -> None:
        path = path_of(name, self._study.folder)
        stamp, noticed = self._doubts.setdefault(name, (stamp_of(path), time.monotonic()))
        # The run that wrote it may not have been heard of yet, which is worth a short wait.
        is_overdue = self._is_closing or noticed - latest_start > INQUIRY_SECONDS
        is_settled = latest_start > noticed or (name in self._quiet and is_overdue)
        keeps_changing = name not in self._quiet and stamp != stamp_of(path)
        if is_program(path):
            self.changed.append(name)
        elif keeps_changing or (is_settled and self._is_written_by_runs(path)):
            del self._doubts[name]
            self.inputs.count_as_output(name)
            version.files.pop(name, None)
        elif is_settled:
            self.changed.append(name)

    def _is_written_by_runs(self, path: Path) -> bool:
        """Whether a recent run writes the file again, twice, and an early one keeps its result."""
        sitting = (time.time_ns() - self.inputs.began) / 1e9
        until = time.monotonic() + max(INQUIRY_SECONDS, INQUIRY_SHARE * sitting)
        suspects = (
            StoredRun(cell, place[2], unpack(*record))
            for cell, runs in self._suspects
            for place, record in runs.items()
        )
        with closing(Workers(Workload.of(self._study))) as workers:

            def writes(run: StoredRun) -> bool:
                before = stamp_of(path)
                made_by(workers, run.cell, run.repetition)
                return stamp_of(path) != before

            for run in suspects:
                is_affordable = time.monotonic() + run.outcome.seconds < until
                if is_affordable and writes(run) and writes(run):
                    first = self._first.get(run.cell.heuristic.label, run)
                    return is_timed(first.cell) or same_result(
                        made_by(workers, first.cell, first.repetition), first.outcome
                    )
        return False

    def close(self) -> None:
        self._is_closing = True
        for version in self._in_doubt():
            self._unchecked.setdefault(version, -math.inf)
        self.look()
        if self._keyed and not self.changed:  # runs have been made
            for name in self._doubts:
                self.inputs.count_as_output(name)
            self.inputs.find_outputs()

    def _in_doubt(self) -> list[Version]:
        versions = [*self._keyed.values(), *self.inputs.versions]
        return [it for it in versions if it.files.keys() & self._doubts.keys()]

    def failure(self) -> TunerError:
        names = sorted(set(self.changed))
        text = (
            f"Stopped: {first_few(names)} changed while the study was running. Runs that "
            "may have met either version were dropped, and earlier ones kept. Run the study "
            "again, or undo the change first to go on with the old version."
        )
        if not all(is_program(path_of(name, self._study.folder)) for name in names):
            text += " If the runs write this file, delete it: then it counts as an output."
        return TunerError(text)
