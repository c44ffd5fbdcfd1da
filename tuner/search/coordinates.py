"""The optimizer for large spaces: it changes a few of the incumbent's parameters at a time.

Under a draw from the additive model, each axis has a best value, with the others as in the
incumbent. A proposal takes those that promise most, so one run tests many ideas at once.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tuner.search.coding import Coding, Floats, distinct
from tuner.search.model.additive import AdditiveSurrogate
from tuner.search.model.law import EXACT
from tuner.search.model.response import CostResponse, Response, ValueResponse
from tuner.search.moves import log_uniform
from tuner.search.optimizer import Optimizer
from tuner.search.settings import ALTERNATIVES, BATCH, FEWEST_VISITS

# The least and the greatest share of the axes that a proposal may change. Each change is likely to
# hurt a little, and where the measure is a cost, that is paid from the budget.
MOVED, MOVED_AT_A_COST = (0.2, 0.6), (0.1, 0.5)
BURST, MOST_BURSTS = 10, 200  # runs in a row on one problem, and how often a search may have them
FEWEST_MOVED = 3
# Runs that are cut off do not say by how much they are worse, so the model cannot tell which
# change did it. While fewer than this share of the latest finish, a proposal makes just one, and
# some make none, to show that the incumbent is not to blame.
LEAST_FINISHING, LATEST_RUNS, ANCHOR_EVERY = 0.45, 24, 3
MOST_HARM = 0.35  # in log cost, that a proposal's changes may be expected to do beyond those few
BOLDEST = 1.5  # draws overstate the model's doubt by factors from 1 to this
VALUES = 5  # of a number that are weighed, spread over its range
STEP = 0.06  # and two more, about this far from the incumbent's
MOST_CHOICES = 12  # that are weighed at a time
MILD = 0.5  # the boldness of the variations that may be as good as the incumbent
DISTRUST = 1.0  # standard deviations against a step of the incumbent away from the latest runs
LAST_FITS = 25  # for the priors to settle
LAST_CLIMBS = 6  # towards the model's optimum at the end; there is one after each fit
LEAST_RUNS = 1 / 1500  # of a point for each run made, or the points would be too many to fit


class Changes(NamedTuple):
    """Single changes to the incumbent, a row each. The first is no change."""

    axes: NDArray[np.intp]
    values: Floats  # the new coordinates
    points: Floats


def has_defaults(coding: Coding) -> bool:
    """Whether most of the axes that are active at the defaults have a default."""
    is_active = ~np.isnan(coding.legal(coding.origin[None])[0])
    return bool(2 * np.isnan(coding.origin[is_active]).sum() < is_active.sum())


class CoordinateOptimizer(Optimizer):
    model: AdditiveSurrogate
    has_final = False  # they differ by less than a few runs could show

    def __init__(self, coding: Coding, seed: int | None) -> None:
        super().__init__(coding, seed)
        self._home = np.where(np.isnan(coding.origin), 0.5, coding.origin)
        self._has_defaults = has_defaults(coding)
        # The incumbent, with the values that its inactive axes would take.
        self._incumbent = self._home
        self._is_local = False
        self._bursts: dict[int, tuple[int, float]] = {}  # by problem: a number, and its runs
        self._new_bursts = itertools.count()

    def start(self, response: Response) -> None:
        self.model = AdditiveSurrogate(self.categories, self.coding.origin, response)
        self._is_local = isinstance(response, ValueResponse)

    @property
    def burst(self) -> int:
        if not self._is_local:
            return 1
        usual = min(max(self.runs_a_problem, FEWEST_VISITS), BURST)
        return int(max(usual, len(self.seen.point) / MOST_BURSTS))

    def observe(self, point: Floats, problem: int, value: float, kind: int, limit: float) -> None:
        """Values are compared only within a burst, on that burst's own scale.

        As a search closes in, their differences shrink by orders of magnitude, which no sum of
        effects could follow. Logarithms do the same for costs.
        """
        if self._is_local:
            number, runs = self._bursts.get(problem, (0, math.inf))
            if runs >= self.burst:
                number, runs = next(self._new_bursts), 0
            self._bursts[problem], problem = (number, runs + 1), number
        super().observe(point, problem, value, kind, limit)

    @property
    def batch_size(self) -> int:
        """The proposals from one fit: more with many axes, which make a fit dearer."""
        return max(super().batch_size, len(self.coding.axes) // 6)

    def _neighbours(self) -> Changes:
        """Several changes to each axis. An inactive one is changed as if it were active."""
        coordinates = [self._incumbent[:1]]
        for now, home, axis in zip(self._incumbent, self._home, self.coding.axes, strict=True):
            if count := len(axis.choices):
                coordinates.append((self.rng.permutation(count)[:MOST_CHOICES] + 0.5) / count)
            else:
                spread = (np.arange(VALUES) + self.rng.uniform(-0.5, 0.5)) / (VALUES - 1)
                steps = now + STEP * self.rng.exponential() * np.array([-1, 1])
                coordinates.append(np.clip(np.concatenate([spread, steps, [home]]), 0, 1))
        sizes = list(map(len, coordinates))
        axes, values = np.repeat([0, *range(len(sizes) - 1)], sizes), np.concatenate(coordinates)
        rows, changed = np.tile(self._incumbent, (len(axes), 1)), (np.arange(len(axes)), axes)
        rows[changed] = values
        points = self.coding.legal(rows)
        is_allowed = ~np.isnan(points).all(axis=1)
        points[changed] = values = np.where(np.isnan(points[changed]), values, points[changed])
        return Changes(axes[is_allowed], values[is_allowed], points[is_allowed])

    def _moved(
        self, changes: Changes, gains: Floats, most: int, harms: Floats | None = None
    ) -> Floats:
        """The incumbent after its `most` gainful changes, and with any of its inactive axes.

        There are fewer if their expected `harms` add up to too much.
        """
        axes, values, _ = changes
        order = np.argsort(-gains, kind="stable")
        best = order[np.sort(np.unique(axes[order], return_index=True)[1])]
        best = best[gains[best] > 0]
        is_active = ~np.isnan(self._centre[axes[best]])
        if harms is not None:
            affordable = np.count_nonzero(np.cumsum(harms[best[is_active]]) <= MOST_HARM)
            most = min(most, max(int(affordable), FEWEST_MOVED))
        taken = best[~is_active | (np.cumsum(is_active) <= most)]
        moved = self._incumbent.copy()
        moved[axes[taken]] = values[taken]
        return moved

    @property
    def _centre(self) -> Floats:
        return self.leaders[0] if len(self.leaders) else self._home

    def _find_leaders(self) -> None:
        """One step towards the model's optimum."""
        if not len(self.leaders):
            self._settle(self.model.points[self.model.fitted_losses(0).argmin()])
        changes = self._neighbours()
        losses = self.model.loss(changes.points) + self.price_of_changes(changes.points)
        # Where changes interact, only the first few of them may be good together.
        counts = 2 ** np.arange(len(self._home).bit_length() + 1) // 2
        rows = np.array([self._moved(changes, losses[0] - losses, it) for it in counts.tolist()])
        legal = self.coding.legal(rows)
        totals = self.model.loss(legal, DISTRUST) + self.price_of_changes(legal)
        best = np.where(np.isnan(legal).all(axis=1), np.inf, totals).argmin()
        self._incumbent = rows[best]
        self._settle(legal[best])

    def _settle(self, point: Floats) -> None:
        self.leaders, self._incumbent = (
            point[None],
            np.where(np.isnan(point), self._incumbent, point),
        )

    def propose(self, count: int) -> Floats:
        if not self._has_defaults and len(self.points) < BATCH + len(self._home) // 2:
            return self.coding.sample(self.rng, count)
        return self._near(count, 1 + (BOLDEST - 1) * self.rng.random(count))

    def _near(self, count: int, boldness: Floats) -> Floats:
        changes = self._neighbours()
        if not len(changes.axes):  # the defaults themselves are forbidden
            return self.coding.sample(self.rng, count)
        gains, harms = self._prospects(changes.points, boldness)
        if self._is_local:
            harms = np.zeros(len(harms))  # a worse value costs the budget nothing
        shares = log_uniform(self.rng, MOVED if self._is_local else MOVED_AT_A_COST, count)
        most = np.maximum(shares * np.count_nonzero(~np.isnan(self._centre)), FEWEST_MOVED)
        if self._is_overreaching:
            most[:] = 1
            most[1::ANCHOR_EVERY] = 0
        proposals = np.full((count, len(self._home)), np.nan)
        # Changes that are allowed one by one may be forbidden together; then fewer are made.
        while (lacking := np.flatnonzero(np.isnan(proposals).all(axis=1))).size and most.max() >= 1:
            rows = [self._moved(changes, gains[it], int(most[it]), harms) for it in lacking]
            proposals[lacking] = self.coding.legal(np.array(rows))
            most /= 2
        proposals[lacking] = self.coding.sample(self.rng, len(lacking))
        return proposals

    @property
    def _is_overreaching(self) -> bool:
        """Whether too few runs finish, on the problems that are known to be solvable."""
        if not (len(self.leaders) and isinstance(self.model.response, CostResponse)):
            return False
        finished, problem = self.seen.kind == EXACT, self.seen.problem
        latest = finished[np.isin(problem, problem[finished])][-LATEST_RUNS:]
        return bool(latest.mean() < LEAST_FINISHING)

    def _prospects(self, points: Floats, boldness: Floats) -> tuple[Floats, Floats]:
        """What each point gains on the first, under a plausible truth for each boldness; and by
        how much its log cost is expected to exceed the first's."""
        if not len(self.leaders):  # nothing is known yet, or no run has worked and nothing can harm
            harms = np.full(len(points), 0 if len(self.seen.kind) else np.inf)
            return self.rng.random((len(boldness), len(points))), harms
        model, features = self.model, self.model.features(points)
        law = model.law(points)
        losses = model.response.loss(law, model.offsets)
        # Close to the incumbent, the loss is as good as linear in the location.
        errors = model.location.draw(features, boldness, self.rng) - law.location
        draws = losses + self.slope * errors
        return draws[:, :1] - draws, np.maximum(law.location - law.location[0], 0)

    def conclude(self) -> None:
        # The unit of values is little more than their noise, so idle parameters pass `LEAST_GAIN`.
        # With costs they seldom do, and scepticism would give up small gains that are real.
        if self._is_local:
            self.model.is_sceptical = True
            for _ in range(LAST_FITS):
                self.model.fit(np.array(self.points), self.seen)
        for _ in range(LAST_CLIMBS):
            self._find_leaders()

    def finalists(self) -> Floats:
        """The model's optimum, then mild variations."""
        variations = self._near(2 * ALTERNATIVES, np.full(2 * ALTERNATIVES, MILD))
        variations = variations[np.argsort(self.model.loss(variations))]
        return distinct(np.vstack([self.leaders, variations]))

    def runs_worth(self, points: Floats) -> Floats:
        return np.full(len(points), 1 + LEAST_RUNS * len(self.seen.point))
