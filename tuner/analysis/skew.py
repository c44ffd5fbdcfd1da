"""Lower bounds on the mean loss of cells whose worst runs dwarf the rest.

One terrible run raises a standard error as much as the mean, so a t-test cannot show that such a
cell is bad. Capping its losses can only lower its mean: if it is beaten even then, it is beaten.
"""

import numpy as np

from tuner.analysis.arrays import Estimate, Floats, Ints, mean_by

CAPS = (0, 0.25, 0.5, 0.75)  # quantiles of the cell's own losses
SKEWED = 4  # how many times further the worst lies from the median than the best does


def capped_means(cell: Ints, losses: Floats, cells: int) -> list[Estimate]:
    """For each cap, the mean of each skewed cell; NaN for the others. Empty if none is skewed.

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
