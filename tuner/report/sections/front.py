"""The Pareto front of the two measures that `rank_by` lists."""

from typing import NamedTuple

import numpy as np

from tuner.analysis.arrays import Ints, places
from tuner.analysis.measures import second_measure
from tuner.analysis.ranking import Ranking
from tuner.analysis.selection import pareto_front
from tuner.report.document import Entry, Section, Table
from tuner.report.findings import Findings
from tuner.report.plain import Json, identity, numbers
from tuner.report.wording import column, whole

_TOP = 30


class Front(NamedTuple):
    rankings: tuple[Ranking, Ranking]
    members: Ints  # best by the first measure first
    candidates: int  # the configurations that could have been on it


def front_of(findings: Findings) -> Front | None:
    sample = findings.sample
    if not findings.settings.against or not sample.ok.any():
        return None
    rankings = findings.ranked, Ranking(sample, second_measure(sample, findings.results.value_name))
    order = findings.ranked.order
    losses = np.column_stack([it.scores.shown.value[order] for it in rankings])
    able = findings.ranked.eligible[order] & ~np.isnan(losses).any(axis=1)
    if not able.any():
        return None
    ranks = np.column_stack([places(it) for it in losses[able].T]).astype(np.float64)
    on_front = np.flatnonzero(pareto_front(ranks))
    members = order[able][on_front[np.argsort(ranks[on_front, 0], kind="stable")]]
    return Front(rankings, members, int(able.sum()))


def axis_name(findings: Findings, ranking: Ranking) -> str:
    name = findings.measure_name if ranking is findings.ranked else ranking.measure.name
    return f"mean rank by {name}" if ranking.scores.kind == "rank" else name


def directions(findings: Findings, front: Front) -> str:
    """'Better is lower best value and lower seconds.'"""
    words = []
    for ranking in front.rankings:
        sign = ranking.measure.signs(findings.sample)[findings.sample.started[0]]
        lower = ranking.scores.kind == "rank" or sign > 0
        words.append(f"{'lower' if lower else 'higher'} {axis_name(findings, ranking)}")
    return f"Better means {' and '.join(words)}."


def section(findings: Findings) -> Section | None:
    if not (front := front_of(findings)):
        return None
    members, titles = front.members, ["#", "Configuration"]
    columns: list[list[Entry]] = [
        [whole(it + 1) for it in np.argsort(findings.ranked.order)[members]],
        [findings.labels[it] for it in members.tolist()],
    ]
    for ranking in front.rankings:
        score, se = ranking.scores.score[members], ranking.scores.se[members]
        titles.append(axis_name(findings, ranking))
        columns.append([*column(score, se)])
        if np.isfinite(se).any():
            titles.append("s.e.")
            columns.append([*column(ranking.scores.own_se[members], se)])
    caption = (
        f"The {len(members):,} of {front.candidates:,} reliable configurations that no other "
        f"matches in one measure and beats in the other. {directions(findings, front)} The front "
        "goes by the scores alone, so one within a standard error of it may belong on it."
    )
    return Section("Pareto front", [Table(titles, list(zip(*columns, strict=True)), caption, _TOP)])


def as_json(findings: Findings) -> Json | None:
    if not (front := front_of(findings)):
        return None
    scores = [it.scores for it in front.rankings]
    return {
        "measures": [it.measure.name for it in front.rankings],
        "score_is": [it.kind for it in scores],
        "configurations": [
            identity(findings, member)
            | {"scores": numbers(np.array([it.score[member] for it in scores]))}
            | {"se": numbers(np.array([it.own_se[member] for it in scores]))}
            for member in front.members.tolist()
        ],
    }
