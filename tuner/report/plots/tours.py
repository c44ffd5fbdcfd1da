"""The best tour that any run found."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from tuner.analysis.arrays import Floats
from tuner.report.document import Plot
from tuner.report.findings import Findings
from tuner.report.plots.parts import BLUE, INK, MOST_PANELS, of_the_first, panels, wrapped

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plots(findings: Findings) -> Iterator[Plot]:
    sample = findings.sample
    mapped = [it for it in sample.started.tolist() if sample.problems[it].coordinates is not None]
    tours = [tour for problem in mapped[:MOST_PANELS] if (tour := _best_tour(findings, problem))]
    if tours:
        caption = "The best tour that any run found."
        caption += of_the_first(MOST_PANELS, len(mapped), "problems")
        yield Plot("best-tour", caption, partial(_draw, tours))


def _best_tour(findings: Findings, problem: int) -> tuple[str, Floats] | None:
    """A title, and the cities in the order of their visits."""
    sample, info = findings.sample, findings.results.problems[problem]
    values = sample.numbers["best"]
    runs = np.flatnonzero((sample.problem == problem) & sample.ok & np.isfinite(values))
    if not len(runs):
        return None
    run = runs[np.argmin(values[runs] * sample.signs[problem])]
    cell = sample.cell[run]
    solution = sample.details_of(cell)[run - sample.first_run[cell]].solution
    if solution is None:
        return None
    optimum = "" if info.optimum is None else f", optimum {info.optimum:.8g}"
    title = f"{wrapped(info.label, 36)}\nlength {values[run]:.8g}{optimum}"
    return title, np.asarray(info.coordinates, np.float64)[solution.astype(np.int64)]


def _draw(tours: Sequence[tuple[str, Floats]], figure: Figure) -> None:
    height = 2.2 if max(len(cities) for _, cities in tours) < 30 else 4 if len(tours) == 1 else 2.8
    for axes, (title, cities) in zip(panels(figure, len(tours), height=height), tours, strict=True):
        x, y = np.vstack([cities, cities[:1]]).T[:2]
        size = float(np.clip(25 / np.sqrt(len(cities)), 0.8, 5))
        axes.plot(x, y, color=BLUE, linewidth=0.4 + size / 4)
        axes.plot(
            x, y, "o", color=INK, markersize=size, markeredgewidth=0, rasterized=len(x) > 2000
        )
        axes.set_title(title, loc="center")
        axes.set_aspect("equal", adjustable="datalim")
        axes.set_axis_off()
