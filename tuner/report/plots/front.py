"""Two measures against each other, with their Pareto front."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from tuner.report.document import Plot
from tuner.report.findings import Findings
from tuner.report.plots.dots import scatter_by_heuristic
from tuner.report.plots.parts import GREY, INK, legend, log_scale, panels
from tuner.report.plots.tradeoffs import RING
from tuner.report.sections.front import Front, axis_name, directions, front_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LOG_FROM_RATIO = 20
MOST_NUMBERED = 12  # more labels than these would overlap


def plots(findings: Findings) -> Iterator[Plot]:
    if front := front_of(findings):
        caption = (
            "A dot for each configuration. Rings mark the Pareto front, and numbers are places in "
            f"the ranking. {directions(findings, front)}"
        )
        yield Plot("front", caption, partial(_draw, findings, front))


def _draw(findings: Findings, front: Front, figure: Figure) -> None:
    (axes,) = panels(figure, height=3.4)
    y, x = (ranking.scores.score for ranking in front.rankings)
    entries, members = scatter_by_heuristic(axes, findings, x, y), front.members
    axes.step(x[members], y[members], where="pre", color=GREY, linewidth=0.9, zorder=1)
    (rings,) = axes.plot(x[members], y[members], "o", markersize=8, **RING)
    place = np.argsort(findings.ranked.order) + 1
    for it in members[:: -(-len(members) // MOST_NUMBERED)]:
        at = x[it], y[it]
        axes.annotate(str(place[it]), at, (5, 5), textcoords="offset points", color=INK, size=7)
    log_scale(axes, "x", LOG_FROM_RATIO)
    log_scale(axes, "y", LOG_FROM_RATIO)
    first, second = (axis_name(findings, ranking) for ranking in front.rankings)
    axes.set(xlabel=second, ylabel=first)
    legend(figure, [*entries, (rings, "Pareto front")])
