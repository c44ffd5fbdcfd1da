"""A model of how a run turns out at any point, fitted to every run so far."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tuner.search.model.kernel import Floats, Kernel
from tuner.search.model.law import EXACT, NO_CHANCE, Law, Pull, Runs, pulls
from tuner.search.model.process import Process
from tuner.search.model.response import Observations, Response

MAX_POINTS = 400  # the cost of a fit is cubic in this, and only linear in the runs
RELEARN_GROWTH = 1.35  # kernels are learnt again whenever the runs have grown by this factor
OFFSET_VARIANCE = 4.0
LOG_SCALES = -7.0, 2.0
LEAST_PRECISION = 1e-4

Indices = NDArray[np.intp]


class Surrogate:
    """A Gaussian process for each function of a `Law`, and an offset for each problem."""

    def __init__(self, categories: Sequence[int], response: Response, problems: int) -> None:
        self.kernel, self.response = Kernel(categories), response
        self.location = Process(self.kernel, level=0.5, amplitude=1.0, level_sd=2.0)
        self.log_scale = Process(self.kernel, level=-0.2, amplitude=0.2, level_sd=0.4)
        self.never = Process(self.kernel, level=-4.0, amplitude=2.0, level_sd=2.0)
        self.offsets = np.zeros(problems)
        self._fitted = np.empty((3, 0))  # each function at each point, where the next fit starts
        self._learnt_at = 0

    def fit(self, points: Floats, seen: Observations) -> None:
        runs = self.response.transform(seen)
        counts = np.bincount(seen.point)
        means = np.bincount(seen.point, runs.response - self.offsets[seen.problem]) / counts
        failures = np.bincount(seen.point, runs.kind != EXACT) / counts
        self._start_new_points(points, means)
        # How good each point looks by its own runs alone, allowing for luck.
        self.observed = means + failures + self.noise / np.sqrt(counts)
        kept = _most_telling(self.observed)
        self.points, self._any_failed = points[kept], bool(failures.any())
        features = self.kernel.features(self.points)
        for process in self._processes:
            process.place(features)

        rows = np.flatnonzero(np.isin(seen.point, kept))
        data = runs.rows(rows), np.searchsorted(kept, seen.point[rows]), seen.problem[rows]
        fitted, variance = self._fitted[:, kept], np.zeros(len(kept))
        relearn = len(seen.point) >= RELEARN_GROWTH * self._learnt_at
        # Each fit starts from the last, so only the first needs many steps.
        for step in range(2 if not relearn else 4 if self._learnt_at else 12):
            variance = self._improve(fitted, variance, *data)
            if relearn and step % 4 == 1:
                self.location.learn(steps=10)
                if self._any_failed:
                    self.never.learn(steps=6)
        self._learnt_at = len(seen.point) if relearn else self._learnt_at
        self._fitted[:, kept] = fitted
        self._fitted_sd, self._kept = np.sqrt(variance), kept

    def fitted_losses(self, caution: float) -> Floats:
        """The `loss` at `points`, which the fit has already worked out."""
        location, log_scale, never = self._fitted[:, self._kept]
        never = never if self._any_failed else np.full(len(never), NO_CHANCE)
        law = Law(location + caution * self._fitted_sd, log_scale, never)
        return self.response.loss(law, self.offsets)

    @property
    def _processes(self) -> list[Process]:
        return [self.location, self.log_scale, self.never][: 3 if self._any_failed else 2]

    @property
    def noise(self) -> float:
        """The scale of the noise at the latest points."""
        return float(np.exp(np.median(self._fitted[1, -32:])))

    def _start_new_points(self, points: Floats, means: Floats) -> None:
        known = self._fitted.shape[1]
        start = np.array([means[known:]] * 3)
        start[1:] = [[self.log_scale.level], [self.never.level]]
        if known and known < len(points):
            start[1:] = self.law(points[known:])[1:]
            start[2] = np.maximum(start[2], -8)
        self._fitted = np.hstack([self._fitted, start])

    def _improve(
        self, fitted: Floats, variance: Floats, runs: Runs, point: Indices, problem: Indices
    ) -> Floats:
        """Update the three functions in place, and return the variance of the location."""

        def current_pulls() -> tuple[Pull, Pull, Pull]:
            offsets = self.offsets[problem]
            shifted = Runs(runs.response - offsets, runs.kind, runs.limit - offsets)
            return pulls(shifted, Law(*fitted[:, point]), variance[point], self.response.k)

        def update(index: int, pull: Pull) -> Floats:
            precision = np.bincount(point, pull.precision).astype(float) + LEAST_PRECISION
            target = fitted[index] + np.bincount(point, pull.slope) / precision
            fitted[index], posterior_variance = self._processes[index].condition(target, precision)
            return posterior_variance

        variance = update(0, current_pulls()[0])
        latest = current_pulls()
        for index in range(1, len(self._processes)):
            update(index, latest[index])
        fitted[1] = np.clip(fitted[1], *LOG_SCALES)
        if len(self.offsets) > 1:
            slope, precision = (np.bincount(problem, it, len(self.offsets)) for it in latest[0])
            self.offsets += (slope - self.offsets / OFFSET_VARIANCE) / (
                precision + 1 / OFFSET_VARIANCE
            )
            self.offsets -= self.offsets[precision > 0].mean() * (precision > 0)
        return variance

    def places(self, points: Floats) -> Floats:
        """Coordinates that are stretched by how much each axis matters."""
        return self.kernel.stretched(self.location.weights, self.kernel.features(points))

    def law(self, points: Floats, caution: float = 0.0, wariness: float = 0.0) -> Law:
        """The expected law, made worse by so many standard deviations: `caution` in its location,
        and `wariness` in the log-odds of never finishing."""
        features = self.kernel.features(points)
        never = np.full(len(points), NO_CHANCE)
        if self._any_failed:
            never = self.never.mean(features, wariness)
        log_scale = np.clip(self.log_scale.mean(features), *LOG_SCALES)
        return Law(self.location.mean(features, caution), log_scale, never)

    def loss(self, points: Floats, caution: float = 0.0, wariness: float = 0.0) -> Floats:
        return self.response.loss(self.law(points, caution, wariness), self.offsets)

    def draw_losses(self, points: Floats, boldness: Floats, rng: np.random.Generator) -> Floats:
        """Losses under plausible truths: a row for each factor on the location's uncertainty."""
        features = self.kernel.features(points)
        normals = rng.standard_normal((2, len(boldness), len(points)))
        location = self.location.draw(features, boldness[:, None] * normals[0])
        log_scale = np.clip(self.log_scale.mean(features), *LOG_SCALES)
        never = self.never.draw(features, normals[1]) if self._any_failed else NO_CHANCE
        return self.response.loss(
            Law(*np.broadcast_arrays(location, log_scale, never)), self.offsets
        )


def _most_telling(observed: Floats) -> Indices:
    """All points, or if there are too many, the best half and an even sample of the rest."""
    order = np.argsort(observed, kind="stable")
    if len(order) <= MAX_POINTS:
        return np.arange(len(order))
    half = MAX_POINTS // 2
    rest = np.sort(order[half:])
    return np.sort(
        np.concatenate([order[:half], rest[np.linspace(0, len(rest) - 1, half, dtype=int)]])
    )
