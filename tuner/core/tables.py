"""A user's table, from CSV, TSV or xlsx: its header, and its columns as text or as numbers."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice, takewhile, zip_longest
from pathlib import Path
from statistics import median_high
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tuner.core.errors import Prompt, Question, TunerError
from tuner.core.numerals import MISSING, DecimalMark, is_ambiguous, is_number, mark_shown_by, plain
from tuner.core.rows import (
    HEAD,
    SEPARATORS,
    UNSAVED,
    Column,
    Delimited,
    Rows,
    is_workbook,
    table_text,
    workbook_rows,
)
from tuner.core.text import error_at, lines_of, quoted

Row = tuple[int, list[str]]  # a line's number, and its cells

TOTALS = frozenset({"total", "totals", "grandtotal", "sum"})
JOINER = " / "  # between the names of a header of two rows

_SAMPLE = 2_000  # the distinct cells of a column that settle its decimal mark
_RULE = re.compile(r"[-=_:+|*`\s]*")  # a blank row, or one ruled off with dashes
_FOOTNOTE = re.compile(r"[*†‡]|(?:notes?|source) ?:", re.IGNORECASE)


def key_of(name: str) -> str:
    """A column's name without what varies between writers: case, spaces and punctuation."""
    return re.sub(r"[\s_.\-#()\[\]:]", "", unicodedata.normalize("NFKC", name).casefold())


