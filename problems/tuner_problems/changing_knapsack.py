"""A knapsack whose capacity changes."""

import functools
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, Gt, Le

from tuner.core.errors import RunError, TunerError
from tuner.core.problem import Changes, Clock, Problem
from tuner_problems import pisinger
from tuner_problems.drift import Period, Periods, Walk
from tuner_problems.knapsack import Items, capacity_of, knapsack, with_slack
from tuner_problems.knapsack_optimum import knapsack_optimum
from tuner_problems.readers.knapsack import Layout

Ratio = Annotated[float, Gt(0), Le(1)]
KEPT_OPTIMA = 100_000  # rivals meet the same capacities, and an optimum may take long to prove


def changing_knapsack(
    *,
    items: Annotated[int, Ge(1), Le(1_000_000)] | None = None,
    instance: Annotated[int, Ge(1)] | None = None,
    correlation: pisinger.Correlation = "uncorrelated",
    file: Path | None = None,
    layout: Layout | None = None,
    block: int | str | None = None,
    lowest: Ratio = 0.5,
    highest: Ratio = 0.8,
    severity: Annotated[float, Ge(0), Le(1)] = 0.05,
    cyclic: bool = False,
    period: Period = 1000,
    periods: Periods = 30,
    clock: Clock = "evaluations",
) -> Problem:
    """A knapsack whose capacity, as a share of the total weight, changes from period to period.

    items: how many to generate, as for `knapsack`
    instance: the generator's instance number, 1 by default
    correlation: between the generated profits and weights
    file: an instance to read, whose own capacity is ignored
    layout: the order of the file's columns, where it does not tell
    block: the name or number of an instance in a file of several
    lowest: the least share
    highest: the greatest share, which is also the first
    severity: the deviation of the share's normal step at a change
    cyclic: whether the share alternates between `highest` and `lowest` instead
    period: ticks of the clock between changes
    periods: the number of environments in a run
    clock: what a period counts
    """
    if lowest >= highest:
        raise TunerError(f"`lowest`, {lowest:g}, has to be below `highest`, {highest:g}.")
    static = knapsack(
        items=items,
        capacity_ratio=highest,
        instance=instance,
        correlation=correlation,
        file=file,
        layout=layout,
        block=block,
    )
    known = static.optimum is not None
    capacities = Capacities(static.data, Walk(lowest, highest, severity), cyclic, known)
    changes = Changes(period, periods, clock, optimum_moves=known)
    return replace(static, optimum=None, changes=changes, environments=capacities)


@dataclass(frozen=True, eq=False)
class Capacities:
    items: Items
    share: Walk
    cyclic: bool
    with_optima: bool  # false if not even the first can be proved

    def __call__(self, rng: np.random.Generator) -> Iterator[dict[str, Any]]:
        weights = self.items.weights.astype(np.float64)
        weights = weights if (weights % 1).any() else weights.astype(np.int64)
        for share in self._shares(rng):
            capacity = capacity_of(share, weights)
            optimum = _optimum(self.items, capacity) if self.with_optima else None
            yield {"capacity": with_slack(capacity, weights), "optimum": optimum}

    def _shares(self, rng: np.random.Generator) -> Iterator[float]:
        if self.cyclic:
            yield from itertools.cycle([self.share.high, self.share.low])
        share = np.array(self.share.high)
        while True:
            yield float(share)
            share = self.share.step(rng, share)


@functools.lru_cache(KEPT_OPTIMA)
def _optimum(items: Items, capacity: float) -> float:
    profits, weights = items.profits.astype(np.float64), items.weights.astype(np.float64)
    if (optimum := knapsack_optimum(profits, weights, capacity)) is None:
        raise RunError(
            f"the optimum at capacity {capacity:g} is too hard to prove; use fewer items"
        )
    return optimum
