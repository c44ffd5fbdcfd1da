"""A ranking's configurations, compared on one problem at a time."""

import numpy as np

from tuner.analysis.arrays import Ints, places
from tuner.analysis.failures import fails_more_often, unbeaten_at_any_price
from tuner.analysis.ranking import Ranking
from tuner.analysis.sample import Sample


def problem_winners(ranking: Ranking) -> list[tuple[int, int | None, int]]:
    """For each problem: itself, its best reliable cell, and how many cells contend there."""
    sample, loss, winners = ranking.sample, ranking.contests.cell_loss.value, []
    ends = np.searchsorted(sample.cell_problem, np.arange(len(sample.problems) + 1))
    eligible, position = ranking.cell_reliable & ~np.isnan(loss), np.argsort(ranking.order)
    failures = ranking.measure.unpriced_failures(sample)
    shares, level = ranking.measure.unpriced_share(sample), sample.settings.significance
    for problem in sample.started.tolist():
        cells = np.arange(ends[problem], ends[problem + 1])
        cells = cells[eligible[cells]]
        cells = cells[~fails_more_often(failures[cells], sample.runs[cells], level)]
        cells = cells[np.lexsort((position[sample.cell_configuration[cells]], places(loss[cells])))]
        kept = unbeaten_at_any_price(cells, shares, ranking.contests.unbeaten_cells, level)
        winners.append((problem, int(cells[0]) if len(cells) else None, len(kept)))
    return winners


def record(ranking: Ranking, first: int, second: int) -> tuple[int, int]:
    """On how many problems the first has the better value, and on how many the second."""
    loss = ranking.contests.cell_loss.value[_shared_cells(ranking.sample, first, second)]
    loss = np.where(np.isnan(loss), np.inf, loss)
    return int((loss[:, 0] < loss[:, 1]).sum()), int((loss[:, 0] > loss[:, 1]).sum())


def problems_without_lead(ranking: Ranking, first: int, second: int, comparisons: int) -> list[int]:
    """The problems with repeated runs of both on which `first` is not significantly better."""
    sample, contests = ranking.sample, ranking.contests
    testable = np.isfinite(contests.cell_loss.se) & ranking.cell_reliable
    level = sample.settings.significance / comparisons
    return [
        int(sample.cell_problem[pair[0]])
        for pair in _shared_cells(sample, first, second)
        if testable[pair].all() and contests.unbeaten_cells(pair, level)[1]
    ]


def _shared_cells(sample: Sample, first: int, second: int) -> Ints:
    """A row for each problem on which both ran, with their two cells."""
    cells = sample.cell_table[:, [first, second]]
    return cells[(cells >= 0).all(axis=1)]
