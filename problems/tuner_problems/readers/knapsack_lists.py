"""The public collections' knapsack layouts, in which position says what a number means.

Pisinger   `n capacity`, then `profit weight` lines, then perhaps a line with a 0/1 solution
Jooken     `n`, then `id profit weight` lines, then the capacity
kplib      `n`, the capacity, then `profit weight` lines
jMetalPy   as kplib, but `weight profit`
blocks     a name; `n`, `c`, `z` and `time` lines; then `id,profit,weight,x` lines
"""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile
from pathlib import Path
from typing import Literal, NamedTuple

from tuner.core.numerals import is_number
from tuner.core.text import quoted
from tuner_problems.readers.lines import Line, numbered_lines

Layout = Literal["profit weight", "weight profit"]

MAX_ITEMS = 1_000_000
ASK_FOR_LAYOUT = 'Set layout = "profit weight" or layout = "weight profit".'

_BLOCK_SIZE = re.compile(r"\n[ \t]*[nN][ \t,;]+[0-9]+[ \t,;]*\n[ \t\n]*[cC][ \t,;]")
_SEPARATORS = str.maketrans(",;", "  ")


class ItemList(NamedTuple):
    """What every layout of a knapsack file is read into."""

    lines: Sequence[int]  # where each item is in the file
    profits: Sequence[float]
    weights: Sequence[float]
    capacity: float | None
    optimum: float | None = None

    def laid_out(self, layout: Layout | None) -> "ItemList":
        """The items, if they were read as `profit weight` from a file with this layout."""
        if layout == "weight profit":
            return self._replace(profits=self.weights, weights=self.profits)
        return self


def capacity_in(line: Line, word: str) -> float:
    if (capacity := line.value(word)) < 0:
        raise line.error(f"the capacity is {word}, but it cannot be negative.")
    return capacity


def is_list(path: Path, text: str) -> bool:
    """Whether it starts with a count, rather than with a table's header or its first row."""
    head = list(islice(numbered_lines(path, text), 1))
    words = head[0].text.split() if head else []
    return 0 < len(words) < 3 and words[0].isdecimal() and all(map(is_number, words))


def is_multidimensional(path: Path, text: str) -> bool:
    """OR-Library's mknap files: a count of problems, if several, and then each problem.

    That is `n m optimum`, n profits, m rows of n weights and m capacities, broken anywhere.
    """
    head = [line.text.split() for line in islice(numbered_lines(path, text), 2)]
    if 3 not in map(len, head) or not all(map(str.isdecimal, head[0][:2])):
        return False
    words = text.split()
    problems, at = (int(head[0][0][:9]), 1) if len(head[0]) == 1 else (1, 0)
    while problems and at + 3 <= len(words) and (words[at] + words[at + 1]).isdecimal():
        items, constraints = int(words[at][:9]), int(words[at + 1][:9])
        if constraints < 2 or items < 2:
            return False
        problems, at = problems - 1, at + 3 + items + items * constraints + constraints
    return not problems and at == len(words)


def read_list(path: Path, text: str, layout: Layout | None) -> ItemList:
    lines = numbered_lines(path, text)
    first = next(lines)
    words = first.text.split()
    count = first.amount(words[0], "items", MAX_ITEMS)
    rest = list(islice(lines, count + 3))
    if len(words) == 2:
        items = _items(first, rest, count, capacity_in(first, words[1]), "profit", "weight")
        return _with_solution(items.laid_out(layout), rest[count:])
    if rest and len(rest[0].text.split()) == 1:
        capacity = capacity_in(rest[0], rest[0].text)
        items = _items(rest[0], rest[1:], count, capacity, "profit", "weight")
        _expect_end(rest[count + 1 :], count)
        return items.laid_out(layout or _evident_layout(rest[1], items, capacity))
    items = _items(first, rest, count, None, "id", "profit", "weight")
    if len(rest) == count:
        raise rest[-1].error("the file ends without the capacity. Is it cut short?")
    rest[count].numbers("capacity")
    _expect_end(rest[count + 1 :], count)
    return items.laid_out(layout)._replace(capacity=capacity_in(rest[count], rest[count].text))


