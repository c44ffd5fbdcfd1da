"""What users can say about a table of results where it does not explain itself."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # the command line imports this module, and must start without numpy
    from tuner.core.problem import Goal


@dataclass(frozen=True)
class TableOptions:
    """Columns are given by name or by position from 1; several are separated by commas."""

    goal: Goal | None = None
    target: float | None = None
    problem: str | None = None
    algorithm: str | None = None
    algorithms: str | None = None
    params: str | None = None
    value: str | None = None
    runs: str | None = None
    measures: str | None = None
    evaluations: str | None = None
    success: str | None = None
    failed: str | None = None
    ignore: str | None = None
    metric: str | None = None
    sheet: str | None = None
    study: str | None = None
    decimal: str | None = None


OPTION_HELP = {
    "goal": "Whether higher or lower values are better.",
    "target": "The value that counts as a success. A study's runs are judged by their traces.",
    "problem": "The columns that together name the problem, such as Size,Radius.",
    "algorithm": "The column that names the algorithm, in a table with a row a run.",
    "algorithms": "The columns of results, in a table with a column an algorithm.",
    "params": "The columns of parameters.",
    "value": "The column of results; or several, one for each problem.",
    "runs": "The columns of results, in a table with a column a run.",
    "measures": "Columns of further results, for --rank-by.",
    "evaluations": "The column that counts evaluations.",
    "success": "The column that says whether a run reached its target.",
    "failed": "The values that stand for a run without a result, such as -1 or a limit; or none.",
    "ignore": "Columns to leave out.",
    "metric": "The metric to rank by, in a table that lists several.",
    "sheet": "The workbook's sheet.",
    "study": "The study in an Optuna database.",
    "decimal": "The decimal mark, . or , where numbers such as 1,234 leave it open.",
}
