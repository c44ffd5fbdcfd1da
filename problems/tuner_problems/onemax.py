"""OneMax, the simplest binary problem."""

from typing import Annotated

import numpy as np
from annotated_types import Ge, Le

from tuner.core.compiled import kernel
from tuner.core.problem import Domain, Point, Problem
from tuner.core.struct import Struct


class NoTables(Struct):
    pass


def onemax(*, size: Annotated[int, Ge(1), Le(1_000_000)] = 100) -> Problem:
    """Maximise the number of ones in a bit string.

    size: the number of bits
    """
    return Problem(
        Domain("binary", size),
        ones,
        "maximize",
        optimum=size,
        worst=0,
        data=NoTables(),
        flips=flips,
    )


@kernel
def ones(x: Point, _: NoTables) -> float:
    count = np.int32(0)
    for i in range(len(x)):
        count = np.int32(count + x[i])
    return float(count)


@kernel
def flips(x: Point, tables: NoTables, values: Point, first: int) -> float:
    count, bits = ones(x, tables), x[first:]
    for i in range(len(values)):
        values[i] = count + 1 - 2 * bits[i]
    return count
