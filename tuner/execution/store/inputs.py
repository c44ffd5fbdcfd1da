"""What a store knows of a study's inputs and seeds, which completes the cells' keys."""

import json
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from tuner.core.outcome import Outcome
from tuner.execution.records import OUTCOME_COLUMNS, unpack
from tuner.execution.store import database
from tuner.execution.store.cells import in_study, stored_cells
from tuner.execution.store.database import Database
from tuner.study.inputs.files import path_of
from tuner.study.inputs.variables import variables
from tuner.study.inputs.versions import UNSURE, File, Version, looked_at
from tuner.study.model import Cell, Study
from tuner.study.seeds import may_name_paths

_ENVIRONMENT, _NAMED = "", "/"  # their places among a version's files, which have no such names


def stored_versions(opened: Database) -> list[Version]:
    versions = []
    for origin, *texts, used in opened.query(
        "SELECT origin, changes, files, outputs, used FROM inputs"
    ):
        changes, files, outputs = map(json.loads, texts)
        environment = files.pop(_ENVIRONMENT, None) or variables()
        named = frozenset(files.pop(_NAMED, ()))
        files = {name: File(*file) for name, file in files.items()}
        versions.append(Version(origin, changes, files, set(outputs), used, environment, named))
    return versions


def save_versions(opened: Database, versions: Iterable[Version], used: float | None = None) -> None:
    used = used or time.time()
    for version in versions:
        files = {name: file for name, file in version.files.items() if file.content != UNSURE}
        inputs = {**files, _ENVIRONMENT: version.environment, _NAMED: sorted(version.named)}
        texts = map(json.dumps, (version.changes, inputs, sorted(version.outputs)))
        opened.write("REPLACE INTO inputs VALUES (?, ?, ?, ?, ?)", [(version.origin, *texts, used)])


def cell_identities(opened: Database) -> dict[int, str]:
    return {row[0]: row[1] for row in opened.query("SELECT id, identity FROM cells")}


@contextmanager
def if_any(path: Path) -> Iterator[Database | None]:
    """Open the store for reading, without verifying it. None if there is no store yet."""
    if path.is_file() and path.stat().st_size:
        with database.reading(path, verify=False) as opened:
            yield opened
    else:
        yield None


def remembered(study: Study, paths: Sequence[Path]) -> tuple[Study, list[Version]]:
    """The study with the seeds that these stores' cells have, and all the versions they know."""
    versions: dict[str, Version] = {}
    by_path: set[str] = set()
    for path in dict.fromkeys(paths):
        with if_any(path) as opened:
            for version in stored_versions(opened) if opened else ():
                versions.setdefault(f"{version.origin} {version.changes}", version)
            if opened and may_name_paths(study.text):
                for cell in stored_cells(opened, "seeded_by_path"):
                    by_path |= {cell.identity, cell.problem}
    return replace(study, seeded_by_path=frozenset(by_path)), list(versions.values())


def shortest_runs(path: Path, study: Study) -> list[tuple[Cell, int, Outcome]]:
    """Of each current cell that runs the user's code, a whole run; the shortest come first."""
    with if_any(path) as opened:
        if not opened:
            return []
        cells = {
            old.id: cell
            for old, cell in in_study(stored_cells(opened), study)
            if old.key == cell.key and study.inputs.keys() & {cell.problem, cell.heuristic}
        }
        rows = opened.query(
            f"SELECT min(seconds), cell, repetition, {OUTCOME_COLUMNS} FROM runs "
            "WHERE cutoff = 0 AND status = 'ok' GROUP BY cell ORDER BY 1"
        )
    return [(cells[row[1]], row[2], unpack(row[3:])) for row in rows if row[1] in cells]


def edited_inputs(opened: Database, folder: Path) -> list[str]:
    """The input files that have been edited since the study last ran."""
    versions = stored_versions(opened)
    latest = max((version.used for version in versions), default=0)
    files = {k: v for it in versions if it.used == latest for k, v in it.files.items()}
    now = {name: looked_at(path_of(name, folder), file) for name, file in files.items()}
    return [name for name in files if now[name].content not in ("", files[name].content)]


def seen_files(path: Path) -> list[str]:
    """The inputs that the store knows, relative to the study's folder."""
    with if_any(path) as opened:
        return [name for it in (stored_versions(opened) if opened else ()) for name in it.files]
