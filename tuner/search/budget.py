"""What a refinement may still spend. Every budget that the spec gives holds."""

import math
import time
from collections.abc import Sequence
from typing import NamedTuple

from tuner.core.errors import TunerError
from tuner.search.objective import cap_of
from tuner.study.model import Study

FEWEST_RUNS = 20
FEWEST_WHOLE_RUNS = 5  # that a budget in evaluations must pay for, should each take all it may
FEWEST_CONFIRMING, MOST_CONFIRMING = 20, 1000  # runs of a setting, if the budget allows
TIME_USED = 0.95  # the rest is for stopping workers and writing the result


class Amount(NamedTuple):
    runs: float = 0
    evaluations: float = 0
    seconds: float = 0


def with_grace(share: float) -> float:
    """How far runs that began within a share may go beyond it."""
    return share + (1 - share) / 4


class Budget:
    """Shares, from 0 to 1, refer to what earlier refinements of this study left over."""

    def __init__(self, study: Study) -> None:
        given = study.refine.runs, study.refine.evaluations, study.refine.seconds
        self.total = Amount(*(amount or math.inf for amount in given))
        self.before = Amount()
        self.runs = self.evaluations = 0
        self.restart_clock(0)
        self._longest_run = max(cap_of(problem.info) for problem in study.problems)
        self._check(study)

    def _check(self, study: Study) -> None:
        runs, evaluations, _ = self.total
        if min(self.total) == math.inf:
            raise TunerError(
                "`tuner refine` needs a budget. Add a [refine] table with `runs = 1000`, "
                "or with `evaluations` or `seconds`."
            )
        if runs < FEWEST_RUNS:
            raise TunerError(
                f"refine.runs = {runs} is too small a budget to search and then confirm a result. "
                f"Give it at least {FEWEST_RUNS}; a few hundred are usual."
            )
        if (confirm := study.refine.confirm or 0) > runs / 4:
            raise TunerError(
                f"refine.confirm = {confirm} leaves too little of the budget of {runs} runs for "
                f"the search. Lower it to {runs // 4}, or raise `runs`."
            )
        if evaluations < math.inf == self._longest_run:
            raise TunerError(
                "refine.evaluations cannot be kept to, since nothing limits the evaluations of a "
                "run. Set `evaluations` in `stop`, or give the budget in `runs` or `seconds`."
            )
        if evaluations < (least := FEWEST_WHOLE_RUNS * self._longest_run):
            raise TunerError(
                f"refine.evaluations = {evaluations:,} is too small a budget, since a single run "
                f"may take {self._longest_run:,}. Give it at least {least:,}."
            )

    def restart_clock(self, seconds_spent: float) -> None:
        self._started = time.monotonic() - seconds_spent

    @property
    def spent(self) -> Amount:
        return Amount(self.runs, self.evaluations, time.monotonic() - self._started)

    @property
    def remainder(self) -> Amount:
        return Amount(*(total - used for total, used in zip(self.total, self.before, strict=True)))

    @property
    def can_continue(self) -> bool:
        """Whether what earlier refinements left is enough for another."""
        runs, evaluations, seconds = self.remainder
        return (
            runs >= FEWEST_RUNS
            and evaluations >= FEWEST_WHOLE_RUNS * self._longest_run
            and seconds >= self.before.seconds / 5
        )

    def confirming(self, confirmations: int, asked: int | None) -> tuple[float, int]:
        """The share, and the most runs, for each of several confirmations."""
        left = self.remainder
        # A continued search is confirmed as well as a whole one, as far as what is left allows.
        stretch = max(1 + used / rest for used, rest in zip(self.before, left, strict=True))
        runs = asked or min(max(0.05 * self.total.runs, FEWEST_CONFIRMING), MOST_CONFIRMING)
        share = runs / left.runs
        if min(left.evaluations, left.seconds) < math.inf:
            # Whole runs cost more than the search's, and workers may have to start again.
            share = max(share, 0.1 * stretch, 1 / left.seconds / confirmations)
        share = min(share, (0.75 if asked else 0.3 * min(stretch, 2)) / confirmations)
        if left.evaluations < math.inf:  # no run starts unless its limit can be paid
            share = max(share, 2 * self._longest_run / left.evaluations / confirmations)
        return share, max(round(min(runs, share * left.runs)), 2)

    def _at(self, share: float) -> Amount:
        pairs = zip(self.before, self.remainder, strict=True)
        return Amount(*(used + share * left if left < math.inf else left for used, left in pairs))

    @property
    def share_used(self) -> float:
        amounts = zip(self.spent, self.before, self.remainder, strict=True)
        return max((now - then) / left for now, then, left in amounts)

    def deadline(self, share: float) -> float:
        return self._started + self._at(share * TIME_USED).seconds

    def affordable(self, limits: Sequence[float], share: float) -> int:
        """How many of the runs with these limits fit into a share, if each takes all it may."""
        if time.monotonic() >= self.deadline(share):
            return 0
        allowed, evaluations = self._at(share), float(self.evaluations)
        for count, limit in enumerate(limits):
            evaluations += limit
            if self.runs + count + 1 > allowed.runs or evaluations > allowed.evaluations:
                return count
        return len(limits)
