"""Moves on permutations of 0 .. size - 1, read as closed tours. The basic move is 2-opt."""

import numpy as np

from tuner.core.compiled import inlined, kernel
from tuner.core.errors import RunError
from tuner.core.layout import call_native
from tuner.core.problem import Point, Problem, Stop
from tuner.core.runs.base import Run, copy
from tuner.core.struct import Integers

MOST_REPEATS = 0.9  # the highest chance that `perturb` goes on to another move


class PermutationRun(Run):
    neighbours: Integers  # `nearest` cities for each city, or none
    nearest: int
    position: Integers  # of each city in the tour last moved; checked before use
    seen: Integers
    first: int  # the move in hand reverses the positions from first to last
    last: int

    def __init__(self, problem: Problem, stop: Stop) -> None:
        super().__init__(problem, stop)
        self.upper = np.full(self.size, self.size - 1)
        self.position, self.seen = np.zeros((2, self.size), np.int64)
        if problem.neighbours is not None:
            self.neighbours, self.nearest = problem.neighbours, problem.neighbours.shape[1]

    @kernel
    def randomize(self, x: Point) -> None:
        for i in range(self.size):
            j = self.draw.index(i + 1)
            x[i] = x[j]
            x[j] = i

    @kernel
    def perturb(self, x: Point, step: float) -> None:
        """One 2-opt move, and with probability `step` another, and so on."""
        while True:
            self.choose_move(x)
            self.take_move(x)
            if self.draw.uniform() >= min(step, MOST_REPEATS):
                return

    @kernel
    def cross(self, mother: Point, father: Point, child: Point) -> None:
        """Order crossover: a stretch of the mother stays; the rest take the father's order."""
        i, j = self.draw.index(self.size), self.draw.index(self.size)
        first, last, taken = min(i, j), max(i, j), self.seen
        for k in range(self.size):
            taken[mother[k]] = first <= k <= last
            child[k] = mother[k]
        free = 0
        for city in father:
            if not taken[city]:
                free = last + 1 if free == first else free
                child[free] = city
                free += 1

    @inlined
    def try_move(self, x: Point, value: float, radius: float) -> float:
        """One 2-opt move, in constant time if distances are symmetric. `radius` plays no part."""
        self.choose_move(x)
        if self.distance and not self.done:
            estimate = value + self.sign * self.length_gained(x)
            if estimate >= self.best:  # a new best is evaluated in full, free of built-up rounding
                self.count()
                return estimate
        copy(x, self.candidate)
        self.reverse(self.candidate, False)
        return self.evaluate(self.candidate)

    @inlined
    def take_move(self, x: Point) -> None:
        self.reverse(x, True)

    @inlined
    def choose_move(self, x: Point) -> None:
        """Pick the stretch whose reversal puts a random city beside one of its nearest."""
        i = self.draw.index(self.size)
        if self.nearest:
            choice = self.draw.index(2 * self.nearest)
            j = self.locate(x, self.neighbours[x[i] * self.nearest + (choice >> 1)])
            after = choice & 1  # cut after both cities, or before both
            self.first, self.last = min(i, j) + after, max(i, j) + after - 1
        else:
            j = self.wrapped(i + 1 + self.draw.index(self.size - 1))
            self.first, self.last = min(i, j), max(i, j)

    @inlined
    def locate(self, x: Point, city: int) -> int:
        if x[self.position[city]] != city:
            for i in range(self.size):
                self.position[x[i]] = i
        return self.position[city]  # type: ignore[no-any-return]

    @inlined
    def length_gained(self, x: Point) -> float:
        a, b = x[self.first - 1], x[self.first]
        c, d = x[self.last], x[self.wrapped(self.last + 1)]
        return self.edge(a, c) + self.edge(b, d) - (self.edge(a, b) + self.edge(c, d))

    @inlined
    def edge(self, a: int, b: int) -> float:
        return call_native(self.distance, np.int64(a), np.int64(b), self.data)

    @inlined
    def reverse(self, x: Point, track: bool) -> None:
        i, j, length = self.first, self.last, self.last - self.first + 1
        if self.distance and 2 * length > self.size:  # the rest of the tour gives the same cycle
            i, j, length = self.wrapped(j + 1), self.wrapped(i - 1 + self.size), self.size - length
        for _ in range(length // 2):
            x[i], x[j] = x[j], x[i]
            if track:
                self.position[x[i]], self.position[x[j]] = i, j
            i, j = self.wrapped(i + 1), self.wrapped(j - 1 + self.size)

    @inlined
    def wrapped(self, i: int) -> int:
        return i - self.size if i >= self.size else i

    @kernel
    def contains(self, x: Point) -> bool:
        seen = self.seen
        for i in range(self.size):
            seen[i] = False
        for city in x:
            if not 0 <= city < self.size or seen[city]:
                raise RunError("run.evaluate was given something other than a permutation")
            seen[city] = True
        return True
