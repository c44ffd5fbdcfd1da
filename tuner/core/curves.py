"""The curve that a `call` or a `command` reports, in the form in which the engine records one."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tuner.core.errors import RunError
from tuner.core.outcome import PERIOD, Outcome
from tuner.core.problem import Changes, Stop, Xor, sign_of, threshold
from tuner.core.results import ProblemInfo
from tuner.core.runs.dynamic import ticks_of

Curve = NDArray[np.float64]


def with_curve(
    outcome: Outcome, curve: Curve, optima: Curve | None, problem: ProblemInfo, stop: Stop
) -> Outcome:
    """`curve` is the population's best at evenly spaced times, and `optima` that of each period.

    On a problem with `changes` it gives every dynamic measure; on any other, `bog` and `final`.
    """
    sign = sign_of(problem.goal)
    if outcome.best is None:
        outcome = outcome._replace(best=float(sign * (sign * curve).min()))
    if not problem.changes:
        extras = {"bog": float(curve.mean()), "final": float(curve[-1]), **(outcome.extras or {})}
        return outcome._replace(details=outcome.details._replace(curve=curve), extras=extras)
    count = problem.changes.periods
    if len(curve) % count or (optima is not None and len(optima) != count):
        raise RunError(
            f"The problem has {count:,} periods, so `curve` needs equally many points for each "
            f"(it has {len(curve):,} in all), and `optima`, if given, one for each."
        )
    by_period = curve.reshape(count, -1)
    periods = _periods(by_period, problem, stop, outcome.evaluations)
    details = outcome.details._replace(
        periods=periods, curve=_thinned(by_period, problem.changes), optima=optima
    )
    success = None if stop.target is None else bool(periods["hit"].any())
    evaluations = int(periods["evaluations"].sum())
    return outcome._replace(success=success, evaluations=evaluations, details=details)


def _periods(curve: Curve, problem: ProblemInfo, stop: Stop, used: int | None) -> NDArray[Any]:
    """Each point counts as a generation, and the evaluations are spread evenly over them."""
    assert problem.changes
    count, points = curve.shape
    by_evaluations = problem.changes.clock == "evaluations"
    evaluations = problem.changes.period if by_evaluations else max((used or 0) // count, points)
    sign = sign_of(problem.goal)
    so_far = np.minimum.accumulate(sign * curve, axis=1)
    periods = np.zeros(count, PERIOD)
    periods["evaluations"], periods["generations"] = evaluations, points
    periods["best"], periods["bog_sum"] = sign * so_far[:, -1], curve.sum(axis=1)
    periods["best_sum"] = sign * so_far.mean(axis=1) * evaluations
    if stop.target is not None:
        met = so_far <= threshold(stop.target, problem.goal, problem.optimum)
        periods["hit"] = met[:, -1] * np.ceil((met.argmax(axis=1) + 1) * evaluations / points)
    return periods


def _thinned(curve: Curve, changes: Xor | Changes) -> Curve:
    """At the engine's ticks, so that every run's curve has the same length."""
    points, ticks = curve.shape[1], ticks_of(changes)
    last_of_tick = -(-np.arange(1, ticks + 1) * points // ticks) - 1
    return curve[:, last_of_tick].reshape(-1)
