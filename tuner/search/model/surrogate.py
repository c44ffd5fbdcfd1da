"""A model of how a run turns out at any point, fitted to every run so far.

It has a function of the point for each field of a `Law`, and an offset for each problem. A fit is
iteratively reweighted least squares: `pulls` turns the runs, censored ones included, into a
response and a precision for each function, and each function is conditioned on those.
"""

from abc import ABC, abstractmethod
from typing import Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from tuner.search.model.kernel import Floats
from tuner.search.model.law import EXACT, NO_CHANCE, CensoredRuns, Law, Pull, likeliest_shape, pulls
from tuner.search.model.response import Observations, Response

RELEARN_GROWTH = 1.35  # priors are learnt again whenever the runs have grown by this factor
OFFSET_VARIANCE = 4.0
LOG_SCALES = -7.0, 2.0
LEAST_PRECISION = 1e-4

Indices = NDArray[np.intp]
F = TypeVar("F", contravariant=True)
FeaturesT = TypeVar("FeaturesT")


class LatentFunction(Protocol[F]):
    """The posterior of one unknown function, which knows points by their features."""

    level: float  # its prior mean

    def place(self, data: F) -> None: ...

    def condition(self, responses: Floats, precisions: Floats) -> tuple[Floats, Floats]: ...

    def mean(self, points: F, plus_sds: float = 0.0) -> Floats: ...

    def mean_and_sd(self, points: F) -> tuple[Floats, Floats]: ...

    def draw(self, points: F, boldness: Floats, rng: np.random.Generator) -> Floats: ...


