"""Lines of numbers separated by spaces, as instance files have them."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tuner.core.errors import TunerError
from tuner.core.numerals import is_ambiguous, to_float
from tuner.core.text import error_at, lines_of, quoted

MAX_MAGNITUDE = 2**63  # beyond it, whole numbers and sums of squares are no longer safe


class Line(NamedTuple):
    path: Path
    number: int
    text: str

    def error(self, message: str) -> TunerError:
        return error_at(self.path, self.number, message)

    def numbers(self, *names: str) -> list[float]:
        """Its numbers. Given names, there must be one for each."""
        words = self.text.split()
        if names and len(words) != len(names):
            raise self.error(f"expected '{' '.join(names)}', but found {quoted(self.text)}.")
        return [self.value(word) for word in words]

    def value(self, word: str) -> float:
        """An int if it is written as one, so that no digit of a large one is lost."""
        if word.isdecimal() and len(word) < 19:
            return int(word)
        value = to_float(word)
        if value is None or not math.isfinite(value):
            raise self.error(f"{quoted(word)} is not a number.")
        if "," in word and is_ambiguous(word):
            raise self.error(
                f"{quoted(word)} may have decimals or grouped thousands. "
                "Write numbers with a decimal point and without grouping."
            )
        if abs(value) >= MAX_MAGNITUDE:
            raise self.error(f"{quoted(word)} is too large; the limit is 2^63. Scale the numbers.")
        return int(word) if word.isdecimal() and len(word) < 20 else value

    def amount(self, word: str, what: str, limit: int) -> int:
        value = self.value(word)
        if value % 1 or value < 1:
            raise self.error(f"the number of {what} must be whole and positive, not {word}.")
        if value > limit:
            raise self.error(f"{value:,.0f} {what} are more than the limit of {limit:,}.")
        return int(value)


def numbered_lines(path: Path, text: str, start: int = 0) -> Iterator[Line]:
    """The lines, without blank ones and comments."""
    for number, line in enumerate(lines_of(text, start), text.count("\n", 0, start) + 1):
        if content := line.partition("#")[0].strip().strip("\x1a"):  # DOS's end of file
            yield Line(path, number, content)