@dataclass(frozen=True)
class DataTable:
    """A table's header and cells. Columns are given by position."""

    path: Path
    header: list[str]  # "" for a column without a name
    columns: list[Column]
    lines: NDArray[np.int64]  # where each row is in its file
    form: str  # for a reader: "separated by commas", or the sheet
    header_line: int = 1
    separator: str | None = None
    skipped: list[Row] = field(default_factory=list)  # titles and comments
    decimal: DecimalMark | None = None  # None: as the numbers show
    files: NDArray[np.object_] | None = None  # each row's, if the table joins several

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

    def text(self, column: int) -> Column:
        """The column with text for all its levels."""
        codes, levels = self.columns[column]
        return Column(codes, list(map(str, levels)))

    def cells(self, column: int) -> list[str]:
        codes, levels = self.text(column)
        return [levels[code] for code in codes.tolist()]

    def take(self, rows: NDArray[Any]) -> "DataTable":
        files = None if self.files is None else self.files[rows]
        columns = [column.take(rows) for column in self.columns]
        return replace(self, columns=columns, lines=self.lines[rows], files=files)

    def with_column(self, column: int, cells: Column) -> "DataTable":
        return replace(self, columns=[*self.columns[:column], cells, *self.columns[column + 1 :]])

    def refuse_total(self) -> None:
        """For tables in which a row of sums would pass for one more item."""
        for label in (column.cell(-1) for column in self.columns):
            if key_of(label) in TOTALS:
                raise self.error(-1, f"the row {quoted(label)} is a total. Remove it.")

    def error(self, row: int, message: str) -> TunerError:
        file = self.path if self.files is None else self.files[row]
        return error_at(file, int(self.lines[row]), message)

    def place(self, row: int) -> str:
        return f"line {self.lines[row]}" + ("" if self.files is None else f" in {self.files[row]}")

    def bad_cell(self, column: int, cell: str, complaint: str) -> TunerError:
        if cell == UNSAVED:
            complaint = (
                "is a formula without a saved value. Open the workbook in a spreadsheet program "
                "and save it, or write values in place of formulas."
            )
        subject = "a cell" if cell in ("", UNSAVED) else quoted(cell)
        row = self.cells(column).index(cell)
        return self.error(row, f"{subject} in {self.name(column)} {complaint}")

    def name(self, column: int) -> str:
        return f"column {quoted(self.header[column]) if self.header[column] else column + 1}"

    def head(self, column: int, missing: Collection[str] = ()) -> list[str]:
        """The first distinct cells that are not empty or missing."""
        cells = map(str, self.columns[column].levels)
        return list(islice((cell for cell in cells if not _is_missing(cell, missing)), HEAD))

    def is_numeric(self, column: int) -> bool:
        head = self.head(column)
        return 2 * sum(cell == UNSAVED or is_number(cell) for cell in head) > len(head)

    def numbers(self, column: int, missing: Collection[str] = ()) -> NDArray[np.float64]:
        """NaN where a cell is empty or says that it is missing, also by one of these words."""
        codes, levels = self.columns[column]
        values = self._plain_numbers(column)
        unread = np.flatnonzero(np.isnan(values))
        numerals = self.numerals(column, [str(levels[it]) for it in unread.tolist()], missing)
        values[unread] = list(map(float, numerals))
        return values[codes]

    def words(self, column: int) -> list[str]:
        """Its distinct cells that are not plain numbers."""
        levels = self.columns[column].levels
        return [levels[it] for it in np.flatnonzero(np.isnan(self._plain_numbers(column))).tolist()]

    def _plain_numbers(self, column: int) -> NDArray[np.float64]:
        """The levels that `float` reads rightly, and NaN for the others."""
        levels, mark = self.columns[column].levels, self._mark(column)
        if isinstance(levels[0], str):
            wrong = {".": "_", ",": "_.", None: "_.,"}[mark]  # `float` takes 1_0 for 10
            spelling = str.maketrans({",": "." if mark == "," else ","} | dict.fromkeys(wrong, "?"))
            levels = "\0".join(levels).translate(spelling).split("\0")
        with suppress(ValueError):
            return np.array(levels, np.float64)
        return np.array(list(map(_float_or_nan, levels)))

    def finite_numbers(self, column: int) -> NDArray[np.float64]:
        values = self.numbers(column)
        for row in np.flatnonzero(~np.isfinite(values))[:1]:
            cell = quoted(self.cells(column)[row])
            raise self.error(row, f"{self.name(column)} needs a number, but has {cell}.")
        return values

    def numerals(
        self, column: int, cells: Sequence[str] | None = None, missing: Collection[str] = ()
    ) -> list[str]:
        """The column's cells, or some of them, as `float` takes them, with every digit kept."""
        cells = self.cells(column) if cells is None else cells
        mark, numerals = self._mark(column) if any(map(is_ambiguous, cells)) else ".", []
        for cell in cells:
            if mark is None and is_ambiguous(cell):
                raise self._ask_for_mark(column, cell)
            if not (_is_missing(cell, missing) or is_number(cell)):
                raise self.bad_cell(column, cell, "is not a number. Correct or empty it.")
            numerals.append(plain(cell, mark or ".") if is_number(cell) else "nan")
        return numerals

    def _mark(self, column: int) -> DecimalMark | None:
        """The decimal mark for a column's numbers like 1,234. None if nothing tells."""
        if self.decimal:
            return self.decimal
        cells = self._punctuated(column)
        unclear = list(filter(is_ambiguous, cells))
        shown = _marks_in(cells)
        if unclear and not shown:
            numeric = filter(self.is_numeric, range(len(self.header)))
            shown = _marks_in(cell for it in numeric for cell in self._punctuated(it)[:HEAD])
        if len(shown) == 1:
            return min(shown)
        semicolons = self.separator == ";"  # what decimal commas force on a file
        if any("," in cell for cell in cells):
            return "," if semicolons and not shown else None
        mixed = unclear and not all(map(is_ambiguous, filter(is_number, self.head(column))))
        return None if semicolons and mixed else "."

    def _punctuated(self, column: int) -> list[str]:
        cells = islice(map(str, self.columns[column].levels), _SAMPLE)
        return [cell for cell in cells if "." in cell or "," in cell]

    def _ask_for_mark(self, column: int, cell: str) -> Question:
        doubt = "may have decimals or grouped thousands."
        remedy = "Save the numbers without grouping or, for a report, give --decimal with . or ,"
        text = f"{quoted(cell)} in {self.name(column)} {doubt} Which is the decimal mark?"
        prompt = Prompt(text, {"point": ("decimal", ["."]), "comma": ("decimal", [","])})
        return Question(str(self.bad_cell(column, cell, f"{doubt} {remedy}")), [prompt])


def _is_missing(cell: str, words: Collection[str]) -> bool:
    return cell.lower() in MISSING or (bool(words) and key_of(cell) in words)


def _float_or_nan(cell: Any) -> float:
    try:
        return float(cell)
    except ValueError:
        return np.nan


def _marks_in(cells: Iterable[str]) -> set[DecimalMark]:
    return set(islice(filter(None, map(mark_shown_by, cells)), HEAD))


