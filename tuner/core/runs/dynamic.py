"""The clock of a problem that changes: its periods, and what a run records of each."""

import math
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from tuner.core.compiled import inlined, kernel
from tuner.core.errors import RunError
from tuner.core.outcome import PERIOD, Details, Outcome
from tuner.core.problem import Changes, Problem, Stop, Xor
from tuner.core.runs.base import Run, copy
from tuner.core.struct import ArrayOf, Genes, Reals

# Evaluations after which a heuristic is taken to have forgotten the generation clock.
LONGEST_FIRST_GENERATION = 200_000
LONGEST_GENERATION = 100_000_000
STANDSTILL = (
    "the problem's clock counts generations, but this one does not end (the first may take "
    f"{LONGEST_FIRST_GENERATION:,} evaluations). Call run.next_generation(best) after each, "
    'or set clock = "evaluations"'
)
CURVE_POINTS = {"generations": 100_000, "evaluations": 3000}  # but at least 10 a period


def ticks_of(changes: Xor | Changes) -> int:
    """The points that a run's curve has in each period."""
    return min(changes.period, max(10, CURVE_POINTS[changes.clock] // changes.periods))


class DynamicRun(Run):
    """A run on a problem that changes. Its `best` is the best since the last change.

    A complete run adds an environment, which is what changes, and a domain's moves.
    """

    by_evaluations: bool
    length: int  # of a period, on the problem's clock
    ticks: int  # points of the curve in a period
    period_start: int  # evaluations before this period
    best_since: int  # evaluations that `best_sum` already covers
    generations: int
    generation_start: int
    generation_period: int  # the period in which this generation began
    alarm: int  # the evaluation at which `wake` is due
    closed: bool  # whether this period is over
    record_value: float  # the best of all periods
    record_point: Genes
    periods: Annotated[NDArray[np.void], ArrayOf(PERIOD)]
    curve: Reals

    def __init__(self, problem: Problem, stop: Stop) -> None:
        super().__init__(problem, stop)
        changes = problem.changes
        assert changes is not None
        self.record_point = np.zeros(self.size)
        self.by_evaluations = changes.clock == "evaluations"
        self.length = changes.period
        self.ticks = ticks_of(changes)
        self.periods = np.zeros(changes.periods, PERIOD)
        self.curve = np.zeros(changes.periods * self.ticks)
        if self.by_evaluations:
            self.max_evaluations = min(self.max_evaluations, changes.period * changes.periods)

    # What the environment provides

    def begin_environment(self, seed: int) -> None:
        raise NotImplementedError

    def next_environment(self) -> None:
        """Bring in the environment of `period`."""
        raise NotImplementedError

    # The clock

    @kernel
    def next_generation(self, best: float) -> None:
        idle = self.evaluations == self.generation_start
        if self.done and idle:
            self.refuse()
            return
        if not (self.by_evaluations and idle):
            self.record_generation(best)
        if not self.by_evaluations:
            self.alarm = min(self.limit, self.evaluations + LONGEST_GENERATION)
            if self.generations % self.length == 0:
                self.change()
        self.changed = self.period != self.generation_period
        self.generation_start, self.generation_period = self.evaluations, self.period

    @inlined
    def record_generation(self, best: float) -> None:
        time = self.evaluations - 1 if self.by_evaluations else self.generations
        period = self.periods[time // self.length]
        if self.noise.seen:  # the heuristic's value is its luckiest, and its point is unknown
            best = period["best"]
        elif self.by_evaluations:
            best = max(best, period["best"])  # a value from before a change no longer holds
        period["generations"] += 1
        period["bog_sum"] += best
        self.curve[self.tick_of(time)] = best
        self.generations += 1

    @inlined
    def cut_short(self) -> bool:
        return self.done or self.period != self.generation_period

    @inlined
    def progress(self) -> float:
        clock = self.evaluations if self.by_evaluations else self.generations
        elapsed = clock / (self.length * len(self.periods))
        return max(elapsed, self.evaluations / self.max_evaluations, self.time_spent)

    @kernel
    def begin_changes(self, seed: int) -> None:
        self.begin_environment(seed)
        self.period = self.period_start = self.best_since = 0
        self.generations = self.generation_start = self.generation_period = 0
        self.alarm = 1 if self.by_evaluations else min(self.limit, LONGEST_FIRST_GENERATION)
        self.record_value = math.inf
        self.open_period()
        for i in range(len(self.curve)):
            self.curve[i] = math.nan

    @inlined
    def budget(self) -> int:
        return self.length if self.by_evaluations else self.evaluations - self.period_start

    @inlined
    def record(self, value: float) -> None:
        self.sum_best()
        period = self.periods[self.period]
        period["best"] = value
        if self.noise.possible:
            if self.period == 0 and self.best == math.inf:  # noise must show before luck counts
                self.noise.repeats(self, self.best_point, value)
            period["best"] = self.noise.afresh(self, self.best_point, value)
        if value <= self.target and not period["hit"]:
            period["hit"] = self.evaluations + 1 - self.period_start

    @inlined
    def count(self) -> None:
        self.evaluations += 1
        if self.evaluations >= self.alarm:
            self.wake()

    @kernel
    def wake(self) -> None:
        """Attend to the limit, and on the evaluation clock to the end of a tick or a period."""
        now = self.evaluations
        if now >= self.limit:
            self.done = True
        if not self.by_evaluations:
            if not self.done:
                raise RunError(STANDSTILL)
            return
        tick = self.tick_of(now - 1)
        if self.tick_of(now) > tick and math.isnan(self.curve[tick]):
            self.curve[tick] = self.periods[self.period]["best"]  # no generation ended in it
        if now % self.length == 0:
            self.change()
        self.alarm = min(self.limit, -(-(self.tick_of(now) + 1) * self.length // self.ticks))

    @inlined
    def tick_of(self, time: int) -> int:
        return time * self.ticks // self.length

    @kernel
    def change(self) -> None:
        self.close_period()
        if self.done or self.period + 1 == len(self.periods):
            self.done = True
            return
        self.period += 1
        self.period_start = self.evaluations
        self.best = math.inf
        self.open_period()
        self.next_environment()

    @inlined
    def open_period(self) -> None:
        period = self.periods[self.period]
        period["hit"] = period["generations"] = 0
        period["best_sum"] = period["bog_sum"] = 0.0
        period["best"] = math.inf
        self.closed = False

    @kernel
    def close_period(self) -> None:
        self.judge_best()
        period = self.periods[self.period]
        period["evaluations"], period["best"] = self.evaluations - self.period_start, self.best
        self.sum_best()
        if not self.best <= self.target:
            period["hit"] = 0  # it was luck
        if self.best < self.record_value:
            self.record_value = self.best
            copy(self.best_point, self.record_point)
        self.closed = True

    @inlined
    def sum_best(self) -> None:
        if self.evaluations > self.best_since:
            period = self.periods[self.period]
            period["best_sum"] += period["best"] * (self.evaluations - self.best_since)
            self.best_since = self.evaluations

    @kernel
    def finish(self) -> None:
        if not self.closed:
            self.close_period()

    def outcome(self, seconds: float) -> Outcome:
        if not self.done:
            raise RunError("the heuristic returned before the last period: loop until run.done")
        periods = self.periods[: self.period + 1].copy()
        periods["best"][periods["evaluations"] == 0] = math.nan
        curve = self.curve[: len(periods) * self.ticks]
        curve = np.where(np.isnan(curve), self.best, curve)  # if stopped in mid-period
        for field in ("best", "best_sum", "bog_sum"):
            periods[field] *= self.sign
        return Outcome(
            "ok",
            None if math.isnan(self.target) else bool(periods["hit"].any()),
            self.evaluations,
            self.sign * self.record_value,
            seconds,
            Details(self.solution(self.record_point), None, periods, self.sign * curve),
            self.extras(),
        )
