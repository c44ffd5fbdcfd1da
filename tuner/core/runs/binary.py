"""Moves on bit strings, which are held a byte a bit."""

import math

import numpy as np
from numpy.typing import NDArray

from tuner.core.compiled import inlined, kernel
from tuner.core.errors import RunError
from tuner.core.layout import call_native
from tuner.core.problem import Point
from tuner.core.runs.base import Run, copy

LOW_BITS = np.uint64(0x0101010101010101)


class BinaryRun(Run):
    gene = np.int8

    @kernel
    def randomize(self, x: Point) -> None:
        if x.itemsize != 1:
            raise RunError("run.randomize needs a point made by run.random_point or run.new_points")
        # One word fills 64 genes, eight at a time.
        blocks = self.size // 64
        eights = x[: 64 * blocks].view(np.uint64)
        for block in range(blocks):
            word = self.draw.word()
            for shift in range(8):
                eights[8 * block + shift] = (word >> np.uint64(shift)) & LOW_BITS
        word, rest = self.draw.word(), x[64 * blocks :]
        for i in range(len(rest)):
            rest[i] = (word >> np.uint64(i)) & np.uint64(1)

    @kernel
    def perturb(self, x: Point, step: float) -> None:
        """Flip each bit with probability `step`, skipping straight from one flip to the next."""
        if step <= 0:
            return
        mean_gap = -1 / math.log1p(-min(step, 1.0))
        i = np.floor(mean_gap * self.draw.exponential())
        while i < self.size:
            x[int(i)] ^= 1
            i += 1 + np.floor(mean_gap * self.draw.exponential())

    @inlined
    def step(self, x: Point, radius: float) -> None:
        """Flip one random bit, and |radius * Cauchy| more."""
        copy(x, self.candidate)
        for _ in range(int(min(1 + abs(radius * self.draw.cauchy()), self.size))):
            self.candidate[self.draw.index(self.size)] ^= 1

    @kernel
    def evaluate_flips(self, x: Point, values: NDArray[np.float64]) -> None:
        """Evaluate every one-bit neighbour of `x`, in order. Those past the end are left as inf."""
        neighbour, sign, known_in = self.candidate, self.sign, -1
        copy(x, neighbour)
        for i in range(self.size):
            if self.done:
                values[i] = math.inf
                continue
            if self.flips and known_in != self.period:
                known_in = self.period
                seen = self.as_seen(neighbour, self.spare)
                call_native(self.flips, seen, self.data, values[i:], i)
            if self.flips and sign * values[i] >= self.best:
                values[i] *= sign
                self.count()
            else:
                neighbour[i] ^= 1
                values[i] = self.evaluate(neighbour)
                neighbour[i] ^= 1

    @inlined
    def contains(self, x: Point) -> bool:
        bits = np.int8(0)
        for i in range(len(x)):
            bits = np.int8(bits | x[i])
        if bits != 0 and bits != 1:
            raise RunError("run.evaluate was given a point with a gene other than 0 or 1")
        return True
