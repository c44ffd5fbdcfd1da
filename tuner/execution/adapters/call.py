"""`call`: a self-contained function, `solve(seed, **params)`."""

from collections.abc import Callable
from functools import cached_property
from time import perf_counter
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tuner.core.errors import RunError
from tuner.core.outcome import Outcome
from tuner.core.problem import Problem
from tuner.execution.adapters.noise import BestSeen
from tuner.execution.adapters.reported import context, context_of_run, outcome_of
from tuner.execution.jobs import Job, Workload
from tuner.study.model import ProblemCase


class GivenProblem(str):
    """A function's `problem`: the label, with the table's keys as attributes and items.

    Where the problem has an objective, `problem(x)` evaluates it on `problem.domain`.
    """

    _case: ProblemCase
    _repetition = 0, 0  # with the seed that rivals share in it
    _best: BestSeen | None = None  # of this run, on a static objective

    @classmethod
    def of(cls, case: ProblemCase) -> Self:
        given = cls(case.label)
        domain = {"domain": case.outline.domain} if case.outline else {}
        facts = {"name": case.label, "optimum": case.info.optimum, "target": case.stop.target}
        vars(given).update(facts | domain | dict(case.params), _case=case)
        return given

    def __getitem__(self, key: Any) -> Any:
        return vars(self)[key] if isinstance(key, str) else super().__getitem__(key)

    def __call__(self, x: ArrayLike) -> float:
        if (problem := self._problem) is None:
            raise RunError(f"The problem '{self}' has no objective. Give its table a `use`.")
        point = np.asarray(x, np.float64 if problem.domain.kind == "real" else np.int64)
        if point.shape != (problem.domain.size,):
            raise RunError(f"'{self}' takes {problem.domain.size} values, not shape {point.shape}.")
        value = self._value_of(point)
        if self._best:
            self._best.note(point, value)
        return value

    def _value_of(self, point: NDArray[Any]) -> float:
        problem = self._problem
        assert problem
        data = () if problem.data is None else (problem.data,)
        arguments = problem.arguments_for(*self._repetition) if problem.wants else problem.arguments
        return float(problem.objective(point, *data, **arguments))

    @cached_property
    def _problem(self) -> Problem | None:
        return self._case.problem


def prepare(
    solve: Callable[..., Any], workload: Workload, job: Job
) -> Callable[[int, int, int], Outcome]:
    problem, wants = workload.problems[job.problem], workload.heuristics[job.heuristic].wants
    limits = dict.fromkeys(["max_evaluations", *{"max_seconds"} - workload.problem_keys])
    wanted = {
        name: value for name, value in (limits | context(workload, job)).items() if name in wants
    }
    given_problem = GivenProblem.of(problem)
    if "problem" in wanted:
        wanted["problem"] = given_problem
    arguments = {**job.arguments, **wanted}
    may_be_noisy = "problem" in wanted and problem.objective and not problem.info.changes

    def run(seed: int, change_seed: int, repetition: int) -> Outcome:
        offered = context_of_run(workload, job, repetition, seed, change_seed)
        given_problem._repetition = repetition, change_seed
        given = arguments | {name: offered[name] for name in wants & offered.keys()}
        best = given_problem._best = BestSeen(problem) if may_be_noisy else None
        start = perf_counter()
        report = solve(**given)
        outcome = outcome_of(report, perf_counter() - start, problem)
        return best.rescored(outcome, given_problem._value_of) if best else outcome

    return run
