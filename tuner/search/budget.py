"""What a refinement may still spend. Every budget that the spec gives holds."""

import math
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tuner.core.errors import TunerError
from tuner.core.outcome import Outcome
from tuner.execution.jobs import evaluations_of_cutoff, seconds_of_cutoff
from tuner.search.history import Trial
from tuner.search.overdue import Overdue
from tuner.search.settings import (
    FEWEST_RUNS,
    FEWEST_WHOLE_RUNS,
    GRACE,
    LONGEST_WAIT,
    STRAGGLERS,
    TIME_USED,
)
from tuner.study.model import Study

RECORD = 1.5  # by how much a run may take longer than any before it


class Amount(NamedTuple):
    runs: float = 0
    evaluations: float = 0
    seconds: float = 0  # on the wall clock
    run_seconds: float = 0  # summed over the runs


@dataclass
class _Account:
    """The search's runs, or one setting's afterwards, which may take a hundred times as long."""

    pending: int = 0
    runs: int = 0
    evaluations: int = 0
    run_seconds: float = 0
    slowest: float = 0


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
        self._timeout = max(it or 0 for it in self._timeouts)
        self._slowest = 0.0
        self._accounts: dict[str, _Account] = defaultdict(_Account)
        self._overdue = Overdue()
        self._is_searching = True
        self.spare_workers = 0  # that stragglers may keep while the others go on, or idle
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
        self._is_searching = trial.is_searching
        self._account(trial).pending += 1
        self._pending += 1
        self._reserved += self._most_evaluations(trial)
        self._overdue.begin(trial, self._most_seconds(trial))

    def end(self, trial: Trial, outcome: Outcome | None) -> None:
        account, most = self._account(trial), self._most_evaluations(trial)
        account.pending -= 1
        self._pending -= 1
        self._reserved -= most
        self._overdue.end(trial, outcome.seconds if outcome else 0)
        if outcome:
            evaluations = int(most) if outcome.evaluations is None else outcome.evaluations
            for tally in self, account:
                tally.runs += 1
                tally.evaluations += evaluations
                tally.run_seconds += outcome.seconds
            account.slowest = max(account.slowest, outcome.seconds)
            self._slowest = max(self._slowest, outcome.seconds)

    def _account(self, trial: Trial) -> _Account:
        return self._accounts["" if trial.is_searching else trial.setting.key]

    def _most_evaluations(self, trial: Trial) -> float:
        """0 if nothing limits them, in which case there is no budget of them either."""
        most = evaluations_of_cutoff(trial.cutoff) or self._caps[trial.problem]
        return most if most < math.inf else 0

    def _most_seconds(self, trial: Trial) -> float:
        return seconds_of_cutoff(trial.cutoff) or self._timeouts[trial.problem] or math.inf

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
        return max(evaluations, self._slowest / left.run_seconds)

    def share(self, more: Sequence[Trial] = ()) -> float:
        """The share that is used, with the pending runs and any `more` at their likely cost."""
        evaluations, run_seconds = self._pending_costs()
        for account in (it for it in map(self._account, more) if it.runs):
            evaluations += account.evaluations / account.runs
            run_seconds += account.run_seconds / account.runs
        likely = (
            self.runs + self._pending + len(more),
            self.evaluations + evaluations,
            (self._elapsed + self._last_wait) / TIME_USED,
            self.run_seconds + run_seconds,
        )
        amounts = zip(likely, self.before, self.total, strict=True)
        return max((now - then) / (total - then) for now, then, total in amounts)

    @property
    def _last_wait(self) -> float:
        """The seconds that are kept for the last runs to end in."""
        slowest = min(RECORD * self._accounts[""].slowest, self._timeout or math.inf)
        return min(slowest, LONGEST_WAIT * self.remainder.seconds)

    def _pending_costs(self) -> tuple[float, float]:
        """Their likely evaluations and time. Quick runs end first, so one of the worst is added."""
        worst = self.longest_run if self.longest_run < math.inf else 0
        slowest = max(self._slowest, self._timeout, self._overdue.worst)
        overdue = self._overdue.seconds if self.total.run_seconds < math.inf else 0
        shares = [(it, it.pending / (it.runs + 1)) for it in self._accounts.values() if it.pending]
        return (
            sum(share * (it.evaluations + worst) for it, share in shares),
            sum(share * (it.run_seconds + slowest) for it, share in shares) + overdue,
        )

    @property
    def runs_of_phase(self) -> int:
        """How many have ended in the search or, once that is over, after it."""
        searched = self._accounts[""].runs
        return searched if self._is_searching else self.runs - searched

    @property
    def is_guessing(self) -> bool:
        """Whether so many runs are pending that their cost, and so what fits, is not yet known."""
        return self.may_recover and self._pending > STRAGGLERS * self.runs_of_phase

    @property
    def may_recover(self) -> bool:
        """Whether the `share` may yet fall, as pending runs turn out cheaper than feared."""
        return self._pending > 0 and min(self.total.evaluations, self.total.run_seconds) < math.inf

    @property
    def is_idling(self) -> bool:
        """Whether only stragglers are left, on a few of many workers."""
        return self._pending <= self.spare_workers

    @property
    def expected_runs(self) -> float:
        """How many runs the remainder pays for, if they go on costing the same."""
        made, share = self.runs + self._pending - self.before.runs, self.share()
        return made / share if made > 0 and share > 0 else self.remainder.runs

    def fits(self, trials: Sequence[Trial], until: float) -> bool:
        """Whether the runs are likely to end within a share, and none could overdraw by itself."""
        return self.share(trials) <= until + 1e-12 and all(
            self._is_covered(trial, 0, 0) for trial in trials
        )

    def allows(self, trial: Trial) -> bool:
        """Whether the budget holds if this run starts now, however long the pending ones take."""
        return self._is_covered(trial, self._pending, self._reserved)

    def holds_back(self, trials: Sequence[Trial]) -> bool:
        """Whether only the allowance for pending runs keeps these from starting."""
        return self.fits(trials, 1) and not all(map(self.allows, trials))

    def _is_covered(self, trial: Trial, pending: int, reserved: float) -> bool:
        # To reserve each run's timeout would idle most workers, so their scatter is allowed for.
        own = min(self._most_seconds(trial), RECORD * self._account(trial).slowest)
        others = self._pending_costs()[1] + pending**0.5 * self._slowest if pending else 0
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

    def is_late(self, until: float) -> bool:
        """Whether to wait any longer for those runs would leave later phases no time."""
        return time.monotonic() + self._last_wait >= self.deadline(until)
