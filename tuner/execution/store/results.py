"""Reading a view of a store as `Results`."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import numpy as np
from numpy.typing import NDArray

from tuner.core.errors import TunerError
from tuner.core.outcome import Details, Status
from tuner.core.problem import Xor
from tuner.core.results import Configuration, ProblemInfo, ReportSettings, Results
from tuner.execution.records import DETAIL_COLUMNS, OUTCOME_COLUMNS, unpack_details
from tuner.execution.store import database, lock, views
from tuner.execution.store.database import Database, Row

if TYPE_CHECKING:
    import pandas as pd

RUNS_A_QUERY = 20_000  # bounds both memory and the time for which a writer must wait
KINDS_OF_FAILURE = 20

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
_STATUS_CODES = {status: code for code, status in enumerate(get_args(Status))}


def read_results(
    path: Path,
    view: str | None = None,
    fingerprints: Mapping[str, str] | None = None,
    verify: bool = True,
) -> Results:
    """The runs of a view: by default the grid's, or without one the refinement's.

    Given the spec's present `fingerprints`, a note says what has changed since it was run.
    """
    with database.reading(path, verify=verify) as opened:
        with opened.snapshot():
            view, text = _choose_view(opened, view)
            shown = views.shown(opened, view)
            notes = opened.query("SELECT name, value FROM notes")
        failures = _Failures()
        runs = _frame([_columns(rows, failures) for rows in _read_runs(opened, view, shown)])
    try:
        study = json.loads(text)
        problems = [_problem(fields) for fields in study["problems"]]
        configurations = [Configuration(**fields) for fields in study["configurations"]]
        _fail_unfinished(runs, problems)
        return Results(
            title=study["title"],
            problems=problems,
            configurations=configurations,
            runs=runs,
            settings=_settings(study["settings"]),
            details=_DetailReader(path.resolve(), shown, runs),
            planned_runs=study["planned_runs"],
            notes=[
                *_note_running(path, len(runs), shown),
                *_note_changes(study["fingerprints"], fingerprints, view),
            ],
            failures=failures.counts(),
            provenance={**study["provenance"], "search": view},
            searches={name: json.loads(value) for name, value in notes},
        )
    except (ValueError, KeyError, TypeError) as error:
        raise TunerError(
            f"The store {path} is damaged ({error}). Restore it from a copy."
        ) from None


def _choose_view(opened: Database, view: str | None) -> tuple[str, str]:
    for name in [view] if view else ["grid", "refine"]:
        if text := opened.value("SELECT study FROM views WHERE name = ?", (name,)):
            return name, text
    commands = f"`tuner {view}`" if view else "`tuner grid` or `tuner refine`"
    raise TunerError(f"{opened.path} has nothing to report yet. Run {commands}, or let it finish.")


def _read_runs(opened: Database, view: str, shown: Sequence[Row]) -> Iterator[list[Row]]:
    start, size = 0, 0
    for index, (_, _, first, stop, _) in enumerate(shown):
        size += stop - first
        if size >= RUNS_A_QUERY or index == len(shown) - 1:
            yield opened.query(_RUNS, (view, *shown[start][:3], *shown[index][:3]))
            start, size = index + 1, 0
    if not shown:
        yield []


class _Failures:
    """Counts crashes by their first line, numbers aside, and keeps one whole message of each."""

    def __init__(self) -> None:
        self._examples: dict[str, str] = {}
        self._counts: Counter[str] = Counter()

    def add(self, message: str) -> None:
        kind = re.sub(r"-?\d[\d.e+-]*", "", message.partition("\n")[0])
        if kind not in self._examples and len(self._examples) >= KINDS_OF_FAILURE:
            kind = message = "Other failures"
        self._counts[self._examples.setdefault(kind, message)] += 1

    def counts(self) -> dict[str, int]:
        return dict(self._counts.most_common())


def _columns(rows: list[Row], failures: _Failures) -> dict[str, NDArray[Any]]:
    *keys, status, success, evaluations, best, seconds, extras, messages = (
        zip(*rows, strict=True) if rows else [()] * 11
    )
    for message in filter(None, messages):
        failures.add(message)
    names = ("problem", "configuration", "repetition", "seed")
    numbers = {"success": success, "evaluations": evaluations, "best": best, "seconds": seconds}
    if any(extras):
        reported = json.loads(f"[{','.join(text or '{}' for text in extras)}]")
        for name in dict.fromkeys(name for each in reported for name in each):
            numbers[name] = tuple(each.get(name) for each in reported)
    return {
        **{name: np.array(column, np.int64) for name, column in zip(names, keys, strict=True)},
        "status": np.array([_STATUS_CODES.get(each, 1) for each in status], np.int8),
        **{name: np.array(column, np.float64) for name, column in numbers.items()},
    }


def _frame(chunks: list[dict[str, NDArray[Any]]]) -> pd.DataFrame:
    import pandas as pd

    runs = pd.concat([pd.DataFrame(chunk) for chunk in chunks], ignore_index=True)
    runs["status"] = pd.Categorical.from_codes(runs["status"], pd.Index(_STATUS_CODES))
    runs["success"] = runs["success"].astype("boolean")
    return runs


def _fail_unfinished(runs: pd.DataFrame, problems: Sequence[ProblemInfo]) -> None:
    """Where there is a target, or runs report success, one that did not finish has failed."""
    problem = runs["problem"].to_numpy()
    has_target = np.array([info.target is not None for info in problems], bool)
    has_target[problem[runs["success"].notna().to_numpy()]] = True
    runs.loc[(runs["status"] != "ok").to_numpy() & has_target[problem], "success"] = False


def _problem(fields: dict[str, Any]) -> ProblemInfo:
    return ProblemInfo(**{**fields, "changes": fields["changes"] and Xor(**fields["changes"])})


def _settings(fields: dict[str, Any]) -> ReportSettings:
    tuples: dict[str, Any] = {k: tuple(v) for k, v in fields.items() if isinstance(v, list)}
    return ReportSettings(**{**fields, **tuples})


def _note_running(path: Path, stored: int, shown: Sequence[Row]) -> Iterator[str]:
    planned = sum(stop - first for _, _, first, stop, _ in shown)
    if stored < planned and lock.is_being_written(path):
        yield (
            f"The study is still running: {stored:,} of {planned:,} runs "
            f"({100 * stored // planned}%) are complete."
        )


def _note_changes(
    then: Mapping[str, str], now: Mapping[str, str] | None, view: str
) -> Iterator[str]:
    if now is not None and (changed := views.differences(then, now)):
        yield (
            f"Changed since the study was last run: {', '.join(changed)}. "
            f"This report shows it as it was run; `tuner {view}` brings it up to date."
        )


class _DetailReader:
    """Reads a cell's arrays on demand, for exactly the runs that were loaded."""

    def __init__(self, path: Path, shown: Sequence[Row], runs: pd.DataFrame) -> None:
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
