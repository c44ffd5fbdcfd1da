"""Rules that keep failing from paying, in a measure that has no price for it."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from tuner.analysis.arrays import Bools, Floats, Ints
from tuner.analysis.selection import pareto_front


def fails_more_often(failures: ArrayLike, runs: ArrayLike, significance: float) -> Bools:
    """For each of K rivals, whether it fails in clearly more of its runs than another does.

    Fisher's exact test must tell it from one rival. The steadiest of many is partly lucky, so the
    difference must also survive Bonferroni's correction, or hold against all others together.
    """
    failures, runs = np.asarray(failures, np.float64), np.asarray(runs, np.float64)
    tried = np.flatnonzero(runs)
    if len(tried) < 2 or not failures.any():
        return np.zeros(len(runs), bool)
    steadiest = tried[pareto_front(np.column_stack([failures, failures - runs])[tried])]
    p_value = np.min([_fisher(failures, runs, failures[it], runs[it]) for it in steadiest], axis=0)
    pooled = _fisher(failures, runs, failures.sum() - failures, runs.sum() - runs)
    level = significance / 2  # either could have been the one to fail more
    clearly: Bools = (p_value <= significance / len(tried)) | (np.maximum(p_value, pooled) <= level)
    return clearly


def unbeaten_at_any_price(
    rivals: Ints, failures: Floats, unbeaten: Callable[[Ints, float], Bools], significance: float
) -> Ints:
    """Of `rivals`, best first, those that would be unbeaten if a failure cost enough.

    A higher price would undo any lead over one with a lower share of `failures`. So those that are
    steadier than the best are tested again without it, each comparison at the same level.
    """
    kept, left = [rivals[:0]], rivals
    while len(left):
        kept.append(left[unbeaten(left, significance * len(left) / len(rivals))])
        left = left[failures[left] < failures[left[0]]]
    return np.unique(np.concatenate(kept))


def _fisher(failures: Floats, runs: Floats, other_failures: Floats, other_runs: Floats) -> Floats:
    """The chance of so many failures or more, if they fall on any of the runs alike."""
    from scipy.stats import hypergeom  # slow to import, and most studies have no failures

    return np.asarray(
        hypergeom.sf(failures - 1, runs + other_runs, failures + other_failures, runs)
    )
