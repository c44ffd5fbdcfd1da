"""Which changes give the gain: a path from the defaults to the best setting, a change at a time.

The model orders the changes, the most useful first, and runs measure the path. The recommendation
is the shortest part of it that keeps the gain.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from tuner.analysis.overall import overall
from tuner.analysis.sample import Sample
from tuner.core.results import Value
from tuner.search.blocks import FEWEST_BLOCKS
from tuner.search.coding import Floats, Setting
from tuner.search.confirmation import Confirmation
from tuner.search.final import strict_ranking
from tuner.search.model.response import TimeResponse
from tuner.search.result import Step, finite
from tuner.search.searching import Search
from tuner.search.settings import (
    ABLATION_RUNS,
    HINT,
    SMALL_SHARE,
    SURE_ENOUGH,
    SURE_OF_SMALL,
)
from tuner.study.axes import same

Scores = dict[str, tuple[float, float | None]]  # with their standard errors, by settings' keys


def path_to(search: Search, best: Setting) -> list[Setting]:
    """Settings from the defaults towards `best`, a change apart, as far as changes gain."""
    coding, last = search.coding, search.coding.encode(best)
    assert last is not None
    points = [last]
    while (earlier := _one_change_less(search, points[0])) is not None:
        points.insert(0, earlier)
    path = [*map(coding.setting, points[:-1]), best]
    return path[: path.index(_end_of_gains(search, path)) + 1]


def without_small_gains(search: Search, path: Sequence[Setting]) -> Setting:
    """The path's setting before its last changes, which gain no more than lucky idle ones."""
    if isinstance(search.optimizer.model.response, TimeResponse):
        return path[-1]  # run lengths scatter too much for the ablation to speak for real ones
    return _end_of_gains(search, path, SMALL_SHARE)


def _one_change_less(search: Search, point: Floats) -> Floats | None:
    """The point without the change that is missed least; None if none can be taken back alone."""
    origin = search.coding.origin
    changed = np.flatnonzero(np.abs(point - origin) > 0)
    rows = np.tile(point, (len(changed), 1))
    rows[np.arange(len(changed)), changed] = origin[changed]
    rows = search.coding.valid(rows)
    rows = rows[(np.abs(rows - origin) > 0).sum(axis=1) == len(changed) - 1]
    return rows[search.optimizer.model.loss(rows).argmin()] if len(rows) else None


def _end_of_gains(search: Search, path: Sequence[Setting], small_share: float = 0) -> Setting:
    """The setting beyond which the model sees no reason to go."""
    inside = [it for it in path if search.coding.encode(it) is not None]
    points = np.array([search.coding.encode(it) for it in inside])
    losses = search.optimizer.model.loss(points)
    kept = int((losses + search.optimizer.price_of_changes(points)).argmin())
    whole = losses[0] - losses[kept]
    while kept:
        is_small = losses[kept - 1] - losses[kept] < small_share * whole
        belief = search.optimizer.belief_in_lead(points[kept], points[kept - 1])[0]
        if belief >= (SURE_OF_SMALL if is_small else SURE_ENOUGH):
            break
        kept -= 1
    return inside[kept]


def measured(path: Sequence[Setting], short: Setting, runs: float) -> list[Setting]:
    """The settings of a path that so many runs can measure: the first few, `short` and the last.

    None if that leaves only its two ends, which the confirmation compares anyway.
    """
    count = int(max(runs // ABLATION_RUNS, min(runs // FEWEST_BLOCKS, 3)))
    first = [*dict.fromkeys([0, len(path) - 1, path.index(short), *range(len(path))])][:count]
    return [path[at] for at in sorted(first)] if len(first) > 2 else []


def shortest(search: Search, settings: list[Setting], short: Setting, sample: Sample) -> Setting:
    """The first of the measured settings that keeps the gain, by the model and by the runs."""
    kept, doubted = settings.index(_end_of_gains(search, settings)), settings.index(short)
    ranking = strict_ranking(sample, search.measure)
    if doubted < kept:
        _, least, _ = Confirmation(sample, search.measure, "training").lead(kept, doubted, HINT)
        kept = kept if least > 0 else doubted
    if (rival := ranking.winner) is not None and ranking.beats(rival, kept):
        return settings[rival]
    return settings[kept]


def scores_of(search: Search, settings: Sequence[Setting], sample: Sample) -> Scores:
    scores = overall(sample, search.measure)
    rows = zip(settings, scores.score.tolist(), scores.se.tolist(), strict=True)
    return {it.key: (score, finite(se)) for it, score, se in rows if np.isfinite(score)}


def steps(path: Sequence[Setting], scores: Scores) -> list[Step]:
    """A row for each change. Those that were measured together share their gain equally."""
    rows: list[Step] = []
    latest, unmeasured = scores.get(path[0].key, [np.nan])[0], 0
    whole = latest - scores.get(path[-1].key, [np.nan])[0]
    for before, after in pairwise(path):
        for name, value in after.params.items():
            old = before.params.get(name, after.heuristic.space.baseline.get(name))
            if not same(value, old):
                old = old if isinstance(old, Value) else None
                rows.append(Step.model_validate({"parameter": name, "from": old, "to": value}))
        if after.key in scores and (group := rows[unmeasured:]):
            score, rows[-1].se = scores[after.key]
            for row in group if np.isfinite(whole) and whole else ():
                row.share = (latest - score) / whole / len(group)
            rows[-1].score, latest, unmeasured = score, score, len(rows)
    return rows
