"""The optimizer for small spaces: Thompson sampling among points near the leaders."""

import numpy as np
from numpy.typing import NDArray

from tuner.search.coding import Coding, Floats, distinct
from tuner.search.model.kernel import Kernel
from tuner.search.model.process import KernelSurrogate
from tuner.search.model.response import Response
from tuner.search.moves import Moves
from tuner.search.optimizer import Optimizer
from tuner.search.settings import BATCH, CAUTION

# Random points come first, for so much of the budget. A model that has settled in one basin
# smooths a narrow one away, unless it has already seen a run there.
SURVEY_SHARE, LARGEST_SURVEY = 0.08, 100
RADII = (0.1, 0.2, 0.4, 0.6, 0.8)  # between leaders, in the kernel's lengths
MOST_LEADERS = 16
POLISHED, POLISHING_STEPS = 3, 60  # leaders that are improved after each fit, and by how many tries
LAST_POLISHES = 5
NEAR, ALONG, ANYWHERE = 220, 80, 60  # candidates of each kind
GOOD = 20  # points whose differences show a ridge
HOPEFUL = 150  # candidates among which the draws choose
HOPE = 3.0  # standard deviations by which a candidate may turn out better than expected
CHALLENGE_EVERY = 4  # draws
# Draws overstate the model's doubt by factors from 1 to this. Plain Thompson sampling makes each
# run good; only the last answer matters here, and the model is never quite right.
BOLDEST = 4.0
LEAST_RUNS = 1 / 150  # of a point for each run made, or the points would soon be too many to fit
LEAST_DOUBT = 0.03  # that further runs of a point are meant to reduce


class ThompsonOptimizer(Optimizer):
    model: KernelSurrogate

    def __init__(self, coding: Coding, seed: int | None) -> None:
        super().__init__(coding, seed)
        self._moves = Moves(coding, self.rng)

    def start(self, response: Response) -> None:
        ranges = {at: axis.range for at, axis in enumerate(self.coding.axes)}
        integers = {at: span for at, span in ranges.items() if span and span.integer}
        self.model = KernelSurrogate(Kernel(self.categories, integers), response)

    def _find_leaders(self) -> None:
        fitted = self._spread_out(self.model.points, self.model.fitted_losses(CAUTION))
        self.leaders = self._best_of(np.vstack([fitted, self.leaders]))
        self._polish()

    def _polish(self) -> None:
        nearby = self._moves.near(self.leaders[:POLISHED], POLISHING_STEPS)
        self.leaders = self._best_of(np.vstack([self.leaders, nearby]))

    def conclude(self) -> None:
        for _ in range(LAST_POLISHES):
            self._polish()

    def finalists(self) -> Floats:
        """The model's optimum, the point with the best runs, then leaders from elsewhere."""
        luckiest = self.points[int(self.model.observed.argmin())]
        return np.vstack([self.leaders[:1], luckiest, self.leaders[1::2], self.leaders[2::2]])

    def _best_of(self, points: Floats) -> Floats:
        return self._spread_out(points, self.cautious_loss(points))

    def _spread_out(self, points: Floats, losses: Floats) -> Floats:
        """The best point, then the best of other choices and of other regions, in order."""
        points = points[np.argsort(losses, kind="stable")]
        places = self.model.places(points)
        chosen, distance = [0], np.full(len(points), np.inf)
        for radius in RADII:
            distance = np.minimum(distance, np.linalg.norm(places - places[chosen[-1]], axis=1))
            chosen.append(int((distance > radius).argmax()))
        for position, axis in enumerate(self.coding.axes):
            if not axis.ordered:
                chosen += np.unique(points[:, position], return_index=True)[1].tolist()
        return points[np.unique(chosen)[:MOST_LEADERS]]

    def propose(self, count: int) -> Floats:
        """Each point is the best candidate under one plausible truth."""
        survey = min(SURVEY_SHARE * self.planned_runs, LARGEST_SURVEY)
        first_design = min(max(BATCH + len(self.coding.axes), survey), self.coding.size / 2)
        if not len(self.leaders) or len(self.points) < first_design:
            return self.coding.sample(self.rng, count)
        pool, hopes = self._candidates()
        turns = len(self.seen.point) + np.arange(count)
        boldness = np.linspace(1, BOLDEST, BATCH)[turns % BATCH]
        draws = self.model.draw_losses(pool, boldness, self.rng)
        may_win = hopes < self.model.loss(self.leaders[:1])
        chosen: list[int] = []
        for turn, losses in zip(turns, draws, strict=True):
            if 0 < turn % BATCH <= BATCH / CHALLENGE_EVERY:
                losses[~self._challengers(pool, may_win)] = np.inf
            if len(chosen) < len(pool) / 2:  # in a small space, the best may be taken twice
                losses[chosen] = np.inf
            chosen.append(int(losses.argmin()))
        return pool[chosen]

    def _candidates(self) -> tuple[Floats, Floats]:
        """The leaders and the most hopeful of many new points, with the loss each may hope for."""
        good = np.array([self.points[it] for it in np.argsort(self.model.observed)[:GOOD]])
        near, along = self._moves.near(self.leaders, NEAR), self._moves.along(good, ALONG)
        anywhere = self.coding.sample(self.rng, ANYWHERE)
        pool = distinct(np.vstack([self.leaders, near, along, anywhere]))
        hopes = self.model.loss(pool, -HOPE)
        kept = (np.arange(len(pool)) < len(self.leaders)) | (hopes <= np.sort(hopes)[:HOPEFUL][-1])
        return pool[kept], hopes[kept]

    def _challengers(self, pool: Floats, may_win: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Points with another value of some choice than the leader's, which may yet beat it.

        Thompson sampling alone is slow to revisit a choice that needs other values of the rest.
        """
        leader, axes = self.leaders[0], self.coding.axes
        choices = [at for at, axis in enumerate(axes) if not (axis.ordered or np.isnan(leader[at]))]
        if choices:
            at = self.rng.choice(choices)
            if (found := may_win & (pool[:, at] != leader[at])).any():
                return np.asarray(found)
        return np.ones(len(pool), bool)

    def runs_worth(self, points: Floats) -> Floats:
        """As many as would teach about half as much about each point as is known already."""
        if not len(self.leaders):
            return np.ones(len(points))
        sd = self.model.location.mean_and_sd(self.model.features(points))[1]
        least = 1 + LEAST_RUNS * len(self.seen.point)
        return np.maximum((self.model.noise / np.maximum(sd, LEAST_DOUBT)) ** 2, least)
