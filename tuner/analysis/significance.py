"""Tests between the runs of a few algorithms on one problem. Lower losses are better.

They are written out, and tested against scipy's, because importing `scipy.stats` takes four times
as long as `scipy.special` (0.6 s of CPU against 0.15 s), which every report would pay.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, fdtrc, ndtr, stdtr

from tuner.analysis.arrays import Floats, Ints, midranks, places
from tuner.analysis.pairing import friedman, signed_rank


class GroupTests(NamedTuple):
    test: str
    p_value: float  # that all groups are alike
    pairwise: Floats  # groups x groups; Holm-adjusted, two-sided
    better: Ints  # 1 where the row is significantly better than the column, -1 worse, else 0


def compare(
    groups: Sequence[Floats], significance: float, picked_from: int = 1, paired: bool = False
) -> GroupTests:
    """ANOVA and Welch's t-tests if all groups look normal, else Kruskal-Wallis and Mann-Whitney.

    If they are `paired`, Friedman's and the signed-rank test take the place of both.
    Each group needs two values. Pairs differ only if the overall test finds a difference.
    A group that is the best of so many may have been lucky, so the level is divided among them.
    """
    normal = not paired and all(lilliefors(group) > significance for group in groups)
    significance /= picked_from
    if normal:  # in a unit whose squares neither overflow nor vanish
        unit = max(np.abs(group).max() for group in groups)
        groups = [group / unit for group in groups]
    overall_test, pair_test = (anova, welch) if normal else (kruskal_wallis, mann_whitney)
    name = "ANOVA" if normal else "Kruskal-Wallis"
    if paired:
        name, overall_test, pair_test = (
            "Friedman" if groups[2:] else "Signed-rank",
            friedman,
            signed_rank,
        )
    p_value = overall_test(groups)
    rows, columns = np.array(list(combinations(range(len(groups)), 2))).T
    tests = [
        pair_test(groups[row], groups[column]) for row, column in zip(rows, columns, strict=True)
    ]
    statistics, p_values = np.array(tests).T
    pairwise, better = np.ones((len(groups), len(groups))), np.zeros((len(groups),) * 2, np.int64)
    pairwise[rows, columns] = pairwise[columns, rows] = holm(p_values)
    if p_value <= significance:
        better[rows, columns] = -np.sign(statistics) * (pairwise[rows, columns] <= significance)
    return GroupTests(name, p_value, pairwise, better - better.T)


def holm(p_values: Floats) -> Floats:
    """P-values adjusted so that the chance of any false finding stays below the level."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def lilliefors(values: Floats) -> float:
    """The p-value of normality with estimated mean and spread; 0 for a constant.

    It is Dallal and Wilkinson's approximation, accurate below 0.1. Fewer than five values cannot
    show that they are not normal.
    """
    n = len(values)
    if not places(values).any():
        return 0.0
    if n < 5:
        return 1.0
    scaled = np.sort(values) / np.abs(values).max()
    cdf = ndtr((scaled - scaled.mean()) / scaled.std(ddof=1))
    steps = np.arange(n + 1) / n
    distance = max((steps[1:] - cdf).max(), (cdf - steps[:-1]).max())
    if n > 100:
        distance, n = distance * (n / 100) ** 0.49, 100
    scaled_distance = distance * np.sqrt(n + 2.78019)
    exponent = -7.01256 * scaled_distance**2 + 2.99587 * scaled_distance - 0.122119
    return min(float(np.exp(exponent + 0.974598 / np.sqrt(n) + 1.67997 / n)), 1.0)


def anova(groups: Sequence[Floats]) -> float:
    pooled = np.concatenate(groups)
    between = sum(len(group) * (group.mean() - pooled.mean()) ** 2 for group in groups)
    within = sum(len(group) * group.var() for group in groups)
    df_between, df_within = len(groups) - 1, len(pooled) - len(groups)
    return float(fdtrc(df_between, df_within, between / df_between / (within / df_within)))


def kruskal_wallis(groups: Sequence[Floats]) -> float:
    ranks = midranks(np.concatenate(groups))
    if not ranks.var():
        return 1.0
    parts = np.split(ranks, np.cumsum([len(group) for group in groups])[:-1])
    between = sum(len(part) * (part.mean() - ranks.mean()) ** 2 for part in parts)
    return float(chdtrc(len(groups) - 1, between / ranks.var(ddof=1)))


def welch(a: Floats, b: Floats) -> tuple[float, float]:
    """The statistic, which is negative if `a` is lower, and the p-value."""
    variance_a, variance_b = a.var(ddof=1) / len(a), b.var(ddof=1) / len(b)
    variance = variance_a + variance_b
    df = 1 / (
        (variance_a / variance) ** 2 / (len(a) - 1) + (variance_b / variance) ** 2 / (len(b) - 1)
    )
    t = (a.mean() - b.mean()) / np.sqrt(variance)
    return float(t), float(2 * stdtr(df, -abs(t)))


def mann_whitney(a: Floats, b: Floats) -> tuple[float, float]:
    """As `welch`, by the normal approximation with corrections for ties and continuity."""
    ranks = midranks(np.concatenate([a, b]))
    if not ranks.var():
        return 0.0, 1.0
    excess = ranks[: len(a)].sum() - len(a) * ranks.mean()
    sd = np.sqrt(len(a) * len(b) / len(ranks) * ranks.var(ddof=1))
    return float(excess / sd), min(float(2 * ndtr((0.5 - abs(excess)) / sd)), 1.0)
