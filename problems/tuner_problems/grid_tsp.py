"""The travelling salesman on a unit grid, whose optimum is known at any size."""

import math
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le

from tuner.core.compiled import compiled, inlined, kernel
from tuner.core.errors import TunerError
from tuner.core.problem import Domain, Point, Problem
from tuner.core.struct import Integers, Reals, Struct

Side = Annotated[int, Ge(1), Le(300)]

WORD_CITIES = 16  # up to this many, the list of unvisited cities fits a word, four bits each
ALL_BUT_FIRST = np.uint64(0xFEDCBA987654321)


class Grid(Struct):
    """Cities get codes whose difference tells how far apart they are, so no matrix is needed."""

    codes: Integers
    lengths: Reals

    @classmethod
    def of(cls, columns: Point, rows: Point) -> "Grid":
        reach = columns.max()
        down, across = np.divmod(np.arange((rows.max() + 1) * (2 * reach + 1)), 2 * reach + 1)
        lengths = np.sqrt(down**2 + (across - reach) ** 2)[reach:]
        return cls(codes=rows * (2 * reach + 1) + columns, lengths=lengths)

    @inlined
    def distance(self, a: int | np.uint64, b: int | np.uint64) -> float:
        return self.lengths[np.uint64(abs(self.codes[a] - self.codes[b]))]  # type: ignore[no-any-return]


def grid_tsp(*, width: Side = 3, height: Side = 3) -> Problem:
    """The shortest tour of a grid. From city 0, gene i picks which unvisited city comes next.

    width: cities in a row
    height: cities in a column
    """
    cities = width * height
    if cities < 2:
        raise TunerError("A 1 x 1 grid has no tour. Raise `width` or `height`.")
    rows, columns = np.divmod(np.arange(cities), width)
    return Problem(
        Domain("integer", cities - 1, 0, tuple(range(cities - 2, -1, -1))),
        small_tour_length if cities <= WORD_CITIES else tour_length,
        optimum=shortest_tour(width, height),
        data=Grid.of(columns, rows),
        decode=decode,
        coordinates=np.column_stack([columns, rows]),
    )


def shortest_tour(width: int, height: int) -> float:
    cities = width * height
    if min(width, height) == 1:
        return 2.0 * (cities - 1)
    return cities + (math.sqrt(2) - 1) * (cities % 2)  # an odd grid needs one diagonal


@compiled
def decode(x: Point) -> Point:
    """The cities in the order of their visits."""
    tour = np.arange(len(x) + 1)
    for i in range(len(x)):
        unvisited = tour[i + 1 :]
        pick = min(max(x[i], 0), len(unvisited) - 1)
        city = unvisited[pick]
        for j in range(pick, 0, -1):
            unvisited[j] = unvisited[j - 1]
        unvisited[0] = city
    return tour


@compiled
def tour_length(x: Point, grid: Grid) -> float:
    tour = decode(x)
    length = 0.0
    for i in range(len(tour)):
        length += grid.distance(tour[i - 1], tour[i])
    return length


@kernel
def small_tour_length(x: Point, grid: Grid) -> float:
    unvisited, here, length = ALL_BUT_FIRST, np.uint64(0), 0.0
    for i in range(len(x)):
        shift = np.uint64(4 * x[i] & 63)
        city = (unvisited >> shift) & np.uint64(15)
        later = ~np.uint64(0) << shift
        unvisited = unvisited ^ ((unvisited ^ (unvisited >> np.uint64(4))) & later)
        length += grid.distance(here, city)
        here = city
    return length + grid.distance(here, np.uint64(0))
