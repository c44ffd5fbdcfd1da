"""Phrases that notes, errors and reports share."""

from collections.abc import Iterable
from itertools import islice

MOST_NAMED = 5  # in a message that lists names
MOST_IN_FULL = 6  # parameters that name a configuration; more would not fit on a line


def counted(amount: float, singular: str, plural: str = "") -> str:
    """'1 run', '22,000 runs'."""
    return f"{amount:,.0f} {singular if amount == 1 else plural or singular + 's'}"


def first_few(
    names: Iterable[str], total: int | None = None, most: int = MOST_NAMED, separator: str = ", "
) -> str:
    """'a, b, c, d, e and 2 more'. With their `total`, only the names that are shown are read."""
    names = list(names if total is None else islice(names, most))
    rest = (total or len(names)) - most
    return separator.join(names[:most]) + f" and {rest:,} more" * (rest > 0)