def _items(
    above: Line, lines: list[Line], count: int, capacity: float | None, *names: str
) -> ItemList:
    lines = lines[:count]
    rows = [line.numbers(*names) for line in lines]
    if len(rows) < count:
        raise [above, *lines][-1].error(
            f"the items end after {len(rows):,} of {count:,}. "
            "Is the file cut short, or the count wrong?"
        )
    profit = names.index("profit")
    profits, weights = [row[profit] for row in rows], [row[profit + 1] for row in rows]
    return ItemList([line.number for line in lines], profits, weights, capacity)


def _expect_end(lines: list[Line], count: int) -> None:
    if lines:
        raise lines[0].error(
            f"{quoted(lines[0].text)} follows the last of {count:,} items. Is the count wrong?"
        )


def _with_solution(items: ItemList, rest: list[Line]) -> ItemList:
    """A solution is only checked to fit: nothing says that it is optimal."""
    count = len(items.lines)
    if rest and len(chosen := rest[0].text.split()) == count and set(chosen) <= {"0", "1"}:
        load = math.fsum(w for w, x in zip(items.weights, chosen, strict=True) if x == "1")
        if items.capacity is not None and load > items.capacity * (1 + 1e-12):
            raise rest[0].error(
                f"this solution weighs {load:g}, more than the capacity of {items.capacity:g}. "
                f"Are the columns the other way round? {ASK_FOR_LAYOUT}"
            )
        rest = rest[1:]
    _expect_end(rest, count)
    return items


def _evident_layout(line: Line, items: ItemList, capacity: float) -> Layout:
    """Both collections set the capacity to 50/101 of the total weight, which shows its column.

    Small totals could meet that rule by chance.
    """
    first, second = (
        total > 10_000 and total * 50 // 101 == capacity
        for total in (sum(items.profits), sum(items.weights))
    )
    if first == second and items.profits != items.weights:
        raise line.error(
            "nothing tells which column is the profit and which the weight: kplib writes the "
            f"profit first, jMetalPy the weight. {ASK_FOR_LAYOUT}"
        )
    return "weight profit" if first else "profit weight"


def find_blocks(text: str) -> list[tuple[str, int]]:
    """Each block's name, and where in the text its `n` line starts."""
    blocks = []
    for match in _BLOCK_SIZE.finditer(text):
        above = text[max(0, match.start() - 300) : match.start()].rstrip()
        blocks.append((above.rpartition("\n")[2].strip(" \t,;"), match.start() + 1))
    return blocks


def read_block(path: Path, text: str, start: int, layout: Layout | None) -> ItemList:
    lines = _block_lines(path, text, start)
    size = next(lines)
    count = size.amount(size.text.split()[-1], "items", MAX_ITEMS)
    limit = next(lines)
    capacity = capacity_in(limit, limit.text.split()[-1])
    rest = list(islice(lines, count + 3))
    described = list(takewhile(lambda line: line.text[0].isalpha(), rest[:2]))
    facts, rest = {line.text.split()[0].lower(): line for line in described}, rest[len(described) :]
    items = _items(limit, rest, count, capacity, "id", "profit", "weight", "x")
    _expect_end([line for line in rest[count : count + 1] if line.text[0].isdigit()], count)
    if "z" not in facts:
        return items.laid_out(layout)
    optimum = facts["z"].value(facts["z"].text.split()[-1])
    packed = sum(
        p * line.value(line.text.split()[-1]) for p, line in zip(items.profits, rest, strict=False)
    )
    if packed and not math.isclose(packed, optimum):
        raise facts["z"].error(f"z is {optimum}, but the items marked 1 are worth {packed}.")
    return items.laid_out(layout)._replace(optimum=None if layout == "weight profit" else optimum)


def _block_lines(path: Path, text: str, start: int) -> Iterator[Line]:
    for line in numbered_lines(path, text, start):
        if line.text.startswith("--"):
            return
        if content := line.text.translate(_SEPARATORS).strip():
            yield line._replace(text=content)
