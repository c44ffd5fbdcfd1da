"""A dot for every configuration, however many there are."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from tuner.analysis.arrays import Floats, Ints
from tuner.report.findings import Findings
from tuner.report.plots.leaders import best_of_each_heuristic
from tuner.report.plots.parts import COLOURS, GREY, INK, MARKERS

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

MOST_VECTOR_DOTS = 1000  # more become an image, which keeps files small and viewers quick


def scatter_by_heuristic(
    axes: Axes, findings: Findings, x: Floats, y: Floats
) -> list[tuple[Artist, str]]:
    """Draw the dots, smaller and paler if they are many, and return the legend's entries."""
    shown = np.isfinite(x) & np.isfinite(y)
    size = float(np.clip(22 / shown.sum() ** 0.3, 1.5, 6))
    opacity = float(np.clip(4.5 / shown.sum() ** 0.3, 0.3, 0.9))
    entries: list[tuple[Artist, str]] = []
    for layer, (name, members, colour, marker) in enumerate(_groups(findings)):
        if len(members := members[shown[members]]):
            (dots,) = axes.plot(x[members], y[members], marker, color=colour, markersize=size)
            dots.set(alpha=opacity, markeredgewidth=0, zorder=2 - layer / 100)
            dots.set_rasterized(shown.sum() > MOST_VECTOR_DOTS)
            entries.append((axes.plot([], [], marker, color=colour, markersize=4.5)[0], name))
    return entries


def _groups(findings: Findings) -> list[tuple[str, Ints, str, str]]:
    reliable = findings.ranked.reliable
    others, groups = reliable.copy(), []
    for series, name in enumerate(best_of_each_heuristic(findings)):
        members = findings.heuristics[name]
        groups.append((name, members[reliable[members]], COLOURS[series], MARKERS[series]))
        others[members] = False
    return [
        *groups,
        ("other heuristics", np.flatnonzero(others), INK, "o"),
        ("unreliable", np.flatnonzero(~reliable), GREY, "X"),
    ]
