"""A view: the study as one search last ran it, which is all that a report needs of the spec."""

import json
import platform
import time
from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version
from typing import Any

from tuner.core.results import Configuration
from tuner.execution.request import Request
from tuner.execution.store.database import Database, SqlRow
from tuner.study.keys import canonical
from tuner.study.model import ProblemCase, Study


def describe(
    study: Study, cells: Sequence[tuple[Request, int]], planned_runs: int | None, jobs: int | None
) -> tuple[str, list[SqlRow]]:
    """The study as JSON, and the rows of `shown` for requests paired with their cells' ids."""
    problems: dict[ProblemCase, int] = {}
    positions: dict[tuple[str, str], int] = {}
    configurations: list[Configuration] = []
    rows: list[SqlRow] = []
    for (cell, repetitions, _), cell_id in cells:
        problem = problems.setdefault(cell.problem, len(problems))
        name = cell.heuristic.label, canonical(cell.params)
        if name not in positions:
            positions[name] = len(configurations)
            configurations.append(cell.configuration)
        rows.append((problem, positions[name], repetitions.start, repetitions.stop, cell_id))
    provenance = {"spec": study.text, "seed": str(study.seed), **versions()}
    description = {
        "title": study.title,
        "planned_runs": planned_runs,
        "settings": study.report,
        "fingerprints": study.fingerprints,
        "provenance": provenance | ({"jobs": str(jobs)} if jobs else {}),
        "problems": [problem.info for problem in problems],
        "configurations": configurations,
    }
    return json.dumps(description, default=_plain), rows


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    return value.tolist() if hasattr(value, "tolist") else vars(value)


def versions() -> dict[str, str]:
    return {
        "tuner": version("heuristic-tuner"),
        "python": platform.python_version(),
        "numpy": version("numpy"),
        "numba": version("numba"),
    }


def replace(
    database: Database, name: str, study: str, shown: Iterable[SqlRow], when: float | None = None
) -> None:
    # Ctrl-C in here leaves no view, rather than half of one.
    database.write("DELETE FROM views WHERE name = ?", [(name,)])
    database.write("DELETE FROM shown WHERE view = ?", [(name,)])
    database.write("REPLACE INTO shown VALUES (?, ?, ?, ?, ?, ?)", ((name, *row) for row in shown))
    database.write("INSERT INTO views VALUES (?, ?, ?)", [(name, when or time.time(), study)])


def described(database: Database, name: str) -> dict[str, Any]:
    """The view's study; empty if there is no such view."""
    return dict(
        json.loads(database.value("SELECT study FROM views WHERE name = ?", [name]) or "{}")
    )


def notes(database: Database, name: str) -> list[str]:
    """What the reader of the view's report must be told."""
    cautions = json.loads(database.value("SELECT value FROM notes WHERE name = 'cautions'") or "{}")
    of_cells = [text for key, text in cautions.items() if repetitions(database, name, key)]
    return [*described(database, name).get("notes", []), *of_cells]


def latest_first(database: Database) -> list[str]:
    """The names of the views."""
    return [name for (name,) in database.query("SELECT name FROM views ORDER BY time DESC")]


def repetitions(database: Database, name: str, key: str) -> list[SqlRow]:
    """The spans (first, stop) of repetitions that the view shows of the cell with this key."""
    return database.query(
        "SELECT first, stop FROM shown JOIN cells ON cell = cells.id WHERE view = ? AND key = ?",
        (name, key),
    )


def shown(database: Database, name: str) -> list[SqlRow]:
    """Rows of (problem, configuration, first, stop, cell), in order."""
    return database.query(
        "SELECT problem, configuration, first, stop, cell FROM shown WHERE view = ? "
        "ORDER BY problem, configuration, first",
        (name,),
    )


def differences(old: Mapping[str, str], new: Mapping[str, str]) -> tuple[str, ...]:
    """The names under which two sets of fingerprints differ."""
    changed = [name for name in new if new[name] not in old.values()]
    return tuple(changed or [name for name in old if old[name] not in new.values()])
