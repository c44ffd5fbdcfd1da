"""Phrases that notes, errors and reports share."""

from collections.abc import Sequence

MOST_NAMED = 5  # in a message that lists names
MOST_IN_FULL = 6  # parameters that name a configuration; more would not fit on a line


def counted(amount: float, singular: str, plural: str = "") -> str:
    """'1 run', '22,000 runs'."""
    return f"{amount:,.0f} {singular if amount == 1 else plural or singular + 's'}"


def first_few(names: Sequence[str]) -> str:
    """'a, b, c, d, e and 2 more'."""
    rest = len(names) - MOST_NAMED
    return ", ".join(names[:MOST_NAMED]) + f" and {rest} more" * (rest > 0)
