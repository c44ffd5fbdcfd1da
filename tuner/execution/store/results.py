"""Reading a view of a store as `Results`."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tuner.core.benchmarks import Benchmark
from tuner.core.errors import TunerError, did_you_mean
from tuner.core.outcome import Details
from tuner.core.problem import Changes, Xor
from tuner.core.results import Configuration, ProblemInfo, ReportSettings, Results
from tuner.execution.records import DETAIL_COLUMNS, OUTCOME_COLUMNS, unpack_details
from tuner.execution.store import database, lock, views
from tuner.execution.store.database import Database, SqlRow
from tuner.execution.store.doubts import stored_doubts, warning
from tuner.execution.store.inputs import edited_inputs
from tuner.execution.store.run_table import RunTable

if TYPE_CHECKING:
    import pandas as pd

EACH = "each"  # the view and the note of `refine --each`
RUNS_A_QUERY = 10_000  # bounds both memory and the time for which a writer must wait

_RUNS = f"""
    SELECT problem, configuration, repetition, seed, {OUTCOME_COLUMNS}
    FROM shown CROSS JOIN runs
    ON runs.cell = shown.cell AND cutoff = 0 AND repetition >= first AND repetition < stop
    WHERE view = ? AND (problem, configuration, first) BETWEEN (?, ?, ?) AND (?, ?, ?)
    ORDER BY problem, configuration, first, repetition
"""
_DETAILS = f"""
    SELECT repetition, {DETAIL_COLUMNS} FROM details
    WHERE cell = ? AND cutoff = 0 AND repetition BETWEEN ? AND ?
"""


def view_of_heuristic(label: str) -> str:
    """The view and the note of one heuristic's refinement within `refine --each`."""
    return f"{EACH}:{label}"


def read_results(
    path: Path,
    view: str | None = None,
    fingerprints: Mapping[str, str] | None = None,
    verify: bool = True,
    folder: Path | None = None,
) -> Results:
    """The runs of a view: by default the grid's, or without one the refinement's.

    That of `refine --each` comes before both if it is the latest.

    Given the spec's present `fingerprints` and its `folder`, a note says what has changed since.
    """
    with database.reading(path, verify=verify) as opened:
        with opened.snapshot():
            view, text = _choose_view(opened, view)
            shown = views.shown(opened, view)
            notes = opened.query(
                "SELECT name, value FROM notes "
                "WHERE name NOT IN ('cautions', 'doubts', 'environment', 'readings')"
            )
            cautions = [*views.notes(opened, view), *_note_other_views(opened, view)]
            doubt = warning(stored_doubts(opened), partial(views.repetitions, opened, view))
            edited = edited_inputs(opened, folder) if folder else []
        table = RunTable()
        for rows in _read_runs(opened, view, shown):
            table.extend(rows)
    try:
        study = json.loads(text)
        problems = [_problem(fields) for fields in study["problems"]]
        configurations = [Configuration(**fields) for fields in study["configurations"]]
        runs = table.frame(problems)
        return Results(
            title=study["title"],
            problems=problems,
            configurations=configurations,
            runs=runs,
            settings=_settings(study["settings"]),
            details=_DetailReader(path.resolve(), shown, runs),
            planned_runs=study["planned_runs"],
            notes=[
                *cautions,
                *_note_running(path, len(runs), shown),
                *_note_changes(study["fingerprints"], fingerprints, edited, view),
            ],
            doubt=doubt,
            failures=table.failures,
            provenance={**study["provenance"], "search": "refine" if ":" in view else view},
            searches={name: json.loads(value) for name, value in _of_view(dict(notes), view)},
        )
    except (ValueError, KeyError, TypeError) as error:
        raise TunerError(
            f"The store {path} is damaged ({error}). Restore it from a copy."
        ) from None


def _choose_view(opened: Database, view: str | None) -> tuple[str, str]:
    names = _main_views(opened)
    for name in [view] if view else [EACH] if names[:1] == [EACH] else ["grid", "refine"]:
        if text := opened.value("SELECT study FROM views WHERE name = ?", (name,)):
            return name, text
    if view and ":" in view and EACH in names:
        known = [name for (name,) in opened.query("SELECT name FROM views") if ":" in name]
        raise TunerError(f"There is no search '{view}'. {did_you_mean(view, known)}")
    commands = f"`{_command_of(view)}`" if view else "`tuner grid` or `tuner refine`"
    raise TunerError(f"{opened.path} has nothing to report yet. Run {commands}, or let it finish.")


