"""Array types, and the few operations that every statistic needs."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

ROUNDING = 1e-12  # values that differ by less, relatively, differ only in how they were summed


class Estimate(NamedTuple):
    """Values with their standard errors, and the degrees of freedom of those."""

    value: Floats
    se: Floats
    df: Floats

    def take(self, positions: Ints) -> "Estimate":
        return Estimate(self.value[positions], self.se[positions], self.df[positions])


def divide(numerator: ArrayLike, denominator: ArrayLike, otherwise: float = np.nan) -> Floats:
    """The quotient where the denominator is positive, and `otherwise` elsewhere."""
    top, bottom = np.broadcast_arrays(numerator, denominator)
    quotient: Floats = np.divide(
        top, bottom, out=np.full(top.shape, float(otherwise)), where=bottom > 0
    )
    return quotient


def sum_by(group: Ints, values: NDArray[Any], groups: int) -> Floats:
    return np.bincount(group, weights=values, minlength=groups).astype(np.float64, copy=False)


def max_by(group: Ints, values: Floats, groups: int) -> Floats:
    """The largest known value of each group; NaN for a group with none."""
    largest = np.full(groups, np.nan)
    np.fmax.at(largest, group, values)
    return largest


def mean_by(group: Ints, values: Floats, groups: int) -> Estimate:
    """The mean of the known values of each group."""
    known = ~np.isnan(values)
    count = sum_by(group, known, groups)
    # Working in a power of two near the values keeps penalties such as 1e308 from overflowing.
    unit = np.ldexp(0.5, np.frexp(max_by(group, np.abs(values), groups))[1])
    scaled = np.where(known, values, 0) / unit[group]
    mean = divide(sum_by(group, scaled, groups), count)
    squares = sum_by(group, np.where(known, scaled - mean[group], 0) ** 2, groups)
    se = np.sqrt(divide(squares, count * (count - 1)))
    return Estimate(mean * unit, np.where(se < ROUNDING, 0, se) * unit, count - 1)


def places(values: Floats) -> Ints:
    """0 for the least value, 1 for the next, and so on. Ties share a place and NaN comes last."""
    distinct, index = np.unique(values, return_inverse=True)
    steps = ~np.isclose(distinct[1:], distinct[:-1], rtol=ROUNDING, atol=0)
    place: Ints = np.concatenate([[0], np.cumsum(steps)])[index]
    return place


def midranks(values: Floats, weights: Floats | None = None) -> Floats:
    """Ranks from 1, with ties averaged. With weights, a value takes up that many ranks."""
    place = places(values)
    width = np.bincount(place, weights=weights)
    ranks: Floats = (np.cumsum(width) - width / 2 + 0.5)[place]
    return ranks
