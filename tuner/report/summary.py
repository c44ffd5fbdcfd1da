"""Findings as one JSON object, with null for whatever is undefined."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from tuner.analysis.by_problem import problem_winners
from tuner.analysis.dynamic import CURVE_MEANS
from tuner.analysis.measure import Measure
from tuner.analysis.measures import measures_of
from tuner.report.build import opens_with_refinement
from tuner.report.document import Paragraph
from tuner.report.findings import Findings
from tuner.report.plain import Json, identity, numbers, plain
from tuner.report.sections import anytime, comparison, control, front, interactions, refine, verdict
from tuner.report.sections.dynamic import areas_between_curves


def as_json(findings: Findings) -> Json:
    results, scores = findings.results, findings.ranked.scores
    return {
        "title": results.title,
        "rank_by": findings.rank_by,
        "score_is": scores.kind,
        "paired": findings.sample.paired,
        "verdict": _verdict(findings),
        "cells": _cells(findings),
        "ranking": _ranking(findings),
        "ranking_if_bound": _ranking(findings.without_bound) if findings.without_bound else None,
        "winners": _winners(findings),
        "front": front.as_json(findings),
        "by_problem": control.as_json(findings),
        "anytime": anytime.as_json(findings),
        "impact": _records(findings.joint_impacts),
        "impact_alone": _records(findings.lone_impacts),
        "parameters": _records(findings.influences),
        "interactions": interactions.as_json(findings),
        "comparison": comparison.as_json(findings),
        "abc": _areas(findings),
        "spent": {
            "runs": len(results.runs),
            "evaluations": int(np.nansum(findings.sample.numbers["evaluations"])),
            "seconds": float(np.nansum(findings.sample.numbers["seconds"])),
        },
        "notes": list(results.notes),
        **refine.as_json(findings),
    }


def _verdict(findings: Findings) -> list[str]:
    if not opens_with_refinement(findings):
        return verdict.sentences(findings)
    opening = refine.sections(findings)[0].blocks
    first, *rest = verdict.sentences(findings)
    texts = [block.text for block in opening if isinstance(block, Paragraph)]
    return [*texts, f"In the grid alone: {first}", *rest]


def _cells(findings: Findings) -> list[Json]:
    sample, names = findings.sample, findings.measures
    status = findings.results.runs["status"]
    values = _rows({name: numbers(findings.estimate(name).value) for name in names})
    errors = _rows({name: numbers(findings.estimate(name).se) for name in names})
    of_runs = {name: it for name in names if (it := measures_of(sample)[name]).per_run}
    columns = {
        "problem": [sample.problems[problem].label for problem in sample.cell_problem.tolist()],
        **_identities(findings, sample.cell_configuration.tolist()),
        "runs": sample.runs.tolist(),
        **{
            failure: sample.total((status == failure).to_numpy()).astype(int).tolist()
            for failure in ("crashed", "timeout", "memout")
        },
        "measures": values,
        "se": errors,
    }
    for key, statistic in ("sd", Measure.deviations), ("median", Measure.medians):
        by_name = {name: numbers(statistic(it, sample)) for name, it in of_runs.items()}
        columns[key] = _rows(by_name) or [{}] * sample.cells
    return _rows(columns)


def _ranking(findings: Findings) -> list[Json]:
    ranked, order = findings.ranked, findings.ranked.order
    marks = ["reliable", "fails_more", "effective", "contender"] + ["pareto"] * findings.has("F")
    columns = {
        **_identities(findings, order.tolist()),
        "score": numbers(ranked.scores.score[order]),
        "se": numbers(ranked.scores.own_se[order]),
        **{mark: getattr(ranked, mark)[order].tolist() for mark in marks},
    }
    if findings.dropped:
        columns["dropped_after"] = [findings.dropped.get(it) for it in order.tolist()]
    return _rows(columns)


def _winners(findings: Findings) -> list[Json]:
    sample, winners = findings.sample, []
    for problem, cell, contenders in problem_winners(findings.ranked):
        winner: Json = {"heuristic": None, "params": None, "score": None}
        if cell is not None:
            winner = identity(findings, int(sample.cell_configuration[cell]))
            winner["score"] = plain(float(findings.measure.estimate(sample).value[cell]))
        winners.append({"problem": sample.problems[problem].label, **winner})
        winners[-1]["contenders"] = contenders
    return winners


def _areas(findings: Findings) -> list[Json]:
    by_curve = {curve: areas_between_curves(findings, curve) for curve in CURVE_MEANS}
    return [
        {
            "problem": findings.sample.problems[problem].label,
            "first": identity(findings, first),
            "second": identity(findings, second),
            "abc": plain(area),
            "se": plain(se),
            "curves": {
                curve: dict(zip(("abc", "se"), map(plain, areas[pair]), strict=True))
                for curve, areas in by_curve.items()
                if (pair := (problem, first, second)) in areas
            },
        }
        for (problem, first, second), (area, se) in by_curve["bog"].items()
    ]


def _identities(findings: Findings, configurations: list[int]) -> dict[str, list[Any]]:
    known = {number: identity(findings, number) for number in set(configurations)}
    return {key: [known[it][key] for it in configurations] for key in ("heuristic", "params")}


def _rows(columns: dict[str, list[Any]]) -> list[Json]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _records(rows: Iterable[NamedTuple]) -> list[Json]:
    return [{key: plain(value) for key, value in row._asdict().items()} for row in rows]
