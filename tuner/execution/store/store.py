"""What a search and its runner read from a store and write to it."""

import json
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple, Self

from tuner.core.outcome import Outcome
from tuner.execution.records import DETAIL_COLUMNS, OUTCOME_COLUMNS, OutcomeValues, Record, unpack
from tuner.execution.request import Request
from tuner.execution.store import database, views
from tuner.execution.store.guard import Guard
from tuner.execution.store.inputs import save_versions
from tuner.study.inputs.variables import variables
from tuner.study.model import Cell, Heuristic, ProblemCase, Study

COMMIT_SECONDS = 0.5

_RANGE = "cell = ? AND cutoff = ? AND repetition >= ? AND repetition < ?"
_HAS_RUNS = "SELECT 1 FROM runs WHERE cell = ? LIMIT 1"
_PLACE = "cell = ? AND cutoff = ? AND repetition = ?"
_CURRENT_CELLS = "SELECT cells.id FROM cells JOIN setups ON setup = setups.id WHERE current"


class Outdated(NamedTuple):
    """Runs of a cell's earlier version, and the components that have changed since."""

    runs: int
    changed: tuple[str, ...]


class Store:
    """Runs are never changed. Only crashes, and runs whose files changed under them, are deleted.

    In the tables, a cutoff of 0 marks a whole run.
    """

    def __init__(self, opened: database.Database) -> None:
        self.path = opened.path
        self.database = opened
        self._setups: dict[tuple[ProblemCase, Heuristic], int] = {}
        self._ids: dict[str, int] = {}  # of registered cells, by key
        self._committed = time.monotonic()
        self._guard: Guard | None = None
        self._watched: dict[int, Cell] = {}  # registered cells that run the user's code, by id
        self._has_stopped = False

    @classmethod
    @contextmanager
    def writing(cls, path: Path) -> Iterator[Self]:
        """Become the store's one writer. What was added is kept, however the block ends."""
        with database.writing(path) as opened:
            store = cls(opened)
            try:
                yield store
            finally:
                if store._guard:
                    store._guard.close()
                    store._guard.inputs.name_variables()
                store.commit()

    @classmethod
    @contextmanager
    def reading(cls, path: Path) -> Iterator[Self]:
        with database.reading(path) as opened:
            yield cls(opened)

    def commit(self, wait: bool = True) -> None:
        """Raises `TunerError`, once, if a file has changed under the runs."""
        if guard := self._guard:
            guard.look()
            save_versions(self.database, guard.inputs.versions)
            for table in ("details", "runs") if guard.changed else ():
                self.database.write(f"DELETE FROM {table} WHERE {_PLACE}", guard.uncertain)
        self.database.commit(wait)
        self._committed = time.monotonic()
        if guard and guard.changed and not self._has_stopped:
            self._has_stopped = True
            raise guard.failure()

    def commit_if_due(self) -> None:
        is_urgent = self._guard and self._guard.changed
        if is_urgent or time.monotonic() - self._committed > COMMIT_SECONDS:
            self.commit(wait=False)

    def begin(self, study: Study) -> None:
        """Make the study's versions of its problems and heuristics the current ones."""
        self._ids.clear()
        self._guard = Guard(study) if study.inputs else None
        if self._guard:
            self.set_note("environment", variables())
            # Now, since a cluster is sent these files before any cell is chosen.
            for heuristic in study.heuristics:
                self._guard.inputs.expect(study.cell(study.problems[0], heuristic, {}))
            self._guard.inputs.name_variables()  # also now, in case the job is killed
        self.database.write("UPDATE setups SET current = 0")
        for problem in study.problems:
            for heuristic in study.heuristics:
                components = json.dumps(dict(study.cell(problem, heuristic, {}).components))
                setup = setup_id(self.database, problem.label, heuristic.label, components)
                self._setups[problem, heuristic] = setup
        current = [(setup,) for setup in self._setups.values()]
        self.database.write("UPDATE setups SET current = 1 WHERE id = ?", current)

    def register(self, cell: Cell) -> int:
        """The id of a cell of the study that was begun."""
        if cell.key not in self._ids:
            self._ids[cell.key] = self._find_or_add(cell)
            if self._guard and self._guard.watches(cell):
                self._watched[self._ids[cell.key]] = cell
                self._guard.inputs.expect(cell)
        return self._ids[cell.key]

    def _find_or_add(self, cell: Cell) -> int:
        setup = self._setups[cell.problem, cell.heuristic]
        known = self.database.query("SELECT id, setup FROM cells WHERE key = ?", (cell.key,))
        if not known:
            by_path = cell.identity in cell.seeded_by_path
            row = cell.key, cell.identity, setup, json.dumps(dict(cell.params)), by_path
            return self.database.new_row("INSERT INTO cells VALUES (NULL, ?, ?, ?, ?, ?)", row)
        cell_id, former_setup = known[0]
        if former_setup != setup:  # under other labels
            self.database.write("UPDATE cells SET setup = ? WHERE id = ?", [(setup, cell_id)])
        return int(cell_id)

    def add(self, runs: Sequence[tuple[OutcomeValues, int, Record]]) -> None:
        """Store runs given as ((cell id, cutoff, repetition), seed, record), each at most once."""
        if guard := self._guard:
            for cell_id, alike in groupby(runs, key=lambda run: run[0][0]):
                if cell := self._watched.get(cell_id):
                    guard.ended(cell, {place: record for place, _, record in alike})
            guard.look(if_due=True)
        # Details first: an interrupt between the two must not leave a run without its arrays.
        self.database.insert(
            "INSERT OR REPLACE INTO details",
            [(*place, *details) for place, _, (_, details, _) in runs if details],
        )
        self.database.insert(
            "INSERT OR IGNORE INTO runs",
            [(*place, seed, *values) for place, seed, (values, _, _) in runs],
        )

    def missing(self, request: Request) -> Sequence[int]:
        """The repetitions that have no run yet."""
        where, wanted = self._where(request), request.repetitions
        count = self.database.value(f"SELECT count(*) FROM runs WHERE {_RANGE}", where)
        if count == 0:
            return wanted
        if count == wanted.stop - wanted.start:
            return ()
        rows = self.database.query(f"SELECT repetition FROM runs WHERE {_RANGE}", where)
        stored = {repetition for (repetition,) in rows}
        rest = wanted[len(range(wanted.start, max(stored) + 1, wanted.step)) :]
        holes = [each for each in wanted[: len(wanted) - len(rest)] if each not in stored]
        return [*holes, *rest] if holes else rest

    def outcomes(self, request: Request, details: bool = False) -> dict[int, Outcome]:
        """The stored runs of a request, by repetition."""
        where = self._where(request)

        def rows(table: str, columns: str) -> dict[int, OutcomeValues]:
            sql = f"SELECT repetition, {columns} FROM {table} WHERE {_RANGE} ORDER BY repetition"
            return {row[0]: row[1:] for row in self.database.query(sql, where)}

        arrays = rows("details", DETAIL_COLUMNS) if details else {}
        return {
            repetition: unpack(values, arrays.get(repetition))
            for repetition, values in rows("runs", OUTCOME_COLUMNS).items()
            if repetition in request.repetitions
        }

    def _where(self, request: Request) -> OutcomeValues:
        key = request.cell.key
        cell = self._ids.get(key) or self.database.value(
            "SELECT id FROM cells WHERE key = ?", [key]
        )
        return cell, request.cutoff or 0, request.repetitions.start, request.repetitions.stop

    def outdated(self, cell: Cell) -> Outdated | None:
        """The latest other version of this cell that has runs."""
        rows = self.database.query(
            "SELECT count(*), components FROM cells JOIN setups ON setup = setups.id "
            "JOIN runs ON cell = cells.id AND cutoff = 0 WHERE identity = ? AND key != ? "
            "GROUP BY cells.id ORDER BY cells.id DESC LIMIT 1",
            (cell.identity, cell.key),
        )
        if not rows:
            return None
        runs, components = rows[0]
        return Outdated(runs, views.differences(json.loads(components), cell.components))

    def has_working_run(self) -> bool:
        """Whether any run of the current code has ended other than by crashing."""
        sql = f"SELECT 1 FROM runs WHERE cell IN ({_CURRENT_CELLS}) AND status != 'crashed' LIMIT 1"
        return self.database.value(sql) is not None

    def forget_crashes(self) -> int:
        """Drop the current code's crashed runs, so that they count as missing."""
        return self.database.write(
            f"DELETE FROM runs WHERE cell IN ({_CURRENT_CELLS}) AND status = 'crashed'"
        )

    def show(
        self,
        view: str,
        study: Study,
        requests: Iterable[Request],
        cells_planned: int | None = None,
        jobs: int | None = None,
    ) -> None:
        """Set which runs the view "grid" or "refine" reports, and how many a cell should have.

        `jobs` is the number of workers, which share the machine and so bear on timings. While
        it shows runs of earlier sittings, the view keeps the largest.
        """
        cells = [(request, self.register(request.cell)) for request in requests]
        if any(self.database.value(_HAS_RUNS, (cell,)) for _, cell in cells):
            earlier = views.described(self.database, view).get("provenance", {})
            jobs = max(jobs or 0, int(earlier.get("jobs", 0)))
        views.replace(self.database, view, *views.describe(study, cells, cells_planned, jobs))
        self.commit()

    def shown(self, view: str) -> bool:
        return self.database.value("SELECT 1 FROM views WHERE name = ?", (view,)) is not None

    def note(self, name: str) -> Any:
        """The JSON value that a search left under its name, or None."""
        return json.loads(
            self.database.value("SELECT value FROM notes WHERE name = ?", (name,)) or "null"
        )

    def caution(self, cell: Cell, text: str) -> None:
        """Every report that shows the cell will say this."""
        self.set_note("cautions", (self.note("cautions") or {}) | {cell.key: text})

    def set_note(self, name: str, value: Any) -> None:
        if value is None:
            self.database.write("DELETE FROM notes WHERE name = ?", [(name,)])
        else:
            self.database.write("REPLACE INTO notes VALUES (?, ?)", [(name, json.dumps(value))])


def setup_id(opened: database.Database, problem: str, heuristic: str, components: str) -> int:
    """The setup is added if it is new."""
    setup = problem, heuristic, components
    known = opened.value(
        "SELECT id FROM setups WHERE problem = ? AND heuristic = ? AND components = ?", setup
    )
    return int(known or opened.new_row("INSERT INTO setups VALUES (NULL, ?, ?, ?, 0)", setup))
