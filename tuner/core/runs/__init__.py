"""The `run` that a heuristic is given: a domain's moves and, if the problem changes, a clock with
an environment. The classes have names, since compiled code is kept on disk for each of them.
"""

from tuner.core.problem import Problem, Stop, Xor
from tuner.core.runs.base import Run
from tuner.core.runs.binary import BinaryRun
from tuner.core.runs.box import IntegerRun, RealRun
from tuner.core.runs.generated import GeneratedRun
from tuner.core.runs.masks import MaskedRun
from tuner.core.runs.permutation import PermutationRun

__all__ = ["Run", "run_for"]


class XorRun(MaskedRun, BinaryRun):
    pass


class ChangingIntegerRun(GeneratedRun, IntegerRun):
    pass


class ChangingRealRun(GeneratedRun, RealRun):
    pass


class ChangingBinaryRun(GeneratedRun, BinaryRun):
    pass


class ChangingPermutationRun(GeneratedRun, PermutationRun):
    pass


RUNS: dict[str, tuple[type[Run], type[Run]]] = {
    "integer": (IntegerRun, ChangingIntegerRun),
    "real": (RealRun, ChangingRealRun),
    "binary": (BinaryRun, ChangingBinaryRun),
    "permutation": (PermutationRun, ChangingPermutationRun),
}


def run_for(problem: Problem, stop: Stop) -> Run:
    if isinstance(problem.changes, Xor):
        return XorRun(problem, stop)
    static, changing = RUNS[problem.domain.kind]
    return (changing if problem.changes else static)(problem, stop)
