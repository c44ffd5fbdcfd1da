"""What the plots share. Nothing here imports matplotlib until a plot is drawn."""

from __future__ import annotations

import math
import textwrap
from bisect import bisect
from collections.abc import Iterable
from functools import partial
from itertools import accumulate
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from tuner.analysis.arrays import Floats

WIDTH = 7.0  # inches: the text width of a two-column paper
ROOM = 92  # characters of tick labels that fit across that width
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
    figure.set_size_inches(WIDTH, height * (1 if rows == 1 else min(0.8 * rows, 2.8)))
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
    fill = partial(textwrap.wrap, label, break_on_hyphens=False)
    if len(parts := fill(width)) > lines:
        return "\n".join(parts[:lines]) + " …"
    longest_word = min(width, max(map(len, label.split()), default=1))
    while width > longest_word and len(fill(width - 1)) == len(parts) > 1:  # even out the lines
        width -= 1
    return "\n".join(fill(width))


def legend(figure: Figure, entries: Iterable[tuple[Artist, str]]) -> None:
    """A legend above the axes. The figure grows to make room for it."""
    handles, labels = zip(*((handle, wrapped(text, 100)) for handle, text in entries), strict=True)
    widths = sorted((len(label) + 8 for label in labels), reverse=True)  # with the handles
    rows = math.ceil(len(labels) / max(1, bisect(list(accumulate(widths)), 104)))
    columns = math.ceil(len(labels) / rows)
    figure.set_figheight(figure.get_figheight() + 0.17 * rows + 0.1)
    blank = [""] * len(labels)  # some versions drop a label that starts with an underscore
    box = figure.legend(handles, blank, loc="outside upper center", ncols=columns)
    for text, label in zip(box.get_texts(), labels, strict=True):
        text.set_text(label)


def log_scale(axes: Axes, which: Literal["x", "y"], from_ratio: float = 1) -> None:
    """A logarithmic axis with plain numbers, if the data drawn so far span more than the ratio."""
    from matplotlib import ticker

    least, most = map(float, axes.dataLim.intervalx if which == "x" else axes.dataLim.intervaly)
    if not 0 < from_ratio * least < most:
        return
    if most > 1e200:
        axes.set(**{f"{which}margin": 0})  # a margin beyond a penalty value would overflow
    axes.set(**{f"{which}scale": "log"})
    axes.autoscale_view()
    axis = axes.xaxis if which == "x" else axes.yaxis
    low, high = sorted(axis.get_view_interval())
    if high < 4 * low:
        axis.set_major_locator(ticker.MaxNLocator(4, steps=[1, 2, 5, 10]))
    else:
        narrow = which == "x" and len(axes.figure.axes) > 1
        between = (1,) if high > 100 * low else (1, 3) if narrow else (1, 2, 5)
        axis.set_major_locator(ticker.LogLocator(subs=between, numticks=5 if narrow else 8))
    axis.set_major_formatter(
        lambda value, _: f"{value:,.0f}" if 1e3 <= value < 1e6 else f"{value:g}"
    )
    axis.set_minor_locator(ticker.NullLocator())


def of_the_first(shown: int, total: int, things: str) -> str:
    """The end of a caption that owns up to what is left out."""
    return f" The first {shown} of {total:,} {things} are shown." if shown < total else ""
