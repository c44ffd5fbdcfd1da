"""Runs that were stopped at a limit of time or evaluations, and did not finish there."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import bdtrc

from tuner.core.arrays import Floats
from tuner.core.rows import Codes

_OVERSHOOT = 1.1  # a run ends its generation, or looks at the clock late
_WIDTHS = np.array([0.001, 0.01, 0.04])  # of a pile, as shares of the largest value
_STEEP = 3  # times as many runs as just below: a pile has an edge, unlike a bell
_SURE = 0.001  # the chance that evenly spread values show a pile
_LIKELY = 0.01  # enough for further piles, once one is sure
_SEVERAL = 3  # problems, since one problem's runs may well be alike


def at_limit(values: Floats, problem: Codes, limits: list[float]) -> NDArray[np.bool_]:
    """A single limit holds everywhere. Of several, each holds where a problem's runs end at it."""
    if len(limits) == 1:
        return values >= limits[0]
    largest = pd.Series(values).groupby(problem).transform("max").to_numpy()
    limit = np.full(len(values), np.inf)
    for it in sorted(limits):
        limit[ends_at(largest, it)] = it
    return values >= limit


def ends_at(largest: Floats | float, limit: float) -> NDArray[np.bool_]:
    return np.logical_and(limit <= largest, largest <= _OVERSHOOT * limit)


def resolution(values: Floats) -> float:
    """The least step between values: coarse ones tie without any limit."""
    return float(np.diff(np.unique(np.append(values, 0))).min(initial=np.inf))


def piles(runs: pd.DataFrame, by_problem: bool) -> list[float]:
    """The limits at which runs pile up: in the whole table and, if wanted, on single problems."""
    runs = runs.assign(median=runs.groupby("problem")["value"].transform("median"))
    step = resolution(runs["value"].to_numpy())
    found = [_pile(runs, step, _SEVERAL)]
    if by_problem:
        largest = runs.groupby("problem")["value"].transform("max")
        near = runs["problem"][runs["value"] >= (1 - _WIDTHS[-1]) * largest]
        spread = runs["problem"][runs["value"] < largest / 2]
        crowded = runs[runs["problem"].isin(np.intersect1d(near[near.duplicated()], spread))]
        found += [_pile(it, step, 1) for _, it in crowded.groupby("problem")]
    chances = [chance for chance, _, _ in found]
    if min([chances[0], *(it * runs["problem"].nunique() for it in chances[1:])]) > _SURE:
        return []
    limits: list[float] = []
    for chance, limit, top in sorted(found):
        if chance < _LIKELY and not any(ends_at(top, it) for it in limits):
            limits.append(limit)
    return sorted(limits)


def _pile(runs: pd.DataFrame, step: float, problems: int) -> tuple[float, float, float]:
    """The chance of so many runs so near the largest, the limit that they suggest, the largest."""
    values, problem, configuration = (
        runs[it].to_numpy() for it in ("value", "problem", "configuration")
    )
    top = values.max()
    # One that is always slow is merely steady, and loses with or without a limit.
    quick = configuration[(values < top / 2) & (values < runs["median"].to_numpy())]
    upper = np.isin(configuration, quick) & (values > top / 2)
    found = [(1.0, top, top)]
    for width in _WIDTHS:
        piled = upper & (values >= (1 - width) * top)
        pile, below = values[piled], upper & ~piled & (values >= (1 - 2 * width) * top)
        if len(pile) < max(2, _STEEP * below.sum()) or len(set(problem[piled])) < problems:
            continue
        # Instances of one size also take about equally long, but not from a round number on.
        if problems > 1 and width == _WIDTHS[-1] and not _is_nearly_round(pile.min()):
            continue
        # The largest is in the pile by definition, so it is no evidence.
        chance = bdtrc(len(pile) - 2, upper.sum() - 1, min(2 * (width + step / top), 1))
        start = np.quantile(pile, 0.25, method="lower")
        found.append((chance, top if start == top else _round_down(start, width), top))
    return min(found)


def _is_nearly_round(value: float) -> bool:
    """Whether it lies just above a number with two leading digits, as 60.04 does."""
    return float(f"{value:.2g}") <= value <= float(f"{value:.2g}") * (1 + _WIDTHS[-1] / 10)


def _round_down(value: float, tolerance: float) -> float:
    """To as few digits as the relative tolerance allows."""
    units = 10.0 ** (np.floor(np.log10(value)) - np.arange(5))
    rounded = value // units * units
    return float(f"{rounded[rounded >= (1 - tolerance) * value][0]:.5g}")
