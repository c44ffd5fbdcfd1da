"""A user's table, from CSV, TSV or xlsx: its header, and its columns as text or as numbers."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from statistics import median_high

import numpy as np
from numpy.typing import NDArray

from tuner.core import numerals
from tuner.core.errors import TunerError
from tuner.core.headers import with_joined_header
from tuner.core.numerals import DecimalMark, is_ambiguous, is_number, mark_shown_by
from tuner.core.rows import HEAD, SEPARATORS, Row, is_workbook, text_rows, workbook_rows
from tuner.core.text import error_at, quoted

MAX_COLUMNS = 20_000
MAX_CELLS = 100_000_000

TOTALS = frozenset({"total", "totals", "grandtotal", "sum"})

_END = "\0"  # of a cell. A column is kept as one string, a tenth the size of a list of cells.
_CELL = re.compile(r"[^\0]+")
_CHUNK = 100  # rows turned into columns at a time; many more would wake the garbage collector
_RULE = re.compile(r"[-=_:+|*`\s]*")  # a blank row, or one ruled off with dashes
_FOOTNOTE = re.compile(r"[*†‡]|(?:notes?|source) ?:", re.IGNORECASE)

# Searches of a packed column, so that only its odd cells are looked at one by one.
_UNUSUAL = re.compile(r"\0(?!-?+[0-9]++\.?+[0-9]*+(?:[eE][-+]?[0-9]+)?+\0)([^\0]*)(?=\0)")
_AMBIGUOUS = re.compile(r"\0(-?[1-9][0-9]{0,2}\.[0-9]{3})(?=\0)")
_SURE_POINT = re.compile(r"(?:^|\0)-?(?:0\.[0-9]+|[0-9]+\.(?:[0-9]{1,2}|[0-9]{4,}))(?:\0|$)")


def key_of(name: str) -> str:
    """A column's name without what varies between writers: case, spaces and punctuation."""
    return re.sub(r"[\s_.\-#()\[\]:]", "", unicodedata.normalize("NFKC", name).casefold())


