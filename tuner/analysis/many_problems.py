"""Rank tests of several algorithms over several problems.

`costs` has a row a problem and a column an algorithm. Lower is better; infinity is a failure.
They are written out for the reason that `significance` gives, and tested against libraries' own.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, fdtrc, ndtr

from tuner.analysis.arrays import Bools, Floats, differs, midranks, rounding_error

# Up to these numbers of problems Wilcoxon's p-value is exact, as in scipy.
EXACT_WITHOUT_TIES = 50
EXACT_WITH_TIES = 13


class Statistic(NamedTuple):
    value: float
    p_value: float


def rank_rows(costs: Floats) -> Floats:
    """Each algorithm's rank on each problem."""
    return np.array([midranks(row) for row in costs])


def friedman(ranks: Floats, *, correct_ties: bool) -> Statistic:
    """Friedman's chi-squared."""
    problems, k = ranks.shape
    centred = ranks - (k + 1) / 2
    spread = np.sum(centred**2) / (k - 1) if correct_ties else problems * k * (k + 1) / 12
    value = float(np.sum(centred.sum(axis=0) ** 2) / spread) if spread else 0.0
    return Statistic(value, float(chdtrc(k - 1, value)))


def iman_davenport(ranks: Floats) -> Statistic:
    """The F form of Friedman's statistic, without correction for ties."""
    problems, k = ranks.shape
    chi_squared = friedman(ranks, correct_ties=False).value
    disagreement = problems * (k - 1) - chi_squared
    # No outcome is rarer than that every problem gives the same order.
    unanimous = math.exp(-(problems - 1) * math.lgamma(k + 1))
    if disagreement <= 1e-12 * chi_squared:
        return Statistic(math.inf, unanimous)
    value = (problems - 1) * chi_squared / disagreement
    return Statistic(value, max(unanimous, float(fdtrc(k - 1, (k - 1) * (problems - 1), value))))


@cache
def critical_difference(problems: int, k: int, significance: float) -> float:
    """Nemenyi's least significant difference of mean ranks, with infinite degrees of freedom."""
    z = np.linspace(-9, 9, 1801)
    density = np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi)
    low, high = 0.0, 20.0
    while high - low > 1e-9:  # bisect for the quantile of the range of k standard normals
        q = (low + high) / 2
        covered = k * np.trapezoid(density * (ndtr(z + q) - ndtr(z)) ** (k - 1), z)
        low, high = (q, high) if covered < 1 - significance else (low, q)
    return high * math.sqrt(k * (k + 1) / (12 * problems))


def stretches(apart: Bools) -> list[tuple[int, int]]:
    """The first and last of each longest stretch in which no earlier one is apart from a later."""
    found: list[tuple[int, int]] = []
    last = 0
    for first in range(len(apart)):
        last = max(first, last)
        while last + 1 < len(apart) and not apart[first : last + 1, last + 1].any():
            last += 1
        if last > max(first, found[-1][1] if found else 0):
            found.append((first, last))
    return found


def wilcoxon(first: Floats, second: Floats) -> Statistic:
    """The two-sided signed-rank test. Problems on which the two tie are left out."""
    differ = differs(first, second)
    differences = first[differ] - second[differ]
    if not differ.any():
        return Statistic(0.0, 1.0)
    # A difference inherits the rounding error of its terms: 0.82 - 0.81 ties with 0.72 - 0.71.
    order = np.argsort(np.abs(differences))
    sizes, terms = np.abs(differences)[order], np.fmin(abs(first), abs(second))[differ][order]
    slack = rounding_error(terms)
    steps = sizes[1:] > sizes[:-1] + np.maximum(slack[1:], slack[:-1])
    ranks = np.empty(len(order))
    ranks[order] = midranks(np.cumsum([0.0, *steps]))
    value = float(min(ranks[differences > 0].sum(), ranks[differences < 0].sum()))
    has_ties = len(np.unique(ranks)) < len(first)
    if len(first) > (EXACT_WITH_TIES if has_ties else EXACT_WITHOUT_TIES):
        tail = ndtr((value - ranks.sum() / 2) / math.sqrt(np.sum(ranks**2) / 4))
    else:
        chance = np.ones(1)  # of each doubled rank sum, when every sign is a coin toss
        for step in np.rint(2 * ranks).astype(int):
            gap = np.zeros(step)
            chance = (np.concatenate([chance, gap]) + np.concatenate([gap, chance])) / 2
        tail = chance[: round(2 * value) + 1].sum()
    return Statistic(value, min(1.0, 2 * float(tail)))


def vargha_delaney(samples: Sequence[Floats]) -> Floats:
    """A[i, j]: the chance that a run of i costs less than a run of j, a tie counting half."""
    sizes = np.array([len(sample) for sample in samples])
    pooled, starts = np.concatenate(samples), np.cumsum(sizes) - sizes
    effects = np.empty((len(samples), len(samples)))
    for i, sample in enumerate(map(np.sort, samples)):
        beaten_by = (sample.searchsorted(pooled, "left") + sample.searchsorted(pooled, "right")) / 2
        effects[i] = np.add.reduceat(beaten_by, starts) / (sizes[i] * sizes)
    return effects


def magnitude(effect: float) -> str:
    """Vargha and Delaney's word for an effect size."""
    size = round(max(effect, 1 - effect), 9)
    limits = {"negligible": 0.56, "small": 0.64, "medium": 0.71}
    return next((word for word, limit in limits.items() if size < limit), "large")
