"""A table of instances and their best-known values."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tuner.core.tables import DataTable, key_of, read_table
from tuner.core.text import error_at

NAMES = {"name", "instance", "instancename", "problem", "file", "filename"}
# Where a table has several, the first that a row fills counts.
VALUES = (
    *("optimum", "optimal", "opt", "publishedoptimum", "computedoptimum", "optimalvalue"),
    *("bestknown", "bestknownvalue", "bks", "best", "value", "length", "cost"),
)

_EXTENSION = re.compile(r"\.(tsp|atsp|vrp|kp|csv|tsv|xlsx|txt|dat|in|cnf|mps|lp|json)$")
# At the end of a line that ends in a value: `(CEIL_2D)`, `*`, `# proved`; anything after `a : 1`.
_REMARK = re.compile(
    r"(?:(?<=\d)(?:[ \t]*\([^()\n]*\)|\*+|[ \t]+(?:#|//|--|%).*)"
    r"|^(?P<kept>\S+ *: +-?[\d.]+)[ \t]+[^\d\s].*)[ \t]*$",
    re.MULTILINE,
)


class KnownValue(NamedTuple):
    parts: tuple[str, ...]  # of the name as a path
    value: float
    line: int


@dataclass(frozen=True)
class BestKnown:
    path: Path
    entries: dict[str, list[KnownValue]]  # by their last part

    def lookup(self, *names: str | Path | None) -> float | None:
        """The value for the first name that has one, or else for a file's folder.

        Paths match if one ends with the other.
        """
        folders = [name.parent for name in names if isinstance(name, Path)]
        for name in filter(None, [*names, *folders]):
            parts = _parts(str(name))
            found = [
                entry
                for entry in self.entries.get(parts[-1], [])
                if entry.parts[-len(parts) :] == parts[-len(entry.parts) :]
            ]
            if rivals := [entry for entry in found if entry.value != found[0].value]:
                raise error_at(
                    self.path,
                    rivals[0].line,
                    f"{name} has the value {rivals[0].value:.15g}, but on line {found[0].line} "
                    f"{found[0].value:.15g}. Keep one of them.",
                )
            if found:
                return found[0].value
        return None


def read_best_known(path: Path) -> BestKnown:
    table = read_table(path, {*NAMES, *VALUES}, headless=True, remarks=_REMARK)
    names = table.cells(table.find(NAMES) or 0)
    if (column := table.find({"block"})) is not None:
        names = [block or name for block, name in zip(table.cells(column), names, strict=True)]
    values = zip(*(table.numbers(column).tolist() for column in _value_columns(table)), strict=True)
    entries: dict[str, list[KnownValue]] = {}
    for name, row, line in zip(names, values, table.lines.tolist(), strict=True):
        if stated := list(filter(math.isfinite, row)):
            parts = _parts(name)
            entries.setdefault(parts[-1], []).append(KnownValue(parts, stated[0], line))
    return BestKnown(path, entries)


def _value_columns(table: DataTable) -> list[int]:
    keys = list(map(key_of, table.header))
    if named := [keys.index(key) for key in VALUES if key in keys]:
        return named
    others = [column for column in range(len(keys)) if column != (table.find(NAMES) or 0)]
    numeric = list(filter(table.is_numeric, others))
    if len(numeric) != 1:
        message = "expected a column of names and one of values. Name them 'name' and 'optimum'."
        raise error_at(table.path, table.header_line, message)
    return numeric


def _parts(name: str) -> tuple[str, ...]:
    """A name's parts, without case, extension or the colon of a `name : value` list."""
    name = _EXTENSION.sub("", name.casefold().rstrip(": "))
    return tuple(part for part in re.split(r"[/\\]", name) if part not in (".", "..")) or ("",)
