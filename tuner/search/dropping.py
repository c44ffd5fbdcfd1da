"""When a race gives up on a configuration: it could not be effective after all its runs.

Front runners get all their runs at once. The best of their scores is a record that the final
best can only improve on, so nobody is dropped for trailing a leader that was merely lucky.

`made` is the share of its runs that each configuration has: 1, or the same for all the rest.
"""

import math
from typing import Literal

import numpy as np
from scipy.special import betaincinv, ndtr, stdtrit

from tuner.analysis import selection, time_to_target
from tuner.analysis.arrays import Bools, Floats, differs, divide
from tuner.analysis.overall import cell_reliability, is_mean_cost
from tuner.analysis.ranking import Ranking
from tuner.analysis.sample import Sample

Z = 2.5  # standard deviations by which the remaining runs may yet improve a score
FRONT_SHARE = 0.01  # of those in the race, at one look
RISK_OF_RELIABLE = 0.05  # at one look, of dropping a configuration that is just reliable enough
# A few timeouts add so much scatter that no t-test tells a slow configuration from the best. So one
# is also out if it surely costs this many times the record, even with its gaps to the record holder
# capped at some multiples of the record, which understates them but steadies them.
HOPELESS_FACTOR = 2
CAPS = (2, 4, 8)
LOG_SD = np.pi / np.sqrt(6)  # of exponential run lengths, which is what F's bound assumes

Reason = Literal["unreliable", "outclassed"]


def front_runners(ranking: Ranking, made: Floats) -> list[int]:
    """The few unfinished configurations that are the likeliest to break the record."""
    loss, leader = ranking.scores.loss.value, _record_holder(ranking, made)
    record = np.inf if leader is None else loss[leader]
    hopeful = np.flatnonzero(ranking.eligible & (loss < record))
    order = np.argsort((loss + _cautious_errors(ranking))[hopeful], kind="stable")
    return [int(it) for it in hopeful[order[: math.ceil(FRONT_SHARE * len(loss))]]]


def by_runs(ranking: Ranking, made: Floats) -> dict[int, Reason]:
    """Who is out after some repetitions on all problems. While none could win, none is."""
    if not ranking.eligible.any():
        return {}
    sample, outclassed = ranking.sample, _outclassed(ranking, made)
    if not ranking.measure.per_cell:
        return _reasons(
            made, _surely_unreliable(sample, ranking.reliability, ranking.runs), outclassed
        )
    # Periods of one run are not independent, so each run counts as one attempt.
    share = time_to_target.successes(sample) / time_to_target.attempts(sample)
    fails = _surely_unreliable(sample, share, sample.runs.astype(float))
    # A problem that nobody solves rules nobody out, but whoever may yet solve it could win.
    unsolved = np.isin(sample.cell_problem, ranking.unsolved)
    outclassed &= sample.over_problems(unsolved & ~fails) == 0
    return _reasons(made, sample.over_problems(fails & ~unsolved) > 0, outclassed)


def by_problems(ranking: Ranking, made: Floats) -> dict[int, Reason]:
    """Who is out after all repetitions on some problems, by comparisons paired by problem."""
    if (made == 1).all():
        return {}
    sample, leader = ranking.sample, _record_holder(ranking, made)
    failures = _table(sample, 1 - cell_reliability(sample, ranking.measure))
    seen = np.isfinite(failures.sum(axis=0))
    gaps = failures[:, seen] - failures[failures[:, seen].sum(axis=1).argmin(), seen]
    unreliable = ~ranking.eligible & (_least_final_mean(gaps, len(seen)) > 0)
    # A rival that solves a problem on which the leader failed would take the win from it.
    if leader is None or not seen[ranking.unsolved].all():
        return _reasons(made, unreliable, np.zeros(len(made), bool))
    if ranking.measure.per_cell and ranking.scores.kind != "rank":  # one problem rules it out
        unreliable |= np.isnan(ranking.scores.loss.value)
        unreliable |= ranking.judged_by_problem & ~ranking.reliable
    return _reasons(made, unreliable, _outclassed_on_problems(ranking, leader, seen))


def _reasons(made: Floats, unreliable: Bools, outclassed: Bools) -> dict[int, Reason]:
    out = np.flatnonzero((unreliable | outclassed) & (made < 1))
    return {it: "unreliable" if unreliable[it] else "outclassed" for it in out.tolist()}


def _record_holder(ranking: Ranking, made: Floats) -> int | None:
    """The best of those that have all their runs."""
    finished = np.flatnonzero(ranking.eligible & (made == 1))
    return int(finished[ranking.scores.loss.value[finished].argmin()]) if len(finished) else None


