"""The surrogate for small spaces: Gaussian processes, which follow any interaction.

Notation, for n points with responses y of unequal, known precision:

    prior   (n, n)   the kernel's covariances among the points
    noise   (n,)     the inverse precisions
    root    (n, n)   the lower triangle R with R'R = (prior + diag(noise))^-1
    alpha   (n,)     R'R y, so that the posterior mean is cross @ alpha
    cross   (m, n)   the covariances of m new points with these
"""

from typing import Any

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize

from tuner.search.model.kernel import OWN, Features, Floats, Kernel
from tuner.search.model.law import Pull
from tuner.search.model.response import Response
from tuner.search.model.surrogate import OFFSET_VARIANCE, Indices, Surrogate, pooled

SCALE_SD, NEVER_SD = 0.2, 2.0  # the amplitudes of the log scale and the log-odds of being stuck
NUDGE = 0.3  # of a slant's prior spread: without any slant, the gradient points to none


def inverse_root(matrix: Floats) -> Floats:
    """The lower triangle R for which R'R is the inverse of a covariance matrix."""
    return np.asarray(lapack.dtrtri(np.linalg.cholesky(matrix), lower=True)[0])


class Process:
    """One unknown function, with a prior of `level` plus `amplitude` times the kernel's."""

    def __init__(self, kernel: Kernel, level: float, amplitude: float, level_sd: float) -> None:
        self.kernel, self.level, self.amplitude = kernel, level, amplitude
        self._level_sd, self.weights = level_sd, kernel.typical.copy()

    def place(self, data: Features) -> None:
        """Choose the points that responses will come from."""
        self.data, self.level_variance = data, (self._level_sd / self.amplitude) ** 2
        self._prior = self.kernel.between(self.weights, data, data) + self.level_variance
        self._prior += np.exp(self.weights[OWN]) * np.eye(len(self._prior))

    def condition(self, responses: Floats, precisions: Floats) -> tuple[Floats, Floats]:
        """Take a response for each point; return the posterior mean and variance there."""
        self._responses = (responses - self.level) / self.amplitude
        self._noise = 1e-7 + 1 / (precisions * self.amplitude**2)
        self._root = inverse_root(self._prior + np.diag(self._noise))
        self._alpha = self._root.T @ (self._root @ self._responses)
        mean = self._responses - self._noise * self._alpha
        variance = self._noise - self._noise**2 * (self._root**2).sum(0)
        return self.level + self.amplitude * mean, self.amplitude**2 * np.maximum(variance, 0)

    def learn(self, steps: int) -> None:
        """Move the kernel's weights towards those most probable after the last responses."""
        kernel = self.kernel

        def surprise(shift: Floats) -> tuple[float, Floats]:
            prior, chain = kernel.differentiable(kernel.typical + kernel.spread * shift, self.data)
            root = inverse_root(prior + self.level_variance + np.diag(self._noise))
            inverse = root.T @ root
            alpha = inverse @ self._responses
            value = (alpha @ self._responses + shift @ shift) / 2 - np.log(root.diagonal()).sum()
            return value, chain(inverse - np.outer(alpha, alpha)) * kernel.spread / 2 + shift

        start = (self.weights - kernel.typical) / kernel.spread
        if np.abs(slant := start[kernel.slant]).max(initial=0) < NUDGE:
            slant += NUDGE * np.random.default_rng(len(self._noise)).standard_normal(len(slant))
        options: Any = {"maxfun": steps, "maxiter": steps, "gtol": 0.05}
        bounds = [(-5.0, 4.0)] * len(start)
        best = minimize(
            surprise, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options
        )
        self.weights = kernel.typical + kernel.spread * best.x
        self.place(self.data)

    def _cross(self, points: Features) -> Floats:
        return self.kernel.between(self.weights, points, self.data) + self.level_variance

    def mean(self, points: Features, plus_sds: float = 0.0) -> Floats:
        if plus_sds:
            mean, sd = self.mean_and_sd(points)
            return mean + plus_sds * sd
        return self.level + self.amplitude * (self._cross(points) @ self._alpha)

    def mean_and_sd(self, points: Features) -> tuple[Floats, Floats]:
        cross = self._cross(points)
        variance = self.kernel.variances(self.weights, points) + self.level_variance
        variance -= ((cross @ self._root.T) ** 2).sum(1)
        mean = self.level + self.amplitude * (cross @ self._alpha)
        return mean, self.amplitude * np.sqrt(np.maximum(variance, 0))

    def draw(self, points: Features, boldness: Floats, rng: np.random.Generator) -> Floats:
        """A function from the posterior for each factor on its uncertainty."""
        cross = self._cross(points)
        explained = cross @ self._root.T
        covariance = self.kernel.between(self.weights, points, points) + self.level_variance
        covariance -= explained @ explained.T
        # Close points make the covariance singular, which Cholesky with pivoting allows.
        factor, pivots, rank, _ = lapack.dpstrf(covariance, tol=1e-9, lower=True)
        normals = boldness[:, None] * rng.standard_normal((len(boldness), rank))
        deviations = normals @ np.tril(factor)[np.argsort(pivots), :rank].T
        return np.asarray(self.level + self.amplitude * (cross @ self._alpha + deviations))


class KernelSurrogate(Surrogate[Features]):
    most_points = 400  # the cost of a fit is cubic in this, and only linear in the runs
    location: Process
    log_scale: Process
    never: Process

    def __init__(self, kernel: Kernel, response: Response) -> None:
        super().__init__(response)
        self.kernel = kernel
        self.location = Process(self.kernel, level=0.5, amplitude=1.0, level_sd=2.0)
        self.log_scale = Process(self.kernel, level=-0.2, amplitude=SCALE_SD, level_sd=0.4)
        self.never = Process(self.kernel, response.never_logit, amplitude=NEVER_SD, level_sd=2.0)

    def features(self, points: Floats) -> Features:
        return self.kernel.features(points)

    def places(self, points: Floats) -> Floats:
        """Coordinates that are stretched by how much each axis matters."""
        return self.kernel.stretched(self.location.weights, self.features(points))

    def _place(self) -> None:
        # Under a heavy tail, a slight error in the scale is a large one in the mean, and slow runs
        # could pass for stuck ones. So both functions stiffen.
        k = min(self.response.k, 1)
        self.log_scale.amplitude, self.never.amplitude = SCALE_SD * k, NEVER_SD * (1 + k) / 2
        super()._place()

    def _learn(self, is_due: bool) -> None:
        if is_due:
            self.location.learn(steps=10)
            if self.any_failed:
                self.never.learn(steps=6)

    def _locate(
        self, current: Floats, pull: Pull, point: Indices, problem: Indices
    ) -> tuple[Floats, Floats]:
        """The offsets take up what the location leaves, and keep a mean of 0."""
        mean, variance = self.location.condition(*pooled(current, pull, point))
        left = pull.slope - pull.precision * (mean - current)[point]
        slope, precision = (
            np.bincount(problem, it, len(self.offsets)) for it in (left, pull.precision)
        )
        self.offsets += (slope - self.offsets / OFFSET_VARIANCE) / (precision + 1 / OFFSET_VARIANCE)
        if (tried := precision > 0).any():
            self.offsets -= self.offsets[tried].mean() * tried
        return mean, variance
