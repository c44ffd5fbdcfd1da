"""How each run in a table ended: its numbers, its status and whether it succeeded."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tuner.core.arrays import Floats
from tuner.core.numerals import MISSING
from tuner.core.outcome import Status
from tuner.core.tables import key_of
from tuner.core.words import first_few
from tuner.formats.assemble import STATUSES
from tuner.formats.export import restore
from tuner.formats.roles import Roles
from tuner.formats.vocabulary import ENDINGS, FAILURES, INFINITE, NO, YES

OutcomeColumns = dict[str, NDArray[Any]]
IsListed = Callable[[Floats], NDArray[np.bool_]]  # which runs `--failed` means, by their numbers

_CRASHED = STATUSES.index("crashed")
_TAKEN = {"problem", "configuration", "repetition", "seed", "status", "success"}
_TAKEN |= {"evaluations", "best", "seconds"}


def read_outcomes(
    roles: Roles, sentinels: list[float], is_listed: IsListed, notes: list[str]
) -> OutcomeColumns:
    """Columns for `runs_frame`. All rows follow for each column of values in turn."""
    table, rows = roles.table, len(roles.table)
    columns: OutcomeColumns = {"status": np.zeros(rows, np.int8), "success": np.full(rows, np.nan)}
    for name in ("evaluations", "seconds"):
        for column in roles[name]:
            columns[name] = _costs(roles, column, sentinels)
    for column in roles["measures"]:
        name = restore(table.header[column]).removeprefix("reported.")
        columns[f"reported.{name}" if name in _TAKEN else name] = table.numbers(column, FAILURES)
    for role in ("status", "success"):
        if roles[role]:
            _read_endings(roles, role, columns)
    for column in roles["feasible"]:  # an infeasible solution's value may beat every true one
        codes, levels = table.text(column)
        feasible = np.array([_ending(roles, "feasible", level)[1] is not False for level in levels])
        columns["status"][~feasible[codes]] = _CRASHED
        columns["success"][~feasible[codes] & (columns["success"] == 1)] = 0
    values = roles.results
    columns = {name: np.tile(column, len(values) or 1) for name, column in columns.items()}
    if values:
        columns["best"] = np.concatenate([table.numbers(column, FAILURES) for column in values])
        columns["best"][is_listed(columns["best"])] = np.nan
    if not roles.exported:
        for name in columns.keys() & {"best", "evaluations", "seconds"}:
            columns[name][np.abs(columns[name]) > INFINITE] = np.nan
        _mark_missed_targets(roles, columns, is_listed, notes)
        _mark_crashes(roles, columns, notes)
    return columns


def _costs(roles: Roles, column: int, sentinels: list[float]) -> Floats:
    costs = roles.table.numbers(column, FAILURES)
    costs = np.where((costs < 0) & np.isin(costs, sentinels), np.nan, costs)
    for row in np.flatnonzero((costs < 0) | ((costs > 2**63) & (costs <= INFINITE)))[:1]:
        option = f", or give --failed={costs[row]:g}" if costs[row] < 0 else ""
        message = f"{roles.table.name(column)} has {costs[row]:g}. For a failure, write inf"
        raise roles.table.error(row, f"{message}{option}.")
    return costs


def _read_endings(roles: Roles, role: str, columns: OutcomeColumns) -> None:
    """Apply a status or a success column."""
    codes, levels = roles.table.text(roles[role][0])
    endings = [_ending(roles, role, level) for level in levels]
    status = np.array([STATUSES.index(status) for status, _ in endings], np.int8)[codes]
    success = np.array([success for _, success in endings], np.float64)[codes]
    columns["status"] = np.maximum(columns["status"], status)
    if role == "status" and roles["success"]:
        return
    of_target = roles["evaluations"] and (success == 1).any()
    if role == "status" and roles.results and not of_target:  # it speaks of the program
        columns["status"][(success == 0) & (status == 0)] = _CRASHED
    elif roles.exported or all(level.lower() in MISSING for level in levels):
        columns["success"] = success
    else:  # "ok" is a success, and an empty cell a failure
        worded = np.array([key_of(level) in ENDINGS for level in levels])[codes]
        columns["success"] = np.where(np.isnan(success), worded, success)


def _ending(roles: Roles, role: str, cell: str) -> tuple[Status, bool | None]:
    word = cell.lower().replace(",", ".")
    if word in MISSING:
        return "ok", None
    if role != "status" and word in YES | NO:
        return "ok", word in YES
    if key_of(cell) in ENDINGS:
        return ENDINGS[key_of(cell)]
    expected = "true or false" if role != "status" else "ok, failed, crashed or timeout"
    raise roles.table.bad_cell(roles[role][0], cell, f"is not {expected}. Correct it.")


def _mark_missed_targets(
    roles: Roles, columns: OutcomeColumns, is_listed: IsListed, notes: list[str]
) -> None:
    """Without a success column, evaluations that are missing or at a limit show the failures."""
    cost = columns.get("evaluations", columns.get("seconds"))
    if cost is None:
        if "best" in columns and states_success(columns):  # no F to compute, so rank by value
            columns["best"][columns["success"] == 0] = np.nan
            columns["success"][:] = np.nan
        return
    counted = np.isfinite(cost)
    by_cost = "best" not in columns or (~counted & np.isfinite(columns["best"])).any()
    if "evaluations" in columns and by_cost and not states_success(columns):
        missed = ~counted | ("best" not in columns and is_listed(cost))
        columns["success"] = 1.0 - missed
        notes.append(
            f"A run with a number of evaluations{' below the limit' * bool(missed[counted].any())} "
            f"counts as a success, so {np.count_nonzero(missed):,} of {len(missed):,} are failures."
        )
    for row in np.flatnonzero((columns["success"] == 1) & ~counted)[:1]:
        message = "the run succeeded, but its cost is missing. Fill it in, or remove the row."
        raise roles.table.error(row % len(roles.table), message)
    if states_success(columns) and not counted.all():
        notes.append(
            "In ERT, a failure of unknown cost counts as the costliest run on its problem."
        )


def _mark_crashes(roles: Roles, columns: OutcomeColumns, notes: list[str]) -> None:
    """In a ranking by value, a run without one counts as crashed."""
    if "best" in columns and not states_success(columns):
        failed = ~np.isfinite(columns["best"]) | (columns["status"] > 0)
        columns["status"][failed & (columns["status"] == 0)] = _CRASHED
        if failed.any():
            notes.append(_note_on_failures(roles, np.flatnonzero(failed)))


def states_success(columns: OutcomeColumns) -> bool:
    return not np.isnan(columns["success"]).all()


def _note_on_failures(roles: Roles, runs: NDArray[np.int64]) -> str:
    table, values = roles.table, roles.results
    places = (
        f"{table.place(run % len(table))} of {table.name(values[run // len(table)])}"
        for run in runs
    )
    return (
        "Failed, or with a missing or infinite value, and so counted as the worst on the "
        f"problem: {first_few(places, len(runs))}."
    )
