"""One score for each configuration over all problems."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from tuner.analysis.arrays import (
    Bools,
    Estimate,
    Floats,
    Ints,
    differs,
    divide,
    max_by,
    mean_by,
    midranks,
    norm_by,
    sum_by,
)
from tuner.analysis.attempts import attempts_of
from tuner.analysis.measure import Measure
from tuner.analysis.sample import Sample
from tuner.analysis.skew import error_of_log_mean
from tuner.analysis.time_to_target import REL
from tuner.core.results import Average

_TINY = 1e-300  # stands in for a deviation of 0 under a logarithm

Kind = Average | Literal["relative", "value"]  # "value" if there is a single problem


@dataclass(frozen=True)
class Overall:
    """Arrays have an entry a configuration, unless noted."""

    kind: Kind
    score: Floats  # as shown; a rank is Friedman's
    se: Floats  # for comparing scores: if `paired`, without the problems' common difficulty
    own_se: Floats  # of the score alone, whoever its rivals are
    # As tested: lower is better, a geometric mean is its logarithm, and ranks are those of runs.
    loss: Estimate
    cell_loss: Estimate  # for each cell: the terms of which `loss` is the mean
    absent: Floats  # for each problem: the loss of a configuration that was not run on it
    paired: bool  # the problems serve as the replicates, as when cells have a single run
    shown: Estimate  # the score as a loss, with its own error


def natural_average(sample: Sample, measure: Measure) -> Average | None:
    """The mean of costs, and the geometric mean of positive values. Other values have none."""
    if measure.failure_cost:
        return "mean"
    return None if why_not(sample, measure, "geometric") else "geometric"


def is_mean_cost(measure: Measure) -> bool:
    """Whether the score is a plain mean of costs, which the hardest problems dominate."""
    return measure.overall == "mean" and measure.failure_cost is not None


def why_not(sample: Sample, measure: Measure, average: Average) -> str | None:
    """Why the measure cannot be averaged that way, with the remedy."""
    if average != "rank" and len(set(measure.signs(sample))) > 1:
        return "some problems are minimised and others maximised. Use rank."
    if average != "geometric" or (measure.per_cell and measure.overall == "geometric"):
        return None
    of_runs = measure.per_run and not measure.failure_cost  # a single run may cost nothing
    values = measure.values(sample) if of_runs else measure.estimate(sample).value
    for at in np.flatnonzero(values <= 0)[:1]:
        label = sample.problems[(sample.problem if of_runs else sample.cell_problem)[at]].label
        return f"it needs values above 0, and '{label}' has {values[at]:g}. Use mean or rank."
    return None


def overall(sample: Sample, measure: Measure) -> Overall:
    several = len(sample.started) > 1
    single_runs = several and bool(np.median(sample.runs) == 1)
    average = measure.overall
    if average == "geometric" and measure.per_run and (measure.estimate(sample).value <= 0).any():
        average = "rank"  # it was settled on other runs than these
    if average == "rank" and several:
        return _by_rank(sample, measure, paired=single_runs or bool(measure.per_cell))

    cells, sign = cell_losses(sample, measure), measure.signs(sample)
    if average == "geometric":
        cells = _logarithms(sample, measure, cells)
    elif average == "relative":
        size = max_by(sample.cell_problem, np.abs(cells.value), len(sample.problems))
        size = np.where(size > 0, size, 1)[sample.cell_problem]
        cells = Estimate(cells.value / size, cells.se / size, cells.df)
    worst = max_by(sample.cell_problem, cells.value, len(sample.problems))
    absent = np.full_like(worst, np.nan) if measure.per_cell else worst
    blank = unsolved_problems(sample, measure) if measure.per_cell else np.isnan(worst)
    if measure.name == "REL":  # a share of 0 is a score like any other
        blank = np.zeros_like(blank)
    cells = cells._replace(value=np.where(blank[sample.cell_problem], np.nan, cells.value))
    loss = _mean_over_problems(sample, cells, absent, single_runs, blank)
    loss = _with_skipped_problems(sample, cells, loss, measure)

    own = _error_over_problems(sample, cells, absent) if single_runs else loss.se
    shown = loss._replace(se=np.where(np.isnan(loss.value), np.nan, own))
    score, unit = loss.value * sign[sample.started[:1]].sum(), np.ones(sample.configurations)
    if average == "geometric":
        score = np.exp(score)
        unit = score.copy()
    if not several:  # the very number of the cell, without a trip through logarithms
        score[sample.cell_configuration] = measure.estimate(sample).value
    kind: Kind = average if several else "value"
    se, own_se = unit * loss.se, unit * shown.se
    return Overall(kind, score, se, own_se, loss, cells, absent, single_runs, shown)


def _error_over_problems(sample: Sample, cells: Estimate, absent: Floats) -> Floats:
    """The standard error of each configuration's mean, with the problems as its sample."""
    gaps = np.where(sample.raced, np.nan, absent[sample.started, None])
    table = np.where(sample.cell_table >= 0, cells.value[sample.cell_table], gaps)
    return mean_by(np.indices(table.shape)[1].ravel(), table.ravel(), sample.configurations).se


