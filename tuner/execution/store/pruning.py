"""Finding and deleting the runs that are no longer wanted."""

from collections.abc import Sequence
from dataclasses import replace

from tuner.execution.request import Request
from tuner.execution.store import views
from tuner.execution.store.cells import in_study, stored_cells
from tuner.execution.store.store import Store
from tuner.study.model import Study


class Pruning:
    """The outdated cells of a store, or with `unused` all that neither report nor grid has.

    With the `study` and its grid's `requests`, its present state decides; else its last run.
    """

    def __init__(
        self, store: Store, study: Study | None, requests: Sequence[Request], unused: bool
    ) -> None:
        self._store, self._study, self._requests = store, study, requests
        self._cells = stored_cells(store.database)
        self._tried = {cell for (cell,) in store.database.query("SELECT DISTINCT cell FROM trials")}
        self.is_shared = not study and not unused and self._has_untitled_dicts()
        outdated = self._outdated_by(study) if study else self._outdated_when_last_run()
        keys = {request.cell.key for request in requests}
        wanted = {cell.id for cell in self._cells if cell.key in keys}
        runs = {cell.id: 0 for cell in self._cells}
        runs.update(store.database.query("SELECT cell, count(*) FROM runs GROUP BY cell"))
        shown = store.database.query("SELECT DISTINCT view = 'grid', cell FROM shown")
        grid, refined = ({cell for is_grid, cell in shown if is_grid == it} for it in (1, 0))
        # After an edit was tried and undone, the report returns to the earlier runs.
        self._shows_anew = bool(grid & outdated) and (
            sum(runs[it] for it in wanted - grid) >= sum(runs[it] for it in grid & outdated) > 0
        )
        kept = wanted | refined | (grid - outdated if self._shows_anew else grid)
        self._doomed = set() if self.is_shared else (runs.keys() if unused else outdated) - kept
        self.runs = sum(runs[cell] for cell in self._doomed)

    def _has_untitled_dicts(self) -> bool:
        """They all use one store, where another study looks just like an earlier version."""
        database = self._store.database
        studies = (
            views.described(database, *it) for it in database.query("SELECT name FROM views")
        )
        return any(it.get("title") == "study" and not it["fingerprints"] for it in studies)

    def _outdated_by(self, study: Study) -> set[int]:
        return {old.id for old, now in in_study(self._cells, study) if now.key != old.key}

    def _outdated_when_last_run(self) -> set[int]:
        """Equal labels are not enough, since two specs may share a store."""
        now = {(it.identity, it.problem, it.heuristic) for it in self._cells if it.current}
        earlier = [it for it in self._cells if not it.current]
        redone = [it for it in earlier if (it.identity, it.problem, it.heuristic) in now]
        # What a search tried is not tried again, but goes with the rest of its setup.
        setups = {it.setup for it in redone}
        tried = {it.id for it in earlier if it.setup in setups and it.id in self._tried}
        return tried | {it.id for it in redone}

    def carry_out(self) -> None:
        store, doomed = self._store, [(cell,) for cell in self._doomed]
        if self._shows_anew and self._study:
            store.begin(replace(self._study, inputs={}))  # nothing runs, so nothing is watched
            store.set_note("race", None)
            store.show("grid", self._study, self._requests, self._study.runs)
        for table in "details", "runs":
            store.database.write(f"DELETE FROM {table} WHERE cell = ?", doomed)
        # A search keeps all its trials, and so their cells: it can make their runs again.
        store.database.write("DELETE FROM cells WHERE id = ?", zip(self._doomed - self._tried))
        store.database.shrink()
