"""Moves on integer and real domains: a Cauchy step on every gene, then the boundary rule."""

import numpy as np

from tuner.core.compiled import inlined, kernel
from tuner.core.problem import Point, Problem, Stop
from tuner.core.runs.base import CLIP, WRAP, Run
from tuner.core.struct import Reals


class BoxRun(Run):
    low: Reals  # the bounds as floats, in which steps are taken
    high: Reals
    spacing: float  # between neighbouring values of a gene

    def __init__(self, problem: Problem, stop: Stop) -> None:
        super().__init__(problem, stop)
        self.low, self.high = self.lower, self.upper
        self.spacing = float(problem.domain.kind == "integer")

    def snap(self, step: float) -> float:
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
        low, high, noise = self.low, self.high, self.draw.stock[self.draw.reserve(self.size) :]
        clip = self.boundary == CLIP
        for i in range(self.size):
            scale = radius + share * (high[i] - low[i])
            gene = x[i] + self.snap(scale * noise[i])
            if not clip and not low[i] <= gene <= high[i]:
                gene = low[i] + self.fold(gene - low[i], high[i] - low[i])
            y[i] = min(max(gene, low[i]), high[i])

    @kernel
    def fold(self, offset: float, width: float) -> float:
        if width == 0:
            return 0.0
        if self.boundary == WRAP:
            return offset % (width + self.spacing)
        return width - abs(offset % (2 * width) - width)

    @inlined
    def contains(self, x: Point) -> bool:
        inside = True
        for i in range(self.size):
            inside &= self.low[i] <= x[i] <= self.high[i]
        return inside


class IntegerRun(BoxRun):
    @inlined
    def randomize(self, x: Point) -> None:
        for i in range(self.size):
            x[i] = self.lower[i] + self.draw.index(self.upper[i] - self.lower[i] + 1)

    @inlined
    def snap(self, step: float) -> float:
        return np.rint(step)  # type: ignore[no-any-return]


class RealRun(BoxRun):
    gene = np.float64

    @inlined
    def randomize(self, x: Point) -> None:
        for i in range(self.size):
            x[i] = self.low[i] + self.draw.uniform() * (self.high[i] - self.low[i])

    @inlined
    def snap(self, step: float) -> float:
        return step
