"""Joining stores, such as the shards of a job array."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tuner.core.errors import TunerError
from tuner.core.outcome import Outcome
from tuner.core.words import counted
from tuner.execution.records import unpack
from tuner.execution.sameness import results_of, same_result
from tuner.execution.store import database, views
from tuner.execution.store.cells import StoredCell, stored_cells
from tuner.execution.store.database import Database, SqlRow
from tuner.execution.store.inputs import save_versions, stored_versions
from tuner.execution.store.store import setup_id

_IN_GRID = "cells.id IN (SELECT cell FROM shown WHERE view = 'grid')"


class Merged(NamedTuple):
    added: int
    present: int  # runs that the target held already
    note: str = ""


def merge_stores(sources: Sequence[Path], target: Path) -> Merged:
    """Add the sources' runs to the target: all of them or, on any conflict, none."""
    _refuse_mixed_versions(sources)
    is_new = not target.exists()
    added = present = 0
    with database.writing(target) as into:
        try:
            reported = _reported(into)
            for path in sources:
                if path.samefile(target):
                    continue
                with database.reading(path, verify=False) as source:
                    _copy_inputs(source, into)
                    ids = {cell.id: (cell, _adopt(into, cell)) for cell in stored_cells(source)}
                    for cell, cell_id in ids.values():
                        new, old, _ = _copy_runs(source, cell, into, cell_id)
                        added, present = added + new, present + old
                    new_ids = {old: new for old, (_, new) in ids.items()}
                    reported |= {new_ids[cell] for cell in _reported(source)}
                    _copy_trials(source, into, new_ids)
                    _copy_views(source, into, new_ids)
            note = _note_hidden(into, reported - _reported(into))
            into.commit()
            return Merged(added, present, note)
        except TunerError as error:
            failure = error
    if is_new:
        target.unlink()
    raise failure


def _reported(store: Database) -> set[int]:
    return {cell for (cell,) in store.query("SELECT cell FROM shown WHERE view = 'grid'")}


def _note_hidden(into: Database, cells: set[int]) -> str:
    """A report shows one grid, the latest. Say so, also in the report, if that leaves runs out."""
    shown = {cell.identity for cell in stored_cells(into, _IN_GRID)}
    hidden = [it for it in stored_cells(into) if it.id in cells and it.identity not in shown]
    count = "SELECT count(*) FROM runs WHERE cell = ? AND cutoff = 0"
    if not (runs := sum(into.value(count, (cell.id,)) for cell in hidden)):
        return ""
    note = (
        f"The merged stores hold different grids, and the report shows only the latest: it leaves "
        f"out {counted(runs, 'run')}, such as those of {hidden[0]}. To rank them all, run "
        f"`tuner grid SPEC --store {into.path.name}` on a spec that has both; stored runs count."
    )
    study = json.dumps(views.described(into, "grid") | {"notes": [note]})
    into.write("UPDATE views SET study = ? WHERE name = 'grid'", [(study,)])
    return note


def _copy_inputs(source: Database, into: Database) -> None:
    """One key stands for one content of the inputs only if both stores first saw the same."""
    ours = {(it.origin, str(it.changes)): it for it in stored_versions(into)}
    for theirs in stored_versions(source):
        known = ours.get((theirs.origin, str(theirs.changes)))
        if known and (changed := known.conflicts(theirs)):
            raise TunerError(
                f"{source.path} conflicts with the runs merged before it: they used different "
                f"versions of {', '.join(changed[:5])}. Nothing was merged. Leave the older out."
            )
        if not known:
            save_versions(into, [theirs], theirs.used)
        elif theirs.used > known.used or theirs.files.keys() - known.files.keys():
            known.files, known.outputs = theirs.files | known.files, theirs.outputs | known.outputs
            known.named |= theirs.named
            save_versions(into, [known], max(known.used, theirs.used))


def _refuse_mixed_versions(sources: Sequence[Path]) -> None:
    """Shards that ran different code would merge into a study with holes."""
    seen: dict[str, tuple[Path, StoredCell]] = {}
    for path in sources:
        with database.reading(path) as source:
            cells = stored_cells(source, _IN_GRID)
        keys = {cell.key for cell in cells}
        for cell in cells:
            other_path, other = seen.setdefault(cell.identity, (path, cell))
            if other.key not in keys:
                changed = views.differences(*(json.loads(c.components) for c in (other, cell)))
                raise TunerError(
                    f"{other_path} and {path} conflict: they ran different versions of {cell}, "
                    f"which differ in {', '.join(changed)}. Nothing was merged. "
                    "Run the older one again, or leave it out."
                )


