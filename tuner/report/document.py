"""A report's content, free of any format. Every string is plain text: renderers escape it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Number:
    """A number as shown, with the value to sort and export by (None if undefined)."""

    text: str
    value: float | None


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
