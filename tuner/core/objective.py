"""Gives any objective, plain or compiled, an address that a compiled run can call."""

import copy as copying
import ctypes
import functools
import inspect
import math
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Protocol

import numpy as np

from tuner.core.compiled import Compiled, as_compiled, kernel
from tuner.core.errors import RunError
from tuner.core.layout import call_python, pointer_value
from tuner.core.problem import Point, Problem
from tuner.core.runs import Run
from tuner.core.runs.base import copy
from tuner.core.struct import ArrayOf, Genes, Struct

SCALARS = {"b": bool, "i": int, "u": int, "f": float}  # by numpy's kind


class Objective(Protocol):
    """A run's objective. It must be kept for as long as the run, which points into it."""

    def supply(self, keywords: Mapping[str, Any]) -> None:
        """Have the run evaluate with these from now on."""


class Callbacks:
    """Lets compiled code call Python functions. One that raises gives NaN, and its error waits."""

    def __init__(self) -> None:
        self._functions: list[Any] = []
        self._error: BaseException | None = None

    def address_of(self, function: Callable[[], float]) -> int:
        def guarded() -> float:
            try:
                return function()
            except BaseException as error:  # ctypes would print it and go on
                self._error = error
                return math.nan

        self._functions.append(ctypes.CFUNCTYPE(ctypes.c_double)(guarded))
        return pointer_value(self._functions[-1])

    def raise_error(self) -> None:
        error, self._error = self._error, None
        if error:
            raise error from None


def connect(run: Run, problem: Problem, callbacks: Callbacks) -> Objective:
    if problem.data is not None:
        return BuiltinObjective(run, problem)
    if function := as_compiled(problem.objective):
        return CompiledObjective(run, function, problem.arguments)
    return PlainObjective(run, problem.objective, callbacks)


class BuiltinObjective:
    """It reads a struct of tables, and keywords are new values for their fields."""

    def __init__(self, run: Run, problem: Problem) -> None:
        from tuner.core.native import address_of

        # Threads share a problem, but each run goes through its environments at its own pace.
        self._data = data = copying.copy(problem.data) if problem.environments else problem.data
        x, run.data = run.candidate, data.address
        run.objective = address_of(problem.objective, x, data)
        if problem.flips:
            run.flips = address_of(problem.flips, x, data, np.empty(0), 0)
        if problem.distance:
            run.distance = address_of(problem.distance, 0, 0, data)

    def supply(self, keywords: Mapping[str, Any]) -> None:
        for name, value in keywords.items():
            setattr(self._data, name, value)


class Bridge(Struct):
    """Carries a point from compiled code to a Python objective."""

    callback: int
    point: Genes


class RealBridge(Bridge):
    gene = np.float64


@kernel
def cross_bridge(x: Point, bridge: Bridge) -> float:
    copy(x, bridge.point)
    return call_python(bridge.callback)


class PlainObjective:
    def __init__(self, run: Run, function: Callable[..., Any], callbacks: Callbacks) -> None:
        from tuner.core.native import address_of

        self._keywords: Mapping[str, Any] = {}
        kind = RealBridge if run.gene is np.float64 else Bridge
        self._bridge = bridge = kind(point=np.zeros(run.size))
        point = bridge.point

        def evaluate() -> float:
            value = function(point.copy(), **self._keywords)
            try:
                return float(value)
            except (TypeError, ValueError):
                raise RunError(f"the objective must return one number, not {value!r:.80}") from None

        bridge.callback = callbacks.address_of(evaluate)
        run.objective, run.data = address_of(cross_bridge, run.candidate, bridge), bridge.address

    def supply(self, keywords: Mapping[str, Any]) -> None:
        self._keywords = keywords


class CompiledObjective:
    """The spec's arguments are compiled in as constants, and the rest are read from a struct.

    There is one struct, with its code, for each combination of types that the keywords come in.
    """

    def __init__(self, run: Run, function: Compiled, constants: Mapping[str, Any]) -> None:
        self._run, self._function, self._constants = run, function, constants
        self._forms: dict[tuple[tuple[str, Any], ...], tuple[Struct, int, Compiled]] = {}

    def supply(self, keywords: Mapping[str, Any]) -> None:
        from tuner.core.native import address_of

        varying = {
            name: value
            for name, value in keywords.items()
            if name not in self._constants or value is not self._constants[name]
        }
        form = tuple((name, _field_type(name, value)) for name, value in varying.items())
        if form not in self._forms:
            struct, evaluate = _struct_class(form)(), self._reading(varying)
            address = address_of(evaluate, self._run.candidate, struct if form else 0)
            self._forms[form] = struct, address, evaluate
        struct, self._run.objective, _ = self._forms[form]
        self._run.data = struct.address
        for name, value in varying.items():
            setattr(struct, f"given_{name}", value)

    def _reading(self, varying: Mapping[str, Any]) -> Compiled:
        """`evaluate(x, struct)`. It is written out, since numba cannot pass on a dict."""
        names = list(inspect.signature(self._function.py_func).parameters)[1:]
        values = self._function.positional({**self._constants, **dict.fromkeys(varying)})
        words = [
            f"struct.given_{name}" if name in varying else f"constants[{position}]"
            for position, name in enumerate(names)
        ]
        scope = {"__name__": __name__, "objective": self._function, "constants": values}
        return Compiled(eval(f"lambda x, struct: float(objective(x, {', '.join(words)}))", scope))


def _field_type(name: str, value: Any) -> Any:
    try:
        array = np.asarray(value)
    except ValueError:  # ragged
        array = np.asarray(None)
    if array.dtype.kind not in SCALARS:
        raise RunError(
            f"a compiled objective takes numbers and arrays from its environments, but {name} is "
            f"{value!r:.80}; take off @tuner.compiled, or yield its parts one by one"
        )
    if not array.ndim:
        return SCALARS[array.dtype.kind]
    return Annotated[np.ndarray, ArrayOf(array.dtype, array.ndim)]


@functools.cache
def _struct_class(form: tuple[tuple[str, Any], ...]) -> type[Struct]:
    annotations = {f"given_{name}": kind for name, kind in form}
    number = _struct_class.cache_info().currsize  # numba tells types apart by their names
    return type(f"Keywords{number}", (Struct,), {"__annotations__": annotations})
