"""Bayesian optimisation over points: what has been seen, the model of it, and the best so far."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np

from tuner.search.coding import Coding, Floats
from tuner.search.model.law import EXACT, quantile
from tuner.search.model.response import Observations, Response, TimeResponse, quantiles
from tuner.search.model.surrogate import Surrogate
from tuner.search.settings import (
    BATCH,
    CAUTION,
    HARD,
    LARGEST_BATCH,
    LEAST_GAIN,
    LENGTHENING,
    POINTS_FOR_A_LARGER_BATCH,
    USUAL,
    WARINESS,
)

LEAST_MARGIN = 0.5  # in log cost, since even a steady solver varies between instances
LEAST_SLOPE = 0.1  # of the loss in the location; where all runs fail it would be flat
NUDGE = 0.06  # of the location, over which that slope is taken
TYPICAL_SUCCESS = 0.4  # as a quantile; below the median, since most are not the leader's
DRAWS = 200  # from which a belief is estimated


class Optimizer(ABC):
    model: Surrogate[Any]  # from `start` on
    has_final = True  # whether its finalists are worth runs of their own

    @property
    def burst(self) -> int:
        """How many runs in a row should be made on one problem."""
        return 1

    def __init__(self, coding: Coding, seed: int | None) -> None:
        self.planned_runs, self.runs_a_problem = 0.0, math.inf  # that the budget allows, if known
        self.coding, self.rng = coding, np.random.default_rng(seed)
        self.leaders = np.empty((0, len(coding.axes)))  # best first; none until there is a fit
        self.points: list[Floats] = []
        self.seen = Observations(*(np.empty(0, it) for it in (int, int, float, np.int8, float)))
        self._numbers: dict[bytes, int] = {}
        self._unfitted: list[tuple[int, int, float, int, float]] = []

    @abstractmethod
    def start(self, response: Response) -> None:
        """Make the model, now that it is known what the runs report."""

    @abstractmethod
    def _find_leaders(self) -> None: ...

    @abstractmethod
    def propose(self, count: int) -> Floats:
        """Points to try next, at least one. They are random draws, so no two batches are alike."""

    @abstractmethod
    def conclude(self) -> None:
        """Take more care over the best points, since one of them is now to be chosen."""

    @abstractmethod
    def finalists(self) -> Floats:
        """The model's optimum, then others that may be as good."""

    @abstractmethod
    def runs_worth(self, points: Floats) -> Floats:
        """How many runs each point should get."""

    @property
    def categories(self) -> list[int]:
        """The number of values of each unordered axis, and 0 for the others."""
        return [0 if axis.ordered else len(axis.choices) for axis in self.coding.axes]

    @property
    def batch_size(self) -> int:
        return min(BATCH * (1 + len(self.points) // POINTS_FOR_A_LARGER_BATCH), LARGEST_BATCH)

    def observe(self, point: Floats, problem: int, value: float, kind: int, limit: float) -> None:
        number = self._numbers.setdefault(point.tobytes(), len(self.points))
        if number == len(self.points):
            self.points.append(point)
        self._unfitted.append((number, problem, value, kind, limit))

    def update(self) -> None:
        """Fit the model to any new runs, once one has finished, and find its best points."""
        if not self._unfitted:
            return
        columns: Iterator[tuple[Any, Any]] = zip(
            self.seen, zip(*self._unfitted, strict=True), strict=True
        )
        self.seen = Observations(
            *(np.append(old, np.array(new, old.dtype)) for old, new in columns)
        )
        self._unfitted.clear()
        if (self.seen.kind == EXACT).any():
            self.model.fit(np.array(self.points), self.seen)
            self._find_leaders()

    @property
    def slope(self) -> float:
        """How the leader's loss changes with its location."""
        law = self.model.law(self.leaders[:1])
        nudged = law._replace(location=law.location + NUDGE)
        before, after = (self.model.response.loss(it, self.model.offsets) for it in (law, nudged))
        return max(float(after[0] - before[0]) / NUDGE, LEAST_SLOPE)

    def price_of_changes(self, points: Floats) -> Floats:
        """What each point's changes from the defaults must take off the loss.

        Failures that no setting avoids make every gain a small share of the loss.
        """
        is_changed = np.abs(points - self.coding.origin) > 0  # NaN is no change
        return np.asarray(LEAST_GAIN * min(self.slope, 1) * is_changed.sum(axis=1))

    def cautious_loss(self, points: Floats) -> Floats:
        return self.model.loss(points, CAUTION, WARINESS)

    def belief_in_lead(self, point: Floats, others: Floats) -> Floats:
        """For each of the others, the model's probability that the point is better."""
        draws = self.model.draw_losses(np.vstack([point, others]), np.ones(DRAWS), self.rng)
        return np.asarray((draws[:, :1] < draws[:, 1:]).mean(axis=0))

    def usual_costs(self, problems: int) -> Floats:
        """For each problem, the cost by which most runs of an equal of the leader would succeed."""
        if not len(self.leaders) or not isinstance(response := self.model.response, TimeResponse):
            return np.full(problems, np.inf)
        law, offsets = self.model.law(self.leaders[:1], CAUTION), self.model.offsets
        scale = float(np.exp(law.log_scale[0]))
        margin = max(scale * float(quantile(USUAL, response.k)), LEAST_MARGIN)
        tried = np.unique(self.seen.problem)
        finished = self.seen.kind == EXACT
        solved = np.bincount(self.seen.problem[finished], minlength=problems)
        # An untried problem is taken to be among the harder ones, and one that was never solved
        # gets longer each time.
        hardness = np.full(problems, np.quantile(offsets[tried], HARD))
        hardness[tried] = offsets[tried]
        location = response.centre + response.reliable_equal(law, offsets)
        margins = np.minimum(margin + scale / np.maximum(solved, 1), response.widest_margin)
        costs = np.exp(location + hardness + margins)
        # Where most runs are cut off, the model may blame the leader, so the successes bound it.
        known, group = np.unique(self.seen.problem[finished], return_inverse=True)
        (typical,) = quantiles(self.seen.value[finished], group, [TYPICAL_SUCCESS])
        bounds = np.where(typical > 0, typical, np.inf) * np.exp(response.widest_margin)
        costs[known] = np.minimum(costs[known], bounds)
        longest = np.zeros(problems)
        np.maximum.at(longest, self.seen.problem, self.seen.value)
        return np.where(solved, costs, np.maximum(costs, LENGTHENING * longest))
