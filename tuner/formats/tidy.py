"""A table that was laid out for people, reduced to its data. Notes say what was done."""

import unicodedata
from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np

from tuner.core.numerals import is_number, without_marks
from tuner.core.rows import HEAD, Column
from tuner.core.tables import TOTALS, DataTable, key_of
from tuner.core.text import quoted
from tuner.core.words import first_few
from tuner.formats import vocabulary as words
from tuner.formats.roles import Roles


def _filled_cells(table: DataTable, row: int) -> list[str]:
    return [cell for column in table.columns if (cell := column.cell(row))]


def _skip(table: DataTable, rows: list[int]) -> DataTable:
    if not rows or len(rows) == len(table):
        return table
    skipped = [(int(table.lines[row]), _filled_cells(table, row)) for row in rows]
    rest = table.take(np.delete(np.arange(len(table)), rows))
    return replace(rest, skipped=sorted(table.skipped + skipped))


def without_frame(table: DataTable) -> DataTable:
    """The table without a row of units, closing rows such as `Average`, and remarks below."""
    labels, kept = table.columns[0], len(table)
    # An algorithm may well be called Mean or Max.
    summaries = TOTALS if key_of(table.header[0]) in words.NAMES["algorithm"] else words.SUMMARIES
    for row in range(len(table) - 1, max(0, len(table) - HEAD), -1):
        filled = _filled_cells(table, row)
        is_summary = key_of(filled[0] if filled else "") in summaries
        if not is_summary and (len(filled) > 1 or any(map(is_number, filled))):
            break
        if labels.cell(row) and np.count_nonzero(labels.codes == labels.codes[row]) > 1:
            break
        if is_summary or table.lines[row] > table.lines[row - 1] + 1:
            kept = row
    first = _filled_cells(table, 0)
    has_units = not any(map(str.isdigit, "".join(first))) and labels.cell(0)[:1] in "-(["
    has_units &= words.FAILURES.isdisjoint(map(key_of, first))
    return _skip(table, [0] * has_units + list(range(kept, len(table))))


def with_sections(table: DataTable) -> DataTable:
    """If titles divide the rows into sections, a further column `section` holds them."""
    header = list(filter(None, table.header))
    repeated = {line for line, cells in table.skipped if list(filter(None, cells)) == header}
    lone = np.arange(len(table))
    for column in table.columns[1:]:
        lone = lone[column.holds("")[lone]] if len(lone) else lone
    if len(header) < 3 or 0 not in lone:  # then only a header below shows a row to be a title
        lone = lone[[not repeated.isdisjoint((it + 1, it + 2)) for it in table.lines[lone]]]
    table = _skip(table, lone.tolist())
    titles = {line: " ".join(cells).strip("#* ") for line, cells in table.skipped}
    lines = sorted(titles.keys() - repeated)
    above = np.searchsorted(lines, table.lines) - 1
    if above[0] < 0 or above[0] == above[-1] or "section" in table.header:
        return table
    sections = Column.of([titles[lines[title]] for title in above])
    return replace(table, header=[*table.header, "section"], columns=[*table.columns, sections])


def tidy(roles: Roles, notes: list[str]) -> None:
    """Put a name on every row, spelled alike, and leave out the rows that are no results."""
    names = {*roles["problem"], *roles["algorithm"]}
    if 0 in roles.unknown() and not roles.is_numeric(0):
        names.add(0)
    _fill_down(roles, names, notes)
    for column in roles["problem"]:  # such as an `Average` below each set of problems
        roles.table = _skip(roles.table, _rows_saying(roles.table, column, words.SUBTOTALS))
    for column in roles["repetition"] + roles["seed"]:  # or a `Mean` below each cell's runs
        roles.table = _skip(roles.table, _rows_saying(roles.table, column, words.STATISTICS))
    for column in roles["status"] + roles["ignore"]:
        if roles.key(column) in words.NAMES["status"]:
            _drop_unfinished(roles, column, notes)
    for column in sorted(names):
        _spell_alike(roles, column, notes)


