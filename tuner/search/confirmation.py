"""Scores from fresh, whole runs that played no part in the choice."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import stdtrit

from tuner.analysis.arrays import Floats
from tuner.analysis.measure import Measure
from tuner.analysis.overall import Overall, overall
from tuner.analysis.ranking import Ranking
from tuner.analysis.sample import Sample
from tuner.execution.request import Request
from tuner.search.coding import Setting
from tuner.search.endgame import repeat
from tuner.search.exploration import Exploration
from tuner.search.ledger import Done, sample_of

CONFIDENCE = 0.95


def affordable_problems(problems: Sequence[int], runs: int, measure: Measure) -> Sequence[int]:
    """As many as can each have enough of the runs. F's error needs more than a mean's does."""
    return problems[: max(runs // (10 if measure.per_cell else 2), 1)]


class Rivals:
    """The recommendation and what it is compared with, each distinct setting once."""

    def __init__(
        self, winner: Setting, grid_best: Setting | None, defaults: Setting | None
    ) -> None:
        self.same_as: dict[str, str] = {}  # roles whose setting an earlier role already has
        self.requests: list[Request] = []  # of all their runs so far
        self._roles: list[tuple[str, Setting]] = []
        taken: dict[str, str] = {}
        for role, setting in (
            ("recommended", winner),
            ("grid's best", grid_best),
            ("defaults", defaults),
        ):
            if setting is None:
                continue
            if (earlier := taken.setdefault(setting.key, role)) == role:
                self._roles.append((role, setting))
            else:
                self.same_as[role] = earlier

    def confirm(
        self, search: Exploration, problems: Sequence[int], runs: int, until: float
    ) -> list[dict[str, Any]]:
        """Give each up to `runs` runs, and an equal part of the budget as far as share `until`."""
        ledger = search.ledger
        parts, start = [], ledger.budget.share_used
        for index, (_, setting) in enumerate(self._roles if problems else []):
            share = start + (until - start) * (index + 1) / len(self._roles)
            done = repeat(
                ledger, "confirm", [setting], problems, runs // len(problems), share, until
            )
            if not (slots := done.batch.slots):
                break
            search.journal.append(done.batch)
            repetitions = range(slots[0].first, slots[-1].first + slots[-1].runs)
            first_wave = ledger.requests(done.batch)[: len(problems)]
            self.requests += [Request(request.cell, repetitions) for request in first_wave]
            numbered = done.batch._replace(slots=[slot._replace(trial=index) for slot in slots])
            parts.append(Done(numbered, done.outcomes))
        if not parts:
            return []
        summaries = entries(sample_of(ledger.study, *parts)[0], search.measure, self._roles)
        for summary, (_, setting) in zip(summaries, self._roles, strict=False):
            summary["in_space"] = search.coding.encode(setting) is not None
        return summaries


def entries(
    sample: Sample, measure: Measure, rivals: Sequence[tuple[str, Setting]]
) -> list[dict[str, Any]]:
    """A summary of each role and setting, whose runs are that configuration of the sample.

    The first is the recommendation; the others say how they compare with it.
    """
    ranking = Ranking(sample, measure)
    scores, (low, high) = _scores(sample, measure), interval(sample, measure)
    gaps = _gaps(sample, measure)
    comparisons = 2 * (len(rivals) - 1)  # each in both directions
    summaries = []
    for index, (role, (heuristic, params)) in enumerate(rivals[: sample.configurations]):
        summary = {
            "role": role,
            "heuristic": heuristic.label,
            "params": dict(params),
            "runs": int(ranking.runs[index]),
            "problems": len(sample.started),
            **_finite(
                score=scores.score[index], se=scores.se[index], low=low[index], high=high[index]
            ),
            **_finite(gap=gaps[index]),
            "reliability": float(ranking.reliability[index]),
            "reliable": bool(ranking.reliable[index]),
            "effective": bool(ranking.effective[index]),
            "contender": bool(ranking.contender[index]),
        }
        if index:
            summary["is"] = _comparison(ranking, index, comparisons)
        summaries.append(summary)
    return summaries


def _scores(sample: Sample, measure: Measure) -> Overall:
    """A mean rank among two or three says nothing by itself, so values are simply averaged."""
    return overall(
        sample, replace(measure, overall="mean") if measure.overall == "rank" else measure
    )


def _gaps(sample: Sample, measure: Measure) -> Floats:
    """Each configuration's mean relative distance from the optima; NaN where that has no sense."""
    optima = np.array([it.optimum or np.nan for it in sample.problems])[sample.cell_problem]
    if measure.better != "goal":
        return np.full(sample.configurations, np.nan)
    excess = (measure.estimate(sample).value - optima) * sample.signs[sample.cell_problem]
    return sample.over_problems(excess / np.abs(optima)) / len(sample.started)


def interval(sample: Sample, measure: Measure) -> tuple[Floats, Floats]:
    """The ends of each configuration's confidence interval, in the units of its score."""
    loss, se, df = _scores(sample, measure).loss
    reach = stdtrit(df, (1 + CONFIDENCE) / 2) * se
    if measure.overall == "geometric":
        return np.exp(loss - reach), np.exp(loss + reach)
    score = loss * measure.signs(sample)[sample.started[0]]
    least, most = (0, 1) if measure.name == "REL" else (-np.inf, np.inf)
    return np.maximum(score - reach, least), np.minimum(score + reach, most)


def _comparison(ranking: Ranking, other: int, comparisons: int) -> str:
    # Being unreliable in a handful of runs proves nothing.
    if not ranking.eligible[[0, other]].all() and ranking.runs[[0, other]].min() < 10:
        return "close"
    if ranking.beats(0, other, comparisons):
        return "worse"
    return "better" if ranking.beats(other, 0, comparisons) else "close"


def _finite(**numbers: float) -> Mapping[str, float | None]:
    return {name: float(it) if math.isfinite(it) else None for name, it in numbers.items()}
