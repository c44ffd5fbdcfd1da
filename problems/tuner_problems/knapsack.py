"""The 0-1 knapsack problem."""

import math
from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np
from annotated_types import Ge, Gt, Le
from numpy.typing import DTypeLike, NDArray

from tuner.core.compiled import Compiled, inlined, kernel
from tuner.core.errors import TunerError
from tuner.core.problem import Domain, Point, Problem
from tuner.core.struct import Genes, Struct
from tuner_problems import pisinger
from tuner_problems.knapsack_optimum import SLACK, knapsack_optimum
from tuner_problems.readers.knapsack import KnapsackInstance, Layout, read_knapsack

CLASSIC_ITEMS = len(pisinger.CLASSIC_PROFITS)
DEFAULT_RATIO = 0.75


class Items(Struct):
    gene: ClassVar[DTypeLike] = np.float64
    profits: Genes
    weights: Genes
    capacity: float
    total_weight: float

    @inlined
    def fitness(self, profit: float, load: float) -> float:
        """An overloaded knapsack is worth next to nothing, and less the heavier it is."""
        return profit if load <= self.capacity else 1e-10 * (self.total_weight - load)


class SmallItems(Items):
    """Whole numbers whose sums single precision holds exactly, which doubles the speed."""

    gene = np.float32


def knapsack(
    *,
    items: Annotated[int, Ge(1), Le(1_000_000)] | None = None,
    capacity: Annotated[float, Ge(0)] | None = None,
    capacity_ratio: Annotated[float, Gt(0), Le(1)] | None = None,
    instance: Annotated[int, Ge(1)] | None = None,
    correlation: pisinger.Correlation = "uncorrelated",
    swapped: bool = False,
    file: Path | None = None,
    layout: Layout | None = None,
    block: int | str | None = None,
    optimum: float | None = None,
) -> Problem:
    """Maximise the profit of the items that fit. They come from a file or Pisinger's generator.

    items: how many to generate; 17, the default, is the classic instance unless `instance` is set
    capacity: the greatest load; the classic instance has 100, and a file its own
    capacity_ratio: the capacity as a share of the total weight; 0.75 for generated items
    instance: the generator's instance number, 1 by default
    correlation: between the generated profits and weights
    swapped: whether profits and weights change places
    file: an instance to read
    layout: the order of the file's columns, where it does not tell
    block: the name or number of an instance in a file of several
    optimum: the best profit; computed exactly if not given
    """
    if capacity is not None and capacity_ratio is not None:
        raise TunerError("`capacity` and `capacity_ratio` are both set. Keep one.")
    if file is None:
        found = _generated(items or CLASSIC_ITEMS, instance, correlation)
    elif items is None:
        found = read_knapsack(file, layout, block, 0 if capacity_ratio else capacity)
    else:
        raise TunerError("`items` and `file` are both set. Keep one: a file has its own items.")
    profits, weights = (found.weights, found.profits) if swapped else (found.profits, found.weights)
    if capacity is None:
        ratio = capacity_ratio or (DEFAULT_RATIO if math.isnan(found.capacity) else None)
        capacity = capacity_of(ratio, weights) if ratio else found.capacity
    if optimum is None and not swapped:
        optimum = found.optimum
    if optimum is None:
        optimum = knapsack_optimum(profits, weights, capacity)
    data = _items(profits, weights, capacity)
    domain = Domain("binary", len(profits))
    return Problem(domain, fitness, "maximize", optimum, worst=0, data=data, flips=flips)


def _generated(
    items: int, instance: int | None, correlation: pisinger.Correlation
) -> KnapsackInstance:
    if (items, instance, correlation) == (CLASSIC_ITEMS, None, "uncorrelated"):
        profits, weights = np.array([pisinger.CLASSIC_PROFITS, pisinger.CLASSIC_WEIGHTS])
        return KnapsackInstance(profits, weights, pisinger.CLASSIC_CAPACITY, None)
    profits, weights = pisinger.generate(items, instance or 1, correlation)
    return KnapsackInstance(profits, weights, math.nan, None)


def _items(profits: NDArray[Any], weights: NDArray[Any], capacity: float) -> Items:
    whole = profits.dtype.kind == weights.dtype.kind == "i"
    total = max(profits.sum(dtype=float), weights.sum(dtype=float))
    if whole and total >= 2**53:
        raise TunerError(
            f"The items add up to {total:.3g}, but sums are exact only below 2^53 (9e15). "
            "Divide the profits or the weights and capacity by a common factor."
        )
    kind = SmallItems if whole and total <= 2**24 else Items
    capacity = with_slack(capacity, weights)
    return kind(profits=profits, weights=weights, capacity=capacity, total_weight=weights.sum())


def with_slack(capacity: float, weights: NDArray[Any]) -> float:
    """An exact fit of real weights must not be ruled out by the rounding of its sum."""
    return capacity * (1 + SLACK) if weights.dtype.kind == "f" else capacity


def capacity_of(ratio: float, weights: NDArray[Any]) -> float:
    capacity = ratio * float(weights.sum())
    return capacity if weights.dtype.kind == "f" else math.floor(round(capacity, 6))


def _totals(x: Point, items: Items) -> tuple[float, float]:
    profits, weights = items.profits, items.weights
    profit = load = profits.dtype.type(0)
    for i in range(len(x)):
        profit += x[i] * profits[i]
        load += x[i] * weights[i]
    return np.float64(profit), np.float64(load)


totals = Compiled(_totals, _nrt=False, fastmath={"reassoc", "contract"})


@kernel
def fitness(x: Point, items: Items) -> float:
    profit, load = totals(x, items)
    return items.fitness(profit, load)


@kernel
def flips(x: Point, items: Items, values: Point, first: int) -> float:
    profit, load = totals(x, items)
    bits, profits, weights = x[first:], items.profits[first:], items.weights[first:]
    for i in range(len(values)):
        change = 1.0 - 2.0 * bits[i]
        values[i] = items.fitness(profit + change * profits[i], load + change * weights[i])
    return items.fitness(profit, load)
