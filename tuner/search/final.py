"""The final: a few of the best settings meet in whole runs, which the search's seldom were."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tuner.analysis.measure import Measure
from tuner.analysis.ranking import Ranking
from tuner.analysis.sample import Sample
from tuner.search.coding import Setting, distinct_settings
from tuner.search.searching import Search
from tuner.search.settings import FINALISTS, OVERRULING

RUNS_TO_JUDGE = 10  # fewer may all fail by bad luck


def finalists(search: Search, grid_best: Setting | None) -> list[Setting]:
    candidates = [search.coding.setting(point) for point in search.optimizer.finalists()]
    if grid_best and search.coding.encode(grid_best) is not None:
        candidates.insert(2, grid_best)
    return distinct_settings(candidates)[:FINALISTS]


def winner(search: Search, settings: Sequence[Setting], sample: Sample | None) -> Setting:
    """The model's favourite, unless the final's own runs show another to be better."""
    if sample is None:
        return settings[0]
    points = np.array([search.coding.encode(setting) for setting in settings])
    favourite = int(search.optimizer.cautious_loss(points).argmin())
    ranking = strict_ranking(sample, search.measure)
    if (rival := ranking.winner) is None:
        return settings[favourite]
    is_sound = ranking.eligible[favourite]
    is_judged = is_sound or not search.measure.per_cell or sample.runs.min() >= RUNS_TO_JUDGE
    # One that is usually ahead has lost for its rare bad runs, which a short final does not show.
    usual = search.optimizer.model.law(points).location
    is_surprise = usual[rival] > usual[favourite] or not is_sound
    is_overruled = is_judged and is_surprise and ranking.beats(rival, favourite)
    return settings[rival if is_overruled else favourite]


def strict_ranking(sample: Sample, measure: Measure) -> Ranking:
    """A ranking whose findings are sure enough to overrule the model."""
    settings = replace(sample.settings, significance=2 * OVERRULING)  # its tests are two-sided
    return Ranking(replace(sample, settings=settings), measure)
