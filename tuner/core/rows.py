"""Every cell of a delimited text file or of a workbook's sheet, before any header is sought."""

import re
import warnings
import zipfile
from array import array
from collections.abc import Iterable, Iterator, Sequence
from io import BytesIO, RawIOBase
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tuner.core.errors import TunerError, choose
from tuner.core.numerals import is_ambiguous, is_number, mark_shown_by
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
_PIECE = 2**16  # characters that are handed to pandas at a time


Codes = NDArray[np.int64]  # each row's group, numbered from 0 in order of appearance


class Column(NamedTuple):
    """A column's distinct cells, and each row's position among them."""

    codes: Codes
    levels: Sequence[Any]  # text without spaces at either end, or numbers that the parser has read

    @classmethod
    def of(cls, cells: Any) -> "Column":
        import pandas as pd

        codes, levels = pd.factorize(np.array(cells, object) if isinstance(cells, list) else cells)
        empty = codes < 0  # among numbers, an empty cell is NaN, whose code is -1
        codes[empty] = len(levels)
        return cls(codes, levels.tolist() + [""] * bool(empty.any()))

    @classmethod
    def of_numbers(cls, numbers: NDArray[Any]) -> "Column":
        """Results and seeds are mostly distinct, which sorting shows faster than hashing does."""
        ordered = np.sort(numbers)  # with any NaN last
        if (ordered[1:] > ordered[:-1]).all() and np.isfinite(ordered[-1:]).all():
            return cls(np.arange(len(numbers)), array(numbers.dtype.char, numbers.tobytes()))
        return cls.of(numbers)

    def cell(self, row: int) -> str:
        return str(self.levels[self.codes[row]])

    def holds(self, cell: str) -> NDArray[np.bool_]:
        return np.equal(self.codes, self.levels.index(cell) if cell in self.levels else -1)

    def take(self, rows: NDArray[Any] | slice) -> "Column":
        codes, kept = Column.of(self.codes[rows])
        return Column(codes, [self.levels[code] for code in kept])

    def renamed(self, levels: Iterable[Any]) -> "Column":
        """Levels that get the same name become one."""
        if (levels := list(levels)) == self.levels:
            return self
        merged = Column.of(levels)
        return Column(merged.codes[self.codes], merged.levels)


class Rows(NamedTuple):
    columns: list[Column]  # with "" beyond a row's length
    lengths: NDArray[np.int64]
    lines: NDArray[np.int64]  # where each row starts in the file

    def row(self, row: int) -> list[str]:
        return [column.cell(row) for column in self.columns[: self.lengths[row]]]

    def take(self, rows: NDArray[Any] | slice) -> "Rows":
        return Rows([it.take(rows) for it in self.columns], self.lengths[rows], self.lines[rows])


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


class Delimited:
    """A text file with a separator between its cells."""

    def __init__(self, path: Path, text: str) -> None:
        head = list(islice(filter(str.strip, lines_of(text)), HEAD))
        self.path, self.separator = path, _separator(head)
        split = None if self.separator == " " else self.separator
        self._width = max((len(line.split(split)) for line in head), default=1)
        self._ending = f"{self.separator}{_END}\n"
        if not text.endswith("\n") or text.endswith("\n\n"):
            text = text.rstrip("\n") + "\n"
        self._text, self._count = text.replace(_END, "") if _END in text else text, text.count("\n")

    def rows(self, line: int = 1, limit: int | None = None, like: Sequence[Any] = ()) -> Rows:
        """The rows from a line on. Rows that they are `like` show how to parse them quickly."""
        if self.separator == ";" or any("," in cell for cells in like for cell in cells):
            like = ()  # 1.000 may be a thousand
        types = dict(enumerate(map(_type_of, zip_longest(*like, fillvalue=""))))
        while True:
            _check_shape(self.path, self._count, self._width)
            try:
                columns = self._parse(line, limit, types)
            except (ValueError, OverflowError):  # a word further down in a column of numbers
                columns = self._parse(line, limit, types := {})
            lengths = np.full(len(columns[0].codes), -1)
            texts = [c for c in range(len(columns)) if types.get(c, object) is object]
            for column in (c for c in texts if _END in columns[c].levels):
                lengths[columns[column].holds(_END)] = column
            if lengths.min(initial=0) >= 0:
                break
            self._width *= 2  # a row below the head is longer
        spans = np.ones(len(lengths), np.int64)  # in lines
        for column in texts:
            codes, cells = columns[column]
            if "\n" in "".join(cells):
                cells = [cell.replace(self._ending, "\n") for cell in cells]
                spans += np.array([cell.count("\n") for cell in cells])[codes]
            columns[column] = columns[column].renamed(it.strip() * (it != _END) for it in cells)
        return Rows(columns, lengths, spans.cumsum() - spans + line)

    def _parse(self, line: int, limit: int | None, types: dict[int, Any]) -> list[Column]:
        import pandas as pd

        names, start = range(self._width + 1), 0
        for _ in range(line - 1):
            start = self._text.index("\n", start) + 1
        header = self.separator.join(map(str, names)) + "\n"
        pieces = (
            self._text[at : at + _PIECE].encode().replace(b"\n", self._ending.encode())
            for at in range(start, len(self._text), _PIECE)
        )
        try:
            frame = pd.read_csv(
                _Stream(chain([header.encode()], pieces)),
                sep=r"\s+" if self.separator == " " else self.separator,
                nrows=limit,
                usecols=names,
                index_col=False,
                dtype={str(column): types.get(column, object) for column in names},
                na_values={str(column): [""] for column in types if types[column] is float},
                keep_default_na=False,
                skipinitialspace=True,
            )
        except pd.errors.ParserError as error:
            if row := re.search(r"inside string starting at row (\d+)", str(error)):
                message = "a cell does not end. Is a closing quote missing?"
                raise error_at(self.path, line - 1 + int(row[1]), message) from None
            raise TunerError(f"{self.path} is not a table: {error}") from None
        return [
            Column.of_numbers(cells.to_numpy()) if cells.dtype.kind in "if" else Column.of(cells)
            for _, cells in frame.items()
        ]


class _Stream(RawIOBase):
    """Pieces as one file, which spares two copies of a large text."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._rest = pieces, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._pieces, b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size


def _type_of(cells: Sequence[str]) -> Any:
    """How pandas should read a column that starts so. Text for each number takes most time."""
    if all(re.fullmatch(r"0|-?[1-9][0-9]*", cell) for cell in cells):
        return int
    measured = 2 * len(set(cells)) > len(cells)  # a setting keeps its spelling: 1 is not 1.0
    return float if measured and set(map(mark_shown_by, cells)) - {None} == {"."} else object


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
    columns = [Column.of(list(map(_cell_text, cells))) for cells in zip_longest(*rows)]
    return sheet, Rows(columns, np.full(len(rows), len(columns)), np.arange(len(rows)) + 1)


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
    text = "" if value is None else str(value).strip()
    # A fourth decimal keeps a true number from being taken for grouped thousands.
    return text + "0" if isinstance(value, float) and is_ambiguous(text) else text
