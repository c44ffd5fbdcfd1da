"""Write a frame as CSV, TSV or xlsx."""

from __future__ import annotations

import csv
import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tuner.core.errors import TunerError
from tuner.core.output import replacing
from tuner.formats.cells import protect

if TYPE_CHECKING:
    import pandas as pd

SEPARATORS = {".csv": ",", ".tsv": "\t"}
MAX_SHEET_ROWS = 1_048_575  # Excel's limits, less the header
MAX_SHEET_COLUMNS = 16_384
_ALWAYS_TEXT = ("problem", "heuristic")


def write_table(frame: pd.DataFrame, path: Path, force: bool = False) -> None:
    """The suffix picks the format."""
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
