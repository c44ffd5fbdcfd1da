"""What a refinement may still spend. Every budget that the spec gives holds."""

import math
import time
from collections.abc import Sequence
from typing import NamedTuple

from tuner.core.errors import TunerError
from tuner.core.outcome import Outcome
from tuner.execution.jobs import evaluations_of_cutoff, seconds_of_cutoff
from tuner.search.history import Trial
from tuner.search.settings import FEWEST_RUNS, FEWEST_WHOLE_RUNS, GRACE, TIME_USED
from tuner.study.model import Study

RECORD = 1.5  # by how much a run may take longer than any before it


class Amount(NamedTuple):
    runs: float = 0
    evaluations: float = 0
    seconds: float = 0  # on the wall clock
    run_seconds: float = 0  # summed over the runs


class Budget:
    """The loop alone spends it; strategies only ask what fits.

    Shares, from 0 to 1, refer to what earlier refinements of this study left over.
    """

    def __init__(self, study: Study) -> None:
        self.total = Amount(*(getattr(study.refine, it) or math.inf for it in Amount._fields))
        self.before = Amount()
        self.runs = self.evaluations = 0
        self.run_seconds = 0.0
        self.restart_clock(0)
        self._caps = [it.info.max_evaluations or math.inf for it in study.problems]
        self.longest_run = max(self._caps)
        self._pending = 0
        self._reserved = 0.0  # the evaluations that pending runs may take
        self._timeouts = [it.info.max_seconds for it in study.problems]
        self._slowest = [0.0, 0.0]  # before the confirmation, and of its far better settings
        self._check(study)

    def _check(self, study: Study) -> None:
        runs, evaluations, *_ = self.total
        if min(self.total) == math.inf:
            raise TunerError(
                "`tuner refine` needs a budget. Add a [refine] table with `runs = 1000`, "
                "or with `evaluations`, `run_seconds` or `seconds`."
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
        if evaluations < math.inf == self.longest_run:
            raise TunerError(
                "refine.evaluations cannot be kept to, since nothing limits the evaluations of a "
                "run. Set `evaluations` in `stop`, or give the budget in `runs` or `seconds`."
            )
        if evaluations < (least := FEWEST_WHOLE_RUNS * self.longest_run):
            raise TunerError(
                f"refine.evaluations = {evaluations:,} is too small a budget, since a single run "
                f"may take {self.longest_run:,}. Give it at least {least:,}."
            )

    # Spending.

    def restart_clock(self, seconds_spent: float) -> None:
        self._started = time.monotonic() - seconds_spent

    def begin(self, trial: Trial) -> None:
        self._pending += 1
        self._reserved += self._most_evaluations(trial)

    def end(self, trial: Trial, outcome: Outcome | None) -> None:
        most = self._most_evaluations(trial)
        self._pending -= 1
        self._reserved -= most
        if outcome:
            self.runs += 1
            self.evaluations += int(most) if outcome.evaluations is None else outcome.evaluations
            self.run_seconds += outcome.seconds
            at = trial.phase == "confirm"
            self._slowest[at] = max(self._slowest[at], outcome.seconds)

    def _most_evaluations(self, trial: Trial) -> float:
        """0 if nothing limits them, in which case there is no budget of them either."""
        most = evaluations_of_cutoff(trial.cutoff) or self._caps[trial.problem]
        return most if most < math.inf else 0

    # Asking.

    @property
    def spent(self) -> Amount:
        return Amount(self.runs, self.evaluations, self._elapsed, self.run_seconds)

    @property
    def _elapsed(self) -> float:
        return time.monotonic() - self._started

    @property
    def remainder(self) -> Amount:
        return Amount(*(total - used for total, used in zip(self.total, self.before, strict=True)))

    @property
    def can_continue(self) -> bool:
        """Whether what earlier refinements left is enough for another."""
        left, before = self.remainder, self.before
        return (
            left.runs >= FEWEST_RUNS
            and left.evaluations >= FEWEST_WHOLE_RUNS * self.longest_run
            and left.seconds >= before.seconds / FEWEST_WHOLE_RUNS
            and left.run_seconds >= before.run_seconds / FEWEST_WHOLE_RUNS
        )

    @property
    def dearest_share(self) -> float:
        """The share that one run may take."""
        left = self.remainder
        evaluations = self.longest_run / left.evaluations if left.evaluations < math.inf else 0
        return max(evaluations, max(self._slowest) / left.run_seconds)

    def share(self, more_runs: int = 0) -> float:
        """The share that is used, with the pending runs and so many more at their likely cost."""
        runs = self.runs + self._pending + more_runs
        growth = runs / max(self.runs, 1)
        likely = (
            runs,
            self.evaluations * growth,
            self._elapsed / TIME_USED,
            self.run_seconds * growth,
        )
        amounts = zip(likely, self.before, self.total, strict=True)
        return max((now - then) / (total - then) for now, then, total in amounts)

    @property
    def expected_runs(self) -> float:
        """How many runs the remainder pays for, if they go on costing the same."""
        made, share = self.runs + self._pending - self.before.runs, self.share()
        return made / share if made > 0 and share > 0 else self.remainder.runs

    def fits(self, trials: Sequence[Trial], until: float) -> bool:
        """Whether the runs are likely to end within a share, and none could overdraw by itself."""
        return self.share(len(trials)) <= until + 1e-12 and all(
            self._is_covered(trial, 0, 0) for trial in trials
        )

    def allows(self, trial: Trial) -> bool:
        """Whether the budget holds if this run starts now, however long the pending ones take."""
        return self._is_covered(trial, self._pending, self._reserved)

    def _is_covered(self, trial: Trial, pending: int, reserved: float) -> bool:
        # To reserve each run's timeout would idle most workers, so their scatter is allowed for.
        slowest = self._slowest[trial.phase == "confirm"]
        limits = seconds_of_cutoff(trial.cutoff), self._timeouts[trial.problem], RECORD * slowest
        own = min(it for it in limits if it is not None)
        others = pending * self.run_seconds / max(self.runs, 1) + pending**0.5 * slowest
        return (
            self.runs + pending < self.total.runs
            and self.evaluations + reserved + self._most_evaluations(trial)
            <= self.total.evaluations
            and self.run_seconds + others + own <= self.total.run_seconds
            and self._elapsed < TIME_USED * self.total.seconds
        )

    def price_of(self, outcome: Outcome) -> float:
        """What a run took of a budget in cost; 0 if there is none."""
        if self.total.evaluations < math.inf:
            return outcome.evaluations or 0
        return outcome.seconds * (min(self.total.seconds, self.total.run_seconds) < math.inf)

    def deadline(self, until: float) -> float:
        """When the runs of a phase that ends at this share are abandoned, on `time.monotonic`."""
        share = until + GRACE * (1 - until)
        return self._started + TIME_USED * (self.before.seconds + share * self.remainder.seconds)
