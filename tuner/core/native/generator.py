"""Two usual draws of a numpy Generator that numba lacks: `integers(n)` and `choice`."""

# mypy: allow-untyped-decorators, allow-subclassing-any

from typing import Any

import numpy as np
from numba.core import types
from numba.extending import overload, overload_method, register_jitable, register_model
from numba.np.random.generator_core import NumPyRandomGeneratorTypeModel
from numba.np.random.generator_methods import NumPyRandomGeneratorType_integers


class Generator(types.NumPyRandomGeneratorType):
    """The type of `run.rng`. As a subclass, it leaves other numba code as it was."""


register_model(Generator)(NumPyRandomGeneratorTypeModel)
GENERATOR = Generator("Generator")


def is_absent(argument: Any) -> bool:
    return argument is None or isinstance(argument, types.NoneType | types.Omitted)


def integers_between(*args: Any) -> Any:
    """numba's own `integers`, which needs both bounds."""


overload(integers_between)(NumPyRandomGeneratorType_integers)


@overload_method(Generator, "integers")
def integers(
    rng: Any,
    low: Any,
    high: Any = None,
    size: Any = None,
    dtype: Any = np.int64,
    endpoint: Any = False,
) -> Any:
    def below(
        rng: Any,
        low: Any,
        high: Any = None,
        size: Any = None,
        dtype: Any = np.int64,
        endpoint: Any = False,
    ) -> Any:
        return integers_between(rng, 0, low, size, dtype, endpoint)

    def between(
        rng: Any,
        low: Any,
        high: Any = None,
        size: Any = None,
        dtype: Any = np.int64,
        endpoint: Any = False,
    ) -> Any:
        return integers_between(rng, low, high, size, dtype, endpoint)

    return below if is_absent(high) else between


@overload_method(Generator, "choice")
def choice(rng: Any, a: Any, size: Any = None, replace: Any = True, p: Any = None) -> Any:
    def from_array(rng: Any, a: Any, size: Any = None, replace: Any = True, p: Any = None) -> Any:
        return a[rng.choice(len(a), size, replace, p)]

    def one(rng: Any, a: Any, size: Any = None, replace: Any = True, p: Any = None) -> Any:
        return rng.integers(0, a)

    def several(rng: Any, a: Any, size: Any = None, replace: Any = True, p: Any = None) -> Any:
        return rng.integers(0, a, size) if replace else distinct(rng, a, size)

    def weighted(rng: Any, a: Any, size: Any = None, replace: Any = True, p: Any = None) -> Any:
        if not replace:
            raise ValueError("compiled rng.choice cannot combine p with replace=False")
        cumulative = np.cumsum(p)
        return np.searchsorted(cumulative / cumulative[-1], rng.random(size), side="right")

    if not isinstance(a, types.Integer):
        return from_array
    if not is_absent(p):
        return weighted
    return one if is_absent(size) else several


@register_jitable
def distinct(rng: Any, count: int, size: int) -> Any:
    """Floyd's sampling and then a shuffle, draw for draw as numpy does it for small samples."""
    if size > count:
        raise ValueError("rng.choice cannot take a sample larger than the population")
    sample = np.empty(size, np.int64)
    for i in range(size):
        last = count - size + i
        pick = rng.integers(0, last + 1)
        sample[i] = last if (sample[:i] == pick).any() else pick
    for i in range(size - 1, 0, -1):
        j = rng.integers(0, i + 1)
        sample[i], sample[j] = sample[j], sample[i]
    return sample
