"""Rules that pick the good ones out of K configurations. Lower losses are better.

None of them builds a K x K matrix.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import binom, ndtri, stdtrit

from tuner.analysis.arrays import Bools, Estimate, Floats, Ints, divide

TIE = 1e-9  # a relative difference below this is none
_PAIRED_RIVALS = 50


def contenders(loss: Estimate, significance: float, floors: Sequence[Estimate] = ()) -> Bools:
    """Those that no other beats in a one-sided t-test at `significance` / (K - 1).

    A truly best configuration is therefore dropped in at most that share of studies. One
    without a standard error can neither beat another nor be beaten. `floors` are estimates that
    understate the losses, so one that is beaten on any of them is dropped too.
    """
    configurations = len(loss.value)
    kept = np.ones(configurations, bool)
    if configurations < 2:
        return kept
    t = critical_t(loss.df, significance, configurations)
    # A floor may show no scatter, so there must be too many runs for all to lose by chance:
    # to a rival that is constant, or to one whose runs are like its own.
    runs = loss.df + 1
    enough = (0.5**runs <= significance) & (
        (configurations - 1) / binom(2 * runs, runs) <= significance
    )
    for rival in _strongest(loss):
        quantile = np.maximum(t, t[rival])
        kept &= ~_beaten(loss, loss.value[rival], loss.se[rival], quantile)
        for floor in floors if enough[rival] else ():
            kept &= ~(enough & _beaten(floor, loss.value[rival], loss.se[rival], quantile))
    return kept


def _beaten(loss: Estimate, value: Floats, se: Floats, t: Floats) -> Bools:
    return (loss.value - value > t * np.hypot(loss.se, se)) & differs(loss.value, value)


def paired_contenders(table: Floats, significance: float) -> Bools:
    """The same rule for a configurations x problems table, by t-tests paired by problem.

    Only the leaders act as rivals, which can keep a configuration but never drop one wrongly.
    """
    configurations, problems = table.shape
    kept = np.ones(configurations, bool)
    if configurations < 2:
        return kept
    t = critical_t(np.array(problems - 1.0), significance, configurations)
    for rival in np.argsort(table.mean(axis=1))[:_PAIRED_RIVALS]:
        rows = np.flatnonzero(kept)
        differences = np.where(differs(table[rows], table[rival]), table[rows] - table[rival], 0)
        se = differences.std(axis=1, ddof=1) / np.sqrt(problems)
        # Losing a few times in a row shows no scatter, yet may well be chance.
        enough = 0.5 ** np.count_nonzero(differences, axis=1) <= significance
        kept[rows] = ~(enough & (differences.mean(axis=1) > t * se))
    return kept


def critical_t(df: Floats, significance: float, configurations: int) -> Floats:
    distinct, index = np.unique(df, return_inverse=True)
    return np.asarray(-stdtrit(distinct, significance / (configurations - 1))[index], np.float64)


def differs(a: Floats, b: Floats) -> Bools:
    different: Bools = np.abs(a - b) > TIE * np.maximum(np.abs(a), np.abs(b))
    return different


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