@dataclass(frozen=True)
class Table:
    """Columns are given by position. Cells have no spaces at either end."""

    path: Path
    separator: str | None  # None in a workbook
    form: str  # for a reader: "separated by commas", or the sheet
    header: list[str]  # "" for a column without a name
    header_line: int
    lines: NDArray[np.int64]  # where each row is in the file
    skipped: list[Row]  # titles and comments
    packed: list[str]
    decimal: DecimalMark | None = None  # None: as the numbers show

    def __len__(self) -> int:
        return len(self.lines)

    def find(self, keys: Collection[str]) -> int | None:
        """The column that has one of these names."""
        found = [column for column, name in enumerate(self.header) if key_of(name) in keys]
        if len(found) > 1:
            names = " and ".join(quoted(self.header[column]) for column in found[:2])
            message = f"the columns {names} mean the same. Rename or remove one."
            raise error_at(self.path, self.header_line, message)
        return found[0] if found else None

    def cells(self, column: int) -> list[str]:
        return self.packed[column].split(_END)

    def take(self, rows: Sequence[int]) -> "Table":
        columns = map(self.cells, range(len(self.header)))
        packed = [_END.join([cells[row] for row in rows]) for cells in columns]
        return replace(self, lines=self.lines[rows], packed=packed)

    def with_cells(self, column: int, cells: list[str]) -> "Table":
        packed = [*self.packed[:column], _END.join(cells), *self.packed[column + 1 :]]
        return replace(self, packed=packed)

    def refuse_total(self) -> None:
        """For tables in which a row of sums would pass for one more item."""
        for column in range(len(self.header)):
            if key_of(label := self.packed[column].rpartition(_END)[2]) in TOTALS:
                raise self.error(-1, f"the row {quoted(label)} is a total. Remove it.")

    def error(self, row: int, message: str) -> TunerError:
        return error_at(self.path, int(self.lines[row]), message)

    def name(self, column: int) -> str:
        return f"column {quoted(self.header[column]) if self.header[column] else column + 1}"

    def is_numeric(
        self, column: int, if_empty: bool = False, missing: Collection[str] = ()
    ) -> bool:
        """Whether most of its first filled cells are numbers."""
        cells = (match[0] for match in _CELL.finditer(self.packed[column]))
        head = list(islice((cell for cell in cells if not _is_missing(cell, missing)), HEAD))
        return 2 * sum(map(is_number, head)) > len(head) if head else if_empty

    def numbers(self, column: int, missing: Collection[str] = ()) -> NDArray[np.float64]:
        """NaN where a cell is empty or says that it is missing, also by one of these words."""
        cells = self.numerals(column, missing)
        return np.fromiter(map(float, cells), np.float64, len(cells))

    def finite_numbers(self, column: int) -> NDArray[np.float64]:
        values = self.numbers(column)
        for row in np.flatnonzero(~np.isfinite(values))[:1]:
            cell = quoted(self.cells(column)[row])
            raise self.error(row, f"{self.name(column)} needs a number, but has {cell}.")
        return values

    def numerals(self, column: int, missing: Collection[str] = ()) -> list[str]:
        """The cells as `float` takes them, with every digit kept."""
        cells, packed = self.cells(column), self.packed[column]
        unusual = _UNUSUAL.findall(_END + packed + _END)
        if "." in packed and not _SURE_POINT.search(packed):
            unusual += _AMBIGUOUS.findall(_END + packed + _END)
        mark = self._mark(column, cells) if any(map(is_ambiguous, unusual)) else "."
        spelled = {}
        for cell in dict.fromkeys(unusual):
            spelled[cell] = "nan" if _is_missing(cell, missing) else numerals.plain(cell, mark)
            if "_" in cell or not _is_float(spelled[cell]):
                raise self.error(
                    cells.index(cell),
                    f"{quoted(cell)} in {self.name(column)} is not a number. Correct or empty it.",
                )
        return [spelled.get(cell, cell) for cell in cells] if spelled else cells

    def _mark(self, column: int, cells: list[str]) -> DecimalMark:
        """The decimal mark of a column that has a number like 1,234."""
        shown = _marks_in(cells) or self._marks_shown
        if self.decimal or len(shown) == 1:
            return self.decimal or min(shown)
        row = next(row for row, cell in enumerate(cells) if is_ambiguous(cell))
        semicolons = self.separator == ";"  # what decimal commas force on a file
        if not shown and semicolons and "," in cells[row]:
            return ","
        mixed = not all(is_ambiguous(cell) or not is_number(cell) for cell in cells)
        if "," not in self.packed[column] and not (semicolons and mixed):
            return "."
        raise self.error(
            row,
            f"{quoted(cells[row])} in {self.name(column)} may have decimals or grouped thousands. "
            "Save the numbers without grouping or, for a report, give --decimal with . or ,",
        )

    @cached_property
    def _marks_shown(self) -> set[DecimalMark]:
        numeric = filter(self.is_numeric, range(len(self.header)))
        return {mark for column in numeric for mark in _marks_in(self.cells(column))}


def _is_missing(cell: str, words: Collection[str]) -> bool:
    return cell.lower() in numerals.MISSING or (bool(words) and key_of(cell) in words)


