"""The heuristics side by side: the first two tables of the F criterion's paper."""

from collections.abc import Callable

import numpy as np

from tuner.analysis.arrays import Floats
from tuner.report.document import Block, Entry, Number, Section, Table
from tuner.report.findings import Findings
from tuner.report.wording import column, fixed, percent, whole

_TOP = 20


def section(findings: Findings) -> Section | None:
    compared = findings.sample.configurations > len(findings.heuristics)
    if not findings.sample.ok.any() or not (compared or findings.measure.per_cell):
        return None
    blocks: list[Block] = [_counts(findings), _characteristics(findings)]
    return Section("Heuristics", blocks)


def _counts(findings: Findings) -> Table:
    ranked = findings.ranked
    marks = {
        "Configurations": np.ones_like(ranked.reliable),
        "Reliable": ranked.reliable,
        "Effective": ranked.effective,
        "Contenders": ranked.contender,
        "Best": np.arange(len(ranked.reliable)) == ranked.winner,
    }
    if not ranked.has_bound:
        del marks["Effective"]
    rows: list[list[Entry]] = [
        [heuristic, *(whole(mark[members].sum()) for mark in marks.values())]
        for heuristic, members in findings.heuristics.items()
    ]
    if len(rows) > 1:
        rows.append(["Total", *(whole(mark.sum()) for mark in marks.values())])
    totals = int(len(rows) > 1)
    return Table(["Heuristic", *marks], rows, _definitions(findings), _TOP, closing_rows=totals)


def _definitions(findings: Findings) -> str:
    ranked, settings = findings.ranked, findings.settings
    reliable = f"more than {percent(settings.reliability_above)} of runs give a value"
    if findings.measure.per_cell:
        reliable = f"REL above {settings.reliability_above:g}"
        reliable += " on every problem" * (
            ranked.judged_by_problem and len(findings.sample.started) > 1
        )
    elif findings.measure.prices_failures:
        reliable = "some run finishes"
    text = f"Reliable: {reliable}. "
    if ranked.has_bound and ranked.winner is not None:
        bound = ranked.bound_among(ranked.eligible)[ranked.winner]
        text += f"Effective: reliable and within the acceptance bound, F at most {bound:.3f}. "
    return (
        text
        + f"Contenders: cannot be told from the best at the {percent(settings.significance)} level."
    )


def _mean(values: Floats) -> float:
    return float((values / len(values)).sum())  # a plain sum of huge penalties would overflow


def _characteristics(findings: Findings) -> Table:
    scores = findings.ranked.scores
    columns: dict[str, list[Number]] = {}

    def summarise(values: Floats, statistic: Callable[[Floats], float]) -> list[float]:
        own = (values[members] for members in findings.heuristics.values())
        known = (part[~np.isnan(part)] for part in own)
        return [statistic(part) if len(part) else np.nan for part in known]

    caption = "Over the configurations of each heuristic."
    if findings.has("F"):
        rel = findings.ranked_by("REL").scores.score
        columns["Mean REL"] = [fixed(value, 3) for value in summarise(rel, np.mean)]
        undefined = np.isnan(findings.ranked_by("F").scores.score)
        for measure in ("MNE", "SNE"):
            values = np.where(undefined, np.nan, findings.ranked_by(measure).scores.score)
            columns[f"Mean {measure}"] = column(summarise(values, np.mean), digits=3)
        caption += " All but REL leave out those with fewer than two successes."
    reliable = np.where(findings.ranked.eligible, scores.score, np.nan)
    rising = scores.kind == "rank" or findings.measure.signs(findings.sample)[0] > 0
    best, worst = (np.min, np.max) if rising else (np.max, np.min)
    short = "rank" if scores.kind == "rank" else findings.measure_name.removeprefix("best ")
    columns[f"Best {short}"] = column(summarise(reliable, best), scores.se)
    columns[f"Mean {short}"] = column(summarise(scores.score, _mean), scores.se)
    columns[f"Worst {short}"] = column(summarise(scores.score, worst), scores.se)
    if not findings.ranked.eligible[~np.isnan(scores.score)].all():
        caption += " The best is that of the reliable ones."
    rows = [[*row] for row in zip(findings.heuristics, *columns.values(), strict=True)]
    return Table(["Heuristic", *columns], rows, caption, _TOP)
