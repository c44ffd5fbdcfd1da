"""Gaussian-process regression on responses of unequal, known precision."""

from typing import Any

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize

from tuner.search.model.kernel import OWN, Features, Floats, Kernel

NUDGE = 0.3  # of a slant's prior spread: without any slant, the gradient points to none


def _inverse_root(matrix: Floats) -> Floats:
    """The lower triangle R for which R'R is the inverse of a covariance matrix."""
    return np.asarray(lapack.dtrtri(np.linalg.cholesky(matrix), lower=True)[0])


class Process:
    """One unknown function, with a prior of `level` plus `amplitude` times the kernel's."""

    def __init__(self, kernel: Kernel, level: float, amplitude: float, level_sd: float) -> None:
        self.kernel, self.level, self.amplitude = kernel, level, amplitude
        self.level_variance = (level_sd / amplitude) ** 2
        self.weights = kernel.typical.copy()

    def place(self, data: Features) -> None:
        """Choose the points that responses will come from."""
        self.data = data
        self._prior = self.kernel.between(self.weights, data, data) + self.level_variance
        self._prior += np.exp(self.weights[OWN]) * np.eye(len(self._prior))

    def condition(self, responses: Floats, precisions: Floats) -> tuple[Floats, Floats]:
        """Take a response for each point; return the posterior mean and variance there."""
        self._responses = (responses - self.level) / self.amplitude
        self._noise = 1e-7 + 1 / (precisions * self.amplitude**2)
        self._root = _inverse_root(self._prior + np.diag(self._noise))
        self._alpha = self._root.T @ (self._root @ self._responses)
        mean = self._responses - self._noise * self._alpha
        variance = self._noise - self._noise**2 * (self._root**2).sum(0)
        return self.level + self.amplitude * mean, self.amplitude**2 * np.maximum(variance, 0)

    def learn(self, steps: int) -> None:
        """Move the kernel's weights towards those most probable after the last responses."""
        kernel = self.kernel

        def surprise(shift: Floats) -> tuple[float, Floats]:
            prior, chain = kernel.differentiable(kernel.typical + kernel.spread * shift, self.data)
            root = _inverse_root(prior + self.level_variance + np.diag(self._noise))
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

    def draw(self, points: Features, normals: Floats) -> Floats:
        """A function from the posterior for each row of standard normal numbers."""
        cross = self._cross(points)
        explained = cross @ self._root.T
        covariance = self.kernel.between(self.weights, points, points) + self.level_variance
        covariance -= explained @ explained.T
        # Close points make the covariance singular, which Cholesky with pivoting allows.
        factor, pivots, rank, _ = lapack.dpstrf(covariance, tol=1e-9, lower=True)
        deviations = normals[:, :rank] @ np.tril(factor)[np.argsort(pivots), :rank].T
        return np.asarray(self.level + self.amplitude * (cross @ self._alpha + deviations))
