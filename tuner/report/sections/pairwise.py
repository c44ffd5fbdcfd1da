"""Who is significantly better than whom on each dynamic problem."""

import math

import numpy as np

from tuner.analysis.pairing import is_paired
from tuner.analysis.significance import GroupTests, compare
from tuner.report.document import Entry, Section, Table
from tuner.report.findings import Findings
from tuner.report.sections.rivals import (
    picked_from,
    problem_cells,
    problem_names,
    rival_names,
    rivals_note,
)
from tuner.report.wording import p_value, percent

_SIGNS = {1: "▲", -1: "▽", 0: "="}
_AFTERWARDS = {"ANOVA": "Welch's t", "Kruskal-Wallis": "Mann-Whitney"}
_PAIRED = "signed ranks, within repetitions"
_TOP = 40


def section(findings: Findings) -> Section | None:
    name = findings.rank_by if findings.measure.per_run else "offline"
    if not findings.is_dynamic or not (comparisons := _comparisons(findings, name)):
        return None
    problems, names = problem_names(findings), rival_names(findings)
    tests: list[list[Entry]] = [
        [problems[problem], it.test, p_value(it.p_value), _AFTERWARDS.get(it.test, _PAIRED)]
        for problem, it in comparisons.items()
    ]
    matrix: list[list[Entry]] = [
        [
            rival,
            problems[problem],
            *[""] * row,
            *map(_SIGNS.__getitem__, it.better[row, row + 1 :]),
        ]
        for row, rival in enumerate(names[:-1])
        for problem, it in comparisons.items()
    ]
    choice = "ANOVA is used where every rival's runs pass Lilliefors' test of normality."
    if not any(it.test in _AFTERWARDS for it in comparisons.values()):
        choice = "Rivals meet the same landscapes, so their runs are paired by repetition."
    legend = (
        f"By {name}, the row is ▲ better than, ▽ worse than, or = not distinguishable from the "
        f"column, at {percent(findings.settings.significance)} after Holm's adjustment."
    ) + rivals_note(findings)
    if (many := picked_from(findings)) > 1:
        legend += f" As a rival is the best of up to {many:,}, the level is divided by that."
    return Section(
        "Significance",
        [
            Table(["Heuristic", "Problem", *names[1:]], matrix, legend, _TOP),
            Table(["Problem", "Test", "p", "Pairs by"], tests, choice, _TOP),
        ],
    )


def _comparisons(findings: Findings, name: str) -> dict[int, GroupTests]:
    """For each problem on which every rival has at least two values."""
    sample, measure = findings.sample, findings.ranked_by(name).measure
    losses = measure.charged_losses(sample)
    failed, comparisons = measure.unpriced_share(sample), {}
    for problem, cells in problem_cells(findings):
        groups = [losses[sample.rows(cell)] for cell in cells[cells >= 0]]
        if len(groups) == len(cells) > 1 and all(np.isfinite(it).sum() > 1 for it in groups):
            level, picked = findings.settings.significance, picked_from(findings)
            paired = is_paired(sample, cells, level / picked / math.comb(len(cells), 2))
            tests = comparisons[problem] = compare(groups, level, picked, paired)
            excess = np.subtract.outer(failed[cells], failed[cells])
            tests.better[tests.better * excess > 0] = 0  # the one that fails more is not better
    return comparisons
