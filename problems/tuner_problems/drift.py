"""What the changing problems share: their clocks' parameters, and random walks within bounds."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le
from numpy.typing import NDArray

Period = Annotated[int, Ge(1), Le(10**12)]
Periods = Annotated[int, Ge(1), Le(1_000_000)]
PeakCount = Annotated[int, Ge(1), Le(10_000)]
Severity = Annotated[float, Ge(0)]
Array = NDArray[np.float64]


@dataclass(frozen=True)
class Walk:
    """A quantity that takes normal steps of deviation `severity`, and is reflected at its ends."""

    low: float
    high: float
    severity: float = 0.0

    def start(self, rng: np.random.Generator, *shape: int) -> Array:
        return rng.uniform(self.low, self.high, shape)

    def step(self, rng: np.random.Generator, values: Array) -> Array:
        return self.reflect(values + self.severity * rng.standard_normal(values.shape))

    def reflect(self, values: Array) -> Array:
        width = self.high - self.low
        reflected: Array = self.high - np.abs((values - self.low) % (2 * width) - width)
        return reflected


def with_length(length: float, vectors: Array) -> Array:
    """Each row scaled to the length. One without a direction stays zero."""
    norms = np.linalg.norm(vectors, axis=1, keepdims=True)
    scaled: Array = length * vectors / np.where(norms, norms, 1)
    return scaled