def _fill_down(roles: Roles, names: set[int], notes: list[str]) -> None:
    """Merged cells, or a name written once for its block of rows.

    Parameters left of the run's number may be written so too. A block ends with any to its left.
    """

    def heads_blocks(column: int) -> bool:  # unlike a column in which a few cells were forgotten
        if "" not in roles.table.columns[column].levels:
            return False
        cells = roles.table.cells(column)
        mostly_empty = len(cells) <= 2 * cells.count("") < 2 * len(cells)
        return mostly_empty and not any(above and above == it for above, it in pairwise(cells))

    if not any(map(heads_blocks, names)):
        return
    starts, filled = {0}, []
    for column in sorted({*names, *range(min(roles["repetition"] + roles["seed"], default=0))}):
        cells = roles.table.cells(column)
        if heads_blocks(column):
            for row in range(len(cells)):
                if not cells[row] and row not in starts:
                    cells[row] = cells[row - 1]
            roles.table = roles.table.with_column(column, Column.of(cells))
            filled.append(column)
        if column in names or column in filled:
            starts |= {row for row in range(1, len(cells)) if cells[row] != cells[row - 1]}
    notes.append(f"Empty cells in {roles.names(filled)} are taken to repeat the one above.")


def _rows_saying(table: DataTable, column: int, keys: frozenset[str]) -> list[int]:
    codes, levels = table.columns[column]
    if not isinstance(levels[0], str):
        return []
    says = np.array([key_of(it) in keys for it in levels])
    return list(np.flatnonzero(says[codes]))


def _drop_unfinished(roles: Roles, column: int, notes: list[str]) -> None:
    table = roles.table
    if len(rows := _rows_saying(table, column, words.UNFINISHED)) == len(table):
        raise roles.error(f"{table.name(column)} says that no run has finished.")
    if rows:
        counts = Counter(map(table.columns[column].cell, rows))
        shown = ", ".join(f"{count:,} {state}" for state, count in counts.items())
        notes.append(f"Left out as unfinished, whatever their values: {shown}.")
        roles.table = table.take(np.delete(np.arange(len(table)), rows))


def _spell_alike(roles: Roles, column: int, notes: list[str]) -> None:
    """A stray `ga` among many `GA` is a slip. Names that are equally frequent may be two things."""
    written = roles.table.text(column)
    names = written.renamed(
        unicodedata.normalize("NFC", " ".join(it.split())) for it in written.levels
    )
    counts = Counter(dict(zip(names.levels, np.bincount(names.codes).tolist(), strict=True)))
    usual: dict[str, str] = {}
    slips = {}
    for name, count in counts.most_common():
        key = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        if counts[first := usual.setdefault(key, name)] > count:
            slips[name] = first
        elif first != name and not any("kept apart" in note for note in notes):
            notes.append(f"{quoted(first)} and {quoted(name)} are alike, but are kept apart.")
    if slips:
        shown = (f"{quoted(slip)} as {quoted(name)}" for slip, name in slips.items())
        notes.append(f"Stray spellings of names: read {first_few(shown, len(slips))}.")
    names = names.renamed(slips.get(name, name) for name in names.levels)
    roles.table = roles.table.with_column(column, names)


def remove_marks(
    roles: Roles, columns: list[int], notes: list[str], units: tuple[str, ...] = ()
) -> None:
    """Take footnote marks, spreads and a common unit, if one of `units`, off the numbers."""
    table, examples = roles.table, []
    cells_by_unit: dict[str, tuple[int, str]] = {}
    for column in columns:
        marked = {}
        for cell in table.head(column) + table.words(column):
            number, unit = without_marks(cell)
            if number != cell and (unit in units or not units):
                marked[cell] = number
            if number[-1:].isdigit() and is_number(number):
                cells_by_unit.setdefault(unit, (column, cell))
        if marked:
            cells = table.text(column).renamed(
                marked.get(it, it) for it in table.text(column).levels
            )
            roles.table = roles.table.with_column(column, cells)
            cell, number = next(iter(marked.items()))
            examples.append(f"{quoted(cell)} as {number} in {table.name(column)}")
    if len(cells_by_unit) > 1:  # 80% beside a bare number may be 80 or 0.8
        (_, (_, other)), (_, (column, cell)) = sorted(cells_by_unit.items())[:2]
        complaint = f"has another unit than {quoted(other)}. Write the numbers alike."
        raise table.bad_cell(column, cell, complaint)
    if examples:
        shown = first_few(examples)
        notes.append(f"Units, marks and spreads beside numbers are left out: read {shown}.")
