"""The run as plain Python sees it: the same compiled object, behind conversions of its points."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tuner.core.errors import RunError
from tuner.core.problem import Point
from tuner.core.runs.base import Run


class PlainRun:
    """Takes any sequence as a point and gives int64 or float64, where numpy would overflow int8."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._gene = np.dtype(run.gene)
        self._wide = np.dtype(np.float64 if self._gene.kind == "f" else np.int64)
        self._evaluate = run.evaluate
        self.size, self.rng, self.draw = run.size, run.rng, run.draw
        self.lower, self.upper = run.lower.astype(self._wide), run.upper.astype(self._wide)
        self.lower.flags.writeable = self.upper.flags.writeable = False

    @property
    def done(self) -> bool:
        return self._run.done

    def evaluate(self, x: ArrayLike) -> float:
        return self._evaluate(self._genes(x))

    def warm_up(self) -> None:
        """Load the usual methods, so that the first run's time does not include it."""
        self._run.begin(0, 0, 0)
        self._run.done = True
        self.evaluate(self.mutate(self.random_point(), 0.1))
        self.next_generation(0.0)

    def __getattr__(self, name: str) -> Any:
        attribute = getattr(self._run, name)
        if callable(attribute):
            attribute = vars(self)[name] = self._converting(attribute)
        return attribute

    def _converting(self, method: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            converted = [self._argument(argument) for argument in args]
            result = method(*converted, **kwargs)
            for given, passed in zip(args, converted, strict=True):
                if passed is not given and isinstance(given, list | np.ndarray):
                    given[:] = passed  # moves work in place
            return result.astype(self._wide, copy=False) if type(result) is np.ndarray else result

        return call

    def _argument(self, argument: Any) -> Any:
        if not isinstance(argument, list | tuple | np.ndarray):
            return argument
        values = np.asarray(argument)
        is_buffer = values.dtype.kind == "f" != self._gene.kind and values.shape == (self.size,)
        return argument if is_buffer else self._genes(values)

    def _genes(self, x: ArrayLike) -> Point:
        given = np.asarray(x)
        if given.shape != (self.size,):
            raise RunError(f"a point must have shape ({self.size},), not {given.shape}")
        genes = np.ascontiguousarray(given, self._gene)
        if given.dtype.kind == "f" != self._gene.kind and (genes != given).any():
            raise RunError(f"a point of this domain has whole numbers only, not {given}")
        return genes
