"""How the rivals follow a changing problem: measures, curves and the areas between them."""

from functools import partial
from itertools import combinations, pairwise

import numpy as np

from tuner.analysis.arrays import Floats, Ints
from tuner.analysis.dynamic import CURVE_MEANS, area_between_curves, history_of
from tuner.analysis.measures import DYNAMIC_MEASURES, MEASURES, measures_of
from tuner.report.document import Block, Entry, Number, Paragraph, Section, Sparkline, Table
from tuner.report.findings import Findings
from tuner.report.sections.rivals import (
    problem_cells,
    problem_names,
    rival_names,
    rivals,
    rivals_note,
)
from tuner.report.wording import column, listing

_TOP, _MOST_PROBLEMS = 40, 12
_WITHIN_A_PERIOD, _OVER_THE_RUN = 10, 30  # characters of each curve
_CURVES = {
    "bog": "the population's best",
    "offline": "each period's best",
    "offline_error": "the current error",
    "error_before_change": "the error before each change",
    "accuracy": "accuracy",
}


def section(findings: Findings) -> Section | None:
    if not findings.is_dynamic or not findings.sample.ok.any():
        return None
    problems = problem_cells(findings)
    blocks: list[Block] = [*_summary(findings), *_impossible(findings)]
    blocks += [_measures(findings, *problem) for problem in problems[:_MOST_PROBLEMS]]
    legend = "* marks the best; s.e. is its standard error." + rivals_note(findings)
    if len(problems) > _MOST_PROBLEMS:
        legend += f" These are the first {_MOST_PROBLEMS} problems; --json has them all."
    return Section("Dynamic measures", [*blocks, Paragraph(legend), *_curves(findings)])


def _summary(findings: Findings) -> list[Table]:
    """Each measure's order of the rivals over all problems."""
    names = dict(zip(rivals(findings), rival_names(findings), strict=True))
    rows: list[list[Entry]] = []
    for name in filter(findings.has, DYNAMIC_MEASURES):
        ranked = findings.ranked_by(name)
        order = [it for it in ranked.order.tolist() if it in names]
        text, tests = names[order[0]], max(int(ranked.eligible.sum()) / 2, 1)  # as for contenders
        for ahead, behind in pairwise(order):
            text += f" {'>' if ranked.beats(ahead, behind, tests) else '~'} "
            text += names[behind]
        rows.append([name, ranked.measure.direction(findings.sample), text])
    caption = "> is significantly better than the next; ~ is not."
    if len(findings.sample.started) > 1 and findings.has("accuracy"):
        caption += " Accuracy is bog rescaled, so the two weigh the problems differently."
    return [Table(["Measure", "Better", "Best first"], rows, caption)] if rows else []


def _impossible(findings: Findings) -> list[Paragraph]:
    lacking: dict[str, list[str]] = {}
    for name in DYNAMIC_MEASURES:
        if lack := MEASURES[name].lacks(findings.sample):
            lacking.setdefault(lack, []).append(name)
    texts = [f"Computing {listing(names, 8)} needs {lack}." for lack, names in lacking.items()]
    if (findings.sample.runs == 1).all():
        texts.append("With a single run, no problem has standard errors or tests. Raise `runs`.")
    return [Paragraph(text) for text in texts]


def _measures(findings: Findings, problem: int, cells: Ints) -> Table:
    rows: list[list[Entry]] = []
    for name in DYNAMIC_MEASURES:
        values, errors, _ = (
            np.where(cells < 0, np.nan, it[cells]) for it in findings.estimate(name)
        )
        if np.isnan(values).all():
            continue
        losses = values * MEASURES[name].signs(findings.sample)[problem]
        entries = [
            Number(f"*{entry.text}", entry.value) if loss == np.nanmin(losses) else entry
            for entry, loss in zip(column(values, errors), losses, strict=True)
        ]
        rows.append([name, *entries, *column([errors[np.nanargmin(losses)]], errors)])
    return Table([problem_names(findings)[problem], *rival_names(findings), "s.e."], rows)


def _curves(findings: Findings) -> list[Table]:
    sample, names, problems = findings.sample, rival_names(findings), problem_names(findings)
    rows: list[list[Entry]] = []
    for problem, cells in problem_cells(findings)[:_MOST_PROBLEMS]:
        curves = {}
        for name, cell in zip(names, cells.tolist(), strict=True):
            if cell >= 0 and (found := history_of(sample, cell)):
                by_period = found[1].curve.mean(axis=0).reshape(found[1].periods.shape[1], -1)
                curves[name] = (
                    _condense(by_period.mean(axis=0), _WITHIN_A_PERIOD),
                    _condense(by_period.mean(axis=1), _OVER_THE_RUN),
                )
        shown = [value for pair in curves.values() for curve in pair for value in curve]
        rows += [
            [problems[problem], name, *(Sparkline(it, min(shown), max(shown)) for it in pair)]
            for name, pair in curves.items()
        ]
    caption = "The population's best, averaged over the runs. Each problem has its own scale."
    columns = ["Problem", "Heuristic", "In a period", "Over all periods"]
    return [Table(columns, rows, caption, _TOP)] if rows else []


def _condense(curve: Floats, points: int) -> list[float]:
    return [float(part.mean()) for part in np.array_split(curve, min(points, len(curve)))]


def areas_between_curves(
    findings: Findings, curve: str = "bog"
) -> dict[tuple[int, int, int], tuple[float, float]]:
    """ABC and its standard error for each problem and pair of rivals. `curve` names its mean."""
    has_curves = findings.is_dynamic or "bog" in findings.sample.numbers
    if not has_curves or curve not in findings.measures:
        return {}
    sample, configuration = findings.sample, findings.sample.cell_configuration
    area = partial(
        area_between_curves,
        sample,
        measures_of(sample)[curve].values(sample),
        findings.estimate(curve),
    )
    return {
        (problem, int(configuration[a]), int(configuration[b])): area(a, b)
        for problem, cells in problem_cells(findings)
        for a, b in combinations(cells[cells >= 0].tolist(), 2)
    }


def area_section(findings: Findings) -> Section | None:
    """For the population's best, and for the curve whose mean the rivals are ranked by."""
    curves = [name for name in CURVE_MEANS if name in ("bog", findings.rank_by)]
    tables = [table for curve in curves if (table := _areas(findings, curve))]
    return Section("Area between curves", [*tables]) if tables else None


def _areas(findings: Findings, curve: str) -> Table | None:
    if not (areas := areas_between_curves(findings, curve)):
        return None
    chosen, names, problems = rivals(findings), rival_names(findings), problem_names(findings)
    rows: list[list[Entry]] = []
    for position, first in enumerate(chosen[:-1]):
        for problem in findings.sample.started.tolist():
            pairs = [(problem, first, second) for second in chosen[position + 1 :]]
            values, errors = np.array([areas.get(pair, (np.nan, np.nan)) for pair in pairs]).T
            entries = [
                Number(f"({entry.text})", entry.value) if abs(value) <= 2 * se else entry
                for entry, value, se in zip(column(values, errors), values, errors, strict=True)
            ]
            rows.append([names[position], problems[problem], *[""] * position, *entries])
    caption = (
        f"ABC: by how much the row's curve of {_CURVES[curve]} lies above the column's, on "
        "average. An area in brackets is within two standard errors of zero."
    )
    return Table(["Heuristic", "Problem", *names[1:]], rows, caption, _TOP)