def unsolved_problems(sample: Sample, measure: Measure) -> Bools:
    """For each problem, whether no configuration has a reliable score there, though some have
    elsewhere. It tells them apart no more than if it had not been run."""
    unsolved = np.zeros(len(sample.problems), bool)
    if measure.per_cell and measure.overall != "rank" and len(sample.started) > 1:
        scored = REL(sample).value > sample.settings.reliability_above
        scored &= ~np.isnan(measure.estimate(sample).value)
        unsolved[np.setdiff1d(sample.started, sample.cell_problem[scored])] = scored.any()
    return unsolved


def cell_losses(sample: Sample, measure: Measure) -> Estimate:
    """Each cell's value, lower being better. Those that tie on a problem become equal."""
    value, se, df = measure.estimate(sample)
    loss = value * measure.signs(sample)[sample.cell_problem]
    order = np.lexsort((loss, sample.cell_problem))
    ascending = loss[order]
    starts = np.diff(sample.cell_problem[order], prepend=-1) > 0
    starts |= differs(ascending, np.roll(ascending, 1)) | np.isnan(ascending)
    loss[order] = ascending[starts][np.cumsum(starts) - 1]
    return Estimate(loss, se, df)


def _logarithms(sample: Sample, measure: Measure, cells: Estimate) -> Estimate:
    sign = measure.signs(sample)[sample.cell_problem]
    value = np.where(cells.value == 0, _TINY, sign * cells.value)
    terms = measure.values(sample) if measure.per_run else attempts_of(sample).attempts_cost
    se = np.maximum(cells.se / value, error_of_log_mean(sample.cell, terms, sample.cells))
    return Estimate(sign * np.log(value), se, cells.df)


def cell_ranks(sample: Sample, measure: Measure) -> Floats:
    """Friedman's ranks: each cell's among those on its problem.

    One that has no score, or is unreliable, comes last. Of equal values, the one that fails less
    often is better.
    """
    loss, share = cell_losses(sample, measure).value, cell_reliability(sample, measure)
    if not measure.prices_failures:
        loss = np.where(share > sample.settings.reliability_above, loss, np.nan)
    ranks = _ranks_by_problem(sample.cell_problem, loss)
    if measure.per_cell or (share == 1).all():
        return ranks
    return _ranks_by_problem(sample.cell_problem, ranks - share / 4)  # too little to pass another


def cell_reliability(sample: Sample, measure: Measure) -> Floats:
    """The share of each cell's runs that reached the target or, by value, gave one."""
    if measure.per_cell:
        return REL(sample).value
    return sample.total(~np.isnan(measure.losses(sample))) / sample.runs


def run_ranks(sample: Sample, losses: Floats) -> Floats:
    """Each run's rank among all runs on its problem, on a scale of 1 to K configurations.

    Every cell takes up one rank, however many runs it has, so cells whose runs do not overlap
    average exactly 1, 2, 3 and so on. Failed runs (NaN) come last.
    """
    return _ranks_by_problem(sample.problem, losses, 1 / sample.runs[sample.cell])


def _ranks_by_problem(problem: Ints, losses: Floats, weights: Floats | None = None) -> Floats:
    ranks = np.empty(len(losses))
    for start, end in pairwise([*np.flatnonzero(np.diff(problem, prepend=-1)), len(problem)]):
        rows = slice(start, end)
        ranks[rows] = midranks(losses[rows], None if weights is None else weights[rows])
    return ranks


def _by_rank(sample: Sample, measure: Measure, paired: bool) -> Overall:
    """Repeated runs are tested by their own ranks, since a few problems alone show little."""
    present = np.bincount(sample.cell_problem, minlength=len(sample.problems))
    last_places = (present + 1 + len(np.unique(sample.cell_configuration))) / 2
    unknown = np.full(sample.cells, np.nan)
    cells = Estimate(cell_ranks(sample, measure), unknown, sample.runs.astype(np.float64) - 1)
    friedman = _mean_over_problems(sample, cells, last_places, paired=True)
    friedman = loss = _with_skipped_problems(sample, cells, friedman, measure)
    if not paired:
        cells = sample.mean(run_ranks(sample, measure.losses(sample)))
        loss = _mean_over_problems(sample, cells, last_places, paired=False)
        loss = _with_skipped_problems(sample, cells, loss, measure)
    score, se, _ = friedman
    return Overall("rank", score, se, se, loss, cells, last_places, paired, friedman)