class Surrogate(ABC, Generic[FeaturesT]):
    most_points: int  # in a fit
    heeded_k = 1.0  # a learnt k above this is taken as 1
    location: LatentFunction[FeaturesT]
    log_scale: LatentFunction[FeaturesT]
    never: LatentFunction[FeaturesT]

    def __init__(self, response: Response) -> None:
        self.response = response
        self.offsets = np.zeros(0)
        self._fitted = np.empty((3, 0))  # each function at each point, where the next fit starts
        self._learnt_at = 0

    @abstractmethod
    def features(self, points: Floats) -> FeaturesT: ...

    @abstractmethod
    def _learn(self, is_due: bool) -> None:
        """Adapt the priors to the latest responses. What is costly waits until it `is_due`."""

    @abstractmethod
    def _locate(
        self, current: Floats, pull: Pull, point: Indices, problem: Indices
    ) -> tuple[Floats, Floats]:
        """Condition the location and move the offsets. Returns its mean and variance."""

    def fit(self, points: Floats, seen: Observations) -> None:
        runs = self.response.transform(seen)
        self.offsets = np.pad(self.offsets, (0, seen.problem.max() + 1 - len(self.offsets)))
        counts = np.bincount(seen.point)
        means = np.bincount(seen.point, runs.response - self.offsets[seen.problem]) / counts
        failures = np.bincount(seen.point, runs.kind != EXACT) / counts
        self._start_new_points(points, means)
        # How good each point looks by its own runs alone, allowing for luck.
        self.observed = means + failures + self.noise / np.sqrt(counts)
        kept = _most_telling(self.observed, self.most_points)
        self.points, self.any_failed = points[kept], bool(failures.any())
        self._place()

        rows = np.flatnonzero(np.isin(seen.point, kept))
        data = runs.rows(rows), np.searchsorted(kept, seen.point[rows]), seen.problem[rows]
        self._weights = 1.0 if self.response.weights is None else self.response.weights[rows]
        fitted, variance = self._fitted[:, kept], np.zeros(len(kept))
        relearn = len(seen.point) >= RELEARN_GROWTH * self._learnt_at
        # Each fit starts from the last, so only the first needs many steps.
        for step in range(2 if not relearn else 4 if self._learnt_at else 12):
            variance = self._improve(fitted, variance, *data)
            if step == 0 and relearn and self._learnt_at and self.response.learns_k:
                self._reshape(fitted, *data)
            if step % 4 == relearn:
                self._learn(relearn)
        self._learnt_at = len(seen.point) if relearn else self._learnt_at
        self._fitted[:, kept] = fitted
        self._fitted_sd, self._kept = np.sqrt(variance), kept
        self.response.calibrate(self._fitted_law(0))

    def _reshape(
        self, fitted: Floats, runs: CensoredRuns, point: Indices, problem: Indices
    ) -> None:
        """Learn the noise's shape, and move the three functions in place to match."""
        shifted, law = runs.less(self.offsets[problem]), Law(*fitted[:, point])
        k, shifts = likeliest_shape(shifted, law, self.response.k)
        if min(k, self.response.k) < self.heeded_k:
            self.response.k = k if k < self.heeded_k else 1
            fitted += shifts[:, None]

    def _place(self) -> None:
        features = self.features(self.points)
        for function in self._functions:
            function.place(features)

    def _fitted_law(self, caution: float) -> Law:
        location, log_scale, never = self._fitted[:, self._kept]
        never = never if self.any_failed else np.full(len(never), NO_CHANCE)
        return Law(location + caution * self._fitted_sd, log_scale, never)

    def fitted_losses(self, caution: float) -> Floats:
        """The `loss` at `points`, which the fit has already worked out."""
        return self.response.loss(self._fitted_law(caution), self.offsets)

    @property
    def _functions(self) -> list[LatentFunction[FeaturesT]]:
        return [self.location, self.log_scale, self.never][: 3 if self.any_failed else 2]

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
        self, fitted: Floats, variance: Floats, runs: CensoredRuns, point: Indices, problem: Indices
    ) -> Floats:
        """Update the three functions in place, and return the variance of the location."""

        def current_pulls() -> tuple[Pull, Pull, Pull]:
            shifted = runs.less(self.offsets[problem])
            return pulls(shifted, Law(*fitted[:, point]), variance[point], self.response.k)

        pull = Pull(*(self._weights * it for it in current_pulls()[0]))
        fitted[0], variance = self._locate(fitted[0], pull, point, problem)
        latest = current_pulls()
        for index, function in list(enumerate(self._functions))[1:]:
            fitted[index] = function.condition(*pooled(fitted[index], latest[index], point))[0]
        fitted[1] = np.clip(fitted[1], *LOG_SCALES)
        return variance

    def law(self, points: Floats, caution: float = 0.0, wariness: float = 0.0) -> Law:
        """The expected law, made worse by so many standard deviations: `caution` in its location,
        and `wariness` in the log-odds of never finishing."""
        features = self.features(points)
        never = np.full(len(points), NO_CHANCE)
        if self.any_failed:
            never = self.never.mean(features, wariness)
        log_scale = np.clip(self.log_scale.mean(features), *LOG_SCALES)
        return Law(self.location.mean(features, caution), log_scale, never)

    def loss(self, points: Floats, caution: float = 0.0, wariness: float = 0.0) -> Floats:
        return self.response.loss(self.law(points, caution, wariness), self.offsets)

    def draw_losses(self, points: Floats, boldness: Floats, rng: np.random.Generator) -> Floats:
        """Losses under plausible truths: a row for each factor on the location's uncertainty."""
        features = self.features(points)
        location = self.location.draw(features, boldness, rng)
        log_scale = np.clip(self.log_scale.mean(features), *LOG_SCALES)
        never: Floats | float = NO_CHANCE
        if self.any_failed:
            never = self.never.draw(features, np.ones(len(boldness)), rng)
        return self.response.loss(
            Law(*np.broadcast_arrays(location, log_scale, never)), self.offsets
        )


def pooled(current: Floats, pull: Pull, point: Indices) -> tuple[Floats, Floats]:
    """The response and the precision at each point, from its runs' pulls on a function."""
    precision = np.bincount(point, pull.precision).astype(float) + LEAST_PRECISION
    return current + np.bincount(point, pull.slope) / precision, precision


def _most_telling(observed: Floats, most: int) -> Indices:
    """All points, or if there are too many, the best half and an even sample of the rest."""
    order = np.argsort(observed, kind="stable")
    if len(order) <= most:
        return np.arange(len(order))
    half = most // 2
    rest = np.sort(order[half:])
    return np.sort(
        np.concatenate([order[:half], rest[np.linspace(0, len(rest) - 1, half, dtype=int)]])
    )
