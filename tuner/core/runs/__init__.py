"""The `run` that a heuristic is given: one class for each domain, with that domain's moves."""

from tuner.core.problem import Problem, Stop
from tuner.core.runs.base import Run
from tuner.core.runs.binary import BinaryRun
from tuner.core.runs.box import IntegerRun, RealRun
from tuner.core.runs.dynamic import DynamicRun
from tuner.core.runs.permutation import PermutationRun

RUNS: dict[str, type[Run]] = {
    "integer": IntegerRun,
    "real": RealRun,
    "binary": BinaryRun,
    "permutation": PermutationRun,
}

__all__ = ["Run", "run_for"]


def run_for(problem: Problem, stop: Stop) -> Run:
    kind = DynamicRun if problem.changes else RUNS[problem.domain.kind]
    return kind(problem, stop)
