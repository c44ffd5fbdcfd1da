"""Knapsack instances that need no file: Pisinger's generator, and a classic of 17 items."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Correlation = Literal["uncorrelated", "weak", "strong"]

CLASSIC_PROFITS = (2, 3, 9, 2, 4, 4, 2, 7, 8, 10, 3, 6, 5, 5, 7, 8, 6)
CLASSIC_WEIGHTS = (12, 5, 20, 1, 5, 3, 10, 6, 8, 7, 4, 12, 3, 3, 20, 1, 2)
CLASSIC_CAPACITY = 100

RANGE = 1000  # weights lie in 1..RANGE
SPREAD = RANGE // 10  # how far a correlated profit lies from its weight


def generate(
    items: int, instance: int, correlation: Correlation
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The profits and weights of Pisinger's instance with this number."""
    draws = _lrand48(instance)
    profits, weights = [], []
    for _ in range(items):
        weight = next(draws) % RANGE + 1
        if correlation == "uncorrelated":
            profit = next(draws) % RANGE + 1
        elif correlation == "weak":
            profit = max(1, weight - SPREAD + next(draws) % (2 * SPREAD + 1))
        else:
            profit = weight + SPREAD
        profits.append(profit)
        weights.append(weight)
    return np.array(profits, np.int64), np.array(weights, np.int64)


def _lrand48(seed: int) -> Iterator[int]:
    state = (seed << 16) + 0x330E
    while True:
        state = (0x5DEECE66D * state + 11) % 2**48
        yield state >> 17
