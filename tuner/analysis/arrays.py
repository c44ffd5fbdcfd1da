"""Array types, and the few operations that every statistic needs."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tuner.core.arrays import Bools as Bools
from tuner.core.arrays import Floats as Floats

Ints = NDArray[np.int64]

# The relative error of summing some thousand terms in another order.
ROUNDING = 64 * float(np.finfo(np.float64).eps)
_EXACT_INTEGERS = 2.0**53  # below this, whole numbers carry no rounding error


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


def rounding_error(values: Floats) -> Floats:
    """By how much another number may differ and still tie. Two whole numbers never do."""
    size = np.abs(values)
    return np.minimum(ROUNDING * size, np.where(size < _EXACT_INTEGERS, 0.5, np.finfo(float).max))


def differs(a: Floats, b: Floats) -> Bools:
    """Whether they differ by more than rounding error. NaN differs from nothing."""
    with np.errstate(invalid="ignore", over="ignore"):
        different: Bools = np.abs(a - b) > rounding_error(np.maximum(np.abs(a), np.abs(b)))
    return different


def _unit_by(group: Ints, values: Floats, groups: int) -> Floats:
    """A power of two near each group's values. In that unit, squares of 1e±200 stay in range."""
    unit: Floats = np.ldexp(0.5, np.frexp(max_by(group, np.abs(values), groups))[1])
    return unit


def norm_by(group: Ints, values: Floats, groups: int) -> Floats:
    """The root of each group's summed squares, at any scale."""
    unit = _unit_by(group, values, groups)
    return np.sqrt(sum_by(group, (values / unit[group]) ** 2, groups)) * unit


def mean_by(group: Ints, values: Floats, groups: int) -> Estimate:
    """The mean of the known values of each group."""
    if np.isnan(values).any():
        group, values = group[~np.isnan(values)], values[~np.isnan(values)]
    count = np.bincount(group, minlength=groups).astype(np.float64)
    unit = _unit_by(group, values, groups)
    scaled = values / unit[group]
    mean = divide(sum_by(group, scaled, groups), count)
    mean += divide(sum_by(group, scaled - mean[group], groups), count)  # what the sum rounded off
    sd = np.sqrt(divide(sum_by(group, (scaled - mean[group]) ** 2, groups), count - 1))
    sd[sd <= rounding_error(mean * unit) / unit / 2] = 0
    return Estimate(mean * unit, divide(sd, np.sqrt(count)) * unit, count - 1)


def places(values: Floats) -> Ints:
    """0 for the least value, 1 for the next, and so on. Ties share a place and NaN comes last."""
    distinct, index = np.unique(values, return_inverse=True)
    steps = differs(distinct[1:], distinct[:-1]) | np.isnan(distinct[1:])
    place: Ints = np.concatenate([[0], np.cumsum(steps)])[index]
    return place


def midranks(values: Floats, weights: Floats | None = None) -> Floats:
    """Ranks from 1, with ties averaged. With weights, a value takes up that many ranks."""
    place = places(values)
    width = np.bincount(place, weights=weights)
    ranks: Floats = (np.cumsum(width) - width / 2 + 0.5)[place]
    return ranks