def _main_views(opened: Database) -> list[str]:
    """The views that a report can open with, the latest first."""
    rows = opened.query("SELECT name FROM views ORDER BY time DESC")
    return [name for (name,) in rows if ":" not in name]


def _command_of(view: str) -> str:
    return "tuner refine --each" if view.startswith(EACH) else f"tuner {view}"


def _of_view(notes: dict[str, str], view: str) -> list[tuple[str, str]]:
    """The searches' notes that bear on a view. One heuristic's is that of a plain refinement."""
    if ":" in view:
        return [("refine", notes[view])] if view in notes else []
    return [it for it in notes.items() if it[0].startswith(EACH) == (view == EACH)]


def _note_other_views(opened: Database, view: str) -> Iterator[str]:
    """A grid and a refinement share a report, but `refine --each` has its own."""
    for other in _main_views(opened):
        if other != view and EACH in (view, other) and ":" not in view:
            yield f"This store also holds a `{_command_of(other)}`: --search {other} shows it."


def _read_runs(opened: Database, view: str, shown: Sequence[SqlRow]) -> Iterator[list[SqlRow]]:
    start, size = 0, 0
    for index, (_, _, first, stop, _) in enumerate(shown):
        size += stop - first
        if size >= RUNS_A_QUERY or index == len(shown) - 1:
            yield opened.query(_RUNS, (view, *shown[start][:3], *shown[index][:3]))
            start, size = index + 1, 0


def _problem(fields: dict[str, Any]) -> ProblemInfo:
    changes = fields["changes"]
    kind = Xor if changes and "severity" in changes else Changes
    benchmark = Benchmark(*fields["benchmark"]) if fields.get("benchmark") else None
    return ProblemInfo(**{**fields, "changes": changes and kind(**changes), "benchmark": benchmark})


def _settings(fields: dict[str, Any]) -> ReportSettings:
    tuples: dict[str, Any] = {k: tuple(v) for k, v in fields.items() if isinstance(v, list)}
    return ReportSettings(**{**fields, **tuples})


def _note_running(path: Path, stored: int, shown: Sequence[SqlRow]) -> Iterator[str]:
    planned = sum(stop - first for _, _, first, stop, _ in shown)
    if stored < planned and lock.is_being_written(path):
        yield (
            f"The study is still running: {stored:,} of {planned:,} runs "
            f"({100 * stored // planned}%) are complete."
        )


def _note_changes(
    then: Mapping[str, str], now: Mapping[str, str] | None, edited: list[str], view: str
) -> Iterator[str]:
    changed = [] if now is None else list(views.differences(then, now))
    if changed := changed + [f"the input {name}" for name in edited]:
        yield (
            f"Changed since the study was last run: {', '.join(changed)}. "
            f"This report shows it as it was run; `{_command_of(view)}` brings it up to date."
        )


class _DetailReader:
    """Reads a cell's arrays on demand, for exactly the runs that were loaded."""

    def __init__(self, path: Path, shown: Sequence[SqlRow], runs: pd.DataFrame) -> None:
        self._path = path
        self._cells = {(problem, configuration): cell for problem, configuration, *_, cell in shown}
        self._places = runs["problem"].to_numpy() << 32 | runs["configuration"].to_numpy()
        self._repetitions = runs["repetition"].to_numpy()

    def __call__(self, problem: int, configuration: int) -> list[Details]:
        place = int(problem) << 32 | int(configuration)
        start, stop = self._places.searchsorted([place, place + 1])
        if not (repetitions := self._repetitions[start:stop].tolist()):
            return []
        where = self._cells[problem, configuration], repetitions[0], repetitions[-1]
        # No connection is kept, so that results can outlive their thread and the file can be moved.
        with database.reading(self._path, verify=False) as opened:
            rows = {row[0]: row[1:] for row in opened.query(_DETAILS, where)}
        return [unpack_details(rows.get(repetition)) for repetition in repetitions]
