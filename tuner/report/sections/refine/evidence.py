"""The tables and figures behind a refinement's verdict, a section for each question."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from tuner.core.results import Value
from tuner.core.words import counted
from tuner.report import document
from tuner.report.document import Bar, Block, Paragraph, Section, Table
from tuner.report.plots import refinement as plots
from tuner.report.sections.refine import naming
from tuner.report.sections.refine.naming import WHERE, contests, floats, role_name, score_name
from tuner.report.wording import column, fixed, number, value_text, whole

if TYPE_CHECKING:
    from tuner.search.result import Comparison, ConfirmedSetting, On, ProblemScores, Refinement

TableColumns = dict[str, Sequence[document.Entry]]

_TOP = 20  # parameters
_WORST = 5  # problems
_RANK_PRECISION = 0.1  # as an error, it gives mean ranks two decimals
_COSTS = ("PAR", "seconds", "cpu_seconds", "evaluations", "ERT", "MNE", "FEO")  # get a cactus plot


def sections(result: Refinement) -> list[Section]:
    parts = {
        "Confirmation": _confirmation,
        "How much better": _gains,
        "Which changes give it": _ablation,
        "Problem by problem": _by_problem,
        "Settings": _settings,
        "Alternatives": _alternatives,
    }
    found = [Section(title, part(result)) for title, part in parts.items() if result.confirmed]
    found.append(Section("The search", _search(result)))
    return [section for section in found if section.blocks]


def table(columns: Mapping[str, Sequence[document.Entry]], caption: str, top: int | None) -> Table:
    return Table(list(columns), list(zip(*columns.values(), strict=True)), caption, top)


def _text(value: Value | None) -> str:
    return "-" if value is None else value_text(value)


def _confirmation(result: Refinement) -> list[Block]:
    return [_scores(result, on) for on in ("training", "held_out") if naming.entries_on(result, on)]


def _scores(result: Refinement, on: On) -> Table:
    entries = naming.entries_on(result, on)
    first = entries[0]
    errors = [naming.finer_error(it) for it in entries]
    errors = [_RANK_PRECISION] if first.score_is == "rank" else errors
    measure = naming.measure_of(result, first)
    heading = WHERE[on].capitalize() if result.held_out else "Setting"
    columns: TableColumns = {
        heading: [role_name(result, it.role) for it in entries],
        "Rank" if first.score_is == "rank" else measure: column(
            floats(it.score for it in entries), errors
        ),
        "from": column(floats(it.low for it in entries), errors),
        "to": column(floats(it.high for it in entries), errors),
    }
    if first.score_is == "rank":
        columns[f"Mean {measure}"] = column(naming.plain_mean(result, it, on) for it in entries)
    if measure != "REL" and any(it.reliability < 1 for it in entries):
        columns["REL"] = [fixed(it.reliability, 2) for it in entries]
    if first.gap is not None:
        columns["Gap %"] = column([100 * it for it in floats(it.gap for it in entries)], digits=3)
    columns["Runs"] = [whole(it.runs) for it in entries]
    if first.seconds is not None:
        columns["Failed"] = [whole(it.failures) for it in entries]
        columns["Seconds a run"] = column(floats(it.seconds for it in entries), digits=2)
    where = f" on {counted(first.problems, f'{WHERE[on]} problem')}" * (sum(result.problems) > 1)
    caption = (
        f"Fresh, uncut runs{where}: {score_name(result, first)}, with its 95% interval; "
        f"{naming.direction(result, first)}."
    )
    return table(columns, caption, None)


def _sides(result: Refinement, rows: Sequence[tuple[Comparison, ConfirmedSetting]]) -> TableColumns:
    columns: TableColumns = {"Against": [role_name(result, rival.role) for _, rival in rows]}
    return columns | ({"On": [WHERE[it.on] for it, _ in rows]} if result.held_out else {})


def _gains(result: Refinement) -> list[Block]:
    if not (rows := contests(result)):
        return []
    comparisons, columns = [it for it, _ in rows], _sides(result, rows)
    what = "mean rank" if result.score_is == "rank" else "the score"
    caption = f"The recommendation's gain in {what}, with its 95% interval; positive is better."
    groups = {("Gain", "from", "to"): [(it.gain, it.low, it.high) for it in comparisons]}
    if any(it.percent is not None for it in comparisons):
        percents = [(it.percent, it.percent_low, it.percent_high) for it in comparisons]
        groups["Gain %", "from %", "to %"] = percents
        of_what = "cost" if result.rank_by in naming.LOGARITHMS_OF_COSTS else "score"
        if result.score_is == "rank":
            of_what = "value, as the geometric mean over the problems"
        caption += f" Percentages are of the rival's {of_what}."
    for titles, group in groups.items():
        unit = "%" * titles[0].endswith("%")
        shown = [column(floats(it), [naming.error_of(*it[1:], unit)], digits=3) for it in group]
        columns |= dict(zip(titles, zip(*shown, strict=True), strict=True))
    columns["Verdict"] = [it.verdict for it in comparisons]
    if len(result.confirmed) > 2:
        caption += " A verdict allows for the number of rivals, so it is stricter than an interval."
    return [table(columns, caption, None)]


def _ablation(result: Refinement) -> list[Block]:
    if not (steps := result.ablation):
        return []
    name = score_name(result, result.confirmed[0])
    shares: list[float | None] = []
    for group in naming.groups_of(steps):
        shares += [None] * (len(group) - 1) + [sum(floats(it.share for it in group))]
    errors = floats([None, *(it.se for it in steps)])
    scores = floats([result.ablation_start, *(it.score for it in steps)])
    columns: TableColumns = {
        "Change": ["(defaults)", *(it.parameter for it in steps)],
        "From": ["", *(_text(it.before) for it in steps)],
        "To": ["", *(_text(it.after) for it in steps)],
        "Score": column(scores, errors),
        **({"s.e.": column(errors, errors)} if any(it.se for it in steps) else {}),
        "Share %": ["", *("with next" if it is None else whole(100 * it) for it in shares)],
        "Of the gain": ["", *(Bar(min(it, 1) if it > 0 else 0) for it in floats(shares))],
    }
    caption = (
        f"From the defaults to the recommendation: {name} after each change, from "
        f"{counted(result.ablation_runs, 'run')} each, so small steps may be noise. A share "
        "depends on the changes before it."
    )
    if None in shares:
        caption += " The budget did not pay for measuring every change by itself."
    return [table(columns, caption, _TOP), *plots.waterfall(result, name)]


def _loss(pair: ProblemScores, sign: float, is_relative: bool) -> float:
    """How much worse the recommendation is on a problem. To have no score is the worst."""
    if pair.tuned is None or pair.rival is None:
        return {"win": -math.inf, "tie": 0, "loss": math.inf}[pair.result]
    return sign * (pair.tuned - pair.rival) / (pair.rival if is_relative else 1)


def _by_problem(result: Refinement) -> list[Block]:
    rows = [it for it in contests(result) if it[0].by_problem]
    if not rows or sum(result.problems) == 1:
        return []
    tallies = [Counter[str](pair.result for pair in it.by_problem) for it, _ in rows]
    columns = _sides(result, rows)
    for title, outcome in {"Wins": "win", "Ties": "tie", "Losses": "loss"}.items():
        columns[title] = [whole(it[outcome]) for it in tallies]
    caption = (
        "The problems on which the recommendation's score is better, the same and worse. With few "
        "runs on each, any one of them may be luck."
    )
    main = result.same_as.get("defaults", "defaults")
    chief = [it for it in rows if it[1].role == main]
    chief = chief or [it for it in rows if it[1].role == rows[0][1].role]
    blocks: list[Block] = [table(columns, caption, None), *_losses(result, rows)]
    rival = role_name(result, chief[0][1].role)
    blocks.append(plots.scatter([_panel(result, [it]) for it in chief], rival))
    timed = [it for it in rows if naming.measure_of(result, it[1]) in _COSTS]
    groups = [[it for it in timed if it[0].on == on] for on in WHERE]
    return blocks + [plots.cactus([_panel(result, it) for it in groups if it])] * bool(timed)


def _panel(result: Refinement, rows: Sequence[tuple[Comparison, ConfirmedSetting]]) -> plots.Panel:
    comparison, entry = rows[0]
    scores = {"recommended": floats(pair.tuned for pair in comparison.by_problem)}
    for each, rival in rows:
        scores[role_name(result, rival.role)] = floats(pair.rival for pair in each.by_problem)
    title = f"{WHERE[comparison.on]} problems"
    results = [pair.result for pair in comparison.by_problem]
    return plots.Panel(title, naming.measure_name(result, entry), scores, results)


def _losses(result: Refinement, rows: Sequence[tuple[Comparison, ConfirmedSetting]]) -> list[Block]:
    lost = [(row, pair) for row in rows for pair in row[0].by_problem if pair.result == "loss"]
    if not lost:
        return []
    is_relative = result.rank_by not in naming.LOGARITHMS_OF_COSTS and all(
        pair.rival and pair.rival > 0 for _, pair in lost
    )
    sizes = [_loss(pair, naming.sign_of(result, row[1]), is_relative) for row, pair in lost]
    order = sorted(range(len(lost)), key=lambda at: -sizes[at])
    pairs = [lost[at][1] for at in order]
    scores = column(floats([*(it.tuned for it in pairs), *(it.rival for it in pairs)]))
    columns: TableColumns = {
        "Problem": [it.problem for it in pairs],
        **_sides(result, [lost[at][0] for at in order]),
        "Tuned": scores[: len(pairs)],
        "Rival": scores[len(pairs) :],
        "Loss" + " %" * is_relative: [
            number(sizes[at] * (100 if is_relative else 1), 2) for at in order
        ],
    }
    names = dict.fromkeys(naming.measure_name(result, row[1]) for row in rows)
    return [table(columns, f"The losses, worst first, by {' or, held out, '.join(names)}.", _WORST)]


def _settings(result: Refinement) -> list[Block]:
    entries = result.confirmed
    names = list(dict.fromkeys(name for it in entries for name in it.params))
    values = {name: [_text(it.params.get(name)) for it in entries] for name in names}
    if len(entries) > 1:
        shown = [name for name in names if len({it.params.get(name) for it in entries}) > 1]
        caption = "The parameters in which the settings differ."
    else:
        defaults = result.defaults.get(entries[0].heuristic, {})
        shown = list(naming.differences(entries[0].params, defaults))
        caption = "The parameters that are not at a default."
    rows = [[name, *values[name]] for name in shown]
    if len({it.heuristic for it in entries}) > 1:
        rows.insert(0, ["(heuristic)", *(it.heuristic for it in entries)])
    titles = [role_name(result, it.role).capitalize() for it in entries]
    return [Table(["Parameter", *titles], rows, caption, _TOP)] if rows else []


def _alternatives(result: Refinement) -> list[Block]:
    best, others = result.confirmed[0], result.alternatives
    if not best.reliable or best.measure is None:  # the first release looked for none
        return []
    if not others:
        return [Paragraph("The search found no clearly different setting that may be as good.")]
    texts = [
        " ".join(naming.words(naming.differences(it.params, best.params)))
        if it.heuristic == best.heuristic
        else " ".join([it.heuristic, *naming.words(it.params)])
        for it in others
    ]
    columns: TableColumns = {
        "Differences from the recommendation": texts,
    }
    caption = "Settings that the search's model cannot tell from the recommendation"
    if any(it.score is not None for it in others):
        columns["Estimate"] = column(floats(it.score for it in others), floats([best.se]))
        caption += f", with its estimate of their {score_name(result, best)}"
    return [table(columns, f"{caption}. No fresh runs have confirmed them.", None)]


def _search(result: Refinement) -> list[Block]:
    rows = result.parameters
    columns: TableColumns = {
        "Parameter": [naming.parameter_name(it.parameter) for it in rows],
        "Value": [value_text(it.value) for it in rows],
        "Importance": [Bar(it.share) for it in rows],
        "Share": [fixed(it.share, 2) for it in rows],
        "Matters": ["yes" * it.matters for it in rows],
        "At edge": [it.edge or "" for it in rows],
    }
    caption = (
        "Each parameter's share of the variance between main effects, by the search's model and "
        "around the settings that it tried."
    )
    blocks: list[Block] = [table(columns, caption, _TOP)] * bool(rows)
    has_course = any(it.score is not None for it in result.course)
    return blocks + [plots.course_plot(result)] * has_course