def _is_float(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


def _marks_in(cells: Iterable[str]) -> set[DecimalMark]:
    shown = (mark_shown_by(cell) for cell in cells if "," in cell or "." in cell)
    return set(islice(filter(None, shown), HEAD))


def read_table(
    path: Path,
    known: Collection[str] = (),
    *,
    headless: bool = False,
    sheet: str | None = None,
    decimal: DecimalMark | None = None,
) -> Table:
    """The table in a file. `known` holds keys of likely names, which help to find the header.

    If the table may be `headless`, a first row with numbers is data.
    """
    if is_workbook(path):
        sheet, rows = workbook_rows(path, sheet)
        separator, form = None, f"sheet {quoted(sheet)}"
    else:
        separator, rows = text_rows(path)
        form = f"separated by {SEPARATORS[separator]}"
    rows = _filled(path, rows)
    head = with_joined_header(list(islice(rows, HEAD)))
    if not head:
        raise TunerError(f"{path} is empty.")
    start = _header_position([cells for _, cells in head], known)
    (header_line, header), skipped = head[start], head[:start]
    if headless and any(map(is_number, header)):
        header, body = [""] * len(header), head[start:]
    else:
        body = head[start + 1 :]
        if key_of(header[0]) not in known and _lacks_name_for_row_names(header, body):
            header = ["", *header]
    lines, packed = _pack(path, _rectangular(path, chain(body, rows), header, skipped))
    if not lines:
        raise TunerError(f"{path} has no rows below its header, on line {header_line}.")
    used = [column for column, name in enumerate(header) if name or packed[column].strip(_END)]
    header, packed = [header[column] for column in used], [packed[column] for column in used]
    return Table(
        path, separator, form, header, header_line, np.array(lines), skipped, packed, decimal
    )


def _filled(path: Path, rows: Iterator[Row]) -> Iterator[Row]:
    for line, cells in rows:
        if len(cells) > MAX_COLUMNS:
            raise error_at(path, line, f"{len(cells):,} columns; the limit is {MAX_COLUMNS:,}.")
        if not all(map(_RULE.fullmatch, cells)):
            yield line, list(map(str.strip, cells))


def _header_position(head: list[list[str]], known: Collection[str]) -> int:
    """The first row as wide as the table, unless a later row of words has more known names."""
    widths = [sum(map(bool, cells)) for cells in head]
    width = median_high(widths[len(widths) // 2 :])
    numeric = [any(map(is_number, cells)) for cells in head] + [False]

    def may_be_header(row: int) -> bool:
        if head[row][0].startswith("#"):
            return widths[row] == width and numeric[row + 1]
        lacks_corner = widths[row] == width - 1 > 1 and not numeric[row] and numeric[row + 1]
        return (
            widths[row] >= width or lacks_corner or (not head[row][0] and widths[row] + 1 == width)
        )

    def names(row: int) -> int:
        count = sum(key_of(cell) in known for cell in head[row])
        return count if count > 1 and not numeric[row] else 0

    return max(filter(may_be_header, range(len(head))), key=names, default=0)


def _lacks_name_for_row_names(header: list[str], body: list[Row]) -> bool:
    """R writes no name over its row names, which count from 1 or are distinct words."""
    if not body or not all(len(cells) == len(header) + 1 and cells[-1] for _, cells in body):
        return False
    names = [cells[0] for _, cells in body]
    counting = names == [str(row + 1) for row in range(len(names))]
    return counting or (len(set(names)) == len(names) and not any(map(is_number, names)))


def _rectangular(
    path: Path, rows: Iterable[Row], header: list[str], skipped: list[Row]
) -> Iterator[Row]:
    """The rows of data, each as wide as the header."""
    width = len(header)
    ragged = is_workbook(path)  # which leaves out empty cells at the end of a row
    for line, cells in rows:
        remark = cells[0][:1] == "#" or (len(cells) < width and _FOOTNOTE.match(cells[0]))
        if cells == header or (remark and not any(map(is_number, cells))):
            skipped.append((line, cells))
        elif len(cells) == width:
            yield line, cells
        elif not any(cells[width:]) and (ragged or not any(header[len(cells) :])):
            yield line, (cells + [""] * width)[:width]
        else:
            remedy = (
                "Is the row cut short? Write a separator for each empty cell."
                if len(cells) < width
                else "Name each column, and put quotes round a cell that holds the separator."
            )
            raise error_at(path, line, f"{len(cells)} cells, but the table has {width}. {remedy}")


def _pack(path: Path, rows: Iterator[Row]) -> tuple[list[int], list[str]]:
    lines: list[int] = []
    chunks = []
    while chunk := list(islice(rows, _CHUNK)):
        numbers, cells = zip(*chunk, strict=True)
        lines += numbers
        chunks.append([_END.join(column) for column in zip(*cells, strict=True)])
        if len(lines) * len(cells[0]) > MAX_CELLS:
            raise TunerError(f"{path} has more cells than the limit of {MAX_CELLS:,}.")
    return lines, [_END.join(column) for column in zip(*chunks, strict=True)]
