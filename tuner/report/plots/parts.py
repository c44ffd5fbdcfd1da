"""What the plots share. Nothing here imports matplotlib until a plot is drawn."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from tuner.analysis.arrays import Floats

WIDTH = 7.0  # inches: the text width of a two-column paper
INK, GREY, PALE = "#22272e", "#7d8691", "#b9c0c8"

# Okabe and Ito's colours, which stay apart under every common colour blindness. Dashes and
# markers repeat the distinction for print in grey.
BLUE, VERMILION, GREEN, PINK, ORANGE, SKY = COLOURS = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
)
DASHES = ("-", (0, (5, 1.5)), (0, (1.2, 1.2)), (0, (5, 1.5, 1.2, 1.5)), (0, (2.5, 1.5)), "-")
MARKERS = "os^Dv<"

MOST_SERIES = len(COLOURS)
MOST_PANELS = 6


def line_style(series: int) -> dict[str, Any]:
    return {"color": COLOURS[series], "linestyle": DASHES[series]}


def panels(
    figure: Figure, count: int = 1, *, height: float = 2.9, across: int = 3, **sharing: Any
) -> list[Axes]:
    """Size the figure and fill it with axes, in rows that are as even as they can be."""
    rows = math.ceil(count / across)
    columns = math.ceil(count / rows)
    figure.set_size_inches(WIDTH, height * (1 if rows == 1 else 0.8 * rows))
    axes = list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)
    for spare in axes[count:]:
        spare.remove()
    return axes[:count]


def band(
    axes: Axes, x: Floats, low: Floats, high: Floats, line: dict[str, Any], **options: Any
) -> None:
    """A shaded range behind the line of that style."""
    axes.fill_between(x, low, high, color=line["color"], alpha=0.14, linewidth=0, **options)


def wrapped(label: str, width: int, lines: int = 2) -> str:
    return textwrap.fill(label, width, max_lines=lines, placeholder=" …", break_on_hyphens=False)


def legend(figure: Figure, entries: Iterable[tuple[Artist, str]]) -> None:
    """A legend above the axes. The figure grows to make room for it."""
    handles, labels = zip(*((handle, wrapped(text, 100)) for handle, text in entries), strict=True)
    columns = max(1, min(len(labels), 112 // (max(map(len, labels)) + 9)))
    rows = math.ceil(len(labels) / columns)
    figure.set_figheight(figure.get_figheight() + 0.17 * rows + 0.1)
    blank = [""] * len(labels)  # some versions drop a label that starts with an underscore
    box = figure.legend(handles, blank, loc="outside upper center", ncols=columns, handlelength=2.6)
    for text, label in zip(box.get_texts(), labels, strict=True):
        text.set_text(label)


def log_scale(axes: Axes, which: Literal["x", "y"]) -> None:
    """A logarithmic axis with plain numbers. Call it once the data are drawn."""
    from matplotlib import ticker

    axes.set(**{f"{which}scale": "log"})
    axes.autoscale_view()
    axis = axes.xaxis if which == "x" else axes.yaxis
    low, high = sorted(axis.get_view_interval())
    if high < 4 * low:
        axis.set_major_locator(ticker.MaxNLocator(5))
    else:
        axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if high < 40 * low else (1,)))
    axis.set_major_formatter(
        lambda value, _: f"{value:,.0f}" if 1e3 <= value < 1e6 else f"{value:g}"
    )
    axis.set_minor_locator(ticker.NullLocator())


def level_ticks(axes: Axes, levels: Sequence[str], room: int) -> None:
    """Name a parameter's values along an x axis that is `room` characters wide."""
    step = math.ceil(3 * len(levels) / room)
    labels = [wrapped(level, 22, 1) for level in levels[::step]]
    crowded = (max(map(len, labels)) + 1) * len(labels) > room
    slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks(range(0, len(levels), step), labels, **(slant if crowded else {}))


def of_the_first(shown: int, total: int, things: str) -> str:
    """The end of a caption that owns up to what is left out."""
    return f" The first {shown} of {total:,} {things} are shown." if shown < total else ""
