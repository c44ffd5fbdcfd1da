"""When a search may end a run early, and at what cost.

The engine cuts a heuristic off without its knowing. A `call` or `command` can only be handed a
smaller `max_evaluations`, and one that plans by that number would become another algorithm. So
some of its successes are repeated under another limit, and it is cut only while they end alike.
"""

import math
from collections import Counter
from typing import NamedTuple

from tuner.execution.progress import say
from tuner.search.coding import Setting
from tuner.search.ledger import Batch, Done, Slot
from tuner.search.objective import cap_of
from tuner.study.model import Heuristic, Study

AUDIT_EVERY, AUDIT_PATIENCE = 8, 8  # one trial in eight gets eight times as long, to show the tail
FIRST_CHECKS = 2  # before any run is cut; one more follows whenever the runs have doubled


class Success(NamedTuple):
    setting: Setting
    twin: Slot  # the same run, under another limit that it would not have reached
    evaluations: int


class Cutoffs:
    def __init__(self, study: Study) -> None:
        self._caps = [cap_of(problem.info) for problem in study.problems]
        self._checks = Counter[str]()
        # The latest, longest first, of each heuristic that is handed its limit and may yet be cut.
        self._successes: dict[str, list[Success]] = {
            heuristic.label: []
            for heuristic in study.heuristics
            if heuristic.way != "use" and "max_evaluations" in heuristic.wants
        }

    def limit(self, heuristic: Heuristic, trial: int, problem: int, patience: float) -> int | None:
        """The cut-off for a trial of a batch, or None if its runs are to be whole."""
        label = heuristic.label
        has_passed = label in self._successes and self._checks[label] >= FIRST_CHECKS
        if heuristic.way != "use" and not has_passed:
            return None
        return self._if_sooner(problem, patience * (1 if trial % AUDIT_EVERY else AUDIT_PATIENCE))

    def _if_sooner(self, problem: int, evaluations: float) -> int | None:
        return math.ceil(evaluations) if evaluations + 1 < min(self._caps[problem], 2**62) else None

    def note(self, done: Done) -> None:
        """Remember the successes that a check could repeat."""
        found: dict[str, list[Success]] = {}
        for slot, (run, *_) in zip(done.batch.slots, done.outcomes, strict=True):
            setting = done.batch.settings[slot.trial]
            if setting.heuristic.label in self._successes and run.success and run.evaluations:
                other = None if slot.cutoff else self._if_sooner(slot.problem, 2 * run.evaluations)
                if other != slot.cutoff:
                    twin = Slot(0, slot.problem, slot.first, 1, other)
                    success = Success(setting, twin, run.evaluations)
                    found.setdefault(setting.heuristic.label, []).append(success)
        for label, successes in found.items():
            self._successes[label] = sorted(successes, key=lambda it: -it.evaluations)

    def due_checks(self, runs_made: int) -> Batch:
        wanted = FIRST_CHECKS + (runs_made // 32).bit_length()
        due = [
            success
            for label, successes in self._successes.items()
            for success in successes[: wanted - self._checks[label]]
        ]
        slots = [success.twin._replace(trial=trial) for trial, success in enumerate(due)]
        return Batch("check", [success.setting for success in due], slots)

    def judge(self, done: Done) -> None:
        """Take the outcomes of those `due_checks` that were made."""
        for slot, (run,) in zip(done.batch.slots, done.outcomes, strict=True):
            setting = done.batch.settings[slot.trial]
            if (successes := self._successes.get(label := setting.heuristic.label)) is None:
                continue
            self._checks[label] += 1
            repeated = Success(setting, slot._replace(trial=0), run.evaluations or 0)
            if run.success and repeated in successes:
                successes.remove(repeated)
            else:
                del self._successes[label]
                say(
                    f"A run of {label} ended differently with the same seed and another "
                    "max_evaluations, so its runs will not be cut off."
                )