def _mean_over_problems(
    sample: Sample,
    cells: Estimate,
    absent: Floats,
    paired: bool,
    blank: Bools | np.bool_ = np.False_,
) -> Estimate:
    """The `blank` problems are left out."""
    counts = np.isin(np.arange(len(absent)), sample.started) & ~blank
    problems, used = max(int(counts.sum()), 1), counts[sample.cell_problem]

    def total(per_cell: Floats) -> Floats:
        return sample.over_problems(np.where(used, per_cell, 0))

    present = total(np.ones(sample.cells))
    mean = np.where(present > 0, total(cells.value / problems), np.nan)
    for lacking in np.flatnonzero((present > 0) & (present < problems)):
        gaps = counts.copy()
        gaps[sample.cell_problem[sample.cell_configuration == lacking]] = False
        mean[lacking] += (absent[gaps] / problems).sum()

    if paired:
        difficulty = mean_by(sample.cell_problem, cells.value, len(sample.problems)).value
        residual = cells.value - difficulty[sample.cell_problem]
        _, se, df = mean_by(sample.cell_configuration, residual, sample.configurations)
    else:
        _, cell_se, cell_df = _borrow_errors(sample, cells)
        cell_se = np.where(used, cell_se / problems, 0)
        se = norm_by(sample.cell_configuration, cell_se, sample.configurations)
        share = divide(cell_se, se[sample.cell_configuration], otherwise=0) ** 2
        # Satterthwaite's degrees of freedom; without any scatter, those of all cells together.
        df = divide(1, total(divide(share**2, cell_df)))
        df = np.floor(np.where(se == 0, total(cell_df), df) + 1e-6)
    return Estimate(mean, np.where(np.isnan(mean), np.nan, se), df)


def _with_skipped_problems(
    sample: Sample, cells: Estimate, loss: Estimate, measure: Measure
) -> Estimate:
    """Estimate the loss of those that a race did not run on every problem.

    Theirs may have been easy or hard problems, so on the others each is taken to be as far behind
    the finishers as it was on its own: by the same factor in a cost, otherwise by the same amount.
    """
    if not sample.raced or (is_run := sample.cell_table >= 0).all():
        return loss
    skipped, table = ~is_run.all(axis=0), np.where(is_run, cells.value[sample.cell_table], np.nan)
    if not (finishers := ~skipped & ~np.isnan(loss.value)).any():
        return loss
    level = table[:, finishers].mean(axis=1)  # for each problem
    own_level = level[np.searchsorted(sample.started, sample.cell_problem)]
    gap = mean_by(sample.cell_configuration, cells.value - own_level, sample.configurations)
    guess = level[:, None] + gap.value
    if is_mean_cost(measure):
        own, theirs = (sample.over_problems(np.nan_to_num(it)) for it in (cells.value, own_level))
        factor = divide(own, theirs, otherwise=1)
        guess = np.minimum(level[:, None] * factor, np.nanmax(table))  # in PAR, the penalty
    elif measure.name == "REL" and measure.overall == "mean":
        guess = np.clip(guess, -1, 0)  # a share, as a loss
    counts = ~np.isnan(table).all(axis=1)
    value = divide(np.where(is_run, table, guess)[counts].sum(axis=0), counts.sum())
    return Estimate(*np.where(skipped, (value, gap.se, gap.df), loss))


def _borrow_errors(sample: Sample, loss: Estimate) -> Estimate:
    """A cell with a single run takes the scatter of the other cells on its problem."""
    alone = (sample.runs == 1) & ~np.isnan(loss.value)
    if not alone.any():
        return loss
    lends, problems = ~np.isnan(loss.se), len(sample.problems)
    sd = norm_by(sample.cell_problem[lends], (loss.se * np.sqrt(sample.runs))[lends], problems)
    sd = divide(sd, np.sqrt(sum_by(sample.cell_problem, lends, problems)))
    df = sum_by(sample.cell_problem, np.maximum(loss.df, 0), problems)
    return Estimate(
        loss.value,
        np.where(alone, sd[sample.cell_problem], loss.se),
        np.where(alone, df[sample.cell_problem], loss.df),
    )


def loss_table(sample: Sample, scores: Overall, configurations: Ints) -> Floats:
    """The losses of some configurations (rows) on every problem that has any (columns)."""
    row = np.full(sample.configurations, -1)
    row[configurations] = np.arange(len(configurations))
    absent = np.where(sample.raced, np.nan, scores.absent)
    table = np.tile(absent, (len(configurations), 1))
    cells = np.flatnonzero(row[sample.cell_configuration] >= 0)
    rows, columns = row[sample.cell_configuration[cells]], sample.cell_problem[cells]
    table[rows, columns] = scores.cell_loss.value[cells]
    table = table[:, sample.started]
    return table[:, ~np.isnan(table).all(axis=0)]
