"""The Generalized Moving Peaks Benchmark (Yazdani et al., 2020), as its competitions pose it."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from annotated_types import Ge, Le
from numpy.typing import NDArray

from tuner.core.compiled import compiled, inlined, kernel
from tuner.core.problem import Changes, Domain, Point, Problem
from tuner.core.struct import ArrayOf, Matrix, Reals, Struct
from tuner_problems.drift import Array, PeakCount, Period, Periods, Severity, Walk, with_length

InstanceName = Literal["F1", "F2", "F3", "F4", "F5", "F6", "F7", "F8", "F9", "F10", "F11", "F12"]


class GmpbInstance(NamedTuple):
    peaks: int = 10
    period: int = 5000
    dimension: int = 5
    shift: float = 1.0


INSTANCES = {
    "F1": GmpbInstance(peaks=5),
    "F2": GmpbInstance(),
    "F3": GmpbInstance(peaks=25),
    "F4": GmpbInstance(peaks=50),
    "F5": GmpbInstance(peaks=100),
    "F6": GmpbInstance(period=2500),
    "F7": GmpbInstance(period=1000),
    "F8": GmpbInstance(period=500),
    "F9": GmpbInstance(dimension=10),
    "F10": GmpbInstance(dimension=20),
    "F11": GmpbInstance(shift=2.0),
    "F12": GmpbInstance(shift=5.0),
}


class GeneratorVersion(NamedTuple):
    """Three generators have gone by the benchmark's name, and their errors are not comparable."""

    box: Walk
    width_power: int
    tau: Walk  # the depth of the ripples
    eta: Walk  # their frequencies


VERSIONS = {
    2022: GeneratorVersion(Walk(-100, 100), 2, Walk(-1, 1, 0.2), Walk(-20, 20, 2)),
    2024: GeneratorVersion(Walk(-100, 100), 1, Walk(0.1, 1, 0.2), Walk(0, 50, 10)),
    2025: GeneratorVersion(Walk(-50, 50), 1, Walk(0.1, 1, 0.2), Walk(0, 50, 10)),
}
HEIGHT, WIDTH, ANGLE = Walk(30, 70, 7), Walk(1, 12, 1), Walk(-math.pi, math.pi, math.pi / 9)


class Peaks(Struct):
    """Each array has a row a peak."""

    centres: Matrix
    heights: Reals
    widths: Matrix
    rotations: Annotated[Array, ArrayOf(np.float64, ndim=3)]
    taus: Reals
    etas: Matrix
    slopes: Reals  # the least that a peak falls by in a unit of distance
    leader: int  # the highest at the last point, and so probably at the next


def gmpb(
    *,
    instance: InstanceName = "F2",
    version: Literal[2022, 2024, 2025] = 2025,
    periods: Periods = 100,
    peaks: PeakCount | None = None,
    period: Period | None = None,
    dimension: Annotated[int, Ge(1), Le(200)] | None = None,
    shift: Severity | None = None,
) -> Problem:
    """Follow the highest of moving peaks that are rotated, ill-conditioned and rugged.

    instance: one of the competition's twelve, which sets the last four parameters
    version: the generator, by the year of the competition that it belongs to
    periods: the number of environments in a run
    peaks: the number of peaks
    period: evaluations between changes
    dimension: the number of genes
    shift: how far each peak moves at a change
    """
    given: dict[str, Any] = {
        "peaks": peaks,
        "period": period,
        "dimension": dimension,
        "shift": shift,
    }
    posed = INSTANCES[instance]._replace(**{k: v for k, v in given.items() if v is not None})
    box = VERSIONS[version].box
    return Problem(
        Domain("real", posed.dimension, box.low, box.high),
        highest_peak,
        "maximize",
        changes=Changes(posed.period, periods, optimum_moves=True),
        environments=partial(landscapes, posed, VERSIONS[version]),
        data=Peaks(),
    )


