"""Numbers as people write them: with a decimal comma, grouped thousands or a typeset minus."""

import re
from typing import Literal

DecimalMark = Literal[".", ","]

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "-", "--", "\u2013"})

_SIGNS = str.maketrans("\u2212\uff0d\uff0e\xa0\u202f\u2019", "--.  '") | {ord("\u221e"): "inf"}
_EXPONENT = r"(?:[eE][-+]?\d+)?"
_GROUPED = r"[1-9]\d{{0,2}}(?:[{} ']\d{{3}})+"
_WRITTEN_WITH = {
    mark: re.compile(rf"[-+]?(?:{_GROUPED.format(other)}|\d*)(?:[{mark}]\d*)?{_EXPONENT}")
    for mark, other in (".,", ",.")
}
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_NUMBER = rf"(?:[-+\u2212]?\d[\d.,]*+{_EXPONENT}|-?(?i:nan|inf)\b)"
_UNIT = r"(?:[%$€£¥]|[^\W\d_]{1,7})?"
_MARKED = re.compile(
    rf"\*{{0,2}}(?P<sign>[$€£¥]?)\s?(?P<number>{_NUMBER})\s?(?P<unit>{_UNIT})[*†‡]{{0,3}}"
    rf"(?:\s?(?:\(?±|\(?\+/?-|\()\s?{_NUMBER}\s?(?P<last_unit>{_UNIT})\)?)?[*†‡]{{0,3}}"
)


def is_ambiguous(text: str) -> bool:
    """Whether it is like 1,234, whose mark may be decimal or may group thousands."""
    return _EITHER_WAY.fullmatch(text.translate(_SIGNS)) is not None


def mark_shown_by(text: str) -> DecimalMark | None:
    """The decimal mark that the writer of this number must have used, if it shows."""
    point, comma = (_WRITTEN_WITH[mark].fullmatch(text.translate(_SIGNS)) for mark in ".,")
    if bool(point) == bool(comma) or not is_number(text):
        return None
    return "." if point else ","


def plain(text: str, mark: DecimalMark) -> str:
    """The number as Python writes it. The mark decides only what the text leaves open."""
    text = text.translate(_SIGNS)
    for decimal, thousands in (".,", ",.") if mark == "." else (",.", ".,"):
        if _WRITTEN_WITH[decimal].fullmatch(text):
            return re.sub(f"[{thousands} ']", "", text).replace(decimal, ".")
    return text


def to_float(text: str, mark: DecimalMark = ".") -> float | None:
    """The number that the text spells, or None."""
    try:
        return None if "_" in text else float(plain(text, mark))
    except ValueError:
        return None


def is_number(text: str) -> bool:
    return to_float(text) is not None


def without_marks(text: str) -> tuple[str, str]:
    """The number and its unit in a cell such as `$5`, `**80.1%**`, `426*` or `1.5 ± 0.1 s`."""
    if is_number(text) or not (match := _MARKED.fullmatch(text)):
        return text, ""
    return match["number"], match["sign"] or match["unit"] or match["last_unit"] or ""
