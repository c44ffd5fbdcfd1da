"""The travelling salesman problem, on instances read from files."""

import math
from pathlib import Path
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le
from numpy.typing import NDArray

from tuner.core.compiled import inlined, kernel
from tuner.core.problem import Domain, Point, Problem
from tuner.core.struct import Reals, Struct
from tuner_problems.readers.tsplib import TspInstance, read_tour, read_tsp

METRICS = ("EXPLICIT", "EUCLIDEAN", "EUC_2D", "CEIL_2D", "ATT", "GEO")
EXPLICIT, EUCLIDEAN, EUC_2D, CEIL_2D, ATT, GEO = range(len(METRICS))

# TSPLIB's own constants: the published optima depend on them.
PI = 3.141592
EARTH_RADIUS = 6378.388


class Cities(Struct):
    count: int
    metric: int
    xs: Reals  # for GEO, latitudes and longitudes in radians
    ys: Reals
    matrix: Reals


def tsp(
    *,
    file: Path,
    tour: Path | None = None,
    neighbours: Annotated[int, Ge(1), Le(100)] = 8,
) -> Problem:
    """The shortest tour of a TSPLIB instance, symmetric or not, or of a CSV of coordinates.

    file: the instance
    tour: an optimal tour in TSPLIB's format, whose length is then the optimum
    neighbours: a 2-opt move joins a city to one of this many nearest
    """
    instance = read_tsp(file)
    cities = _cities(instance)
    symmetric = instance.matrix is None or np.array_equal(instance.matrix, instance.matrix.T)
    return Problem(
        Domain("permutation", cities.count),
        tour_length,
        optimum=tour_length(read_tour(tour, cities.count), cities) if tour else None,
        data=cities,
        distance=distance if symmetric else None,
        neighbours=_nearest(instance, cities, min(neighbours, cities.count - 1)),
        coordinates=_map(instance),
    )


@inlined
def distance(a: int, b: int, cities: Cities) -> float:
    metric = cities.metric
    if metric == EXPLICIT:
        return cities.matrix[a * cities.count + b]  # type: ignore[no-any-return]
    dx, dy = cities.xs[a] - cities.xs[b], cities.ys[a] - cities.ys[b]
    if metric == GEO:
        q1, q2, q3 = math.cos(dy), math.cos(dx), math.cos(cities.xs[a] + cities.xs[b])
        angle = math.acos(min(0.5 * ((1 + q1) * q2 - (1 - q1) * q3), 1.0))
        return float(int(EARTH_RADIUS * angle + 1))
    if metric == ATT:
        return float(math.ceil(math.sqrt((dx * dx + dy * dy) / 10)))
    length = math.sqrt(dx * dx + dy * dy)
    if metric == EUC_2D:
        return np.floor(length + 0.5)  # type: ignore[no-any-return]
    return np.ceil(length) if metric == CEIL_2D else length


@kernel
def tour_length(x: Point, cities: Cities) -> float:
    length, here = 0.0, x[-1]
    for city in x:
        if not 0 <= min(here, city) <= max(here, city) < cities.count:
            return -math.inf  # too good to be true, so the run checks the point and refuses it
        length += distance(here, city, cities)
        here = city
    return length


def _cities(instance: TspInstance) -> Cities:
    metric = METRICS.index(instance.metric)
    if instance.matrix is not None:
        return Cities(count=len(instance.matrix), metric=metric, matrix=instance.matrix)
    assert instance.coordinates is not None
    places = instance.coordinates
    if metric == GEO:
        degrees = np.trunc(places)  # DDD.MM: the fraction is minutes
        places = PI * (degrees + 5 * (places - degrees) / 3) / 180
    return Cities(count=len(places), metric=metric, xs=places[:, 0], ys=places[:, 1])


def _nearest(instance: TspInstance, cities: Cities, count: int) -> NDArray[np.int64]:
    if instance.matrix is not None:
        closest = np.argsort(instance.matrix, axis=1, kind="stable")[:, : count + 1]
    else:
        from scipy.spatial import KDTree

        x, y = cities.xs, cities.ys
        on_globe = [np.cos(x) * np.cos(y), np.cos(x) * np.sin(y), np.sin(x)]
        places = np.column_stack(on_globe if cities.metric == GEO else [x, y])
        closest = np.asarray(KDTree(places).query(places, count + 1)[1])
    # Where cities coincide, a city need not be its own nearest.
    itself = closest == np.arange(cities.count)[:, None]
    return np.take_along_axis(closest, np.argsort(itself, axis=1, kind="stable")[:, :count], 1)


def _map(instance: TspInstance) -> NDArray[np.float64] | None:
    """Coordinates to draw, with north at the top."""
    if instance.metric == "GEO" and instance.coordinates is not None:
        return instance.coordinates[:, ::-1]
    return instance.coordinates
