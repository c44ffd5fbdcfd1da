"""When a race gives up on a configuration: it could not be effective after all its runs.

Front runners get all their runs at once. The best of their scores is a record that the final
best can only improve on, so nobody is dropped for trailing a leader that was merely lucky.
"""

import math
from typing import Literal

import numpy as np
from scipy.special import betaincinv

from tuner.analysis import selection, time_to_target
from tuner.analysis.arrays import Bools, Floats, differs
from tuner.analysis.ranking import Ranking

Z = 2.5  # standard deviations by which the remaining runs may yet improve a score
FRONT_SHARE = 0.01  # of those in the race, at one look
RISK_OF_RELIABLE = 0.05  # at one look, of dropping a configuration that is just reliable enough
LOG_SD = np.pi / np.sqrt(6)  # of exponential run lengths, which is what F's bound assumes

Reason = Literal["unreliable", "outclassed"]


def front_runners(ranking: Ranking, planned_runs: int) -> list[int]:
    """The few unfinished configurations that are the likeliest to break the record."""
    loss, leader = ranking.scores.loss.value, _record_holder(ranking, planned_runs)
    record = np.inf if leader is None else loss[leader]
    hopeful = np.flatnonzero(ranking.eligible & (loss < record))
    order = np.argsort((loss + _cautious_errors(ranking))[hopeful], kind="stable")
    return [int(it) for it in hopeful[order[: math.ceil(FRONT_SHARE * len(loss))]]]


def reasons_to_drop(ranking: Ranking, planned_runs: int) -> dict[int, Reason]:
    """For each configuration that is out, why. While none is eligible to win, none is out."""
    if not ranking.eligible.any():
        return {}
    unreliable = _unreliable(ranking)
    out = (unreliable | _outclassed(ranking, planned_runs)) & (
        _share_made(ranking, planned_runs) < 1
    )
    return {
        it: "unreliable" if unreliable[it] else "outclassed" for it in np.flatnonzero(out).tolist()
    }


def _share_made(ranking: Ranking, planned_runs: int) -> Floats:
    return ranking.runs / (planned_runs * len(ranking.sample.started))


def _record_holder(ranking: Ranking, planned_runs: int) -> int | None:
    """The best of those that have all their runs."""
    finished = np.flatnonzero(ranking.eligible & (_share_made(ranking, planned_runs) == 1))
    return int(finished[ranking.scores.loss.value[finished].argmin()]) if len(finished) else None


def _unreliable(ranking: Ranking) -> Bools:
    """Those that surely are, by Clopper and Pearson's upper limit."""
    sample, measure = ranking.sample, ranking.measure
    if measure.per_cell:
        # Periods of one run are not independent, so each run counts as one attempt.
        share = time_to_target.successes(sample) / time_to_target.attempts(sample)
        runs = sample.runs.astype(float)
    else:
        share, runs = ranking.reliability, ranking.runs
    hits = share * runs
    at_most = betaincinv(hits + 1, runs - hits, 1 - RISK_OF_RELIABLE)
    is_below: Bools = at_most <= sample.settings.reliability_above
    return sample.over_problems(is_below) > 0 if measure.per_cell else is_below


def _outclassed(ranking: Ranking, planned_runs: int) -> Bools:
    loss, se = ranking.scores.loss.value, _cautious_errors(ranking)
    if (leader := _record_holder(ranking, planned_runs)) is None:
        return np.zeros(len(loss), bool)
    made = _share_made(ranking, planned_runs)
    if ranking.has_bound:
        bound = ranking.bound_among(np.arange(len(loss)) == leader)[leader]
    else:  # the effective ones are those that the final test cannot tell from the best
        significance = ranking.sample.settings.significance
        t = selection.critical_t(np.array(planned_runs - 1.0), significance, max(len(loss), 2))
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
    typical = np.median(se[np.isfinite(se)]) if np.isfinite(se).any() else np.nan
    return np.asarray(np.maximum(se, typical))
