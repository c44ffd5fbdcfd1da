"""The run as plain Python sees it: the same compiled object, behind conversions of its points."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tuner.core.errors import RunError
from tuner.core.problem import Point
from tuner.core.runs.base import Run

SEQUENCES = (np.ndarray, list, tuple)


class PlainRun:
    """Takes any sequence as a point and gives int64 or float64, where numpy would overflow int8."""

    def __init__(self, run: Run) -> None:
        from tuner.core.native import compile_for

        self._run = run
        self._gene, self._shape = run.lower.dtype, run.lower.shape
        self._wide = np.dtype(np.float64 if self._gene.kind == "f" else np.int64)
        self.size, self.rng, self.draw = run.size, run.rng, run.draw
        self.lower, self.upper = run.lower.astype(self._wide), run.upper.astype(self._wide)
        self.lower.flags.writeable = self.upper.flags.writeable = False

        def entry(method: Callable[..., Any], *examples: Any) -> Callable[..., Any]:
            """Compiled now rather than in the first run's time, and called without dispatch."""
            return compile_for(method, run, *examples).entry_point  # type: ignore[no-any-return]

        kind, x = type(run), run.candidate
        self._evaluate, self._mutate = entry(kind.evaluate, x), entry(kind.mutate, x, 0.0)
        self._random_point = entry(kind.random_point)
        self._next_generation = entry(kind.next_generation, 0.0)

    @property
    def done(self) -> bool:
        return self._run.done

    def evaluate(self, x: ArrayLike) -> Any:
        return self._evaluate(self._run, self._genes(x))

    def random_point(self) -> Point:
        return np.asarray(self._random_point(self._run), self._wide)

    def mutate(self, x: ArrayLike, step: float) -> Point:
        return np.asarray(self._mutate(self._run, self._genes(x), float(step)), self._wide)

    def next_generation(self, best: float) -> None:
        self._next_generation(self._run, float(best))

    def evaluate_flips(self, x: ArrayLike, values: Point) -> None:
        self._run.evaluate_flips(self._genes(x), values)  # type: ignore[attr-defined]

    def __getattr__(self, name: str) -> Any:
        attribute = getattr(self._run, name)
        if callable(attribute):
            attribute = vars(self)[name] = self._converting(attribute)
        return attribute

    def _converting(self, method: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            converted = [self._genes(a) if isinstance(a, SEQUENCES) else a for a in args]
            result = method(*converted, **kwargs)
            for given, passed in zip(args, converted, strict=True):
                if passed is not given and isinstance(given, list | np.ndarray):
                    given[:] = passed  # moves work in place
            return np.asarray(result, self._wide) if type(result) is np.ndarray else result

        return call

    def _genes(self, x: ArrayLike) -> Point:
        given = np.asarray(x)
        if given.shape != self._shape:
            raise RunError(f"a point must have shape {self._shape}, not {given.shape}")
        genes = np.ascontiguousarray(given, self._gene)
        cast_to_whole = genes is not given and given.dtype.kind == "f" and self._gene.kind == "i"
        if cast_to_whole and (genes != given).any():
            raise RunError(f"a point of this domain has whole numbers only, not {given}")
        return genes
