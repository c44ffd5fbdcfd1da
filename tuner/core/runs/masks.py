"""Yang's XOR generator: the mask of each period, made from the change seed alone."""

import numpy as np

from tuner.core.compiled import inlined, kernel
from tuner.core.problem import Point, Problem, Stop, Xor
from tuner.core.runs.base import copy
from tuner.core.runs.draws import Draws, scramble
from tuner.core.runs.dynamic import DynamicRun
from tuner.core.struct import Genes, Struct


class Masks(Struct):
    """Each change XORs a template into the mask. K templates, used in turn, give 2K states."""

    gene = np.int8
    current: Genes
    state: Genes  # the mask without noise
    templates: int
    template_bits: int
    noise_bits: int
    seed: int
    draw: Draws

    @classmethod
    def of(cls, changes: Xor, size: int) -> "Masks":
        return cls(
            current=np.zeros(size),
            state=np.zeros(size),
            templates=changes.states // 2 if changes.states else changes.periods,
            template_bits=int(round(changes.severity * size, 9)),
            noise_bits=int(round(changes.noise * size, 9)),
            draw=Draws(),
        )

    @inlined
    def begin(self, seed: int) -> None:
        self.seed = np.int64(scramble(seed))  # type: ignore[assignment]
        for i in range(len(self.state)):
            self.state[i] = self.current[i] = 0

    @kernel
    def advance(self, period: int) -> None:
        self.flip(self.state, self.template_bits, 2 * ((period - 1) % self.templates))
        copy(self.state, self.current)
        if self.noise_bits and period >= 2 * self.templates:
            self.flip(self.current, self.noise_bits, 2 * period + 1)

    @kernel
    def flip(self, mask: Point, count: int, label: int) -> None:
        """Flip exactly `count` random bits, the same ones for the same label."""
        self.draw.seed(self.seed ^ label)
        for i in range(len(mask)):
            chosen = self.draw.index(len(mask) - i) < count
            mask[i] ^= chosen
            count -= chosen


class MaskedRun(DynamicRun):
    """The objective stays as it is, and is given each point XORed with the period's mask."""

    masks: Masks

    def __init__(self, problem: Problem, stop: Stop) -> None:
        super().__init__(problem, stop)
        assert isinstance(problem.changes, Xor)
        self.masks = Masks.of(problem.changes, self.size)

    @inlined
    def begin_environment(self, seed: int) -> None:
        self.masks.begin(seed)

    @inlined
    def next_environment(self) -> None:
        self.masks.advance(self.period)

    @inlined
    def as_seen(self, x: Point, spare: Point) -> Point:
        mask = self.masks.current
        for i in range(len(spare)):
            spare[i] = x[i] ^ mask[i]
        return spare