def _surely_unreliable(sample: Sample, share: Floats, runs: Floats) -> Bools:
    """By Clopper and Pearson's upper limit on a share of successes."""
    hits = share * runs
    at_most = betaincinv(hits + 1, runs - hits, 1 - RISK_OF_RELIABLE)
    return np.asarray(at_most <= sample.settings.reliability_above)


def _outclassed(ranking: Ranking, made: Floats) -> Bools:
    loss, se = ranking.scores.loss.value, _cautious_errors(ranking)
    if (leader := _record_holder(ranking, made)) is None:
        return np.zeros(len(loss), bool)
    if ranking.has_bound:
        bound = ranking.bound_among(np.arange(len(loss)) == leader)[leader]
    else:  # the effective ones are those that the final test cannot tell from the best
        t = _final_t(ranking, ranking.sample.runs.max() - 1)
        bound = loss[leader] + t * np.hypot(se * np.sqrt(made), se[leader])
    # The runs so far stay part of the final score, which so has less and less room to move.
    at_best = loss - Z * se * np.sqrt(1 - made)
    return np.asarray((at_best > bound) & differs(loss, loss[leader : leader + 1]))


def _cautious_errors(ranking: Ranking) -> Floats:
    """A few runs may agree by luck, so no error is taken as less than is typical."""
    sample, se = ranking.sample, ranking.scores.loss.se
    if ranking.has_bound and not any(problem.changes for problem in sample.problems):
        inverse = sample.over_problems(1 / np.maximum(time_to_target.successes(sample), 1))
        weight = (sample.settings.weights or time_to_target.PAPER_WEIGHTS)[0]
        return np.asarray(np.fmax(se, weight * LOG_SD * np.sqrt(inverse) / len(sample.started)))
    return _at_least_typical(se)


def _at_least_typical(scatter: Floats) -> Floats:
    known = scatter[np.isfinite(scatter)]
    return np.asarray(np.maximum(scatter, np.median(known) if len(known) else np.nan))


def _final_t(ranking: Ranking, df: float) -> float:
    """What it takes to be beaten in the report's test."""
    significance, rivals = ranking.sample.settings.significance, max(len(ranking.eligible), 2)
    return float(selection.critical_t(np.array(df, float), significance, rivals))


def _outclassed_on_problems(ranking: Ranking, leader: int, seen: Bools) -> Bools:
    """`seen` marks the problems that all have had."""
    table = _table(ranking.sample, ranking.scores.cell_loss.value)
    counts = ~np.isnan(table[leader])  # a problem on which all failed may have no value
    table, seen, problems = table[:, counts], seen[counts], int(counts.sum())
    if not 2 <= seen.sum() < problems:
        return np.zeros(len(table), bool)
    known, unseen = table[leader, seen], table[leader, ~seen]
    gaps = table[:, seen] - known
    # Where the leader does worse on the other problems, that may be its own weakness. How much of
    # it a rival may escape depends on how closely it has followed the leader so far.
    worsening = max(unseen.mean() - known.mean(), 0) * len(unseen) / problems
    slope = divide(Z * _scatter(gaps), known.std() * np.sqrt(len(known)), otherwise=1)
    escape = worsening * np.minimum(slope, 1)
    if ranking.has_bound:
        bound = ranking.bound_among(np.arange(len(table)) == leader)[leader]
        margin = bound - ranking.scores.score[leader]
    else:
        margin = _final_t(ranking, problems - 1) * _scatter(gaps) / np.sqrt(problems)
    out: Bools = _least_final_mean(gaps, problems) - escape > margin
    if is_mean_cost(ranking.measure):
        record = table[leader].mean()
        for cap in CAPS:
            least = record + _least_final_mean(np.minimum(gaps, cap * record), problems) - escape
            out |= least > HOPELESS_FACTOR * record
    return out


def _least_final_mean(gaps: Floats, problems: int) -> Floats:
    """With luck, each row's mean on all problems, of which the columns are a random sample."""
    seen = gaps.shape[1]
    se = _scatter(gaps) * np.sqrt(1 / seen - 1 / problems)
    return np.asarray(gaps.mean(axis=1) - stdtrit(seen - 1, ndtr(Z)) * se)


def _scatter(gaps: Floats) -> Floats:
    """The deviation of each row. The leader's own, and those of its equals, are not typical."""
    return _at_least_typical(np.where(gaps.any(axis=1), gaps.std(axis=1, ddof=1), np.nan))


def _table(sample: Sample, per_cell: Floats) -> Floats:
    """Configurations by problems, with NaN for a cell without runs."""
    table = np.full((sample.configurations, len(sample.problems)), np.nan)
    table[sample.cell_configuration, sample.cell_problem] = per_cell
    return table
