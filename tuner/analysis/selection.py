"""Rules that pick the good ones out of K configurations. Lower losses are better.

None of them builds a K x K matrix.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import binom, chdtrc, ndtri, stdtrit

from tuner.analysis.arrays import Bools, Estimate, Floats, Ints, differs, divide

_PAIRED_RIVALS = 50
_PAIRED_CAP = 0.75  # a quantile of the gaps
_ENOUGH_TO_CAP = 20  # problems; with fewer, a cap takes away too much of the scatter
_FEW_DF = 9  # from ten runs on, a cell's own scatter costs little power
_ENOUGH_POOLED_DF = 30  # with fewer, Bartlett's test overlooks unequal variances
_FEWEST_RUNS = 6  # in all; two coins tossed twice each are constant and opposite one time in eight
_ALIKE = 0.1  # the p-value of that test above which variances are pooled


def contenders(
    loss: Estimate, significance: float, floors: Sequence[Estimate] = (), relative: bool = False
) -> Bools:
    """Those that no other beats in a one-sided t-test at `significance` / K.

    So a truly best configuration is dropped in less than that share of studies, and among equal
    ones, no more often does one beat all others. One without a standard error can neither beat
    another nor be beaten. `floors` are estimates that understate the losses, so one that is
    beaten on any of them is dropped too. `relative` says that the losses are logarithms.
    """
    configurations = len(loss.value)
    kept = np.ones(configurations, bool)
    runs = np.nan_to_num(loss.df) + 1
    if configurations < 2 or runs.sum() < _FEWEST_RUNS:
        return kept
    loss = _pooled_if_alike(loss)
    t, level = critical_t(loss.df, significance, configurations), significance / configurations
    few = _may_agree_by_luck(runs, level) | relative
    # A floor may show no scatter, so there must be too many runs for all to lose by chance:
    # to a rival that is constant, or to one whose runs are like its own.
    enough = (0.5**runs <= significance) & (1 / binom(2 * runs, runs) <= level)
    for rival in _strongest(loss):
        quantile, se = np.maximum(t, t[rival]), np.hypot(loss.se, loss.se[rival])
        if (doubtful := few | few[rival]).any():
            se = np.where(doubtful, np.maximum(se, np.sqrt(2) * _error_between(loss, rival)), se)
        kept &= ~_beaten(loss.value, loss.value[rival], se, quantile)
        for floor in floors if enough[rival] else ():
            se = np.hypot(floor.se, loss.se[rival])
            kept &= ~(enough & _beaten(floor.value, loss.value[rival], se, quantile))
    return kept


def stands_out(
    loss: Estimate, first: int, second: int, significance: float, relative: bool = False
) -> bool:
    """Whether a lead between two that were picked from many survives their neighbours' scatter."""
    pair = np.array([first, second])
    if not (relative or _may_agree_by_luck(loss.df[pair] + 1, significance / 2).any()):
        return True
    t = critical_t(_pooled_if_alike(loss).df[pair], significance, 2).max()
    se = np.sqrt(2) * _error_between(loss, first)[second]
    return bool(_beaten(loss.value[second], loss.value[first], se, t))


def _may_agree_by_luck(runs: Floats, level: float) -> Bools:
    """Whether two that draw from the same two values are too often separated perfectly."""
    return 0.25**runs > level


def _pooled_if_alike(loss: Estimate) -> Estimate:
    """Three runs say next to nothing about their scatter, but many cells that scatter alike do.

    Then none gets less than the pooled error, and all get its degrees of freedom.
    """
    df, total = loss.df[0], loss.df.sum()
    suits = 0 < df < _FEW_DF and total >= _ENOUGH_POOLED_DF and (loss.df == df).all()
    if not (suits and (np.isfinite(loss.se) & (loss.se > 0)).all()):
        return loss
    k, log_se = len(loss.se), np.log(loss.se)
    log_pooled = np.log(np.hypot.reduce(loss.se / np.sqrt(k)))
    bartlett = 2 * df * (log_pooled - log_se).sum() / (1 + (k + 1) / (3 * total))
    if chdtrc(k - 1, bartlett) < _ALIKE:
        return loss
    return Estimate(loss.value, np.maximum(loss.se, np.exp(log_pooled)), np.full(k, total))


def _beaten(loss: Floats, rival: Floats, se: Floats, t: Floats) -> Bools:
    return ((loss / 2 - rival / 2) / t > se / 2) & differs(loss, rival)  # halves cannot overflow


