"""An outcome as plain values: what travels from a worker, and what the store's columns hold."""

import json
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from tuner.core.outcome import IMPROVEMENT, PERIOD, Details, Outcome, Use

OUTCOME_COLUMNS = "status, success, evaluations, best, seconds, extras, message, cpu_seconds"
STATUS, SECONDS = map(OUTCOME_COLUMNS.split(", ").index, ("status", "seconds"))
DETAIL_COLUMNS = "solution_type, solution, trace, periods, curve, optima"

OutcomeValues = tuple[Any, ...]
# The outcome's columns, those of its details if it has any, and its uses of files.
Record = tuple[OutcomeValues, OutcomeValues | None, tuple[Use, ...]]


def pack(outcome: Outcome) -> Record:
    status, success, evaluations, best, seconds, details, extras, message, cpu_seconds, uses = (
        outcome
    )
    # SQLite would take a numpy scalar for a blob.
    values = (
        status,
        None if success is None else int(success),
        None if evaluations is None else int(evaluations),
        None if best is None else float(best),
        float(seconds),
        json.dumps(extras) if extras else None,
        message and message.encode(errors="backslashreplace").decode(),
        None if cpu_seconds is None else float(cpu_seconds),
    )
    return values, _pack_details(details), uses


def _pack_details(details: Details) -> OutcomeValues | None:
    solution, trace, periods, curve, optima = details
    if solution is None and trace is None and periods is None and curve is None and optima is None:
        return None
    if solution is not None and solution.size > 64 and solution.dtype.kind == "i":
        solution = solution.astype(np.min_scalar_type(-int(np.abs(solution).max()) - 1))
    return (
        None if solution is None else solution.dtype.str,
        None if solution is None else solution.tobytes(),
        None if trace is None else trace.tobytes(),
        None if periods is None else periods.tobytes(),
        None if curve is None else curve.tobytes(),
        None if optima is None else optima.tobytes(),
    )


def unpack(
    values: OutcomeValues, details: OutcomeValues | None = None, uses: tuple[Use, ...] = ()
) -> Outcome:
    status, success, evaluations, best, seconds, extras, message, cpu_seconds = values
    return Outcome(
        status,
        None if success is None else bool(success),
        evaluations,
        best,
        seconds,
        unpack_details(details),
        extras and json.loads(extras),
        message,
        cpu_seconds,
        uses,
    )


def unpack_details(values: OutcomeValues | None) -> Details:
    if values is None:
        return Details()
    solution_type, solution, trace, periods, curve, optima = values
    point = _array(solution, solution_type)
    return Details(
        point if point is None or point.dtype.kind == "f" else point.astype(np.int64),
        _array(trace, IMPROVEMENT),
        _array(periods, PERIOD),
        _array(curve, "<f8"),
        _array(optima, "<f8"),
    )


def _array(blob: bytes | None, dtype: DTypeLike) -> NDArray[Any] | None:
    return None if blob is None else np.frombuffer(blob, dtype)
