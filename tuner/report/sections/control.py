"""Problems by algorithms, with mean ± sd and marks against a control."""

import math

import numpy as np

from tuner.analysis.arrays import Floats, places
from tuner.analysis.control import Standings, against_control
from tuner.analysis.measure import Measure
from tuner.core.errors import TunerError, did_you_mean
from tuner.report.document import Entry, Number, Section, Table
from tuner.report.findings import Findings
from tuner.report.plain import Json, identity, numbers
from tuner.report.sections.anytime import short_names
from tuner.report.sections.rivals import leaders
from tuner.report.wording import UNDEFINED, fixed, percent

MOST_COLUMNS = 16
_OF_ONE_GRID = 5  # columns, where there are too many configurations and a single heuristic
_TOP = 120  # problems: BBOB in five dimensions
_LONGEST_TITLE = 24  # characters
_MARKS = {1: " +", 0: " =", -1: " -"}


def section(findings: Findings) -> Section | None:
    if not (table := standings(findings)):
        return None
    sample, titles = findings.sample, _titles(findings, table)
    means = table.of_cells(table.measure.estimate(sample).value)
    sds = table.of_cells(table.measure.deviations(sample))
    names = short_names(findings)
    rows: list[list[Entry]] = [
        [names[problem], *_entries(*row)]
        for problem, *row in zip(sample.started, means, sds, table.ranks, table.signs, strict=True)
    ]
    closing: list[list[Entry]] = []
    if is_tested := not np.isnan(table.signs).all():
        counts = ("/".join(map(str, table.counts(it))) for it in range(1, len(titles)))
        closing.append(["+/=/-", "", *(Number(text, None) for text in counts)])
    mean_ranks = table.ranks.mean(axis=0)
    best = mean_ranks.min()
    closing.append(["Mean rank", *(Number(fixed(it, 2).text, it, it == best) for it in mean_ranks)])
    caption = _legend(findings, table, bool(np.isfinite(sds).any()))
    caption += _method(findings, titles[0], table.paired) * is_tested + _key(
        findings, table, titles
    )
    shown = Table(["Problem", *titles], rows + closing, caption, _TOP, len(closing))
    return Section("Results by problem", [shown])


def as_json(findings: Findings) -> Json | None:
    if not (table := standings(findings)):
        return None
    sample, columns = findings.sample, []
    means = table.of_cells(table.measure.estimate(sample).value)
    sds = table.of_cells(table.measure.deviations(sample))
    for at, configuration in enumerate(table.configurations):
        lists = {"mean": means, "sd": sds, "rank": table.ranks, "p": table.p_values}
        counts = zip(("better", "same", "worse"), table.counts(at), strict=True)
        columns.append(
            identity(findings, configuration)
            | {name: numbers(values[:, at]) for name, values in lists.items()}
            | {"mark": [_MARKS.get(it, "").strip() or None for it in table.signs[:, at]]}
            | dict(counts, mean_rank=float(table.ranks[:, at].mean()))
        )
    return {
        "measure": table.measure.name,
        "paired": table.paired,
        "problems": [sample.problems[it].label for it in sample.started.tolist()],
        "columns": columns,
    }


def standings(findings: Findings) -> Standings | None:
    """The comparison with a control, if the study has several problems or names a control."""
    sample, tried = findings.sample, findings.ranked.tried.tolist()
    control = named_control(findings)
    if len(tried) < 2 or not sample.ok.any() or (len(sample.started) < 2 and control is None):
        return None
    shown = tried
    if len(tried) > MOST_COLUMNS:
        best = list(leaders(findings).values())
        shown = best[:MOST_COLUMNS] if len(best) > 1 else tried[:_OF_ONE_GRID]
    is_picked = _is_picked(findings)
    control = tried[0] if control is None else control
    members = [control, *sorted(set(shown) - {control})]
    return against_control(sample, _measure(findings), members, len(tried) * is_picked)


def named_control(findings: Findings) -> int | None:
    """`control` is a configuration's name, or a heuristic's, which stands for its best."""
    if (name := findings.settings.control) is None or not findings.sample.ok.any():
        return None
    order, known = findings.ranked.order.tolist(), dict[str, int]()
    for it in order:
        known.setdefault(findings.results.configurations[it].heuristic, it)
    known |= {findings.labels[it]: it for it in order}
    if name not in known:
        raise TunerError(
            f"The control '{name}' is none of the algorithms. {did_you_mean(name, known)}"
        )
    return known[name]


