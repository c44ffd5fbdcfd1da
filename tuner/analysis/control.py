"""Each configuration against a control, problem by problem: the table that papers print."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tuner.analysis.arrays import Floats, Ints, midranks
from tuner.analysis.failures import fails_more_often
from tuner.analysis.measure import Measure
from tuner.analysis.overall import cell_ranks
from tuner.analysis.pairing import is_paired, signed_rank
from tuner.analysis.sample import Sample
from tuner.analysis.significance import holm, mann_whitney


@dataclass(frozen=True)
class Standings:
    """Arrays are problems x configurations, and the first configuration is the control."""

    measure: Measure
    configurations: Sequence[int]
    cells: Ints  # -1 where one was not run
    ranks: Floats  # among these configurations; 1 is best
    p_values: Floats  # Holm-adjusted within each problem; NaN where nothing was tested
    signs: Floats  # 1 better than the control, -1 worse, 0 neither; NaN where nothing was tested
    paired: bool  # whether the tests pair the runs by repetition

    def of_cells(self, per_cell: Floats) -> Floats:
        return np.where(self.cells >= 0, per_cell[self.cells], np.nan)

    def counts(self, column: int) -> list[int]:
        """On how many problems it is better than the control, not told from it, and worse."""
        return [int((self.signs[:, column] == sign).sum()) for sign in (1, 0, -1)]


def against_control(
    sample: Sample, measure: Measure, configurations: Sequence[int], picked_from: int = 0
) -> Standings:
    """Test each configuration against the first one, on every problem.

    If the results chose the control or its rivals, `picked_from` says from how many.

    Any pair of those might then have been shown, so all of them count in Holm's adjustment.
    """
    cells = sample.cell_table[:, configurations]
    ranks = _ranks(sample, measure, cells)
    losses = measure.charged_losses(sample)
    if not measure.failure_cost:
        losses = np.where(measure.failures(sample), np.inf, losses)
    testable = (sample.runs > 1) & ~np.isnan(measure.estimate(sample).value)
    tests = max(len(configurations) - 1, math.comb(picked_from, 2))
    level, rows = sample.settings.significance / tests, (here[here >= 0] for here in cells)
    paired = all(is_paired(sample, here, level) for here in rows)
    test = signed_rank if paired else mann_whitney
    p_values, leads = np.full(cells.shape, np.nan), np.zeros(cells.shape)
    for row, (control, *rivals) in enumerate(cells.tolist()):
        if control < 0 or not testable[control]:
            continue
        columns = [at for at, cell in enumerate(rivals, 1) if cell >= 0 and testable[cell]]
        for at in columns:
            pair = (losses[sample.rows(cell)] for cell in (cells[row, at], control))
            statistic, p_values[row, at] = test(*pair)
            leads[row, at] = -np.sign(statistic)
        unseen = np.ones(tests - len(columns) if picked_from else 0)
        p_values[row, columns] = holm(np.append(p_values[row, columns], unseen))[: len(columns)]
    # A rank test may favour the one with the worse mean, and a mark must not contradict its number.
    clear = (p_values <= sample.settings.significance) & (leads == np.sign(ranks[:, :1] - ranks))
    failed = measure.unpriced_share(sample)[cells]
    clear &= leads * (failed - failed[:, :1]) <= 0  # nor may it favour the one that fails more
    signs = np.where(np.isnan(p_values), np.nan, leads * clear)
    return Standings(measure, configurations, cells, ranks, p_values, signs, paired)


def _ranks(sample: Sample, measure: Measure, cells: Ints) -> Floats:
    """Ranks by the means, except that failing clearly more often than a rival puts one behind."""
    order, failures = cell_ranks(sample, measure), measure.unpriced_failures(sample)
    ranks = np.empty(cells.shape)
    for row, here in enumerate(cells):
        runs = sample.runs[here] * (here >= 0)
        level = sample.settings.significance
        behind = fails_more_often(failures[here] * (runs > 0), runs, level)
        ranks[row] = midranks(np.where(here >= 0, order[here] + behind * sample.cells, np.nan))
    return ranks
