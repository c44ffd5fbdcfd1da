"""The exact optimum of a 0-1 knapsack, by dynamic programming with bounds.

Items are sorted by profit per weight and packed until one, the break item, does not fit. They are
then reconsidered one at a time. A state is the weight and profit of one packing. It is dropped when
another is lighter and no worse, or when its upper bound cannot beat the best packing that fits.
"""

from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Amounts = NDArray[Any]  # int64 or float64

MAX_STATES = 2_000_000  # at one time: bounds the memory
# Effort is counted in states and open items, not in seconds, so every machine gives one answer.
EFFORTS = (3_000_000, 30_000_000)
STEP_EFFORT = 2_000  # what a step costs however little it handles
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
    search = _Search(p[order], w[order], capacity)
    # An optimum mostly differs from the first packing near the break item. Where weights span
    # many scales, it is far quicker to settle the heavy items first.
    near_break, heavy = -np.abs(np.arange(len(p)) - search.split + 0.25), search.w
    for effort, urgency in product(EFFORTS, (near_break, heavy)):
        if search.prove(urgency, effort):
            return float(free + search.best)
    return None


def _exact(values: ArrayLike) -> Amounts:
    """Whole numbers as integers, so that sums are exact and bounds can be rounded down."""
    array = np.asarray(values)
    whole = (array % 1 == 0).all() and np.abs(array.astype(np.float64)).sum() < 9.2e18
    return array.astype(np.int64 if whole else np.float64)


class _Search:
    """Items in order of falling profit per weight, and the best packing found so far."""

    def __init__(self, p: Amounts, w: Amounts, capacity: float) -> None:
        self.p, self.w, self.capacity = p, w, capacity
        self.split = split = min(int(np.cumsum(w).searchsorted(capacity, "right")), len(w) - 1)
        self.best = p[:split].sum()
        rate = p[split] / w[split]
        relaxed = self.best + (capacity - w[:split].sum()) * rate
        # Dembo and Hammer's bound on the packings in which an item changes sides.
        self.bound_if_moved = np.minimum(relaxed - np.abs(p - w * rate), _by_count(p, w, capacity))
        # To promise a gain, a bound must exceed the best by a whole unit, or by more than rounding.
        self.gain = 1 - ROUNDING * relaxed if p.dtype.kind == "i" else ROUNDING * relaxed

    def prove(self, urgency: Amounts, effort: int) -> bool:
        """Raise `best`, taking urgent items first. Whether it is then known to be optimal."""
        p, w, split = self.p, self.w, self.split
        weight, profit = w[:split].sum(keepdims=True), p[:split].sum(keepdims=True)
        undecided = np.arange(len(p))
        while effort > 0 and len(weight) <= MAX_STATES:
            undecided = undecided[self.bound_if_moved[undecided] >= self.best + self.gain]
            if not (len(undecided) and len(weight)):
                return True
            item = undecided[urgency[undecided].argmax()]
            undecided = undecided[undecided != item]
            sign = -1 if item < split else 1
            weight, profit = _merge(weight, profit, sign * w[item], sign * p[item])
            weight, profit = self._promising(weight, profit, undecided)
            effort -= len(weight) + len(undecided) // 2 + STEP_EFFORT
        return False

    def _promising(
        self, weight: Amounts, profit: Amounts, undecided: Amounts
    ) -> tuple[Amounts, Amounts]:
        """Repack the undecided items greedily: whole ones raise `best`; a part gives the bound."""
        loads, worths = (np.concatenate([[0], np.cumsum(x[undecided])]) for x in (self.w, self.p))
        packed = undecided.searchsorted(self.split)
        loads, worths = loads - loads[packed], worths - worths[packed]
        fits = self.capacity - weight >= loads[0]
        weight, profit, room = weight[fits], profit[fits], self.capacity - weight[fits]
        whole = loads.searchsorted(room, "right") - 1
        greedy = profit + worths[whole]
        self.best = greedy.max(initial=self.best)
        rates = np.append(self.p[undecided] / self.w[undecided], 0)
        keep = greedy + (room - loads[whole]) * rates[whole] >= self.best + self.gain
        return weight[keep], profit[keep]


def _merge(weight: Amounts, profit: Amounts, dw: float, dp: float) -> tuple[Amounts, Amounts]:
    """The undominated states, with and without one more change, by rising weight."""
    weight, profit = np.concatenate([weight, weight + dw]), np.concatenate([profit, profit + dp])
    order = np.argsort(weight, kind="stable")  # merges the two sorted halves in linear time
    weight, profit = weight[order], profit[order]
    keep = np.concatenate([[True], profit[1:] > np.maximum.accumulate(profit)[:-1]])
    weight, profit = weight[keep], profit[keep]
    keep = np.concatenate([weight[:-1] < weight[1:], [True]])
    return weight[keep], profit[keep]


def _by_count(p: Amounts, w: Amounts, capacity: float) -> float:
    """An upper bound from how many items can fit. It is tight where profit = weight + constant."""
    most = int(np.searchsorted(np.cumsum(np.sort(w)), capacity, side="right"))
    return float(capacity + most * max(0, (p - w).max()))
