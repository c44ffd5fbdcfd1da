"""Values as JSON holds them, with null for whatever is undefined."""

import math
from typing import Any

from tuner.analysis.arrays import Floats
from tuner.report.findings import Findings

Json = dict[str, Any]


def identity(findings: Findings, configuration: int) -> Json:
    chosen = findings.results.configurations[configuration]
    params = {name: plain(value) for name, value in chosen.params.items()}
    return {"heuristic": chosen.heuristic, "params": params}


def numbers(values: Floats) -> list[float | None]:
    return [value if math.isfinite(value) else None for value in values.tolist()]


def plain(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value
