"""Findings as flat pandas frames, for the Python API and for export."""

from dataclasses import fields, replace
from typing import Any

import numpy as np
import pandas as pd

from tuner.analysis.anytime import anytime, lacks_anytime
from tuner.analysis.arrays import Floats, Ints
from tuner.analysis.attempts import period_attempts
from tuner.analysis.budget import best_within_budget, budget_column
from tuner.analysis.direction import plainly_better
from tuner.analysis.impact import Impact
from tuner.analysis.measures import DYNAMIC_MEASURES, MEASURES, measures_of, reported_numbers
from tuner.analysis.sample import STANDARD_NUMBERS
from tuner.core.results import DROPPED_AFTER, ReportSettings
from tuner.report.findings import Findings

FrameColumns = dict[str, Any]

_FACTS = ("target", "optimum", "max_evaluations", "max_seconds")  # of a problem


def ranking(findings: Findings) -> pd.DataFrame:
    """A row a configuration, best first and numbered from 0."""
    if findings.refinement:
        return _confirmed(findings, findings.refinement["confirmed"])
    ranked, order = findings.ranked, findings.ranked.order
    columns: FrameColumns = {
        "score": ranked.scores.score,
        "se": ranked.scores.own_se,
        "reliable": ranked.reliable,
        "effective": ranked.effective,
        "contender": ranked.contender,
    }
    if findings.has("F"):
        columns["pareto"] = ranked.pareto
        columns |= {name: findings.ranked_by(name).scores.score for name in ("F", "REL", "ERT")}
    columns["runs"] = ranked.runs.astype(np.int64)
    if findings.dropped:
        columns["dropped"] = np.isin(np.arange(len(order)), list(findings.dropped))
    ordered = {name: column[order] for name, column in columns.items()}
    return _frame(findings, {"rank": np.arange(len(order)) + 1}, order, ordered)


def _confirmed(findings: Findings, entries: list[FrameColumns]) -> pd.DataFrame:
    """A refinement's recommendation, then what it was compared with."""
    names = ("role", "score", "se", "low", "high", "reliable", "effective", "contender", "runs")
    order = np.arange(len(entries))
    columns = {name: [entry[name] for entry in entries] for name in names}
    return _frame(findings, {"rank": order + 1}, order, columns)


def cells(findings: Findings) -> pd.DataFrame:
    """A row a cell, with every measure and its standard error."""
    sample = findings.sample
    columns: FrameColumns = {
        "runs": sample.runs,
        "failed": sample.total(~sample.ok).astype(np.int64),
    }
    for name in findings.measures:
        label = f"reported.{name}" if name in ("runs", "failed", "heuristic") else name
        columns[label], columns[f"{label}_se"], _ = findings.estimate(name)
        if (measure := measures_of(sample)[name]).per_run:
            columns[f"{label}_sd"] = measure.deviations(sample)
            columns[f"{label}_median"] = measure.medians(sample)
    problem = _of_problems(findings, "label", sample.cell_problem)
    return _frame(findings, {"problem": problem}, sample.cell_configuration, columns)


def impact(findings: Findings) -> pd.DataFrame:
    """A row for each value of a varied parameter: jointly, and for its heuristic alone."""
    joint = pd.DataFrame(findings.joint_impacts, columns=Impact._fields)
    joint["value"] = pd.Series([row.value for row in findings.joint_impacts], dtype=object)
    alone = pd.DataFrame(findings.lone_impacts, columns=Impact._fields)
    return joint.join(alone.loc[:, "times_present":].add_suffix("_alone"))


