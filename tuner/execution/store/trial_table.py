"""Every run that some searches made, as a table for users."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tuner.execution.jobs import evaluations_of_cutoff, seconds_of_cutoff
from tuner.execution.store import database

if TYPE_CHECKING:
    import pandas as pd

_BEFORE = {"trial": "int64", "phase": "str", "problem": "str", "heuristic": "str"}
_AFTER = {
    "repetition": "int64",
    "seed": "int64",
    "cutoff_evaluations": "Int64",
    "cutoff_seconds": "float64",
    "status": "str",
    "success": "boolean",
    "evaluations": "Int64",
    "best": "float64",
    "seconds": "float64",
    "cpu_seconds": "float64",
}
# A run that was asked for again, after an interrupt, counts where it was first asked for.
_TRIALS = """
    SELECT params, extras, cutoff, phase, problem, heuristic, repetition, seed,
        status, success, evaluations, best, seconds, cpu_seconds
    FROM trials JOIN runs USING (cell, cutoff, repetition)
    JOIN cells ON cell = cells.id JOIN setups ON setup = setups.id
    WHERE trials.id IN (
        SELECT min(id) FROM trials WHERE search IN ({}) GROUP BY cell, cutoff, repetition
    )
    ORDER BY trials.id
"""


def read_trials(path: Path, searches: Sequence[str]) -> pd.DataFrame:
    """A row a finished run, in the order of asking."""
    import pandas as pd

    with database.reading(path, verify=False) as opened:
        rows = opened.query(_TRIALS.format(", ".join("?" * len(searches))), searches)
    types = _BEFORE | _AFTER
    own = [
        (number, *row[3:8], evaluations_of_cutoff(row[2]), seconds_of_cutoff(row[2]), *row[8:])
        for number, row in enumerate(rows, 1)
    ]
    table = pd.DataFrame(own, columns=list(types), dtype=object).astype(types)
    params = _spread([row[0] for row in rows], "param", {*types})
    reported = _spread([row[1] for row in rows], "reported", {*types, *params})
    return pd.concat([table[[*_BEFORE]], params, table[[*_AFTER]], reported], axis=1)


def _spread(objects: Sequence[str | None], prefix: str, taken: set[Any]) -> pd.DataFrame:
    """A column for each key of some JSON objects, in which whole numbers stay whole."""
    import pandas as pd

    records = [json.loads(text or "{}") for text in objects]
    columns = {}
    for name in dict.fromkeys(name for record in records for name in record):
        label = f"{prefix}.{name}" if name.lower() in taken else name
        columns[label] = pd.array([record.get(name) for record in records])
    return pd.DataFrame(columns)
