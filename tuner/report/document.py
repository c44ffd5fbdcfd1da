"""A report's content, free of any format. Every string is plain text: renderers escape it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from tuner.core.results import Value

# What stands for a possible key, and for the start of an absolute path, in a file to be shared.
HIDDEN, SHORTENED = "[hidden]", "…/"


@dataclass(frozen=True)
class Number:
    """A number as shown, with the value to sort and export by (None if undefined)."""

    text: str
    value: float | None
    bold: bool = False


@dataclass(frozen=True)
class Bar:
    """A share between 0 and 1."""

    share: float


@dataclass(frozen=True)
class Sparkline:
    """A curve in one table entry, on a scale that it shares with its neighbours."""

    values: Sequence[float]
    low: float
    high: float


class Label(str):
    """A configuration's name. A page can give its heuristic and each parameter a column."""

    heuristic: str
    settings: Mapping[str, Value]

    @classmethod
    def of(cls, text: str, heuristic: str, settings: Mapping[str, Value]) -> Label:
        label = cls(text)
        label.heuristic, label.settings = heuristic, settings
        return label


Entry = str | Number | Bar | Sparkline


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Code:
    """Text whose lines and spaces matter, such as TOML to paste or a traceback."""

    text: str


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[Entry]]
    caption: str = ""
    top: int | None = None  # formats that cannot scroll show only this many rows
    closing_rows: int = 0  # the last rows, such as a total, which stay last and are never left out
    contenders: Sequence[bool] = ()  # for each row, where a page should offer to show only those


@dataclass(frozen=True)
class Plot:
    """A figure, drawn only by the formats that show figures."""

    name: str  # a file stem
    caption: str
    draw: Callable[[Figure], None]


Block = Paragraph | Code | Table | Plot


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Document:
    """The verdict comes first, then the evidence."""

    title: str
    sections: Sequence[Section]
