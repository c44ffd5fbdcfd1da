"""What a `call` or a `command` is told, and the outcome that is made of what it reports."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from tuner.core.errors import RunError
from tuner.core.outcome import Outcome
from tuner.core.problem import sign_of, threshold
from tuner.execution.jobs import Job, Kit, evaluations_of_cutoff
from tuner.execution.limits import Allowance
from tuner.study.keys import OUTSIDE_SEED_BITS
from tuner.study.model import ProblemCase

MAX_EXTRAS = 100
_OUR_COLUMNS = {"problem", "configuration", "heuristic", "repetition", "seed", "status"}


def context(kit: Kit, job: Job) -> dict[str, Any]:
    """What any run of the job may ask for besides its parameters."""
    problem, allowance = kit.problems[job.problem], Allowance.of(kit, job)
    evaluations = filter(None, (evaluations_of_cutoff(job.cutoff), problem.stop.evaluations))
    limits = {
        "max_evaluations": min(evaluations, default=None),
        "max_seconds": allowance.max_seconds if allowance.is_told else None,
    }
    return {"problem": problem.label, **problem.params, **{k: v for k, v in limits.items() if v}}


def context_of_run(kit: Kit, repetition: int, seed: int, change_seed: int) -> dict[str, int]:
    """What differs from run to run. A problem's own key of the same name goes first."""
    shared = {"repetition": repetition, "problem_seed": change_seed % 2**OUTSIDE_SEED_BITS}
    return {"seed": seed} | {k: v for k, v in shared.items() if k not in kit.problem_keys}


def outcome_of(report: Any, seconds: float, problem: ProblemCase) -> Outcome:
    """`report` is the best value, or a mapping of named numbers."""
    if isinstance(report, float) or not isinstance(report, Mapping):
        best = _number("The result", report)
        return Outcome("ok", _meets_target(best, problem), None, best, seconds)
    given = {str(name): value for name, value in report.items() if value is not None}
    known = {
        name: _number(f"`{name}`", given.pop(name))
        for name in ("best", "evaluations", "success", "seconds")
        if name in given
    }
    extras = _extras(given)
    if not known and not extras:
        raise RunError(f"The result holds no number, such as `best`: {report!r:.200}")
    for name in ("evaluations", "seconds"):
        if not 0 <= known.get(name, 0) < 2**63:
            raise RunError(f"`{name}` is {known[name]:g}, but must be between 0 and 9e18.")
    return Outcome(
        "ok",
        bool(known["success"]) if "success" in known else _meets_target(known.get("best"), problem),
        round(known["evaluations"]) if "evaluations" in known else None,
        known.get("best"),
        known.get("seconds", seconds),
        extras=extras,
        cpu_seconds=extras.get("cpu_seconds"),
    )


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


def _meets_target(best: float | None, problem: ProblemCase) -> bool | None:
    if (target := problem.stop.target) is None:
        return None
    if best is None:
        raise RunError("The study has a target, but the run gave neither `best` nor `success`.")
    goal = problem.info.goal
    return sign_of(goal) * best <= threshold(target, goal, problem.info.optimum)
