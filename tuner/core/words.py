"""Phrases that notes, errors and reports share."""


def counted(amount: float, singular: str, plural: str = "") -> str:
    """'1 run', '22,000 runs'."""
    return f"{amount:,.0f} {singular if amount == 1 else plural or singular + 's'}"
