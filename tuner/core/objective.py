"""Gives any objective, plain or compiled, an address that a compiled run can call."""

import ctypes
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tuner.core.compiled import Compiled, as_compiled, kernel
from tuner.core.errors import RunError
from tuner.core.problem import Point, Problem
from tuner.core.runs import Run
from tuner.core.runs.base import copy
from tuner.core.struct import Genes, Struct, call_python, pointer_value


class Bridge(Struct):
    """Lets compiled code call a Python objective, and carries back what it raises."""

    callback: int
    point: Genes

    def __init__(self, objective: Callable[..., Any], problem: Problem) -> None:
        super().__init__(point=np.zeros(problem.domain.size))
        self.error: BaseException | None = None
        point, arguments = self.point, problem.arguments

        def evaluate() -> float:
            try:
                return _as_number(objective(point.copy(), **arguments))
            except BaseException as error:  # ctypes would print it and go on
                self.error = error
                return math.nan

        self.function = ctypes.CFUNCTYPE(ctypes.c_double)(evaluate)
        self.callback = pointer_value(self.function)


class RealBridge(Bridge):
    gene = np.float64


@kernel
def cross_bridge(x: Point, bridge: Bridge) -> float:
    copy(x, bridge.point)
    return call_python(bridge.callback)


def connect(run: Run, problem: Problem) -> Bridge | None:
    """Point the run at the problem's functions. A bridge must be kept for as long as the run."""
    from tuner.core.native import address_of

    x, data = run.candidate, problem.data
    if data is not None:
        run.objective = address_of(problem.objective, x, data)
        if problem.flips:
            run.flips = address_of(problem.flips, x, data, np.empty(0), 0)
        if problem.distance:
            run.distance = address_of(problem.distance, 0, 0, data)
        return None
    if function := as_compiled(problem.objective):
        run.objective = address_of(_with_arguments(function, problem), x, 0)
        return None
    kind = RealBridge if problem.domain.kind == "real" else Bridge
    bridge = kind(problem.objective, problem)
    run.objective, run.data = address_of(cross_bridge, x, bridge), bridge.address
    return bridge


def _with_arguments(objective: Compiled, problem: Problem) -> Compiled:
    arguments = objective.positional(problem.arguments)

    def evaluate(x: Point, _: int) -> float:
        return float(objective(x, *arguments))

    return Compiled(evaluate)


def _as_number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        raise RunError(f"the objective must return one number, not {value!r:.80}") from None
