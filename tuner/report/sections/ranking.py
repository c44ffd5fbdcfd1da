"""The configurations, best first."""

from collections.abc import Sequence

import numpy as np

from tuner.analysis.arrays import Ints
from tuner.report.document import Entry, Section, Table
from tuner.report.findings import Findings
from tuner.report.wording import column, fixed, number, whole

_TOP, _TOP_IN_SHORT = 15, 5


def section(findings: Findings) -> Section | None:
    if not findings.sample.ok.any():
        return None
    return Section("Ranking", [_table(findings, findings.ranked.order, _TOP)])


def short_section(findings: Findings) -> Section | None:
    if not findings.sample.ok.any():
        return None
    order = findings.ranked.order
    title = "Top of the ranking" if len(order) > _TOP_IN_SHORT else "Ranking"
    return Section(title, [_table(findings, order[:_TOP_IN_SHORT], None)])


def _table(findings: Findings, order: Ints, top: int | None) -> Table:
    ranked, scores = findings.ranked, findings.ranked.scores
    errors = np.fmin(scores.se, scores.own_se)[ranked.order[:_TOP]]  # digits must show a lead too
    columns: dict[str, Sequence[Entry]] = {
        "#": [whole(place + 1) for place in range(len(order))],
        "Configuration": [findings.labels[it] for it in order.tolist()],
    }
    title = "Mean rank" if scores.kind == "rank" else findings.measure_name
    columns[title] = column(scores.score[order], errors)
    if np.isfinite(errors).any():
        columns["s.e."] = column(scores.own_se[order], errors)
    columns |= {it: entries for it, entries in _beside(findings, order).items() if it != title}
    marks = _marks(findings)
    columns["Marks"] = ["".join(it for it in marks if marks[it][0][row]) for row in order.tolist()]
    used = [f"{letter} {meaning}" for letter, (has, meaning) in marks.items() if any(has)]
    legend = f" Marks: {', '.join(used)}." * bool(used)
    rows = list(zip(*columns.values(), strict=True))
    omitted = " A parameter that is not named has its default." * bool(findings.labels.shortened)
    caption = _explanation(findings) + omitted + legend
    return Table(list(columns), rows, caption, top, contenders=ranked.contender[order].tolist())


def _beside(findings: Findings, order: Ints) -> dict[str, Sequence[Entry]]:
    """The columns that put the score in context."""
    sample, ranked = findings.sample, findings.ranked
    columns: dict[str, Sequence[Entry]] = {}
    if findings.is_charged:
        plain = findings.ranked_by(findings.rank_by).scores
        columns[findings.rank_by] = column(plain.score[order], plain.se[order])
    if findings.shows_gap:
        gaps = findings.ranked_by("gap").scores.score[order]
        columns["Gap %"] = [number(100 * it, 3) for it in gaps]
    if findings.has("REL"):
        columns["REL"] = [fixed(it, 2) for it in findings.ranked_by("REL").scores.score[order]]
    if findings.measure.per_cell and findings.has("ERT"):
        columns["ERT"] = column(findings.ranked_by("ERT").scores.score[order], digits=3)
    if ranked.judged_by_problem and len(sample.started) > 1 and not ranked.reliable[order].all():
        columns["Reliable on"] = [whole(it) for it in ranked.reliable_on[order]]
    if (failed := ranked.failed if findings.measure.per_cell else ranked.failures).any():
        columns["Failed"] = [whole(it) for it in failed[order]]
    if np.ptp(ranked.runs):
        columns["Runs"] = [whole(it) for it in ranked.runs[order]]
    return columns


def _marks(findings: Findings) -> dict[str, tuple[Sequence[bool], str]]:
    ranked = findings.ranked
    marks = {"C": (ranked.contender.tolist(), "contender (may be the best)")}
    if ranked.has_bound:
        marks["E"] = ranked.effective.tolist(), "effective"
    if findings.measure.per_cell and findings.has("F"):
        marks["P"] = ranked.pareto.tolist(), "Pareto-optimal in REL, MLN and SLN"
    marks["u"] = (~ranked.reliable & (ranked.runs > 0)).tolist(), "unreliable"
    marks["f"] = ranked.fails_more.tolist(), "fails clearly more often than a rival"
    marks["d"] = [it in findings.dropped for it in range(len(ranked.order))], "dropped by the race"
    return dict(marks)


def _explanation(findings: Findings) -> str:
    measure, scores = findings.measure, findings.ranked.scores
    if scores.kind == "rank":
        text = f"Each problem ranks them by {findings.measure_name}; 1 is best."
    else:
        meaning = "mean of the runs" if measure.name == "best" else measure.meaning
        text = f"Ranked by {findings.score_name} ({meaning}); "
        text += f"{measure.direction(findings.sample)} is better."
    if measure.prices_failures or (measure.per_cell and findings.has("ERT")):
        text += f" Cost is in {findings.cost}."
    if measure.name == "F" and (weights := findings.settings.weights):
        text += f" The weights are {', '.join(f'{it:g}' for it in weights)}."
    if findings.shows_gap:
        text += " Gap: the mean distance from the optimum."
    if findings.ranked.is_paired:
        text += " Rivals meet the same landscapes, so the tests pair runs by repetition."
    if scores.paired:
        text += " The problems serve as repetitions."
        if scores.kind != "rank":
            text += " The error is that between problems; the tests compare on each problem."
    elif scores.kind == "rank":
        text += " The error is that between problems; contenders are tested on the runs' own ranks."
    return text
