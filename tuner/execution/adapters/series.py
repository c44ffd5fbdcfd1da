"""The series that a `call` or a `command` may report: its `trace`, `curve` and `optima`."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tuner.core.errors import RunError
from tuner.core.outcome import IMPROVEMENT, Details, Outcome
from tuner.core.problem import sign_of
from tuner.study.model import ProblemCase

NAMES = ("trace", "curve", "optima")
MAX_POINTS = 10_000  # of a trace or of a static problem's curve; longer ones are thinned

_FORMS = {
    "trace": "a list of [evaluation, value] pairs in order, or of every evaluation's value",
    "curve": "a list of numbers",
    "optima": "a list of numbers",
}


def with_series(outcome: Outcome, report: Mapping[str, Any], problem: ProblemCase) -> Outcome:
    """The outcome with the report's series, which also give it `best` if it lacks that."""
    trace, curve, optima = (_series(name, report.get(name), problem) for name in NAMES)
    if trace is not None and trace.ndim == 1 and outcome.evaluations not in (None, len(trace)):
        trace, curve = None, trace if curve is None else curve  # a value a generation, it seems
    if trace is not None and not problem.info.changes:
        outcome = _with_trace(outcome, trace, sign_of(problem.info.goal))
    elif curve is None and trace is not None and trace.ndim == 1:
        curve = trace
    if curve is None:
        return outcome
    from tuner.core.curves import with_curve

    outcome = with_curve(outcome, curve, optima, problem.info, problem.stop)
    if len(curve) > MAX_POINTS and not problem.info.changes:
        kept = np.linspace(0, len(curve) - 1, MAX_POINTS).round().astype(int)
        outcome = outcome._replace(details=outcome.details._replace(curve=curve[kept]))
    return outcome


def _series(name: str, given: Any, problem: ProblemCase) -> NDArray[np.float64] | None:
    if not isinstance(given, list | tuple) and not getattr(given, "ndim", 0):
        return None  # a number is a measure, and text is a remark
    try:
        series = np.array(given, np.float64)
    except (TypeError, ValueError, OverflowError):
        series = np.array(np.nan)
    if series.size == 0:
        return None
    is_pairs = name == "trace" and series.shape[1:] == (2,) and _are_evaluations(series[:, 0])
    if (series.ndim == 1 or is_pairs) and not np.isnan(series).any():
        return series
    complaint = f"`{name}` must be {_FORMS[name]}, without NaN"
    if problem.info.changes:  # whose measures all come from it
        raise RunError(f"{complaint}: {given!r:.200}")
    warnings.warn(f"{complaint}. The runs are stored without it.", stacklevel=1)
    return None


def _are_evaluations(counts: NDArray[np.float64]) -> bool:
    are_whole = (counts == counts.round()).all() and counts[0] >= 0 and counts[-1] < 2**63
    return bool(are_whole and (np.diff(counts) >= 0).all())


def _with_trace(outcome: Outcome, given: NDArray[np.float64], sign: float) -> Outcome:
    """Only improvements are kept, as the engine keeps them."""
    if given.ndim == 1:
        outcome = outcome._replace(evaluations=len(given))
        given = np.column_stack([np.arange(1, len(given) + 1), given])
    evaluations, so_far = np.maximum(given[:, 0], 1), np.minimum.accumulate(sign * given[:, 1])
    kept = np.flatnonzero(np.r_[True, so_far[1:] < so_far[:-1]])
    if len(kept) > MAX_POINTS:  # evenly over the logarithm of the evaluations, as plots show them
        marks = np.geomspace(evaluations[kept[0]], evaluations[kept[-1]], MAX_POINTS)
        kept = kept[np.unique(evaluations[kept].searchsorted(marks, side="right") - 1)]
    kept = kept[np.r_[np.diff(evaluations[kept]) > 0, True]]
    trace = np.empty(len(kept), IMPROVEMENT)
    trace["evaluation"], trace["value"] = evaluations[kept], sign * so_far[kept]
    best = float(sign * so_far[-1]) if outcome.best is None else outcome.best
    return outcome._replace(best=best, details=Details(trace=trace))
