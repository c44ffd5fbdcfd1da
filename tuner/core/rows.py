"""Every cell of a delimited text file or of a workbook's sheet, before any header is sought."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tuner.core.errors import TunerError, choose
from tuner.core.numerals import is_ambiguous, is_number
from tuner.core.text import MAX_BYTES, check_size, error_at, lines_of, read_bytes, read_text

MAX_ROWS = 5_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 100_000_000
HEAD = 100  # the rows that settle the separator, the header and the sheet
SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
UNSAVED = "=?"  # stands for a formula whose value is not in the workbook

# Formats that people offer as tables, by their suffixes or by how their text starts.
_BINARY = {
    "an old Excel workbook": ".xls",
    "an OpenDocument or Numbers spreadsheet": ".ods .numbers",
    "an archive": ".zip .gz .bz2 .xz .tar .7z",
    "a program's binary data": ".parquet .feather .pkl .pickle .npy .npz .mat .h5 .rds .rdata",
}
_MARKUP = {
    "JSON": r'\s*(?:\{\s*"|\[\s*[\[{])',
    "ARFF": r"(?:\s*+%[^\n]*+)*+\s*@relation",
    "HTML or XML": r"\s*<(?:\?xml|!doctype|html|table)",
    "LaTeX": r"(?s:.*?)\\begin\{(?:tabular|longtable)",
}

_END = "\x03"  # added to each line as a last cell, since pandas fills up short rows silently


class Rows(NamedTuple):
    cells: NDArray[np.object_]  # text, by row and column; "" beyond a row's length
    lengths: NDArray[np.int64]
    lines: NDArray[np.int64]  # where each row starts in the file

    def row(self, row: int) -> list[str]:
        return [cell.strip() for cell in self.cells[row, : self.lengths[row]]]

    def take(self, rows: slice | NDArray[np.bool_]) -> "Rows":
        return Rows(self.cells[rows], self.lengths[rows], self.lines[rows])


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in (".xlsx", ".xlsm")


def table_text(path: Path) -> str:
    """The text of a file, unless it is in a format that is not read."""
    kinds = [kind for kind, suffixes in _BINARY.items() if path.suffix.lower() in suffixes.split()]
    text = "" if kinds else read_text(path)
    kinds += [kind for kind, start in _MARKUP.items() if re.match(start, text[:20_000], re.I)]
    if kinds:
        raise TunerError(f"{path} is {kinds[0]}, which is not read. Save the table as CSV or xlsx.")
    return text


def _check_shape(path: Path, rows: int, columns: int) -> None:
    limits = {"lines": MAX_ROWS, "columns": MAX_COLUMNS, "cells": MAX_CELLS}
    for (name, limit), size in zip(limits.items(), (rows, columns, rows * columns), strict=True):
        if size > limit:
            raise TunerError(f"{path} has {size:,} {name}; the limit is {limit:,}.")


def text_rows(path: Path, text: str) -> tuple[str, Rows]:
    """The separator, and the rows."""
    text += "" if text.endswith("\n") else "\n"
    head = list(islice(filter(str.strip, lines_of(text)), HEAD))
    separator, count = _separator(head), text.count("\n")
    ending = f"{separator}{_END}\n"
    content = text.encode().replace(_END.encode(), b"").replace(b"\n", ending.encode())
    split = None if separator == " " else separator
    width = max((len(line.split(split)) for line in head), default=1)
    while True:
        _check_shape(path, count, width)
        cells = _parse(path, content, separator, width + 1)
        if (lengths := _remove_ends(cells)).min() >= 0:
            break
        width *= 2  # a row below the head is longer
    spans = np.ones(len(cells), np.int64)
    if len(cells) < count:  # some quoted cells hold line breaks
        for row, column in np.argwhere(np.frompyfunc(lambda cell: "\n" in cell, 1, 1)(cells)):
            cells[row, column] = cells[row, column].replace(ending, "\n")
            spans[row] += cells[row, column].count("\n")
    return separator, Rows(cells, lengths, spans.cumsum() - spans + 1)


def _separator(head: list[str]) -> str:
    if head and head[0][:5].lower() in [f"sep={mark}" for mark in SEPARATORS]:  # Excel's hint
        return head[0][4]
    body = [line[:1000] for line in head[len(head) // 2 :][-20:]]  # below any title
    marks = [mark for mark in SEPARATORS if 2 * sum(mark in line for line in body) > len(body)]
    marks = [mark for mark in marks if mark != " "] or marks or [","]
    if len(marks) == 1:
        return marks[0]
    from clevercsv.consistency import ConsistencyDetector
    from clevercsv.dialect import SimpleDialect

    # A comma beside another separator is most often a decimal one, so it loses a tie.
    dialects = [SimpleDialect(mark, '"', "") for mark in reversed(marks)]
    sample = "\n".join(line[:1000].rstrip("\n") for line in head[:30])
    scores = ConsistencyDetector(skip=False).compute_consistency_scores(sample, dialects)
    return str(max(dialects, key=lambda dialect: scores[dialect].Q or 0).delimiter)


def _parse(path: Path, content: bytes, separator: str, width: int) -> NDArray[np.object_]:
    """The first `width` cells of each row."""
    import pandas as pd

    header = separator.join(map(str, range(width))).encode() + b"\n"
    try:
        frame = pd.read_csv(
            BytesIO(header + content),
            sep=r"\s+" if separator == " " else separator,
            usecols=range(width),
            index_col=False,
            dtype=object,
            na_filter=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        if row := re.search(r"inside string starting at row (\d+)", str(error)):
            message = "a cell does not end. Is a closing quote missing?"
            raise error_at(path, int(row[1]), message) from None
        raise TunerError(f"{path} is not a table: {error}") from None
    return frame.to_numpy()


def _remove_ends(cells: NDArray[np.object_]) -> NDArray[np.int64]:
    """Empty the cells that mark the rows' ends, and give their positions; -1 where cut off."""
    lengths, rows = np.full(len(cells), -1), np.arange(len(cells))
    for column in reversed(range(cells.shape[1])):
        ends = cells[:, column][rows] == _END
        cells[:, column][rows[ends]], lengths[rows[ends]] = "", column
        rows = rows[~ends]
    return lengths