def runs(findings: Findings) -> pd.DataFrame:
    """A row a run, with all that is needed to rank them again."""
    sample, table = findings.sample, findings.results.runs
    columns: FrameColumns = {
        name: table[name].array
        for name in ("repetition", "seed", "status", "success", *STANDARD_NUMBERS)
    }
    columns["evaluations"] = _whole_if_possible(sample.numbers["evaluations"])
    columns["goal"] = _of_problems(findings, "goal", sample.problem)
    for name in _FACTS:
        if name == "target" or not np.isnan(sample.stated(name)).all():
            columns[name] = sample.stated(name)
    columns |= _derived_columns(findings)
    for name, numbers in sample.numbers.items():
        taken = name in ("goal", *_FACTS, "heuristic")
        columns.setdefault(f"reported.{name}" if taken else name, numbers)
    settings = replace(findings.settings, paired=sample.paired or None, targets=())
    if sample.from_elsewhere and findings.ranked.scores.kind == "rank":
        settings = replace(settings, overall="rank")  # which an export would not get by default
    if sample.from_elsewhere:  # in an export they would follow the goal
        unstated = (it for it in reported_numbers(sample) if it not in settings.minimize)
        gains = {it for it in unstated if plainly_better(it) == "higher"}
        settings = replace(settings, maximize=tuple(sorted({*settings.maximize, *gains})))
    if any(it.changes for it in sample.problems):  # how they do decides the default measure
        settings = replace(settings, rank_by=findings.rank_by)
    if sample.raced:
        runs_had = [findings.dropped.get(it, 0) for it in range(sample.configurations)]
        columns[DROPPED_AFTER] = np.array(runs_had)[sample.configuration]
    columns |= _settings_columns(settings)
    problem = _of_problems(findings, "label", sample.problem)
    return _frame(findings, {"problem": problem}, sample.configuration, columns)


def _whole_if_possible(numbers: Floats) -> Any:
    known = numbers[~np.isnan(numbers)]
    whole = (np.abs(known) < 2**53).all() and (known == known.round()).all()
    return pd.Series(numbers).astype("Int64").array if whole else numbers


def _derived_columns(findings: Findings) -> FrameColumns:
    """What a reader of the table would otherwise need the runs' details for."""
    sample, columns = findings.sample, {}
    if budget := findings.settings.budget:
        columns[budget_column(budget)] = best_within_budget(sample)
    for name in DYNAMIC_MEASURES:
        per_run = MEASURES[name].per_run
        if per_run and not np.isnan(values := per_run(sample)).all():
            columns[name] = values
    if not lacks_anytime(sample):
        columns["anytime"] = anytime(sample)
    return columns | period_attempts(sample)


def _settings_columns(settings: ReportSettings) -> FrameColumns:
    """The settings that differ from the defaults, each as a constant column."""
    changed = {
        field.name: value
        for field in fields(settings)
        if (value := getattr(settings, field.name)) != field.default
    }
    return {
        f"report.{name}": "|".join(map(str, value)) if isinstance(value, tuple | list) else value
        for name, value in changed.items()
    }


def _of_problems(findings: Findings, field: str, problem: Ints) -> Any:
    texts = [getattr(info, field) for info in findings.results.problems]
    return pd.array(texts, dtype="str").take(problem)


def _frame(
    findings: Findings, before: FrameColumns, configuration: Ints, after: FrameColumns
) -> pd.DataFrame:
    """Rows that name their configuration between two sets of other columns."""
    configurations = findings.results.configurations
    heuristics = pd.array([it.heuristic for it in configurations], dtype="str")
    columns = before | {"heuristic": heuristics.take(configuration)}
    taken = {name.lower() for name in (*columns, *after)}
    for name in dict.fromkeys(parameter.name for parameter in findings.parameters):
        values = _column([it.params.get(name) for it in configurations])
        columns[f"param.{name}" if name.lower() in taken else name] = values.take(configuration)
    return pd.DataFrame(columns | after, copy=False)


def _column(values: list[Any]) -> Any:
    """Keeps whole numbers whole and booleans boolean, also beside gaps."""
    types = {type(value) for value in values if value is not None}
    if types == {float}:
        return np.array(values, np.float64)
    return pd.array(values) if len(types) == 1 else np.array(values, object)
