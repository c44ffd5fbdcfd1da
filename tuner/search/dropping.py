"""When a race gives up on a configuration: it could not be effective after all its runs."""

from typing import Literal

import numpy as np
from scipy.special import betaincinv, ndtri

from tuner.analysis import selection, time_to_target
from tuner.analysis.arrays import Bools, Floats
from tuner.analysis.ranking import Ranking

Z = 2.4  # standard errors, on each side of a comparison
RISK_OF_RELIABLE = 0.05  # at one look, of dropping a configuration that is just reliable enough
LOG_SD = np.pi / np.sqrt(6)  # of exponential run lengths, which is what F's bound assumes

Reason = Literal["unreliable", "outclassed"]


def reasons_to_drop(ranking: Ranking, planned_runs: int) -> dict[int, Reason]:
    """For each configuration that is out, why. While none is eligible to win, none is out."""
    if not ranking.eligible.any():
        return {}
    surely_reliable, surely_not = _reliability(ranking)
    reasons: dict[int, Reason] = {}
    if (leaders := ranking.eligible & surely_reliable).any():
        for configuration in np.flatnonzero(_outclassed(ranking, leaders, planned_runs)).tolist():
            reasons[configuration] = "outclassed"
    for configuration in np.flatnonzero(surely_not).tolist():
        reasons[configuration] = "unreliable"
    return reasons


def _reliability(ranking: Ranking) -> tuple[Bools, Bools]:
    """Which are surely reliable, and which surely not, by Clopper and Pearson's limits."""
    sample, measure = ranking.sample, ranking.measure
    if measure.per_cell:
        # Periods of one run are not independent, so each run counts as one attempt.
        share = time_to_target.successes(sample) / time_to_target.attempts(sample)
        runs = sample.runs.astype(float)
    else:
        share, runs = ranking.reliability, ranking.runs
    hits, threshold = share * runs, sample.settings.reliability_above
    is_above = betaincinv(hits, runs - hits + 1, RISK_OF_RELIABLE) > threshold
    is_below = betaincinv(hits + 1, runs - hits, 1 - RISK_OF_RELIABLE) <= threshold
    if not measure.per_cell:
        return is_above, is_below
    return sample.over_problems(~is_above) == 0, sample.over_problems(is_below) > 0


def _outclassed(ranking: Ranking, leaders: Bools, planned_runs: int) -> Bools:
    loss, se = ranking.scores.loss.value, _cautious_errors(ranking)
    # The leader is the luckiest of many: allow for as much luck as two of them can expect.
    pessimistic = loss + max(Z, ndtri(1 - 2 / max(len(loss), 4))) * se
    leader = int(np.where(leaders, np.nan_to_num(pessimistic, nan=np.inf), np.inf).argmin())
    so_far = np.sqrt(ranking.sample.runs.max() / planned_runs)  # by this, errors will yet shrink
    if ranking.has_bound:
        margin = so_far * (ranking.bound_among(ranking.eligible) - loss[ranking.eligible].min())
    else:  # the effective ones are those that the final test cannot tell from the best
        significance = ranking.sample.settings.significance
        t = selection.critical_t(np.array(planned_runs - 1.0), significance, max(len(loss), 2))
        margin = so_far * t * np.hypot(se, se[leader])
    is_behind = loss - Z * se > pessimistic[leader] + margin
    return np.asarray(is_behind & selection.differs(loss, loss[leader : leader + 1]))


def _cautious_errors(ranking: Ranking) -> Floats:
    """A few runs may agree by luck, so no error is taken as less than is typical."""
    sample, se = ranking.sample, ranking.scores.loss.se
    if ranking.has_bound and not any(problem.changes for problem in sample.problems):
        inverse = sample.over_problems(1 / np.maximum(time_to_target.successes(sample), 1))
        weight = (sample.settings.weights or time_to_target.PAPER_WEIGHTS)[0]
        return np.asarray(np.fmax(se, weight * LOG_SD * np.sqrt(inverse) / len(sample.started)))
    typical = np.median(se[np.isfinite(se)]) if np.isfinite(se).any() else np.nan
    return np.asarray(np.maximum(se, typical))
