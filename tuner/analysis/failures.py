"""Who fails clearly more often than a rival."""

import numpy as np
from numpy.typing import ArrayLike

from tuner.analysis.arrays import Bools, Floats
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


def _fisher(failures: Floats, runs: Floats, other_failures: Floats, other_runs: Floats) -> Floats:
    """The chance of so many failures or more, if they fall on any of the runs alike."""
    from scipy.stats import hypergeom  # slow to import, and most studies have no failures

    return np.asarray(
        hypergeom.sf(failures - 1, runs + other_runs, failures + other_failures, runs)
    )
