"""The exact optimum of a 0-1 knapsack, by dynamic programming over an expanding core.

Items are sorted by profit per weight and packed until one, the break item, does not fit. An optimum
differs from that packing mostly near the break item, so items are reconsidered from there outwards.
A state is the weight and profit of one packing; it is dropped when another is lighter and no worse,
or when its upper bound cannot beat the best packing that fits.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Numbers = NDArray[Any]  # int64 or float64

MAX_STATES = 2_000_000  # at one time: bounds the memory
MAX_WORK = 100_000_000  # states over all steps: bounds the time, and alike on every machine
STEP_WORK = 1_000  # what a step costs however few states it has
ROUNDING = 1e-13  # relative error allowed for in floating-point bounds
SLACK = 1e-12  # real weights that fit exactly must not be ruled out by the rounding of their sum


def knapsack_optimum(profits: ArrayLike, weights: ArrayLike, capacity: float) -> float | None:
    """The greatest profit within the capacity, or None if proving it would take too long."""
    p, w = _exact(profits), _exact(weights)
    capacity = int(capacity) if w.dtype.kind == "i" else capacity * (1 + SLACK)
    free = p[(w == 0) & (p > 0)].sum()
    useful = (w > 0) & (w <= capacity) & (p > 0)
    p, w = p[useful], w[useful]
    if w.sum() <= capacity:
        return float(free + p.sum())
    if w.dtype.kind == "i":
        capacity -= capacity % int(np.gcd.reduce(w))
    order = np.argsort(-(p / w), kind="stable")
    best = _expand_core(p[order], w[order], capacity)
    return None if best is None else float(free + best)


def _exact(values: ArrayLike) -> Numbers:
    """Whole numbers as integers, so that sums are exact and bounds can be rounded down."""
    array = np.asarray(values)
    whole = (array % 1 == 0).all() and np.abs(array.astype(np.float64)).sum() < 9.2e18
    return array.astype(np.int64 if whole else np.float64)


def _expand_core(p: Numbers, w: Numbers, capacity: float) -> float | None:
    split = min(int(np.searchsorted(np.cumsum(w), capacity, side="right")), len(w) - 1)
    weight, profit = w[:split].sum(keepdims=True), p[:split].sum(keepdims=True)
    best = profit[0]
    rate = np.concatenate([p / w, [0.0]])
    relaxed = best + (capacity - weight[0]) * rate[split]
    bound_if_flipped = relaxed - np.abs(p - w * rate[split])  # Dembo and Hammer's
    ceiling = _cardinality_bound(p, w, capacity)
    # A bound must exceed the best by a whole unit, or by more than rounding, to promise a gain.
    gain = 1 - ROUNDING * relaxed if p.dtype.kind == "i" else ROUNDING * relaxed

    first, last, work = split, split - 1, 0  # the core is first..last
    for item in np.argsort(np.abs(np.arange(len(p)) - split + 0.25), kind="stable").tolist():
        first, last = min(first, item), max(last, item)
        if bound_if_flipped[item] < best + gain:
            continue
        sign = -1 if item < split else 1
        weight, profit = _merge(weight, profit, sign * w[item], sign * p[item])
        room = capacity - weight
        best = profit[room >= 0].max(initial=best)
        # Room is filled at the next item's rate at best; excess is shed at the previous one's.
        bound = profit + room * np.where(room >= 0, rate[last + 1], rate[max(first - 1, 0)])
        promising = bound >= best + gain
        weight, profit = weight[promising], profit[promising]
        if not len(weight) or ceiling < best + gain:
            break
        work += len(weight) + STEP_WORK
        if len(weight) > MAX_STATES or work > MAX_WORK:
            return None
    return best  # type: ignore[no-any-return]


def _merge(weight: Numbers, profit: Numbers, dw: float, dp: float) -> tuple[Numbers, Numbers]:
    """The undominated states, with and without one more change, by rising weight."""
    weight, profit = np.concatenate([weight, weight + dw]), np.concatenate([profit, profit + dp])
    order = np.argsort(weight, kind="stable")  # merges the two sorted halves in linear time
    weight, profit = weight[order], profit[order]
    keep = np.concatenate([[True], profit[1:] > np.maximum.accumulate(profit)[:-1]])
    weight, profit = weight[keep], profit[keep]
    keep = np.concatenate([weight[:-1] < weight[1:], [True]])
    return weight[keep], profit[keep]


def _cardinality_bound(p: Numbers, w: Numbers, capacity: float) -> float:
    """An upper bound from how many items can fit. It is tight where profit = weight + constant."""
    most = int(np.searchsorted(np.cumsum(np.sort(w)), capacity, side="right"))
    return float(capacity + most * max(0, (p - w).max()))
