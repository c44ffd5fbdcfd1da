"""The rows of a delimited text file or a workbook, each with its line number."""

import csv
import warnings
import zipfile
from collections.abc import Iterator
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any

from tuner.core.errors import TunerError, did_you_mean
from tuner.core.numerals import is_ambiguous, is_number
from tuner.core.text import MAX_BYTES, check_size, error_at, lines_of, read_bytes, read_text

Row = tuple[int, list[str]]

MAX_ROWS = 5_000_000
MAX_LINE = 10_000_000  # characters
HEAD = 100  # the rows that settle the separator, the header and the sheet
SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}

_UNCLOSED = "a cell does not end. Is a closing quote missing?"


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in (".xlsx", ".xlsm")


def text_rows(path: Path) -> tuple[str, Iterator[Row]]:
    """The separator, and the rows."""
    text = read_text(path)
    if (lines := text.count("\n")) > MAX_ROWS:
        raise TunerError(f"{path} has {lines:,} lines; the limit is {MAX_ROWS:,}.")
    separator = _separator(text)
    return separator, _split(path, text, separator)


def _separator(text: str) -> str:
    from clevercsv.consistency import ConsistencyDetector
    from clevercsv.dialect import SimpleDialect

    head = list(islice(filter(str.strip, lines_of(text)), HEAD))
    if head and head[0][:5].lower() in [f"sep={mark}" for mark in SEPARATORS]:  # Excel's hint
        return head[0][4]
    body = [line[:1000].rstrip("\n") for line in head[len(head) // 2 :][-20:]]  # below any title
    marks = [mark for mark in SEPARATORS if 2 * sum(mark in line for line in body) > len(body)]
    marks = [mark for mark in marks if mark != " "] or marks or [","]
    if len(marks) == 1:
        return marks[0]
    # A comma beside another separator is most often a decimal one, so it loses a tie.
    dialects = [SimpleDialect(mark, '"', "") for mark in reversed(marks)]
    sample = "\n".join(line[:1000].rstrip("\n") for line in head[:30])
    scores = ConsistencyDetector(skip=False).compute_consistency_scores(sample, dialects)
    return str(max(dialects, key=lambda dialect: scores[dialect].Q or 0).delimiter)


def _split(path: Path, text: str, separator: str) -> Iterator[Row]:
    def lines() -> Iterator[str]:
        for line in lines_of(text):
            if len(line) > MAX_LINE:
                raise TunerError(f"{path} has a line of more than {MAX_LINE:,} characters.")
            yield line.strip() + "\n" if separator == " " else line
        yield "\n"  # an empty last row, unless an open quote swallows it

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True)
    start, end, cells = 1, 0, list[str]()
    try:
        for cells in reader:
            start, end = end + 1, reader.line_num
            yield start, cells
    except csv.Error:
        raise error_at(path, end + 1, _UNCLOSED) from None
    if cells:
        raise error_at(path, start, _UNCLOSED)


def workbook_rows(path: Path, sheet: str | None) -> tuple[str, Iterator[Row]]:
    """The name and the rows of the sheet asked for, or else of the only one that holds numbers."""
    sheets = _open_sheets(path)
    if sheet is None:
        filled = [name for name, cells in sheets.items() if _holds_table(_sheet_rows(path, cells))]
        if len(filled) > 1:
            raise TunerError(
                f"{path} has tables on several sheets: {', '.join(filled)}. Save one as a file of "
                "its own or, for a report, name it with --sheet."
            )
        sheet = (filled or list(sheets))[0]
    if sheet not in sheets:
        raise TunerError(f"{path} has no sheet '{sheet}'. {did_you_mean(sheet, sheets)}")
    return sheet, _sheet_rows(path, sheets[sheet])


def _holds_table(rows: Iterator[Row]) -> bool:
    head = [list(filter(None, cells)) for _, cells in islice(rows, HEAD)]
    return sum(len(cells) > 1 for cells in head) > 1 and any(
        is_number(cell) for cells in head for cell in cells
    )


def _open_sheets(path: Path) -> dict[str, Any]:
    import openpyxl

    content = BytesIO(read_bytes(path))
    try:
        unpacked = sum(entry.file_size for entry in zipfile.ZipFile(content).infolist())
        check_size(path, unpacked, MAX_BYTES)
        with warnings.catch_warnings(action="ignore"):  # about styles, which we do not read
            book = openpyxl.load_workbook(content, read_only=True, data_only=True)
        return {sheet.title: sheet for sheet in [book.worksheets[0], *book.worksheets]}
    except TunerError:
        raise
    except Exception as error:  # openpyxl lets through whatever its parsers raise
        raise _damaged(path, error) from None


def _sheet_rows(path: Path, sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs state them wrongly
    try:
        for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
            yield line, [_cell_text(value) for value in values]
    except Exception as error:
        raise _damaged(path, error) from None


def _cell_text(value: object) -> str:
    text = "" if value is None else str(value)
    # A fourth decimal keeps a true number from being taken for grouped thousands.
    return text + "0" if isinstance(value, float) and is_ambiguous(text) else text


def _damaged(path: Path, error: Exception) -> TunerError:
    return TunerError(f"{path} is not a readable workbook ({error}). Save it again as xlsx or CSV.")
