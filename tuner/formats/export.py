"""Write a frame as CSV, TSV or xlsx, so that each cell is read back as what it was.

As in a spreadsheet, an apostrophe in front of a cell says that the rest is text, and no formula.
"""

from __future__ import annotations

import csv
import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tuner.core.errors import TunerError
from tuner.core.numerals import is_number, to_float
from tuner.core.output import replacing
from tuner.core.results import Value

if TYPE_CHECKING:
    import pandas as pd

SEPARATORS = {".csv": ",", ".tsv": "\t"}
MAX_SHEET_ROWS = 1_048_575  # Excel's limits, less the header
MAX_SHEET_COLUMNS = 16_384
_ALWAYS_TEXT = ("problem", "heuristic")
_FORMULA_STARTS = ("=", "+", "-", "@")
_BOOLEANS = {"true": True, "false": False}
ABSENT = ("", "na", "n/a", "nan")


def protect(text: str, *, typed: bool, formulas: bool) -> str:
    """Put an apostrophe before text that would not be read back as the same text.

    `typed`: its column may also hold numbers. `formulas`: the format cannot mark text itself.
    """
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
    """The value in a cell; None if the parameter does not apply. A list such as 64,32 is text."""
    if cell.lower() in ABSENT:
        return None
    if cell.lower() in _BOOLEANS:
        return _BOOLEANS[cell.lower()]
    if cell.removeprefix("-").isdecimal() and len(cell) < 100:
        return int(cell)
    number = None if "," in cell else to_float(cell)
    return restore(cell) if number is None else number


def write_table(frame: pd.DataFrame, path: Path, force: bool = False) -> None:
    """Write the frame in the format that the suffix names."""
    suffix = path.suffix.lower()
    if suffix not in (*SEPARATORS, ".xlsx"):
        raise TunerError(f"Cannot write a table as '{path.name}'. End it in .csv, .tsv or .xlsx.")
    frame = _protected(frame, formulas=suffix in SEPARATORS)
    with replacing(path, force) as draft:
        if suffix in SEPARATORS:
            _write_text(frame, draft, SEPARATORS[suffix])
        else:
            _write_workbook(frame, draft)


def _write_text(frame: pd.DataFrame, path: Path, separator: str) -> None:
    # The csv module quotes only its own line end, but readers also end a row at a bare "\r".
    texts = [frame.columns, *(it.unique() for _, it in frame.items() if it.dtype.kind == "O")]
    has_return = any("\r" in str(text) for column in texts for text in column)
    frame.to_csv(
        path,
        sep=separator,
        index=False,
        lineterminator="\n",
        errors="backslashreplace",
        quoting=csv.QUOTE_NONNUMERIC if has_return else csv.QUOTE_MINIMAL,
    )


def _protected(frame: pd.DataFrame, formulas: bool) -> pd.DataFrame:
    changed = {}
    for name, column in frame.items():
        if column.dtype.kind != "O":
            continue
        typed = name not in _ALWAYS_TEXT
        texts = (value for value in column.unique() if isinstance(value, str))
        safe = {text: protect(text, typed=typed, formulas=formulas) for text in texts}
        if any(text != spelled for text, spelled in safe.items()):
            changed[str(name)] = np.array([safe.get(value, value) for value in column], object)
    frame = frame.assign(**changed)
    return frame.rename(columns=lambda name: protect(name, typed=False, formulas=formulas))


def _write_workbook(frame: pd.DataFrame, path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    if len(frame) > MAX_SHEET_ROWS or frame.shape[1] > MAX_SHEET_COLUMNS:
        raise TunerError(
            f"A sheet cannot hold {len(frame):,} rows of {frame.shape[1]:,} columns. Write a .csv."
        )

    def cell(value: Any) -> Any:
        """Text is marked as text, and a number keeps the 17th digit that openpyxl would drop."""
        if not isinstance(value, str | float):
            return value
        made = WriteOnlyCell(
            sheet, ILLEGAL_CHARACTERS_RE.sub(lambda c: repr(c[0])[1:-1], str(value))
        )
        made.data_type = "n" if isinstance(value, float) and math.isfinite(value) else "s"
        return made

    with path.open("wb") as file:
        book = Workbook(write_only=True)
        sheet = book.create_sheet("table")
        sheet.freeze_panes = "A2"
        sheet.append(list(map(cell, frame.columns)))
        for row in frame.astype(object).where(frame.notna(), None).itertuples(index=False):
            sheet.append(list(map(cell, row)))
        book.save(file)
