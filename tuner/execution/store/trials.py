"""The append-only table of the runs that searches asked for, and reading stored runs back."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from tuner.core.outcome import Outcome
from tuner.core.results import Params
from tuner.execution.records import DETAIL_COLUMNS, OUTCOME_COLUMNS, unpack
from tuner.execution.store.store import Store
from tuner.study.model import Cell

_PLACE = "cell, cutoff, repetition"


class CellRow(NamedTuple):
    id: int
    key: str
    setup: int
    problem: str
    heuristic: str
    params: Params


class TrialRow(NamedTuple):
    search: str | None  # None for a grid's run
    phase: str | None
    cell: int
    cutoff: int | None
    repetition: int
    outcome: Outcome


def append(
    store: Store, search: str, phase: str, cell: Cell, cutoff: int | None, repetition: int
) -> None:
    store.database.write(
        f"INSERT INTO trials (search, phase, {_PLACE}) VALUES (?, ?, ?, ?, ?)",
        [(search, phase, store.register(cell), cutoff or 0, repetition)],
    )


def last_repetition(store: Store) -> int:
    """The greatest repetition that any search has asked for; 0 if there was none."""
    return int(store.database.value("SELECT max(repetition) FROM trials") or 0)


def cells(store: Store) -> list[CellRow]:
    rows = store.database.query(
        "SELECT cells.id, key, setup, problem, heuristic, params "
        "FROM cells JOIN setups ON setup = setups.id ORDER BY cells.id"
    )
    return [CellRow(*row[:-1], params=json.loads(row[-1])) for row in rows]  # type: ignore[misc]


def runs(store: Store, most_of_grids: int, details: bool) -> Iterator[TrialRow]:
    """The grids' first repetitions, then every search's runs, in the order of asking."""
    columns = f"{_PLACE}, {OUTCOME_COLUMNS}" + f", {DETAIL_COLUMNS}" * details
    arrays = f"LEFT JOIN details USING ({_PLACE})" * details
    of_grids = store.database.query(
        f"SELECT NULL, NULL, {columns} FROM (SELECT * FROM runs WHERE repetition < ? AND cell IN "
        "(SELECT cells.id FROM cells JOIN setups ON setup = setups.id WHERE current) "
        f"ORDER BY repetition, cell * 2654435761 % 4294967296 LIMIT ?) {arrays}",  # cells shuffled
        (store.database.value("SELECT min(repetition) FROM trials") or 2**62, most_of_grids),
    )
    of_searches = store.database.query(
        f"SELECT search, phase, {columns} FROM trials JOIN runs USING ({_PLACE}) {arrays} "
        f"WHERE id IN (SELECT min(id) FROM trials GROUP BY {_PLACE}) ORDER BY id"
    )
    end = 5 + len(OUTCOME_COLUMNS.split(","))
    for row in [*of_grids, *of_searches]:
        search, phase, cell, cutoff, repetition = row[:5]
        outcome = unpack(row[5:end], row[end:] or None)
        yield TrialRow(search, phase, cell, cutoff or None, repetition, outcome)
