"""What each layout of a knapsack file is read into."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from tuner_problems.readers.lines import Line

Layout = Literal["profit weight", "weight profit"]

MAX_ITEMS = 1_000_000
ASK_FOR_LAYOUT = 'Set layout = "profit weight" or layout = "weight profit".'


class Items(NamedTuple):
    lines: Sequence[int]  # where each item is in the file
    profits: Sequence[float]
    weights: Sequence[float]
    capacity: float | None
    optimum: float | None = None

    def laid_out(self, layout: Layout | None) -> "Items":
        """The items, if they were read as `profit weight` from a file with this layout."""
        if layout == "weight profit":
            return self._replace(profits=self.weights, weights=self.profits)
        return self


def capacity_in(line: Line, word: str) -> float:
    if (capacity := line.value(word)) < 0:
        raise line.error(f"the capacity is {word}, but it cannot be negative.")
    return capacity