def _error_between(loss: Estimate, rival: int) -> Floats:
    """For each, the pooled standard error of all whose losses lie from the rival's to its own.

    A few runs may agree by luck, which the scatter of their neighbours then gives away. So may
    many, by all missing a costly failure; errors of logarithms are comparable enough to show that.
    """
    behind = np.flatnonzero((loss.value >= loss.value[rival]) & np.isfinite(loss.se))
    behind = behind[np.lexsort((-loss.se[behind], loss.value[behind]))]
    pooled = np.zeros(len(loss.value))
    pooled[behind] = np.hypot.accumulate(loss.se[behind]) / np.sqrt(np.arange(len(behind)) + 1)
    return pooled


def paired_contenders(table: Floats, significance: float) -> Bools:
    """The same rule for a configurations x problems table, by t-tests paired by problem.

    Only the leaders act as rivals, which can keep a configuration but never drop one wrongly.
    """
    configurations, problems = table.shape
    kept = np.ones(configurations, bool)
    if configurations < 2 or problems < 2:
        return kept
    t = critical_t(np.array(problems - 1.0), significance, configurations)
    for rival in np.argsort((table / problems).sum(axis=1))[:_PAIRED_RIVALS]:
        rows = np.flatnonzero(kept)
        gaps = np.where(differs(table[rows], table[rival]), table[rows] / 2 - table[rival] / 2, 0)
        gaps = divide(gaps, np.abs(gaps).max(axis=1, keepdims=True), otherwise=0)  # of any scale
        # A few huge defeats inflate the error. Capping them can only understate the mean gap.
        capped = np.minimum(gaps, np.quantile(gaps, _PAIRED_CAP, axis=1, keepdims=True))
        both = np.stack([gaps, capped])
        loses = both.mean(axis=2) > t * both.std(axis=2, ddof=1) / np.sqrt(problems)
        # Losing a few times in a row shows no scatter, yet may well be chance.
        sweep = 0.5 ** np.count_nonzero(gaps, axis=1)
        enough = (sweep <= significance / 2) & (sweep**2 <= significance / configurations)
        kept[rows] = ~(enough & (loses[0] | (loses[1] & (problems >= _ENOUGH_TO_CAP))))
    return kept


def critical_t(df: Floats, significance: float, configurations: int) -> Floats:
    distinct, index = np.unique(df, return_inverse=True)
    return np.asarray(-stdtrit(distinct, significance / configurations)[index], np.float64)


def _strongest(loss: Estimate) -> Ints:
    """The rivals worth trying: whoever the others would beat, one of these beats too."""
    testable = np.flatnonzero(np.isfinite(loss.se) & (loss.df > 0))
    return testable[pareto_front(np.column_stack([loss.value, loss.se, -loss.df])[testable])]


def acceptance_margin(inverse_attempts: Floats, best: int, significance: float) -> Floats:
    """How far above the least F an effective configuration may lie, given each one's 1/q."""
    variance = np.pi**2 / 6 * (inverse_attempts + inverse_attempts[best])
    margin: Floats = -ndtri(significance) * np.sqrt(variance)
    return margin


def pareto_front(losses: Floats) -> Bools:
    """The rows that no other row matches in every column and beats in one."""
    distinct, index = np.unique(losses, axis=0, return_inverse=True)
    front = np.zeros(len(distinct), bool)
    left, columns = np.arange(len(distinct)), distinct.T
    while len(left):  # the rows are sorted, so nothing dominates the first one left
        front[left[0]] = True
        escapes = (columns < columns[:, :1]).any(axis=0)
        left, columns = left[escapes], columns[:, escapes]
    return front[index.ravel()]


def effort_to_halve(loss: Estimate, kept: Bools, significance: float) -> float:
    """By what factor to multiply the runs so that the best sheds half of its contenders.

    It takes the present differences as real. NaN or infinite if no number of runs would do.
    """
    best = int(np.argmin(loss.value))
    others = kept & (np.arange(len(kept)) != best)
    gap = np.where(differs(loss.value, loss.value[best]), loss.value - loss.value[best], 0)
    # The larger study has more degrees of freedom; a few times as many is a fair guess.
    t = critical_t(4 * np.minimum(loss.df, loss.df[best]), significance, len(kept))
    factors = divide(t * np.hypot(loss.se, loss.se[best]), gap, otherwise=np.inf)[others] ** 2
    return float(np.sort(factors)[(len(factors) - 1) // 2])
