"""The loop of a refinement: while there is budget and a free worker, ask; as a run ends, tell.

A strategy is an iterator of trials. It reads the history and the budget, does no I/O, and yields
None while it has to wait for a pending run.
"""

import math
import time
from collections.abc import Callable, Iterator

from tuner.core.outcome import Outcome
from tuner.execution.runner import Runner
from tuner.execution.store import trials
from tuner.search.budget import Budget
from tuner.search.history import History, Trial
from tuner.search.settings import (
    BACKLOG,
    REPEATABLE_SHARE,
    REPEATABLE_WINDOW,
    STALE_SHARE,
    STRAGGLERS,
    WIDEST_WINDOW,
)

Strategy = Iterator[Trial | None]

FEWEST_ROUNDS = 4  # of asking and learning, however many workers there are


class Loop:
    def __init__(self, name: str, history: History, budget: Budget, runner: Runner) -> None:
        """`name` is the search's in the store's table of trials."""
        self.name, self.history, self.budget, self.runner = name, history, budget, runner
        self._pending: dict[int, Trial] = {}  # by number, oldest first
        self._arrived: dict[int, Outcome | None] = {}  # those of them that are over
        self._asked = 0

    def run(self, strategy: Strategy, on_progress: Callable[[], None]) -> None:
        trial = None
        while True:
            window = self._window()
            self.budget.spare_workers = int(STRAGGLERS * self.runner.workers * self._is_free)
            while len(self._pending) < window and (trial := trial or next(strategy, None)):
                if self.budget.allows(trial):
                    self._start(trial)
                elif self._pending:
                    break  # they may end up cheaper than was allowed for
                trial = None
            if not self._pending:
                return
            for number in self._wait():
                self._tell(self._pending.pop(number), self._arrived.pop(number))
            on_progress()

    @property
    def _is_free(self) -> bool:
        """Whether the search may depend on which runs end first."""
        return not self.history.study.refine.repeatable and self.runner.workers != 1

    def _window(self) -> float:
        """How many runs may be pending."""
        runs = self.budget.runs_of_phase
        if self.history.study.refine.repeatable:
            wanted = REPEATABLE_WINDOW + min(REPEATABLE_SHARE * runs, WIDEST_WINDOW)
        else:
            workers = max(self.runner.workers, 1)
            wanted = workers + max(BACKLOG * workers, min(STALE_SHARE * runs, WIDEST_WINDOW))
        return min(wanted, self.budget.remainder.runs / FEWEST_ROUNDS)

    def _start(self, trial: Trial) -> None:
        self._asked += 1
        self._pending[self._asked] = trial
        self.budget.begin(trial)
        self.history.begin(trial)
        cell = trial.cell(self.history.study)
        trials.append(
            self.runner.store, self.name, trial.phase, cell, trial.cutoff, trial.repetition
        )
        self.runner.start(cell, trial.repetition, trial.cutoff, self._asked)

    def _tell(self, trial: Trial, outcome: Outcome | None) -> None:
        self.budget.end(trial, outcome)
        self.history.end(trial, outcome)

    def _wait(self) -> list[int]:
        """The runs to tell next, if any end soon.

        To be repeatable they are told one at a time, in the order in which they were asked for.
        """
        oldest = next(iter(self._pending))
        if oldest not in self._arrived:
            deadline = self._deadline()
            self._arrived.update(self.runner.finished(deadline))
            if time.monotonic() >= deadline:
                self._abandon_overdue()
        if self._is_free:
            return list(self._arrived)
        return [oldest] if oldest in self._arrived else []

    def _deadline(self) -> float:
        """When the time is up, or more runs outlast their phases than workers can be spared."""
        if self.budget.total.seconds == math.inf:
            return math.inf
        ends = sorted(it.until for it in self._pending.values())
        return self.budget.deadline(next(iter(ends[self.budget.spare_workers :]), 1))

    def _abandon_overdue(self) -> None:
        """Workers can only be stopped all together, so the runs that still have time start anew."""
        self._arrived.update(self.runner.abandon())
        for number, trial in self._pending.items():
            if number in self._arrived:
                continue
            if time.monotonic() >= self.budget.deadline(trial.until):
                self._arrived[number] = None
            else:
                cell = trial.cell(self.history.study)
                self.runner.start(cell, trial.repetition, trial.cutoff, number)