def _is_picked(findings: Findings) -> bool:
    """Whether the results had a say in which pairs are compared."""
    control = named_control(findings)
    is_named = control is not None and findings.labels[control] == findings.settings.control
    return not is_named or len(findings.ranked.tried) > MOST_COLUMNS


def _measure(findings: Findings) -> Measure:
    """F and its relatives have no value for a single run, so a measure that has stands in."""
    if findings.measure.per_run:
        return findings.measure
    names = ("offline",) if findings.is_dynamic else (findings.cost, "best")
    name = next((it for it in names if it in findings.measures), "seconds")
    return findings.ranked_by(name).measure


def _entries(means: Floats, sds: Floats, ranks: Floats, signs: Floats) -> list[Entry]:
    form, entries = _format(means), list[Entry]()
    for mean, sd, rank, sign in zip(means, sds, ranks, signs, strict=True):
        spread = f"{sd:{form}}"
        if "e" in form or (sd and not float(spread)):
            spread = f"{sd:.1e}"
        text = f"{mean:{form}}" + f" ± {spread}" * bool(np.isfinite(sd)) + _MARKS.get(sign, "")
        is_best = bool(rank == ranks.min())
        entries.append(Number(text, float(mean), is_best) if np.isfinite(mean) else UNDEFINED)
    return entries


def _format(means: Floats) -> str:
    """For a row: three digits, or as many as it takes to show why one mean is in bold."""
    means = means[np.isfinite(means)]
    distinct, sizes = means[np.unique(places(means), return_index=True)[1]], abs(means[means != 0])
    least, most = (sizes.min(), sizes.max()) if len(sizes) else (1, 1)
    is_plain = least >= 1e-3 and most < min(1e9, 1e3 * least)
    for digits in range(2, 17):  # after the first
        form = (
            f"z.{max(digits - math.floor(math.log10(least)), 0)}f" if is_plain else f"z.{digits}e"
        )
        ends = distinct[:2], distinct[-2:]
        if all(len({f"{it:{form}}" for it in end}) == len(end) for end in ends):
            break
    return form


def _titles(findings: Findings, table: Standings) -> list[str]:
    """The shortest of a configuration's names that tell it from the others."""
    members, labels = table.configurations, findings.labels
    heuristics = [findings.results.configurations[it].heuristic for it in members]
    place, titles = np.argsort(findings.ranked.order) + 1, []
    for it, heuristic in zip(members, heuristics, strict=True):
        if heuristics.count(heuristic) == 1:
            titles.append(heuristic)
        else:
            titles.append(str(labels[it]) if len(labels[it]) <= _LONGEST_TITLE else f"#{place[it]}")
    return titles


def _legend(findings: Findings, table: Standings, is_repeated: bool) -> str:
    measure, sample = table.measure, findings.sample
    name = findings.measure_name if measure is findings.measure else measure.name
    text = f"Mean ± sd of {name} over the runs" if is_repeated else f"The {name} of single runs"
    text += ", with each problem's best in bold."
    if measure.failures(sample).any() and not measure.prices_failures:
        worst = "costliest" if measure.failure_cost else "worst"
        text += f" A run without a result counts as the {worst} on its problem."
    return text


def _method(findings: Findings, control: str, paired: bool) -> str:
    test = "signed-rank test, paired by repetition" if paired else "rank-sum test"
    family = "all pairs, since the results chose these" if _is_picked(findings) else "its tests"
    text = (
        f" + is significantly better than {control}, - worse, and = not told apart: Wilcoxon's "
        f"{test}, at {percent(findings.settings.significance)} on each problem after Holm's "
        f"adjustment for {family}."
    )
    return text + " The control is the first in the ranking." * (not findings.settings.control)


def _key(findings: Findings, table: Standings, titles: list[str]) -> str:
    labels, tried = findings.labels, len(findings.ranked.tried)
    key = "; ".join(
        f"{title} = {labels[it]}"
        for title, it in zip(titles, table.configurations, strict=True)
        if title != labels[it]
    )
    text = f" Shown and ranked are {len(titles)} of {tried:,} configurations."
    return text * (len(titles) < tried) + f" Names: {key}." * bool(key)
