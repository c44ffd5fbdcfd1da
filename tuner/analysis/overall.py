"""One score for each configuration over all problems, which no problem's scale dominates."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from tuner.analysis.arrays import Estimate, Floats, Ints, divide, max_by, mean_by, midranks, sum_by
from tuner.analysis.measure import Measure
from tuner.analysis.sample import Sample

_TINY = 1e-300  # stands in for 0 under a logarithm
_HUGE = 1e140  # the largest standard error, so that sums of squares stay finite


@dataclass(frozen=True)
class Overall:
    """Arrays have an entry a configuration, unless noted."""

    kind: Literal["value", "mean", "geometric", "rank"]  # "value" if there is a single problem
    score: Floats  # as shown
    se: Floats
    loss: Estimate  # as tested: lower is better, and logarithmic for geometric measures
    cell_loss: Estimate  # for each cell: the terms of which `loss` is the mean
    absent: Floats  # for each problem: the loss of a configuration that was not run on it
    paired: bool  # cells have a single run, so the problems serve as the replicates


def overall(sample: Sample, measure: Measure) -> Overall:
    problems = len(sample.started)
    kind: Literal["value", "mean", "geometric", "rank"] = (
        measure.overall if problems > 1 else "value"
    )
    cell_loss, absent = (
        _rank_losses(sample, measure) if kind == "rank" else cell_losses(sample, measure)
    )
    paired = problems > 1 and bool(np.median(sample.runs) == 1)
    loss = _mean_over_problems(sample, _borrow_errors(sample, cell_loss), absent)
    if paired:
        loss = _errors_from_problems(sample, cell_loss.value, loss.value)

    score, se = loss.value, loss.se
    if measure.overall == "geometric":
        score, se = np.exp(score), np.exp(score) * se
    elif kind != "rank" and problems:
        score = score * measure.signs(sample)[sample.started[0]]
    if kind == "value":  # the very number of the cell, without a trip through logarithms
        score = score.copy()
        score[sample.cell_configuration] = measure.estimate(sample).value
    return Overall(kind, score, se, loss, cell_loss, absent, paired)


def run_ranks(sample: Sample, losses: Floats) -> Floats:
    """Each run's rank among all runs on its problem, on a scale of 1 to K configurations.

    Every cell takes up one rank, however many runs it has, so cells whose runs do not overlap
    average exactly 1, 2, 3 and so on. Failed runs (NaN) come last.
    """
    ranks, weights = np.empty(len(losses)), 1 / sample.runs[sample.cell]
    ends = np.searchsorted(sample.problem, np.arange(len(sample.problems) + 1))
    for problem in sample.started:
        rows = slice(ends[problem], ends[problem + 1])
        ranks[rows] = midranks(losses[rows], weights[rows])
    return ranks


def _rank_losses(sample: Sample, measure: Measure) -> tuple[Estimate, Floats]:
    present = np.bincount(sample.cell_problem, minlength=len(sample.problems))
    last_places = (present + 1 + len(np.unique(sample.cell_configuration))) / 2
    return sample.mean(run_ranks(sample, measure.losses(sample))), last_places


def cell_losses(sample: Sample, measure: Measure) -> tuple[Estimate, Floats]:
    """Each cell's value as it is tested, and each problem's for a cell that is missing."""
    value, se, df = measure.estimate(sample)
    if measure.overall == "geometric":
        value, se = np.log(np.maximum(value, _TINY)), divide(se, np.maximum(value, _TINY))
    loss = value * measure.signs(sample)[sample.cell_problem]
    worst = max_by(sample.cell_problem, loss, len(sample.problems))
    absent = np.full_like(worst, np.nan) if measure.per_cell else worst
    return Estimate(loss, np.minimum(se, _HUGE), df), absent


def _borrow_errors(sample: Sample, loss: Estimate) -> Estimate:
    """A cell with a single run takes the scatter of the other cells on its problem."""
    variance = mean_by(sample.cell_problem, loss.se**2 * sample.runs, len(sample.problems))
    df = sum_by(sample.cell_problem, np.maximum(loss.df, 0), len(sample.problems))
    alone = (sample.runs == 1) & ~np.isnan(loss.value)
    return Estimate(
        loss.value,
        np.where(alone, np.sqrt(variance.value)[sample.cell_problem], loss.se),
        np.where(alone, df[sample.cell_problem], loss.df),
    )


def _mean_over_problems(sample: Sample, cells: Estimate, absent: Floats) -> Estimate:
    problems = len(sample.started)
    present = sample.over_problems(np.ones(sample.cells))
    charged = absent[sample.started].sum() - sample.over_problems(absent[sample.cell_problem])
    total = sample.over_problems(cells.value) + np.where(present < problems, charged, 0)
    mean = np.where(present > 0, divide(total, problems), np.nan)

    variance = sample.over_problems(cells.se**2)
    share = divide(cells.se**2, variance[sample.cell_configuration], otherwise=0)
    # Satterthwaite's degrees of freedom; without any scatter, those of all cells together.
    df = divide(1, sample.over_problems(divide(share**2, cells.df)))
    df = np.where(variance == 0, sample.over_problems(cells.df), df)
    se = np.where(np.isnan(mean), np.nan, divide(np.sqrt(variance), problems))
    return Estimate(mean, se, np.floor(df + 1e-6))


def _errors_from_problems(sample: Sample, cell_loss: Floats, mean: Floats) -> Estimate:
    difficulty = mean_by(sample.cell_problem, cell_loss, len(sample.problems)).value
    residual = cell_loss - difficulty[sample.cell_problem]
    _, se, df = mean_by(sample.cell_configuration, residual, sample.configurations)
    return Estimate(mean, np.where(np.isnan(mean), np.nan, se), df)


def loss_table(sample: Sample, scores: Overall, configurations: Ints) -> Floats:
    """The losses of some configurations (rows) on every problem that has runs (columns)."""
    row = np.full(sample.configurations, -1)
    row[configurations] = np.arange(len(configurations))
    table = np.tile(scores.absent, (len(configurations), 1))
    cells = np.flatnonzero(row[sample.cell_configuration] >= 0)
    rows, columns = row[sample.cell_configuration[cells]], sample.cell_problem[cells]
    table[rows, columns] = scores.cell_loss.value[cells]
    return table[:, sample.started]