def read_table(
    path: Path,
    known: Collection[str] = (),
    *,
    headless: bool = False,
    sheet: str | None = None,
    remarks: re.Pattern[str] | None = None,
) -> DataTable:
    """The table in a file. `known` holds keys of likely names, which help to find the header.

    If the table may be `headless`, a first row with numbers is data. Matches of `remarks` in a
    text file are cut down to their group `kept`.
    """
    if is_workbook(path):
        sheet, rows = workbook_rows(path, sheet)
        file, form = None, f"sheet {quoted(sheet)}"
    else:
        text = table_text(path)
        file = Delimited(path, remarks.sub(r"\g<kept>", text) if remarks else text)
        blank = sum(1 for _ in takewhile(str.isspace, lines_of(text)))
        rows = file.rows(1 if text.isspace() else blank + 1, limit=10 * HEAD)
        form = f"separated by {SEPARATORS[file.separator]}"
    filled = list(islice((it for it in range(len(rows.lines)) if _is_filled(rows.row(it))), HEAD))
    if not filled:
        raise TunerError(f"{path} is empty.")
    head = list(map(rows.row, filled))
    at, below, header = _find_header(head, known)
    if headless and any(map(is_number, header)):
        header, below = [""] * len(header), at
    elif key_of(header[0]) not in known and _has_row_names(header, head[below:]):
        header = ["", *header]
    line = int(rows.lines[filled[at]])
    skipped = [(int(rows.lines[filled[row]]), head[row]) for row in range(at)]
    start = filled[below - 1] + 1 if below else 0
    if file and len(rows.lines) == 10 * HEAD > start:
        rows, start = file.rows(int(rows.lines[start]), like=head[below:]), 0
    body = _body(path, rows.take(slice(start, None)) if start else rows, header, skipped)
    if not len(body.lines):
        raise TunerError(f"{path} has no rows below its header, on line {line}.")
    used = [c for c, name in enumerate(header) if name or body.columns[c].levels != [""]]
    header, columns = [header[c] for c in used], [body.columns[c] for c in used]
    separator = file.separator if file else None
    return DataTable(path, header, columns, body.lines, form, line, separator, skipped)


def _is_filled(cells: list[str]) -> bool:
    return not all(map(_RULE.fullmatch, cells))


def _find_header(head: list[list[str]], known: Collection[str]) -> tuple[int, int, list[str]]:
    """The header's position among the first rows, that of the row below it, and its names.

    It is the first row as wide as the table, unless a later row of words has more known names.
    """
    numeric = [any(map(is_number, cells)) for cells in head] + [False]
    for row in range(len(head) - 2):
        if numeric[row : row + 3] == [False, False, True] and (
            joined := _joined(head[row], head[row + 1])
        ):
            return row, row + 2, joined
    widths = [sum(map(bool, cells)) for cells in head]
    width = median_high(widths[len(widths) // 2 :])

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

    row = max(filter(may_be_header, range(len(head))), key=names, default=0)
    return row, row + 1, head[row]


def _joined(upper: list[str], lower: list[str]) -> list[str] | None:
    """A header of two rows as one: `GA` over `best` and `time` gives `GA / best`, `GA / time`."""
    names, group = [], ""
    spans = Counter[str]()
    for above, below in zip_longest(upper, lower, fillvalue=""):
        group = (above or group) if below else ""
        spans[group] += 1
        names.append(group + JOINER + below if group else above or below)
    spanning = sum(size > 1 for name, size in spans.items() if name)
    recurring = sum(count > 1 for name, count in Counter(lower).items() if name)
    filled = list(filter(None, names))
    return names if min(spanning, recurring) > 1 and len(set(filled)) == len(filled) else None


def _has_row_names(header: list[str], body: list[list[str]]) -> bool:
    """R writes no name over its row names, which count from 1 or are distinct words."""
    if not body or not all(len(cells) == len(header) + 1 and cells[-1] for cells in body):
        return False
    names = [cells[0] for cells in body]
    counting = names == [str(row + 1) for row in range(len(names))]
    return counting or (len(set(names)) == len(names) and not any(map(is_number, names)))


def _body(path: Path, rows: Rows, header: list[str], skipped: list[Row]) -> Rows:
    """The rows of data. Comments and repeated headers are added to `skipped`."""
    width, (codes, first) = len(header), rows.columns[0]
    # Most rows are plainly data, and only the others are looked at one by one.
    usual = [not isinstance(it, str) or (it[:1].isalnum() and it != header[0]) for it in first]
    kept = (rows.lengths == width) & np.array(usual, bool)[codes]
    for row in np.flatnonzero(~kept).tolist():
        line, cells = int(rows.lines[row]), rows.row(row)
        if not _is_filled(cells):
            continue
        short = len(cells) < width or not any(cells[1:])
        remark = cells[0][:1] == "#" or (short and _FOOTNOTE.match(cells[0]))
        if cells == header or (remark and not any(map(is_number, cells))):
            skipped.append((line, cells))
        elif not any(cells[width:]) and not any(header[len(cells) :]):
            kept[row] = True
        else:
            remedy = (
                "Is the row cut short? Write a separator for each empty cell."
                if len(cells) < width
                else "Name each column, and put quotes round a cell that holds the separator."
            )
            raise error_at(path, line, f"{len(cells)} cells, but the table has {width}. {remedy}")
    return rows if kept.all() else rows.take(kept)
