"""Watching a study's files while it runs, so that no run is kept under a false label.

A run is certain once its files have been found unchanged after its end. But a file on a command
line may be an output, and nothing tells who wrote it. So one that changes during the very first
runs is in doubt: it is an output unless a later run leaves it alone.
"""

import math
import time

from tuner.core.errors import TunerError
from tuner.core.outcome import Outcome
from tuner.study.folder import files_among
from tuner.study.inputs.files import path_of, stamp_of
from tuner.study.inputs.learning import Inputs, bare_names
from tuner.study.inputs.named import is_program
from tuner.study.inputs.versions import UNSURE, File, Owner, Version
from tuner.study.model import Cell, Study

DELIVERY_SECONDS = 1.5  # the longest that the news of a run's end takes to get here
TIME_SHARE = 0.05  # the most that looking at files may take, between commits

Place = tuple[int, ...]  # of a run: cell id, cutoff and repetition


class Guard:
    def __init__(self, study: Study) -> None:
        self.inputs = Inputs(study)
        self.uncertain: list[Place] = []
        self.changed: list[str] = []  # once it names a file, no further run is to be kept
        self._study = study
        self._keyed: dict[Owner, Version] = {}  # the files that the keys hold, in the same form
        self._unchecked: dict[Version, float] = {}  # with the latest start of a run that ended well
        self._starts: dict[str, float] = {}  # the same for each file on a command line
        self._quiet: set[str] = set()  # files that runs have left alone
        self._doubts: dict[str, tuple[str, float]] = {}  # the new stamp, and when it was seen
        self._next_look = 0.0

    def watches(self, cell: Cell) -> bool:
        return cell.heuristic in self._study.inputs or cell.problem in self._study.inputs

    def ended(self, cell: Cell, place: Place, outcome: Outcome) -> None:
        self.uncertain.append(place)
        self.inputs.learn(outcome.uses)
        start = time.monotonic() - outcome.seconds - DELIVERY_SECONDS
        if self.inputs.on_lines and outcome.status == "ok":
            self._starts |= dict.fromkeys(self.inputs.on_lines & bare_names(cell), start)
        for owner in cell.heuristic, cell.problem:
            if owner not in self._keyed:
                files = files_among(owner.components).items()
                self._keyed[owner] = Version("", files={k: File(UNSURE, v) for k, v in files})
            for version in filter(None, (self._keyed[owner], self._study.inputs.get(owner))):
                before = self._unchecked.get(version, -math.inf)
                self._unchecked[version] = max(before, start if outcome.status == "ok" else before)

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
        self._next_look = began + (time.monotonic() - began) / TIME_SHARE

    def _check(self, version: Version, start_of_any: float) -> None:
        now = version.present(self._study.folder)
        differing = version.differences(now)
        for name in list(version.files):
            # Only a run that is given a file can show that runs leave it alone.
            bare = name.rpartition("/")[2]
            is_given = bare in self.inputs.on_lines
            latest_start = self._starts.get(bare, -math.inf) if is_given else start_of_any
            if name in differing or name in self._doubts:
                self._judge(name, version, latest_start)
                continue
            version.files[name] = now[name]
            if latest_start > -math.inf and name not in self._quiet and self._is_untouched(name):
                self._quiet.add(name)

    def _is_untouched(self, name: str) -> bool:
        """An output may be written again with the same content."""
        path = path_of(name, self._study.folder)
        return path.exists() and path.stat().st_ctime_ns < self.inputs.began

    def _judge(self, name: str, version: Version, latest_start: float) -> None:
        path = path_of(name, self._study.folder)
        stamp, noticed = self._doubts.setdefault(name, (stamp_of(path), time.monotonic()))
        if name in self._quiet or is_program(path):
            self.changed.append(name)
        elif stamp != stamp_of(path):
            del self._doubts[name]
            self.inputs.count_as_output(name)
            version.files.pop(name, None)
        elif latest_start > noticed:
            self.changed.append(name)

    def close(self) -> None:
        self.look()
        if self._keyed and not self.changed:  # runs have been made
            for name in self._doubts:
                self.inputs.count_as_output(name)
            self.inputs.find_outputs()

    def failure(self) -> TunerError:
        names = sorted(set(self.changed))
        text = (
            f"Stopped: {' and '.join(names[:5])} changed while the study was running. Runs that "
            "may have met either version were dropped, and earlier ones kept. Run the study "
            "again, or undo the change first to go on with the old version."
        )
        if not all(is_program(path_of(name, self._study.folder)) for name in names):
            text += " If the runs write this file, delete it: then it counts as an output."
        return TunerError(text)
