"""A header of two rows, whose upper names each span several columns."""

from collections import Counter
from itertools import zip_longest

from tuner.core.numerals import is_number
from tuner.core.rows import Row

JOINER = " / "


def with_joined_header(head: list[Row]) -> list[Row]:
    """The first rows of a table, with `GA` over `best` and `time` as `GA / best`, `GA / time`."""
    numeric = [any(map(is_number, cells)) for _, cells in head]
    for row in range(len(head) - 2):
        (line, upper), (_, lower) = head[row : row + 2]
        if numeric[row : row + 3] == [False, False, True] and (names := _joined(upper, lower)):
            return [*head[:row], (line, names), *head[row + 2 :]]
    return head


def _joined(upper: list[str], lower: list[str]) -> list[str] | None:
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
