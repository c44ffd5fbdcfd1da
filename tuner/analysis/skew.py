"""Allowances for cells whose worst runs dwarf the rest."""

import numpy as np

from tuner.analysis.arrays import Estimate, Floats, Ints, divide, max_by, mean_by, sum_by

CAPS = (0, 0.25, 0.5, 0.75)  # quantiles of the cell's own losses
SKEWED = 4  # how many times further the worst lies from the median than the best does


def capped_means(cell: Ints, losses: Floats, cells: int) -> list[Estimate]:
    """For each cap, the mean of each skewed cell; NaN for the others. Empty if none is skewed.

    One terrible run raises a standard error as much as the mean, so a t-test cannot show that its
    cell is bad. A cap can only lower the mean: if the cell is beaten even then, it is beaten.
    `cell` is ascending and names every cell.
    """
    by_loss = np.argsort(losses)
    ascending = losses[by_loss[np.argsort(cell[by_loss], kind="stable")]]
    runs = np.bincount(cell, minlength=cells)

    def quantile(share: float) -> Floats:
        return np.asarray(ascending[np.cumsum(runs) - runs + (share * (runs - 1)).astype(np.int64)])

    best, median, worst = (quantile(share) / (2 * SKEWED) for share in (0, 0.5, 1))  # no overflow
    kept = (worst - median > SKEWED * (median - best))[cell]
    if not kept.any():
        return []
    cell, losses = cell[kept], losses[kept]
    return [mean_by(cell, np.minimum(losses, quantile(share)[cell]), cells) for share in CAPS]


def error_of_log_mean(cell: Ints, values: Floats, cells: int) -> Floats:
    """The jackknife's standard error of the logarithm of each cell's mean; 0 where there is none.

    The usual error of the mean, divided by the mean, never exceeds 1, however much one run decides.
    """
    share = divide(values, max_by(cell, values, cells)[cell])
    largest = share == 1
    # Summed apart from the largest, the rest does not vanish in its rounding error.
    rest = sum_by(cell, np.where(largest, 0, share), cells)[cell]
    ties = sum_by(cell, largest, cells)[cell]
    without = np.where(largest, rest + (ties - 1), rest - share + ties)
    _, se, df = mean_by(cell, np.log(np.where(without > 0, without, np.nan)), cells)
    return np.asarray(np.nan_to_num(se * df))