def landscapes(
    posed: GmpbInstance, version: GeneratorVersion, rng: np.random.Generator
) -> Iterator[dict[str, Any]]:
    peaks, size = posed.peaks, posed.dimension
    centres, heights = version.box.start(rng, peaks, size), HEIGHT.start(rng, peaks)
    widths, angles = WIDTH.start(rng, peaks, size), ANGLE.start(rng, peaks)
    taus, etas = version.tau.start(rng, peaks), version.eta.start(rng, peaks, 4)
    rotations = bases = np.ascontiguousarray(np.linalg.qr(rng.random((peaks, size, size))).Q)
    planes = np.column_stack(np.triu_indices(size, 1))
    order = np.tile(np.arange(len(planes)), (peaks, 1))
    while True:
        yield landscape(centres, heights, widths**version.width_power, rotations, taus, etas)
        moves = with_length(posed.shift, rng.standard_normal(centres.shape))
        centres = version.box.reflect(centres + moves)
        heights, widths = HEIGHT.step(rng, heights), WIDTH.step(rng, widths)
        taus, etas = version.tau.step(rng, taus), version.eta.step(rng, etas)
        angles = ANGLE.step(rng, angles)
        rotations = rotated(bases, angles, planes[rng.permuted(order, axis=1)])


def landscape(
    centres: Array, heights: Array, widths: Array, rotations: Array, taus: Array, etas: Array
) -> dict[str, Any]:
    return {
        "centres": centres,
        "heights": heights,
        "widths": widths,
        "rotations": rotations,
        "taus": taus,
        "etas": etas,
        # A rotation keeps lengths, and `rippled` shrinks them by exp(-2 |tau|) at most.
        "slopes": np.sqrt(widths.min(axis=1)) * np.exp(-2 * np.abs(taus)),
        "optimum": heights.max(),
    }


@compiled
def rotated(bases: Array, angles: Array, planes: NDArray[np.int64]) -> Array:
    """Each peak's basis times the rotations by its angle in its planes, one after another."""
    rotations = bases.copy()
    for peak, angle in enumerate(angles):
        cos, sin = math.cos(angle), math.sin(angle)
        for i, j in planes[peak]:
            for row in rotations[peak]:
                row[i], row[j] = cos * row[i] - sin * row[j], sin * row[i] + cos * row[j]
    return rotations


@kernel
def highest_peak(x: Point, peaks: Peaks) -> float:
    """Ripples are costly, so a peak is left out as soon as it cannot be the highest."""
    centres, heights, slopes, first = peaks.centres, peaks.heights, peaks.slopes, peaks.leader
    highest = height_at(x, peaks, first, -math.inf)
    for peak in range(len(heights)):
        lead, squares = heights[peak] - highest, 0.0
        for i in range(len(x)):
            squares += (x[i] - centres[peak, i]) ** 2
        if peak != first and lead > 0 and slopes[peak] ** 2 * squares < lead**2:
            height = height_at(x, peaks, peak, highest)
            if height > highest:
                highest, peaks.leader = height, peak
    return highest


@kernel
def height_at(x: Point, peaks: Peaks, peak: int, floor: float) -> float:
    """The peak's value at `x`, or minus infinity if that is below the floor."""
    centre, rotation, height = peaks.centres[peak], peaks.rotations[peak], peaks.heights[peak]
    squares = 0.0
    for i in range(len(x)):
        y = 0.0
        for j in range(len(x)):
            y += rotation[i, j] * (x[j] - centre[j])
        squares += peaks.widths[peak, i] * rippled(y, peaks.taus[peak], peaks.etas[peak]) ** 2
        if height - math.sqrt(squares) < floor:
            return -math.inf
    return float(height - math.sqrt(squares))


@inlined
def rippled(y: float, tau: float, eta: Array) -> float:
    if y == 0:
        return 0.0
    alpha, beta = (eta[0], eta[1]) if y > 0 else (eta[2], eta[3])
    log = math.log(abs(y))
    return y * math.exp(tau * (math.sin(alpha * log) + math.sin(beta * log)))
