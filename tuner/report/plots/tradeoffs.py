"""Reliability against speed, and F against what a success really costs."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from tuner.analysis.selection import pareto_front
from tuner.report.document import Plot
from tuner.report.findings import Findings
from tuner.report.plots.dots import scatter_by_heuristic
from tuner.report.plots.parts import GREY, INK, legend, log_scale, panels

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RING: dict[str, Any] = {"markerfacecolor": "none", "markeredgecolor": INK, "markeredgewidth": 0.7}


def plots(findings: Findings) -> Iterator[Plot]:
    if not findings.has("F") or np.isfinite(findings.ranked_by("F").scores.score).sum() < 3:
        return
    averaged = " Values are averaged over the problems." * (len(findings.sample.started) > 1)
    caption = (
        "Reliability against the speed of the successful runs; top left is best. The line is the "
        "Pareto front of these two, and rings mark the Pareto set, which also counts SLN."
    )
    yield Plot("pareto", caption + averaged, partial(_draw_pareto, findings))
    caption = (
        f"F against ERT, the expected {findings.cost} for one success with restarts; bottom left "
        "is best. Dots far above the diagonal trend pay for failures that F does not charge."
    )
    yield Plot("f-against-ert", caption + averaged, partial(_draw_f_against_ert, findings))


def _draw_pareto(findings: Findings, figure: Figure) -> None:
    (axes,) = panels(figure, height=3.2)
    MLN, REL = (findings.ranked_by(name).scores.score for name in ("MLN", "REL"))
    defined = np.isfinite(findings.ranked_by("F").scores.score)
    entries = scatter_by_heuristic(axes, findings, np.where(defined, MLN, np.nan), REL)
    points = np.column_stack([MLN, -REL])[defined]
    corners, minus_y = np.unique(points[pareto_front(points)], axis=0).T
    x, y = [corners[0], *corners, MLN[defined].max()], [REL[defined].min(), *-minus_y, -minus_y[-1]]
    (front,) = axes.step(x, y, where="post", color=GREY, linewidth=0.9, zorder=1)
    chosen = findings.ranked.pareto
    (rings,) = axes.plot(MLN[chosen], REL[chosen], "o", markersize=7, **RING)
    axes.set(
        xlabel=f"MLN: mean log {findings.cost} of the successes", ylabel="REL: share of successes"
    )
    legend(figure, [*entries, (front, "Pareto front"), (rings, "Pareto set")])


def _draw_f_against_ert(findings: Findings, figure: Figure) -> None:
    (axes,) = panels(figure, height=3.2)
    F, ERT = (findings.ranked_by(name).scores.score for name in ("F", "ERT"))
    entries = scatter_by_heuristic(axes, findings, F, ERT)
    for name, marker, size in (("F", "o", 8), ("ERT", "s", 10)):
        if (winner := findings.ranked_by(name).winner) is not None:
            (ring,) = axes.plot(F[winner], ERT[winner], marker, markersize=size, **RING)
            entries.append((ring, f"best by {name}"))
    log_scale(axes, "y")
    axes.set(xlabel="F", ylabel=f"ERT ({findings.cost})")
    legend(figure, entries)
