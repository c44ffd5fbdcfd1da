"""Phrases that notes, errors and reports share."""

MOST_IN_FULL = 6  # parameters that name a configuration; more would not fit on a line


def counted(amount: float, singular: str, plural: str = "") -> str:
    """'1 run', '22,000 runs'."""
    return f"{amount:,.0f} {singular if amount == 1 else plural or singular + 's'}"
