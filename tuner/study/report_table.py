"""The keys of the `[report]` table. A field's description says what it has to be."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from tuner.core.results import MAX_TARGETS, Average, ReportSettings
from tuner.study.mistakes import Mistakes
from tuner.study.tables import FLAG, MaybeWhole, Names, SpecTable, Whole, count, key, validate

Distance = Annotated[float, Field(ge=0)]


class TargetsTable(SpecTable):
    range: list[Distance] = key(
        "two distances from the optimum, as in [1e-8, 1e2]", ..., min_length=2, max_length=2
    )
    points: Whole = count(MAX_TARGETS, 51, least=2)
    log: bool = key(FLAG, False)


class ReportTable(SpecTable):
    rank_by: Names = key(
        'the name of a measure, such as "F", or two, as in ["best", "seconds"]', [], max_length=2
    )
    reliability_above: float = key("at least 0 and below 1", 0.2, ge=0, lt=1)
    significance: float = key("above 0 and at most 0.5", 0.05, gt=0, le=0.5)
    weights: list[Annotated[float, Field(ge=0)]] | None = key(
        "three numbers, none negative: those of MLN, SLN and LNR", min_length=3, max_length=3
    )
    cost: str = key('"evaluations", "seconds", "cpu_seconds" or a reported number', "evaluations")
    budget: MaybeWhole = count()
    maximize: Names = key("a list of the names of reported numbers", [])
    minimize: Names = key("a list of the names of reported numbers", [])
    overall: Average | None = key('"mean", "geometric" or "rank"')
    penalty: float = key("a factor from 1 to a million", 10.0, ge=1, le=1e6)
    targets: Annotated[list[Distance], Field(max_length=MAX_TARGETS)] | dict[str, Any] = key(
        f"up to {MAX_TARGETS} distances from the optimum, none negative, as in [1, 0.1, 0] or "
        "{ range = [1e-8, 1e2], log = true, points = 51 }",
        [],
    )
    control: str | None = key('the label of a heuristic, such as "ga"')
    paired: bool | None = key(FLAG)


def read_report(data: object, mistakes: Mistakes) -> ReportSettings:
    table = validate(ReportTable, data, "report", mistakes)
    if table.weights and not any(table.weights):
        mistakes.add("report.weights", "With every weight 0, F is 0 for all. Raise one.")
    fields = table.model_dump().items()
    settings: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value for name, value in fields
    }
    settings["rank_by"], settings["against"] = [*table.rank_by, None, None][:2]
    if len({name.lower() for name in table.rank_by}) < len(table.rank_by):
        mistakes.add("report.rank_by", "The two measures are the same. Change or remove one.")
    if isinstance(table.targets, dict):
        settings["targets"] = _read_targets(table.targets, mistakes)
    return ReportSettings(**settings)


def _read_targets(data: object, mistakes: Mistakes) -> tuple[float, ...]:
    place = "report.targets"
    table = validate(TargetsTable, data, place, mistakes)
    if mistakes.within(place):
        return ()
    if table.log and min(table.range) == 0:
        mistakes.add(place, "A log range has to stay above 0. Raise its low end or drop `log`.")
        return ()
    spaced = np.geomspace if table.log else np.linspace
    return tuple(float(f"{it:.15g}") for it in spaced(table.range[0], table.range[1], table.points))
