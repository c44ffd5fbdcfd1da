"""Cells as a store holds them."""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tuner.execution.store.database import Database
from tuner.study.model import Cell, Study


class StoredCell(NamedTuple):
    id: int
    key: str
    identity: str
    params: str  # JSON
    seeded_by_path: bool
    setup: int
    problem: str
    heuristic: str
    components: str  # JSON
    current: bool

    def __str__(self) -> str:
        return f"{self.heuristic} {self.params} on {self.problem}"


def stored_cells(opened: Database, where: str = "1") -> list[StoredCell]:
    rows = opened.query(
        f"SELECT cells.{', '.join(StoredCell._fields)} "
        f"FROM cells JOIN setups ON setup = setups.id WHERE {where} ORDER BY cells.id"
    )
    return [StoredCell(*row) for row in rows]


def in_study(cells: Iterable[StoredCell], study: Study) -> Iterator[tuple[StoredCell, Cell]]:
    """The stored cells that the study has in any version, each paired with the study's cell."""
    problems = {problem.label: problem for problem in study.problems}
    heuristics = {heuristic.label: heuristic for heuristic in study.heuristics}
    for old in cells:
        if old.problem in problems and old.heuristic in heuristics:
            params = json.loads(old.params)
            cell = study.cell(problems[old.problem], heuristics[old.heuristic], params)
            if cell.identity == old.identity:
                yield old, cell
