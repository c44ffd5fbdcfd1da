"""Text in an exported table: never run as a formula, and never read back as something else.

As in a spreadsheet, an apostrophe in front of a cell says that the rest is text.
"""

from tuner.core.numerals import is_number, to_float
from tuner.core.results import Value

_FORMULA_STARTS = ("=", "+", "-", "@")
_BOOLEANS = {"true": True, "false": False}
ABSENT = ("", "na", "n/a", "nan")


def protect(text: str, *, typed: bool, formulas: bool) -> str:
    """`typed`: its column may also hold numbers. `formulas`: the format cannot mark text itself."""
    if (
        text != text.strip()
        or text.startswith("'")
        or (formulas and text.startswith(_FORMULA_STARTS))
        or (typed and (is_number(text) or text.lower() in (*_BOOLEANS, *ABSENT)))
    ):
        # A second apostrophe keeps spaces at the end from being trimmed.
        return f"'{text}'" if text[-1:].isspace() or text.endswith("'") else f"'{text}"
    return text


def restore(cell: str) -> str:
    return cell[1:].removesuffix("'") if cell.startswith("'") else cell


def parameter_value(cell: str) -> Value | None:
    """None for a parameter that does not apply. A list such as 64,32 is text."""
    if cell.lower() in ABSENT:
        return None
    if cell.lower() in _BOOLEANS:
        return _BOOLEANS[cell.lower()]
    if cell.removeprefix("-").isdecimal() and len(cell) < 100:
        return int(cell)
    number = None if "," in cell else to_float(cell)
    return restore(cell) if number is None else number
