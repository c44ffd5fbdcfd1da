"""Random draws that compile inline, several times faster than a call into numpy's Generator."""

import math

import numpy as np
from numpy.typing import NDArray

from tuner.core.compiled import inlined, kernel
from tuner.core.struct import Reals, Struct, Words

# tan(pi t) = t P(t^2) / (1/4 - t^2) on (-1/2, 1/2), to a relative 2e-9. P interpolates at Chebyshev
# nodes; unlike tan it vectorises, and it gives the same bits on every machine.
TANGENT = (
    -0.0139749766774,
    -0.0212805218362,
    -0.0528015295076,
    -0.134759578048,
    -0.557736475739,
    0.785398164135,
)


@inlined
def scramble(counter: int) -> np.uint64:
    """The counter-th output of SplitMix64 (Steele, Lea and Flood, 2014)."""
    z = np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


class Draws(Struct):
    """A SplitMix64 stream."""

    counter: int
    stock: Reals  # Cauchy deviates, made in bulk
    bits: Words  # what the stock is made from, 32 bits a deviate
    used: int

    @classmethod
    def with_stock(cls, size: int) -> "Draws":
        return cls(stock=np.empty(2 * max(128, size)), bits=np.empty(max(128, size), np.uint64))

    @inlined
    def seed(self, seed: int) -> None:
        self.counter = int(np.int64(scramble(seed) >> np.uint64(2)))
        self.used = len(self.stock)

    @inlined
    def word(self) -> np.uint64:
        """64 random bits."""
        self.counter += 1
        return scramble(self.counter)

    @inlined
    def fill(self, words: NDArray[np.uint64]) -> None:
        first = self.counter + 1
        for i in range(len(words)):
            words[i] = scramble(first + i)
        self.counter += len(words)

    @inlined
    def uniform(self) -> float:
        """A real number in (0, 1)."""
        return (np.int64(self.word() >> np.uint64(12)) + 0.5) * 2.0**-52

    @inlined
    def index(self, count: int) -> int:
        """One of 0 .. count - 1."""
        return int(self.uniform() * count)

    @inlined
    def exponential(self) -> float:
        return -math.log(self.uniform())

    @inlined
    def cauchy(self) -> float:
        return self.stock[self.reserve(1)]  # type: ignore[no-any-return]

    @inlined
    def reserve(self, count: int) -> int:
        """Where `count` unused deviates start in the stock; at most one a gene."""
        if self.used + count > len(self.stock):
            self.restock()
        self.used += count
        return self.used - count

    @kernel
    def restock(self) -> None:
        self.fill(self.bits)
        stock, halves = self.stock, self.bits.view(np.int32)
        for i in range(len(stock)):
            t = (halves[i] + 0.5) * 2.0**-32
            polynomial = 0.0
            for coefficient in TANGENT:
                polynomial = polynomial * (t * t) + coefficient
            stock[i] = t * polynomial / ((0.5 - t) * (0.5 + t))
        self.used = 0
