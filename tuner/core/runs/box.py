"""Moves on integer and real domains: a Cauchy step on every gene, then the boundary rule."""

from typing import Any

import numpy as np

from tuner.core.compiled import inlined, kernel
from tuner.core.problem import Point, Problem, Stop
from tuner.core.runs.base import CLIP, WRAP, Run
from tuner.core.struct import Reals

# Adding this to a float leaves its nearest integer in the low bits. Unlike a cast, it vectorises.
ROUNDER = np.float64(1.5 * 2**52)
ROUNDER_BITS = ROUNDER.view(np.int64)
LONGEST_STEP = 2.0**51


class BoxRun(Run):
    widths: Reals
    spacing: int  # between neighbouring values of a gene

    def __init__(self, problem: Problem, stop: Stop) -> None:
        super().__init__(problem, stop)
        self.widths = self.upper - self.lower
        self.spacing = problem.domain.kind == "integer"

    def snap(self, step: float) -> Any:
        """The nearest step that a gene can take."""
        raise NotImplementedError

    @inlined
    def step(self, x: Point, radius: float) -> None:
        self.jump(x, self.candidate, radius, 0.0)

    @inlined
    def perturb(self, x: Point, step: float) -> None:
        self.jump(x, x, 0.0, step)

    @inlined
    def jump(self, x: Point, y: Point, radius: float, share: float) -> None:
        """A gene's step has the scale `radius` plus `share` of its range."""
        lower, upper, widths, clip = self.lower, self.upper, self.widths, self.boundary == CLIP
        noise = self.draw.stock[self.draw.reserve(self.size) :]
        for i in range(len(y)):
            gene = x[i] + self.snap((radius + share * widths[i]) * noise[i])
            y[i] = min(max(gene, lower[i]), upper[i]) if clip else gene
        if not clip:
            self.fold(y)

    @kernel
    def fold(self, x: Point) -> None:
        for i in range(len(x)):
            offset, width = x[i] - self.lower[i], self.upper[i] - self.lower[i]
            if 0 <= offset <= width:
                continue
            if width == 0:
                offset = 0
            elif self.boundary == WRAP:
                offset %= width + self.spacing
            else:
                offset = width - abs(offset % (2 * width) - width)
            x[i] = min(self.lower[i] + offset, self.upper[i])

    @inlined
    def contains(self, x: Point) -> bool:
        inside = True
        for i in range(self.size):
            inside &= self.lower[i] <= x[i] <= self.upper[i]
        return inside


class IntegerRun(BoxRun):
    @inlined
    def randomize(self, x: Point) -> None:
        for i in range(self.size):
            x[i] = self.lower[i] + self.draw.index(self.upper[i] - self.lower[i] + 1)

    @inlined
    def snap(self, step: float) -> Any:
        bounded = min(max(step, -LONGEST_STEP), LONGEST_STEP)
        return np.float64(bounded + ROUNDER).view(np.int64) - ROUNDER_BITS


class RealRun(BoxRun):
    gene = np.float64

    @inlined
    def randomize(self, x: Point) -> None:
        for i in range(self.size):
            x[i] = self.lower[i] + self.draw.uniform() * self.widths[i]

    @inlined
    def snap(self, step: float) -> Any:
        return step
