"""The ECDF over targets, and ERT by target."""

import math

import numpy as np

from tuner.analysis.anytime import ECDF, Hits, hits_of, is_exported, lacks_anytime, targets_of
from tuner.analysis.arrays import Floats
from tuner.analysis.sample import Sample
from tuner.report.document import Entry, Number, Paragraph, Section, Table
from tuner.report.findings import Findings
from tuner.report.plain import Json, identity, numbers
from tuner.report.sections.rivals import (
    problem_cells,
    problem_names,
    rival_names,
    rivals,
    rivals_note,
)
from tuner.report.wording import UNDEFINED, fixed

_COLUMNS = 5  # of evaluations or of targets, to fit a terminal
_TOP, _TOP_OF_ERT = 15, 120
_POINTS_A_DECADE = 10  # of the ECDF in JSON


def is_shown(findings: Findings) -> bool:
    sample = findings.sample
    return bool(sample.ok.any()) and not lacks_anytime(sample) and not is_exported(sample)


def section(findings: Findings) -> Section | None:
    title, sample = "Anytime performance", findings.sample
    if is_shown(findings):
        return Section(title, [_ecdf_table(findings), _ert_table(findings)])
    if findings.settings.targets and sample.ok.any() and (lack := lacks_anytime(sample)):
        return Section(title, [Paragraph(f"The ECDF and ERT by target need {lack}.")])
    return None


def as_json(findings: Findings) -> Json | None:
    if not is_shown(findings):
        return None
    sample = findings.sample
    evaluations = checkpoints(sample, _POINTS_A_DECADE)
    shares = ECDF(sample, evaluations)
    return {
        "targets": list(targets_of(sample)),
        "evaluations": evaluations.astype(np.int64).tolist(),
        "ecdf": [
            identity(findings, it) | {"shares": numbers(shares[it])}
            for it in findings.ranked.tried.tolist()
        ],
        "cells": [
            {"problem": sample.problems[sample.cell_problem[cell]].label}
            | identity(findings, sample.cell_configuration[cell])
            | {"ERT": numbers(hits.ERT), "successes": numbers(hits.successes)}
            | {"ecdf": numbers(hits.ECDF(evaluations))}
            for cell, hits in enumerate(hits_of(sample))
        ],
    }


def checkpoints(sample: Sample, per_decade: int) -> Floats:
    """Whole numbers of evaluations from 1 to the largest budget, even on a logarithmic scale."""
    budget = max(hits.budget for hits in hits_of(sample))
    steps = 10 ** (np.arange(per_decade * np.log10(budget)) / per_decade)
    return np.unique([*steps.round(), budget])


def short_names(findings: Findings) -> list[str]:
    """The problems' names, which for a suite's functions are like 'f8 5D'."""
    problems = findings.results.problems
    names = [f"f{it.benchmark.function} {it.size}D" for it in problems if it.benchmark]
    return names if len(set(names)) == len(problems) else problem_names(findings)


def targets_note(sample: Sample) -> str:
    """'51 targets, from 100 to 1e-08 above the optimum', and the exceptions."""
    targets = targets_of(sample)
    span = f"{targets[0]:g} to {targets[-1]:g}" if len(targets) > 1 else f"{targets[0]:g}"
    text = f" The {len(targets)} targets lie" if len(targets) > 1 else " The target lies"
    text += f" {span} from the optimum"
    unknown = any(sample.problems[it].optimum is None for it in sample.started.tolist())
    text += " or, where that is unknown, from the best value found" * unknown + "."
    stopped = not all(hits.counted.all() for hits in hits_of(sample))
    return text + " Those beyond the target at which runs stop are left out." * stopped


def _ecdf_table(findings: Findings) -> Table:
    sample, order = findings.sample, findings.ranked.tried
    evaluations = checkpoints(sample, 1)[-_COLUMNS:]
    shares, area = ECDF(sample, evaluations), findings.ranked_by("anytime").scores.score
    rows: list[list[Entry]] = [
        [findings.labels[it], *(fixed(share, 3) for share in (*shares[it], area[it]))]
        for it in order[np.argsort(-area[order], kind="stable")].tolist()
    ]
    caption = (
        "ECDF: the share of all pairs of a run and a target that were met within so many "
        "evaluations. Area: the measure anytime, its mean height over log evaluations."
    )
    titles = ["Configuration", *(f"{it:,.0f}" for it in evaluations), "Area"]
    return Table(titles, rows, caption + targets_note(sample), _TOP)


def _ert_table(findings: Findings) -> Table:
    targets, hits = targets_of(findings.sample), hits_of(findings.sample)
    shown = _shown_targets(findings.sample)
    problems, names = short_names(findings), rival_names(findings)
    several = len(findings.sample.started) > 1
    rows: list[list[Entry]] = [
        [*[problems[problem]] * several, name, *_ert_entries(hits[cell], shown)]
        for problem, cells in problem_cells(findings)
        for name, cell in zip(names, cells.tolist(), strict=True)
        if cell >= 0
    ]
    caption = (
        "ERT by target: the expected evaluations to come this near the optimum, with restarts. "
        "In brackets, how many runs did, if not all; - if none."
    )
    titles = [*["Problem"] * several, "Heuristic", *(f"{targets[it]:.3g}" for it in shown)]
    top = _TOP_OF_ERT - _TOP_OF_ERT % len(rivals(findings))
    return Table(titles, rows, caption + rivals_note(findings), top)


def _shown_targets(sample: Sample) -> list[int]:
    """Of many targets, a few down to the hardest that was met; round ones if there are enough."""
    targets, hits = targets_of(sample), hits_of(sample)
    kept = np.flatnonzero(np.any([it.counted for it in hits], axis=0)).tolist()
    if len(kept) <= _COLUMNS:
        return list(kept)
    round_ones = [it for it in kept if f"{targets[it]:e}".startswith(("1.000000", "0"))]
    kept = round_ones if len(round_ones) >= _COLUMNS else kept
    met = np.any([it.successes[kept] > 0 for it in hits], axis=0).sum()
    stride = max(math.ceil((met - 1) / (_COLUMNS - 1)), 1)
    return sorted({kept[min(step * stride, len(kept) - 1)] for step in range(_COLUMNS)})


def _ert_entries(hits: Hits, shown: list[int]) -> list[Entry]:
    return [
        Number(f"{ert:.0f}" + f" ({count:.0f})" * int(count < len(hits.times)), float(ert))
        if count > 0
        else UNDEFINED
        for ert, count in zip(hits.ERT[shown], hits.successes[shown], strict=True)
    ]
