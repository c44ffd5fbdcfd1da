"""The Moving Peaks benchmark (Branke, 1999)."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, Le

from tuner.core.compiled import kernel
from tuner.core.problem import Changes, Domain, Point, Problem
from tuner.core.struct import Matrix, Reals, Struct
from tuner_problems.drift import PeakCount, Period, Periods, Severity, Walk, with_length

BOX = Walk(0, 100)
FIRST_HEIGHT = 50.0


class Cones(Struct):
    centres: Matrix  # a row a peak
    heights: Reals
    widths: Reals


def moving_peaks(
    *,
    dimension: Annotated[int, Ge(1), Le(10_000)] = 5,
    peaks: PeakCount = 10,
    period: Period = 5000,
    periods: Periods = 100,
    shift: Severity = 1.0,
    correlation: Annotated[float, Ge(0), Le(1)] = 0.0,
    height_severity: Severity = 7.0,
    width_severity: Severity = 1.0,
) -> Problem:
    """Follow the highest of cones that move and change their shape. The defaults are Scenario 2.

    dimension: the number of genes, each from 0 to 100
    peaks: the number of cones
    period: evaluations between changes
    periods: the number of environments in a run
    shift: how far each peak moves at a change
    correlation: lambda; at 0 a move's direction is random, and at 1 it is that of the last move
    height_severity: the deviation of a height's change; heights stay between 30 and 70
    width_severity: the deviation of a width's change; widths stay between 1 and 12
    """
    height, width = Walk(30, 70, height_severity), Walk(1, 12, width_severity)
    return Problem(
        Domain("real", dimension, BOX.low, BOX.high),
        highest_cone,
        "maximize",
        changes=Changes(period, periods, optimum_moves=True),
        environments=partial(landscapes, (peaks, dimension), shift, correlation, height, width),
        data=Cones(),
    )


def landscapes(
    shape: tuple[int, int],
    shift: float,
    correlation: float,
    height: Walk,
    width: Walk,
    rng: np.random.Generator,
) -> Iterator[dict[str, Any]]:
    centres, moves = BOX.start(rng, *shape), rng.uniform(-0.5, 0.5, shape)
    heights, widths = np.full(len(centres), FIRST_HEIGHT), width.start(rng, len(centres))
    while True:
        yield {"centres": centres, "heights": heights, "widths": widths, "optimum": heights.max()}
        at_random = with_length(shift, rng.uniform(-0.5, 0.5, shape))
        moves = with_length(shift, (1 - correlation) * at_random + correlation * moves)
        moved = centres + moves
        moves = np.where((moved < BOX.low) | (moved > BOX.high), -moves, moves)
        centres = BOX.reflect(moved)
        heights, widths = height.step(rng, heights), width.step(rng, widths)


@kernel
def highest_cone(x: Point, cones: Cones) -> float:
    centres, heights, widths = cones.centres, cones.heights, cones.widths
    highest = -math.inf
    for peak in range(len(heights)):
        squares = 0.0
        for i in range(len(x)):
            squares += (x[i] - centres[peak, i]) ** 2
        highest = max(highest, heights[peak] - widths[peak] * math.sqrt(squares))
    return highest
