"""Turns a plot into SVG, PDF or PNG, in one house style."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib import font_manager
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from tuner.report.document import Plot
from tuner.report.plots.parts import INK

POINTS_AN_INCH = 72  # the unit of an SVG
FAINT = "#e4e7eb"
# Fonts of Linux, macOS and Windows for the scripts that matplotlib's own font lacks.
FALLBACK_FONTS = (
    "Noto Sans CJK JP",
    "Droid Sans Fallback",
    "Arial Unicode MS",
    "Microsoft YaHei",
    "Malgun Gothic",
)
STYLE: dict[str, Any] = {
    "text.parse_math": False,  # a name such as $x$ stays as it is
    "text.color": INK,
    "font.size": 8.5,
    "axes.titlesize": 9,
    "axes.titley": 1.0,  # spares the slow search for a place
    "axes.titlelocation": "left",
    "axes.labelcolor": INK,
    "axes.edgecolor": "#8a929c",
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-5, 7),
    "grid.color": FAINT,
    "grid.linewidth": 0.6,
    "xtick.color": "#8a929c",
    "ytick.color": "#8a929c",
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "lines.linewidth": 1.4,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "legend.handlelength": 2.4,
    "legend.handletextpad": 0.5,
    "legend.columnspacing": 1.4,
    "figure.labelsize": 8.5,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.fonttype": "none",
}


@contextmanager
def _drawn(plot: Plot) -> Iterator[Figure]:
    installed = font_manager.get_font_names()
    fonts = ["DejaVu Sans", *(font for font in FALLBACK_FONTS if font in installed)]
    style = STYLE | {"font.family": fonts, "svg.hashsalt": plot.name}
    with matplotlib.style.context(style, after_reset=True), np.errstate(over="ignore"):
        figure = Figure(layout="constrained")
        plot.draw(figure)
        yield figure


def as_svg(plot: Plot) -> str:
    """An `<svg>` element that can stand beside others in one page."""
    text = io.StringIO()
    with _drawn(plot) as figure, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser's fonts draw the text
        # Left to savefig, the layout would cost a whole drawing more.
        FigureCanvasSVG(figure)
        figure.set_dpi(POINTS_AN_INCH)
        if layout := figure.get_layout_engine():
            layout.execute(figure)
        figure.set_layout_engine(None)
        unsigned = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(text, format="svg", metadata=unsigned)
    svg = text.getvalue()
    # Groups are numbered from 1 in every figure, and a page's ids must be unique.
    return re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :])


def save_figure(plot: Plot, pdf: Path, png: Path) -> None:
    with _drawn(plot) as figure:
        figure.savefig(png)
        figure.set_layout_engine("none")  # keep the layout that was just worked out
        figure.savefig(pdf, metadata={"CreationDate": None})
