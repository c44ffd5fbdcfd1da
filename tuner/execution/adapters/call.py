"""`call`: a self-contained function, `solve(seed, **params)`."""

from collections.abc import Callable
from time import perf_counter
from typing import Any

from tuner.core.outcome import Outcome
from tuner.execution.adapters.reported import context, outcome_of
from tuner.execution.jobs import Job
from tuner.study.model import Heuristic, ProblemCase


def prepare(
    solve: Callable[..., Any], problem: ProblemCase, heuristic: Heuristic, job: Job
) -> Callable[[int, int], Outcome]:
    offered = {"max_evaluations": None, **context(problem, job)}
    wanted = {name: value for name, value in offered.items() if name in heuristic.wants}
    arguments = {**job.arguments, **wanted}
    wants_seed = "seed" in heuristic.wants

    def run(seed: int, _change_seed: int) -> Outcome:
        start = perf_counter()
        report = solve(seed=seed, **arguments) if wants_seed else solve(**arguments)
        return outcome_of(report, perf_counter() - start, problem)

    return run
