"""Two usual draws of a numpy Generator that numba lacks: `integers(n)` and `choice`."""

# mypy: allow-untyped-decorators

from typing import Any

import numpy as np
from numba.core import types
from numba.extending import overload_method, register_jitable

Generator = types.NumPyRandomGeneratorType


def is_absent(argument: Any) -> bool:
    return argument is None or isinstance(argument, types.NoneType | types.Omitted)


@overload_method(Generator, "integers")
def integers_below(rng: Any, low: Any, high: Any = None, size: Any = None) -> Any:
    def draw(rng: Any, low: Any, high: Any = None, size: Any = None) -> Any:
        return rng.integers(0, low, size)

    return draw if is_absent(high) else None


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
