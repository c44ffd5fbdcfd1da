"""The keys of the `[report]` table. A field's description says what it has to be."""

from typing import Annotated, Any

from pydantic import Field

from tuner.core.results import Average, ReportSettings
from tuner.study.mistakes import Mistakes
from tuner.study.tables import MaybeWhole, Names, Table, count, key, read_table


class ReportTable(Table):
    rank_by: str | None = key('the name of a measure, such as "F"')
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


def read_report(data: object, mistakes: Mistakes) -> ReportSettings:
    table = read_table(ReportTable, data, "report", mistakes)
    if table.weights and not any(table.weights):
        mistakes.add("report.weights", "With every weight 0, F is 0 for all. Raise one.")
    fields = table.model_dump().items()
    settings: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value for name, value in fields
    }
    return ReportSettings(**settings)
