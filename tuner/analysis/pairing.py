"""Tests for rivals that meet the same landscape in each repetition.

Differences within a repetition leave out the luck of the landscape, which would otherwise drown
them. Whether runs are paired depends on the design alone, never on their values.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import stdtrit

from tuner.analysis import many_problems
from tuner.analysis.arrays import Bools, Estimate, Floats, Ints, differs, divide, mean_by, midranks
from tuner.analysis.sample import Sample

_RIVALS = 50  # only the leaders try to beat the rest, which can keep one but never drop one wrongly


def paired_runs(sample: Sample, cells: Ints) -> Ints | None:
    """The runs of `cells` (problems x rivals) as rivals x pairs; None unless all pair up."""
    if not sample.paired or sample.repetition is None or not cells.size or (cells < 0).any():
        return None
    counts = sample.runs[cells]
    if (counts != counts[:, :1]).any() or counts.min() < 2:
        return None
    sizes = counts[:, 0]
    within = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    runs = np.repeat(sample.first_run[cells].T, sizes, axis=1) + within
    return runs if (sample.repetition[runs] == sample.repetition[runs[0]]).all() else None


def can_show(pairs: Ints | int, level: float) -> Bools:
    """Whether winning every one of so many pairs is rarer than a two-sided level."""
    return np.asarray(2 * 0.5**pairs <= level)


def is_paired(sample: Sample, cells: Ints, level: float) -> bool:
    """Whether rank tests among the cells of one problem pair their runs.

    With too few pairs for any result to be significant, the unpaired test is the stronger.
    """
    runs = paired_runs(sample, cells[None])
    return runs is not None and bool(can_show(runs.shape[1], level))


def signed_rank(a: Floats, b: Floats) -> tuple[float, float]:
    """Wilcoxon's test: a statistic that is negative if `a` is lower, and the p-value."""
    differ = differs(a, b)
    gaps = a[differ] / 2 - b[differ] / 2
    lead = np.sign(gaps) @ midranks(np.abs(gaps)) if differ.any() else 0.0
    return float(lead), many_problems.wilcoxon(a, b).p_value


def friedman(groups: Sequence[Floats]) -> float:
    """The p-value that all are alike. For two groups it is that of the stronger `signed_rank`."""
    if len(groups) == 2:
        return signed_rank(groups[0], groups[1])[1]
    ranks = many_problems.rank_rows(np.column_stack(groups))
    return many_problems.friedman(ranks, correct_ties=True).p_value


@dataclass(frozen=True)
class PairedScores:
    """Rivals whose score is the mean over problems of a mean over paired runs."""

    score: Floats
    losses: Floats  # rivals x pairs, problem after problem
    terms: Floats  # the same, as deviations whose squares sum to the score's squared error
    sizes: Ints  # the pairs on each problem

    @classmethod
    def of(cls, sample: Sample, cells: Ints, losses: Floats, scores: Estimate) -> Self | None:
        """The scores of `cells` (problems x rivals); None unless their runs pair up.

        A cell's score is the mean of its runs' losses, perhaps on another scale, as a logarithm is.
        """
        if (runs := paired_runs(sample, cells)) is None:
            return None
        sizes, values = sample.runs[cells[:, 0]], losses[runs]
        own = np.repeat(np.arange(cells.size).reshape(cells.shape).T, sizes, axis=1)
        mean, se, df = (it[own] for it in mean_by(own.ravel(), values.ravel(), cells.size))
        terms = divide(values - mean, se * np.sqrt(df * (df + 1)), otherwise=0)
        terms *= scores.se[sample.cell[runs]] / len(cells)
        score = (scores.value[cells] / len(cells)).sum(axis=0)
        return cls(score, values, terms, sizes) if np.isfinite(terms).all() else None

    def against(self, rival: int, others: Ints) -> Estimate:
        """By how much the scores of the others exceed the rival's."""
        gaps = self.terms[others] - self.terms[rival]
        unit = np.abs(gaps).max(axis=1)  # so that squares neither overflow nor vanish
        squares = divide(gaps, unit[:, None], otherwise=0) ** 2
        by_problem = np.add.reduceat(squares, np.cumsum(self.sizes) - self.sizes, axis=1)
        variance = by_problem.sum(axis=1)
        df = divide(variance**2, (by_problem**2 / (self.sizes - 1)).sum(axis=1), 1)  # Satterthwaite
        return Estimate(self.score[others] - self.score[rival], np.sqrt(variance) * unit, df)

    def contenders(self, significance: float) -> Bools:
        """`selection.contenders`, by paired t-tests."""
        score, kept = self.score, np.ones(len(self.score), bool)
        for rival in np.argsort(score)[:_RIVALS].tolist():
            rest = np.flatnonzero(kept & differs(score, score[rival]))
            lead, se, df = self.against(rival, rest)
            beaten = lead > -stdtrit(df, significance / len(score)) * se
            unequal = differs(self.losses[rest], self.losses[rival]).sum(axis=1)
            kept[rest] = ~(beaten & self.are_enough(unequal, significance))
        return kept

    def are_enough(self, pairs: Ints | int, significance: float) -> Bools:
        """Whether there are so many pairs that losing every one can hardly be chance."""
        rare = 0.25**pairs <= significance / len(self.score)
        return np.asarray(can_show(pairs, significance) & rare)
