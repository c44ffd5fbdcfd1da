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
from tuner.search.coding import Floats, Setting
from tuner.search.final import strict_ranking
from tuner.search.result import Step, finite
from tuner.search.searching import Search
from tuner.search.settings import ABLATION_RUNS, LEAST_GAIN, SURE_ENOUGH
from tuner.study.axes import same

Scores = dict[str, tuple[float, float | None]]  # with their standard errors, by settings' keys


def path_to(search: Search, best: Setting) -> list[Setting]:
    """From as near the defaults as the space allows, as far towards `best` as is worth it."""
    coding, last = search.coding, search.coding.encode(best)
    assert last is not None
    points = [last]
    while (earlier := _one_change_less(search, points[0])) is not None:
        points.insert(0, earlier)
    path = [*map(coding.setting, points[:-1]), best]
    return path[: _shortest(search, np.array(points)) + 1]


def _one_change_less(search: Search, point: Floats) -> Floats | None:
    """The point without the change that is missed least; None if none can be taken back alone."""
    origin = search.coding.origin
    changed = np.flatnonzero(np.abs(point - origin) > 0)
    rows = np.tile(point, (len(changed), 1))
    rows[np.arange(len(changed)), changed] = origin[changed]
    rows = search.coding.valid(rows)
    rows = rows[(np.abs(rows - origin) > 0).sum(axis=1) == len(changed) - 1]
    return rows[search.optimizer.model.loss(rows).argmin()] if len(rows) else None


def _shortest(search: Search, path: Floats) -> int:
    """The position beyond which the model sees no reason to go."""
    changes = (np.abs(path - search.coding.origin) > 0).sum(axis=1)
    best = kept = int((search.optimizer.model.loss(path) + LEAST_GAIN * changes).argmin())
    while kept and search.optimizer.belief_in_lead(path[best], path[kept - 1])[0] < SURE_ENOUGH:
        kept -= 1
    return kept


def measured(path: Sequence[Setting], runs: float) -> list[Setting]:
    """The settings of a path that so many runs can measure: the first few, and the last.

    None if that leaves only its two ends, which the confirmation compares anyway.
    """
    count = min(len(path), int(runs // ABLATION_RUNS))
    return [*path[: count - 1], path[-1]] if count > 2 else []


def shortest(search: Search, settings: Sequence[Setting], sample: Sample) -> Setting:
    """The first of the measured settings that keeps the gain, by the model and by the runs."""
    known = {at: search.coding.encode(it) for at, it in enumerate(settings)}
    inside = [at for at, point in known.items() if point is not None]
    kept = inside[_shortest(search, np.array([known[at] for at in inside]))]
    ranking = strict_ranking(sample, search.measure)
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
        old, new = (it.heuristic.space.changed(it.params) for it in (before, after))
        baseline = after.heuristic.space.baseline
        for name in (name for name in new if not same(new[name], old.get(name))):
            default = before.params.get(name, baseline.get(name))
            rows.append(
                Step.model_validate(
                    {
                        "parameter": name,
                        "from": default if isinstance(default, Value) else None,
                        "to": new[name],
                    }
                )
            )
        if after.key in scores and (group := rows[unmeasured:]):
            score, rows[-1].se = scores[after.key]
            for row in group if np.isfinite(whole) and whole else ():
                row.share = (latest - score) / whole / len(group)
            rows[-1].score, latest, unmeasured = score, score, len(rows)
    return rows
