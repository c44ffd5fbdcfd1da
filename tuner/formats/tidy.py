"""A table that was laid out for people, reduced to its data. Notes say what was done."""

import re
from collections import Counter
from dataclasses import replace
from itertools import pairwise

from tuner.core.numerals import is_number
from tuner.core.tables import TOTALS, Table, key_of
from tuner.core.text import quoted
from tuner.formats import vocabulary
from tuner.formats.assemble import some
from tuner.formats.roles import Roles

Units = dict[int, set[str]]  # what follows the numbers of a column; "" for nothing

_MAX_FOOT = 100  # rows
_SIGN_OF_MARKS = re.compile(r"[*†‡±%)]|\+/?-|s(?:ec)?(?:\0|$)")
_MARKED = re.compile(
    r"\*{0,2}(?P<number>[-+\u2212]?[\d.,]++(?:[eE][-+]?\d++)?) ?(?P<unit>%|sec|s|)[*†‡]{0,3}"
    r"(?: ?(?:\(?±|\(?\+/?-|\() ?[\d.,]++(?:[eE][-+]?\d++)? ?(?P<last_unit>%|sec|s|)\)?)?[*†‡]{0,3}"
)


def without_foot(table: Table) -> Table:
    """Rows such as `Average`, and remarks set off below the table, are not results."""
    labels = table.cells(0)
    # An algorithm may well be called Mean or Max.
    of_algorithms = key_of(table.header[0]) in vocabulary.NAMES["algorithm"]
    summaries = TOTALS if of_algorithms else vocabulary.SUMMARY
    others = [packed.rsplit("\0", _MAX_FOOT)[::-1] for packed in table.packed[1:]]
    kept = len(labels)
    for row in range(len(labels) - 1, max(0, len(labels) - _MAX_FOOT), -1):
        filled = list(filter(None, [labels[row], *(it[len(labels) - 1 - row] for it in others)]))
        if labels[row] and labels.count(labels[row]) > 1:
            break
        if key_of(filled[0] if filled else "") in summaries:
            kept = row
        elif len(filled) > 1 or any(map(is_number, filled)):
            break
        elif table.lines[row] > table.lines[row - 1] + 1:
            kept = row
    return _without(table, set(range(kept, len(labels))))


def _without(table: Table, rows: set[int]) -> Table:
    if not rows:
        return table
    cells = zip(*map(table.cells, range(len(table.header))), strict=True)
    skipped = [(int(table.lines[row]), list(it)) for row, it in enumerate(cells) if row in rows]
    rest = table.take([row for row in range(len(table)) if row not in rows])
    return replace(rest, skipped=sorted(table.skipped + skipped))


def tidy(roles: Roles, notes: list[str]) -> tuple[Table, Units]:
    """The table with a name on every row, no summaries among its rows, and bare numbers."""
    table = roles.table
    names = {*roles.problem, *roles.having("algorithm")}
    if not table.is_numeric(0, if_empty=True) and 0 in roles.open_columns():
        names.add(0)
    table = _filled_down(roles, names, notes)
    table = _without(table, _summary_rows(table, roles))
    for column in sorted(names):
        table = _spelled_alike(table, column, notes)
    labels = {*names, *roles.parameters, *roles.ignored, *roles.having("repetition", "seed")}
    return _unmarked(table, [c for c in range(len(table.header)) if c not in labels], notes)


def _filled_down(roles: Roles, names: set[int], notes: list[str]) -> Table:
    """Merged cells, or a name written once for its block of rows.

    Parameters left of the run's number may be written so too. A block ends with any to its left.
    """
    table = roles.table
    if not any(_heads_blocks(table.cells(column)) for column in names):
        return table
    leading = range(min(roles.having("repetition", "seed"), default=0))
    starts, filled = {0}, []
    for column in sorted({*names, *leading}):
        cells = table.cells(column)
        if _heads_blocks(cells):
            for row in range(len(cells)):
                if not cells[row] and row not in starts:
                    cells[row] = cells[row - 1]
            table = table.with_cells(column, cells)
            filled.append(column)
        if column in names or column in filled:
            starts |= {row for row in range(1, len(cells)) if cells[row] != cells[row - 1]}
    notes.append(f"Empty cells in {roles.names(filled)} are taken to repeat the one above.")
    return table


def _heads_blocks(cells: list[str]) -> bool:
    """Unlike a column in which a few cells were forgotten."""
    mostly_empty = len(cells) <= 2 * cells.count("") < 2 * len(cells)
    return mostly_empty and not any(above and above == cell for above, cell in pairwise(cells))


def _summary_rows(table: Table, roles: Roles) -> set[int]:
    """Such as a `Mean` below each algorithm's runs, or an `Average` below each set of problems."""
    words = dict.fromkeys(roles.problem, vocabulary.SUBTOTALS)
    words |= dict.fromkeys(roles.having("repetition", "seed"), vocabulary.STATISTICS)
    rows: set[int] = set()
    for column, keys in words.items():
        cells = table.cells(column)
        if found := {cell for cell in set(cells) if not cell.isdecimal() and key_of(cell) in keys}:
            rows |= {row for row, cell in enumerate(cells) if cell in found}
    return rows if len(rows) < len(table) else set()


def _spelled_alike(table: Table, column: int, notes: list[str]) -> Table:
    """A stray `ga` among many `GA` is a slip. Names that are equally frequent may be two things."""
    cells = table.cells(column)
    counts = Counter(cells)
    usual: dict[str, str] = {}
    slips = {}
    for name, count in counts.most_common():
        if counts[first := usual.setdefault(name.casefold(), name)] > count:
            slips[name] = first
    if not slips:
        return table
    shown = (f"{quoted(slip)} as {quoted(name)}" for slip, name in slips.items())
    notes.append(f"Names that differ only in case are one: read {some(shown, len(slips))}.")
    return table.with_cells(column, [slips.get(cell, cell) for cell in cells])


def _unmarked(table: Table, columns: list[int], notes: list[str]) -> tuple[Table, Units]:
    """Numbers without their units, footnote marks and spreads."""
    units: Units = {}
    examples = []
    for column in (c for c in columns if _SIGN_OF_MARKS.search(table.packed[c])):
        cells = table.cells(column)
        matches = {
            cell: match for cell in dict.fromkeys(cells) if (match := _MARKED.fullmatch(cell))
        }
        bare = {cell: it["number"] for cell, it in matches.items() if cell != it["number"]}
        changed = table.with_cells(column, [bare.get(cell, cell) for cell in cells])
        if not bare or not changed.is_numeric(column, missing=vocabulary.FAILURES):
            continue
        units[column] = {(it["unit"] or it["last_unit"] or "")[:1] for it in matches.values()}
        if len(units[column]) == 1:
            table = changed
            cell, number = next(iter(bare.items()))
            examples.append(f"{quoted(cell)} as {number} in {table.name(column)}")
    if examples:
        shown = some(examples, len(examples))
        notes.append(f"Units, marks and spreads beside numbers are left out: read {shown}.")
    return table, units


def check_units(roles: Roles, units: Units, stated: list[int]) -> None:
    """80% beside a bare number may be 80 or 0.8. `stated` columns were ignored by the user."""
    if not roles.algorithms:
        return
    mixed = [column for column, found in units.items() if len(found) > 1 and column not in stated]
    columns = sorted({*roles.algorithms, *mixed})
    if len({unit for column in columns for unit in units.get(column, {""})}) > 1:
        raise roles.ask(
            f"only some of the numbers in {roles.names(columns)} have a unit such as %. "
            "Write them all alike, or leave columns out with --ignore."
        )
