"""What a `call` or a `command` is told, and the outcome that is made of what it reports."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from tuner.core.errors import RunError
from tuner.core.outcome import Outcome
from tuner.core.problem import SHARED, problem_seed, sign_of, threshold
from tuner.execution.adapters import series
from tuner.execution.jobs import Job, Workload, evaluations_of_cutoff
from tuner.execution.limits import Allowance
from tuner.study.model import ProblemCase

MAX_EXTRAS = 100
_OUR_COLUMNS = {"problem", "configuration", "heuristic", "repetition", "seed", "status"}


def context(workload: Workload, job: Job) -> dict[str, Any]:
    """What any run of the job may ask for besides its parameters."""
    problem, changes = workload.problems[job.problem], workload.problems[job.problem].info.changes
    evaluations = filter(None, (evaluations_of_cutoff(job.cutoff), problem.stop.evaluations))
    budget = {"max_evaluations": limit} if (limit := min(evaluations, default=None)) else {}
    further = {
        "max_seconds": Allowance.of(workload, job).max_seconds,
        "period": changes and changes.period,
        "periods": changes and changes.periods,
    }
    return {"problem": problem.label, **problem.params, **budget, **_asked(workload, job, further)}


def context_of_run(
    workload: Workload, job: Job, repetition: int, seed: int, change_seed: int
) -> dict[str, Any]:
    """What differs from run to run."""
    if workload.heuristics[job.heuristic].wants.isdisjoint(SHARED):
        return {"seed": seed}
    shared = {"repetition": repetition, "problem_seed": problem_seed(change_seed)}
    return {"seed": seed, **_asked(workload, job, shared)}


def _asked(workload: Workload, job: Job, offered: Mapping[str, Any]) -> dict[str, Any]:
    """Parameters and problems' keys keep their names, also where they are inactive."""
    names = workload.heuristics[job.heuristic].wants - workload.problem_keys
    return {name: it for name, it in offered.items() if name in names and it is not None}


def outcome_of(report: Any, seconds: float, problem: ProblemCase) -> Outcome:
    """`report` is the best value, or a mapping of named numbers and series."""
    if isinstance(report, float) or not isinstance(report, Mapping):
        best = _number("The result", report)
        return Outcome("ok", meets_target(best, problem), None, best, seconds)
    given = {str(name): value for name, value in report.items() if value is not None}
    known = {
        name: _number(f"`{name}`", given.pop(name))
        for name in ("best", "evaluations", "success", "seconds")
        if name in given
    }
    for name in ("evaluations", "seconds"):
        if not 0 <= known.get(name, 0) < 2**63:
            raise RunError(f"`{name}` is {known[name]:g}, but must be between 0 and 9e18.")
    extras = _extras(given)
    outcome = Outcome(
        "ok",
        bool(known["success"]) if "success" in known else None,
        round(known["evaluations"]) if "evaluations" in known else None,
        known.get("best"),
        known.get("seconds", seconds),
        extras=extras,
        cpu_seconds=extras.get("cpu_seconds"),
    )
    if not given.keys().isdisjoint(series.NAMES):
        outcome = series.with_series(outcome, given, problem)
    if not known and not extras and outcome.best is None:
        raise RunError(f"The result holds no number, such as `best`: {report!r:.200}")
    if outcome.success is None:
        return outcome._replace(success=meets_target(outcome.best, problem))
    return outcome


def _number(what: str, value: Any) -> float:
    try:
        number = float(value.item() if isinstance(value, np.ndarray) else value)
    except (TypeError, ValueError):
        raise RunError(
            f"{what} is not a number: {value!r:.200}. Give the best value, or named numbers "
            "such as `best`, `evaluations` and `success`."
        ) from None
    if math.isnan(number):
        raise RunError(f"{what} is NaN.")
    return number


def _extras(given: Mapping[str, Any]) -> dict[str, float]:
    """The further numbers. Anything else, such as a solution or a message, is no measure."""
    extras = {
        f"reported_{name}" if name in _OUR_COLUMNS else name: _number(f"`{name}`", value)
        for name, value in given.items()
        if isinstance(value, int | float | np.integer | np.floating | np.bool_)
    }
    if len(extras) > MAX_EXTRAS:
        raise RunError(f"The result has {len(extras)} further numbers; the limit is {MAX_EXTRAS}.")
    return extras


def meets_target(best: float | None, problem: ProblemCase) -> bool | None:
    if (target := problem.stop.target) is None:
        return None
    if best is None:
        raise RunError("The study has a target, but the run gave neither `best` nor `success`.")
    goal = problem.info.goal
    return sign_of(goal) * best <= threshold(target, goal, problem.info.optimum)
