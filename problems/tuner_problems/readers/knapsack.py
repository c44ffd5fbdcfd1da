"""Knapsack instances: the layouts of the public collections, and tables with named columns."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tuner.core.errors import TunerError, did_you_mean
from tuner.core.rows import is_workbook
from tuner.core.tables import DataTable, key_of, read_table
from tuner.core.text import error_at, read_text
from tuner_problems.readers.knapsack_lists import (
    ASK_FOR_LAYOUT,
    MAX_ITEMS,
    ItemList,
    capacity_in,
    find_blocks,
    is_list,
    is_multidimensional,
    read_block,
    read_list,
)
from tuner_problems.readers.knapsack_lists import Layout as Layout
from tuner_problems.readers.lines import MAX_MAGNITUDE, Line
from tuner_problems.readers.tsplib_sections import is_tsplib

PROFIT = {"profit", "profits", "value", "values", "price", "benefit", "utility", "p", "v"}
WEIGHT = {"weight", "weights", "w", "wt"}
CAPACITY = {"capacity", "maxweight", "weightlimit"}


class KnapsackInstance(NamedTuple):
    profits: NDArray[Any]  # int64 if all are whole, else float64
    weights: NDArray[Any]
    capacity: float
    optimum: float | None  # if the file states it


def list_blocks(path: Path) -> list[str]:
    """The names of the instances in a file of blocks; none for any other layout."""
    return [] if is_workbook(path) else [name for name, _ in find_blocks(read_text(path))]


def read_knapsack(
    path: Path,
    layout: Layout | None = None,
    block: str | int | None = None,
    capacity: float | None = None,
) -> KnapsackInstance:
    """`block` is a name, or a position counted from 1. `capacity` replaces the file's own."""
    text = "" if is_workbook(path) else read_text(path)
    if blocks := find_blocks(text):
        items = read_block(path, text, _start_of(path, blocks, block), layout)
    elif block is not None:
        raise TunerError(f"{path} holds one instance and no block {block!r}. Remove `block`.")
    elif is_tsplib(text):
        raise TunerError(f'{path} is a TSPLIB file, not a knapsack. Set use = "tsp".')
    elif is_multidimensional(path, text):
        raise TunerError(
            f"{path} is a knapsack with several constraints, in OR-Library's layout. The built-in "
            "has one constraint, so write this problem as a function of your own."
        )
    elif is_list(path, text):
        items = read_list(path, text, layout)
    else:
        items = _read_columns(read_table(path, PROFIT | WEIGHT, headless=True), layout)
    profits = _checked(path, items.lines, items.profits, "profit")
    weights = _checked(path, items.lines, items.weights, "weight")
    capacity = items.capacity if capacity is None else capacity
    if capacity is None:
        raise TunerError(f"{path} states no capacity. Set `capacity`, or add a column so named.")
    optimum = items.optimum if capacity == items.capacity else None
    return KnapsackInstance(profits, weights, capacity, optimum)


def _start_of(path: Path, blocks: list[tuple[str, int]], block: str | int | None) -> int:
    if block is None and len(blocks) > 1:
        raise TunerError(
            f"{path} holds {len(blocks)} instances. Choose with block = 1 or "
            f'block = "{blocks[0][0]}".'
        )
    if isinstance(block, str):
        starts = [start for name, start in blocks if name == block]
        if len(starts) > 1:
            raise TunerError(f"{path} has several blocks '{block}'. Choose one by its position.")
        if not starts:
            raise TunerError(f"{path} has no block '{block}'. {did_you_mean(block, dict(blocks))}")
        return starts[0]
    if block is not None and not 1 <= block <= len(blocks):
        raise TunerError(f"{path} has blocks 1 to {len(blocks)}, but no block {block}.")
    return blocks[(block or 1) - 1][1]


def _read_columns(table: DataTable, layout: Layout | None) -> ItemList:
    if len(table) > MAX_ITEMS:
        raise TunerError(f"{table.path} has {len(table):,} items; the limit is {MAX_ITEMS:,}.")
    table.refuse_total()
    profit, weight = table.find(PROFIT), table.find(WEIGHT)
    if profit is not None and weight is not None:
        layout = None
    else:
        numeric = [c for c in range(len(table.header)) if table.is_numeric(c)]
        if len(numeric) != 2 or layout is None:
            problem = "nothing tells which column is the profit and which the weight. Name them so."
            remedy = f" Or: {ASK_FOR_LAYOUT}" if len(numeric) == 2 else ""
            raise error_at(table.path, table.header_line, problem + remedy)
        profit, weight = numeric
    profits, weights = _exact(table, profit), _exact(table, weight)
    return ItemList(table.lines.tolist(), profits, weights, _capacity(table)).laid_out(layout)


def _exact(table: DataTable, column: int) -> list[float]:
    values: list[float] = table.finite_numbers(column).tolist()
    words = table.numerals(column)
    return [
        int(w) if w.isdecimal() and len(w) < 20 else v for w, v in zip(words, values, strict=True)
    ]


def _capacity(table: DataTable) -> float | None:
    """From a column that has it once or in every row, or from a line above the header."""
    stated = [
        (line, cells[1])
        for line, cells in table.skipped
        if len(cells) > 1 and key_of(cells[0]) in CAPACITY
    ]
    if (column := table.find(CAPACITY)) is not None:
        cells = zip(table.lines.tolist(), table.numerals(column), strict=True)
        stated += [(line, word) for line, word in cells if word != "nan"]
    capacities = [capacity_in(Line(table.path, line, word), word) for line, word in stated]
    for (line, word), capacity in zip(stated, capacities, strict=True):
        if capacity != capacities[0]:
            message = f"the capacity is {word}, but on line {stated[0][0]} it is {stated[0][1]}."
            raise error_at(table.path, line, message)
    return capacities[0] if capacities else None


def _checked(path: Path, lines: Sequence[int], values: Sequence[float], name: str) -> NDArray[Any]:
    for line, value in zip(lines, values, strict=True):
        if value < 0:
            raise error_at(path, line, f"the {name} is {value:g}, but it cannot be negative.")
        if 0 < value < 1 / MAX_MAGNITUDE:
            raise error_at(path, line, f"the {name} {value:g} is too small. Scale the numbers up.")
    if sum(values) >= MAX_MAGNITUDE:
        raise TunerError(f"The {name}s in {path} add up to more than 2^63. Scale them down.")
    return np.array(values, np.float64 if any(value % 1 for value in values) else np.int64)