def _adopt(into: Database, cell: StoredCell) -> int:
    """The cell's id in the target."""
    if known := into.value("SELECT id FROM cells WHERE key = ?", (cell.key,)):
        return int(known)
    setup = setup_id(into, cell.problem, cell.heuristic, cell.components)
    row = cell.key, cell.identity, setup, cell.params, cell.seeded_by_path
    return into.new_row("INSERT INTO cells VALUES (NULL, ?, ?, ?, ?, ?)", row)


def _rows(store: Database, table: str, cell_id: int) -> dict[SqlRow, SqlRow]:
    """A cell's rows, by cutoff and repetition."""
    rows = store.query(f"SELECT * FROM {table} WHERE cell = ?", (cell_id,))
    return {row[1:3]: row[3:] for row in rows}


def _copy_runs(source: Database, cell: StoredCell, into: Database, cell_id: int) -> Merged:
    theirs = _rows(source, "runs", cell.id)
    ours = _rows(into, "runs", cell_id) if theirs else {}
    new = []
    for place, run in theirs.items():
        # A crash gives way to a retry that finished.
        if place not in ours or (_crashed(ours[place]) and not _crashed(run)):
            new.append(place)
        elif not _crashed(run) and not same_result(_outcome(run), _outcome(ours[place])):
            raise TunerError(
                f"{source.path} conflicts with the runs merged before it: repetition {place[1]} "
                f"of {cell} gave {_result(run)} there, but {_result(ours[place])} elsewhere. "
                "Nothing was merged. Leave one store out; `tuner check` finds unrepeatable code."
            )
    details = _rows(source, "details", cell.id) if new else {}
    into.insert(
        "REPLACE INTO details",
        [(cell_id, *place, *details[place]) for place in new if place in details],
    )
    into.insert(
        "REPLACE INTO runs",
        [(cell_id, *place, *theirs[place]) for place in new],
    )
    return Merged(len(new), len(theirs) - len(new))


def _crashed(run: SqlRow) -> bool:
    return bool(run[1] == "crashed")


def _outcome(run: SqlRow) -> Outcome:
    return unpack(run[1:])


def _result(run: SqlRow) -> dict[str, object]:
    return results_of(_outcome(run))


def _copy_trials(source: Database, into: Database, ids: dict[int, int]) -> None:
    """Each search comes whole from one store: the one whose refinement the target will show."""
    refined = "SELECT coalesce(max(time), 0) FROM views WHERE name != 'grid'"
    searches = "SELECT DISTINCT search FROM trials"
    if source.value(refined) > into.value(refined):
        into.write("DELETE FROM trials WHERE search = ?", source.query(searches))
    kept = {search for (search,) in into.query(searches)}
    trials = source.query("SELECT search, phase, cell, cutoff, repetition FROM trials ORDER BY id")
    into.insert(
        "INSERT INTO trials",
        [
            (None, search, phase, ids[cell], *place)
            for search, phase, cell, *place in trials
            if search not in kept
        ],
    )


def _copy_views(source: Database, into: Database, ids: dict[int, int]) -> None:
    """Of each view the target keeps the latest, with the note of the search that made it."""
    latest = into.value("SELECT max(time) FROM views") or 0
    for name, when, study in source.query("SELECT name, time, study FROM views"):
        if when <= (into.value("SELECT time FROM views WHERE name = ?", (name,)) or 0):
            continue
        shown = [(*row[:-1], ids[row[-1]]) for row in views.shown(source, name)]
        views.replace(into, name, study, shown, when)
        note = ("race" if name == "grid" else name,)
        into.write("DELETE FROM notes WHERE name = ?", [note])
        into.write(
            "INSERT INTO notes VALUES (?, ?)",
            source.query("SELECT name, value FROM notes WHERE name = ?", note),
        )
    if (source.value("SELECT max(time) FROM views") or 0) > latest:
        into.write("UPDATE setups SET current = 0")
        into.write(
            "UPDATE setups SET current = 1 WHERE problem = ? AND heuristic = ? AND components = ?",
            source.query("SELECT problem, heuristic, components FROM setups WHERE current"),
        )
