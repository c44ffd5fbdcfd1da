"""Where to look next: Thompson sampling from the surrogate, among points near the leaders."""

import numpy as np
from numpy.typing import NDArray

from tuner.search.coding import Coding, Floats, distinct
from tuner.search.model.law import EXACT, Runs, quantile
from tuner.search.model.response import Observations, Response, TimeResponse
from tuner.search.model.surrogate import Surrogate
from tuner.search.moves import Moves

CAUTION = 0.4  # standard deviations by which a leader is marked down for being little known
WARINESS = 0.7  # the same for its risk of failing, which grows exponentially with the log-odds
USUAL = 0.85  # the share of the leader's successes that a cut-off lets through
RADII = (0.1, 0.2, 0.4, 0.6, 0.8)  # between leaders, in the kernel's lengths
MOST_LEADERS = 16
CHALLENGERS = 0.25  # of a batch
# A batch's draws overstate the model's doubt by factors from 1 to this. Plain Thompson sampling
# makes each run good; only the last answer matters here, and the model is never quite right.
BOLDEST = 4.0
HOPE = 3.0  # standard deviations by which a candidate may turn out better than expected
LEAST_TRIAL = 1 / 150  # further runs for each made, or the points would soon be too many to fit


class Guide:
    """Keeps the runs seen so far, and answers questions from a surrogate fitted to them."""

    model: Surrogate  # from `start` on

    def __init__(self, coding: Coding, seed: int) -> None:
        self.coding, self.rng = coding, np.random.default_rng(seed)
        self._moves = Moves(coding, self.rng)
        self.leaders = np.empty((0, len(coding.axes)))  # best first; none until there is a fit
        self._points: list[Floats] = []
        self._numbers: dict[bytes, int] = {}
        self._seen: list[Observations] = []

    @property
    def batch_size(self) -> int:
        """It grows with the points, so that fits cost less and less a run."""
        return 8 * min(1 + len(self._points) // 300, 8)

    def start(self, response: Response, problems: int) -> None:
        categories = [0 if axis.ordered else len(axis.choices) for axis in self.coding.axes]
        self.model = Surrogate(categories, response, problems)

    def observe(self, point: Floats, problems: NDArray[np.int64], runs: Runs) -> None:
        number = self._numbers.setdefault(point.tobytes(), len(self._points))
        if number == len(self._points):
            self._points.append(point)
        self._seen.append(Observations(np.full(len(problems), number), problems, *runs))

    def update(self) -> None:
        """Fit the surrogate, once any run has finished, and find its best points."""
        if not self._seen:
            return
        self._seen = [Observations(*map(np.concatenate, zip(*self._seen, strict=True)))]
        if (self._seen[0].kind == EXACT).any():
            self.model.fit(np.array(self._points), self._seen[0])
            fitted = self._spread_out(self.model.points, self.model.fitted_losses(CAUTION))
            self.leaders = self._best_of(np.vstack([fitted, self.leaders]))
            self._polish()

    def _polish(self) -> None:
        nearby = self._moves.near(self.leaders[:3], 60)
        self.leaders = self._best_of(np.vstack([self.leaders, nearby]))

    def cautious_loss(self, points: Floats) -> Floats:
        return self.model.loss(points, CAUTION, WARINESS)

    def finalists(self) -> Floats:
        """The model's optimum, the point with the best runs, then leaders from elsewhere."""
        for _ in range(5):
            self._polish()
        luckiest = self._points[int(self.model.observed.argmin())]
        return np.vstack([self.leaders[:1], luckiest, self.leaders[1::2]])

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

    def propose(self) -> Floats:
        """A batch, each point of which is the best candidate under one plausible truth."""
        first_design = min(8 + len(self.coding.axes), self.coding.size / 2)
        if not len(self.leaders) or len(self._points) < first_design:
            return self._moves.anywhere(self.batch_size)
        pool, hopes = self._candidates()
        draws = self.model.draw_losses(pool, np.linspace(1, BOLDEST, self.batch_size), self.rng)
        may_win = hopes < self.model.loss(self.leaders[:1])
        for losses in draws[1 : 1 + int(CHALLENGERS * len(draws))]:
            losses[~self._challengers(pool, may_win)] = np.inf
        chosen: list[int] = []
        for losses in draws:
            if len(chosen) < len(pool) / 2:  # in a small space, the best may be taken twice
                losses[chosen] = np.inf
            chosen.append(int(losses.argmin()))
        return pool[chosen]

    def _candidates(self) -> tuple[Floats, Floats]:
        """The leaders and the most hopeful of many new points, with the loss each may hope for."""
        good = np.array([self._points[it] for it in np.argsort(self.model.observed)[:20]])
        moves = self._moves
        fresh = moves.near(self.leaders, 220), moves.along(good, 80), moves.anywhere(60)
        pool = distinct(np.vstack([self.leaders, *fresh]))
        hopes = self.model.loss(pool, -HOPE)
        kept = (np.arange(len(pool)) < len(self.leaders)) | (hopes <= np.sort(hopes)[:150][-1])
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
        """How many runs would teach about half as much about each point as is known already."""
        if not len(self.leaders):
            return np.ones(len(points))
        sd = self.model.location.mean_and_sd(self.model.kernel.features(points))[1]
        least = 1 + LEAST_TRIAL * len(self._seen[0].point)
        return np.maximum((self.model.noise / np.maximum(sd, 0.03)) ** 2, least)

    def usual_costs(self) -> Floats | None:
        """For each problem, the cost by which most runs of an equal of the leader would succeed."""
        if not len(self.leaders) or not isinstance(response := self.model.response, TimeResponse):
            return None
        law = self.model.law(self.leaders[:1], caution=0.5)
        margin = max(float(np.exp(law.log_scale[0]) * quantile(USUAL, response.k)), 0.5)
        location = response.reliable_equal(law, self.model.offsets)
        costs = np.exp(response.centre + location + self.model.offsets + margin)
        seen = self._seen[0]
        is_known = np.isin(np.arange(len(costs)), seen.problem[seen.kind == EXACT])
        return np.where(is_known, costs, np.inf)  # one that was never solved may be far harder
