"""The 24 noiseless BBOB functions (Hansen, Finck, Ros and Auger, 2009), as `ioh` computes them."""

import functools
from typing import Annotated, Any

from annotated_types import Ge, Le

from tuner.core.benchmarks import BBOB_FUNCTIONS
from tuner.core.errors import TunerError
from tuner.core.problem import Domain, Point, Problem

BOUND = 5.0  # every optimum lies in the box from -5 to 5


def bbob(
    *,
    function: Annotated[int, Ge(1), Le(24)] = 1,
    dimension: Annotated[int, Ge(2), Le(1000)] = 5,
) -> Problem:
    """Minimise the distance from a BBOB function's optimum. Repetition r is its instance r + 1.

    function: its number, from 1 (the sphere) to 24
    dimension: the number of genes, each from -5 to 5
    """
    try:
        import ioh  # noqa: F401
    except ImportError:
        raise TunerError(
            "bbob needs the ioh package. Install it: pip install 'heuristic-tuner[bbob]'"
        ) from None
    return Problem(
        Domain("real", dimension, -BOUND, BOUND),
        precision,
        optimum=0.0,
        arguments={"function": function},
        wants=frozenset({"repetition"}),
        benchmark=BBOB_FUNCTIONS[function],
    )


def precision(x: Point, function: int, repetition: int) -> float:
    """The value above the instance's optimum, which is what IOHprofiler's logs hold too."""
    instance, optimum = _instance(function, repetition + 1, len(x))
    value: float = instance(x)
    return value - optimum


@functools.lru_cache(maxsize=64)
def _instance(function: int, number: int, dimension: int) -> tuple[Any, float]:
    import ioh

    instance = ioh.get_problem(function, number, dimension, ioh.ProblemClass.BBOB)
    return instance, instance.optimum.y