def workbook_rows(path: Path, sheet: str | None) -> tuple[str, Rows]:
    """The name and the rows of the sheet asked for, or else of the only one that holds numbers."""
    try:
        sheets = _open_sheets(path, formulas=False)
        tables = [name for name in sheets if _holds_table(sheets[name])] or list(sheets)[:1]
        several = f"{path} has tables on several sheets"
        alone = "For an instance, save its sheet as a file of its own."
        sheet = choose("sheet", sheet, list(sheets) if sheet else tables, several, alone)
        rows = list(_sheet_rows(path, sheets[sheet]))
        if any(None in row for row in rows):
            formulas = _open_sheets(path, formulas=True)[sheet].iter_rows(values_only=True)
            for row, written in zip(rows, formulas, strict=True):
                row[:] = [
                    UNSAVED if formula and value is None else value
                    for value, formula in zip(row, written, strict=True)
                ]
    except (TunerError, MemoryError):
        raise
    except Exception as error:  # openpyxl lets through whatever its parsers raise
        message = f"{path} is not a readable workbook ({error}). Save it again as xlsx or CSV."
        raise TunerError(message) from None
    width = max([1, *map(len, rows)])
    cells = np.full((len(rows), width), "", object)
    for position, row in enumerate(rows):
        cells[position, : len(row)] = list(map(_cell_text, row))
    return sheet, Rows(cells, np.full(len(rows), width), np.arange(len(rows)) + 1)


def _open_sheets(path: Path, formulas: bool) -> dict[str, Any]:
    import openpyxl

    content = BytesIO(read_bytes(path))
    check_size(path, sum(it.file_size for it in zipfile.ZipFile(content).infolist()), MAX_BYTES)
    with warnings.catch_warnings(action="ignore"):  # about styles, which we do not read
        book = openpyxl.load_workbook(content, read_only=True, data_only=not formulas)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some programs state them wrongly
    return {sheet.title: sheet for sheet in book.worksheets}


def _holds_table(sheet: Any) -> bool:
    rows = islice(sheet.iter_rows(values_only=True), HEAD)
    head = [list(filter(None, map(_cell_text, row))) for row in rows]
    return sum(len(row) > 1 for row in head) > 1 and any(any(map(is_number, row)) for row in head)


def _sheet_rows(path: Path, sheet: Any) -> Iterator[list[Any]]:
    width = 0
    for count, row in enumerate(sheet.iter_rows(), 1):
        _check_shape(path, count, width := max(width, len(row)))
        # A formula that gave empty text has no value either, but it has the type of text.
        yield ["" if cell.data_type == "str" else cell.value for cell in row]


def _cell_text(value: object) -> str:
    text = "" if value is None else str(value)
    # A fourth decimal keeps a true number from being taken for grouped thousands.
    return text + "0" if isinstance(value, float) and is_ambiguous(text) else text
