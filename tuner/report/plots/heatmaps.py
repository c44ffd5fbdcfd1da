"""The pairs of parameters that act together."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from tuner.analysis.arrays import Bools, Estimate
from tuner.analysis.factors import Factor
from tuner.analysis.interactions import Interactions
from tuner.analysis.variance import Effect
from tuner.report.document import Plot
from tuner.report.findings import Findings
from tuner.report.plots.leaders import best_of_each_heuristic, file_stem
from tuner.report.plots.levels import level_texts, level_ticks
from tuner.report.plots.parts import (
    ORANGE,
    PALE,
    ROOM,
    of_the_first,
    panels,
    wrapped,
)
from tuner.report.plots.scores import ScoreAxis
from tuner.report.wording import column

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_HEATMAPS = 4


def plots(findings: Findings) -> Iterator[Plot]:
    leading = best_of_each_heuristic(findings)
    for found in findings.interactions:
        if found.heuristic in leading and (pairs := found.pairs_that_matter):
            axis = ScoreAxis(findings)
            caption = (
                f"The pairs that interact in {found.heuristic}: {axis.name} averaged over the "
                "other parameters. Darker is better, and the best of each column is framed."
                + " Grey has no reliable configuration." * _has_gaps(found, pairs[:MOST_HEATMAPS])
                + of_the_first(MOST_HEATMAPS, len(pairs), "pairs")
            )
            draw = partial(_draw, found, pairs[:MOST_HEATMAPS], axis)
            yield Plot(file_stem("interactions", found.heuristic, findings), caption, draw)


def _has_gaps(found: Interactions, pairs: Sequence[Effect]) -> bool:
    return any(np.isnan(found.means(*pair.factors).value).any() for pair in pairs)


def _rows_and_columns(found: Interactions, pair: Effect) -> Sequence[Factor]:
    """The rows are the factor whose best level changes, so that the frames show it."""
    if case := found.crossover(*pair.factors):
        return case.factor, case.other
    return sorted(pair.factors, key=lambda factor: factor.levels)


def _draw(found: Interactions, pairs: Sequence[Effect], axis: ScoreAxis, figure: Figure) -> None:
    sides = [_rows_and_columns(found, pair) for pair in pairs]
    tables = [found.means(*side) for side in sides]
    everything = np.concatenate([table.value.ravel() for table in tables])
    extremes = np.array([np.nanmin(everything), np.nanmax(everything)])
    tallest = max(rows.levels for rows, _ in sides)
    all_axes = panels(figure, len(pairs), height=1.4 + 0.24 * tallest, across=2)
    room = ROOM // min(len(pairs), 2) - 10
    for axes, pair, (rows, columns), table in zip(all_axes, pairs, sides, tables, strict=True):
        x, y = np.arange(columns.levels), np.arange(rows.levels)
        mesh = axes.pcolormesh(x, y, axis.score(table.value), edgecolors="white", linewidth=0.5)
        mesh.set(cmap="Blues_r" if axis.sign > 0 else "Blues", clim=sorted(axis.score(extremes)))
        _annotate(axes, table, axis, mesh.to_rgba(axis.score(table.value))[..., 1] < 0.55, room)
        level_ticks(axes, level_texts(columns), room)
        axes.set_yticks(y, [wrapped(text, 18) for text in level_texts(rows)])
        axes.set(xlabel=wrapped(columns.name, room), ylabel=wrapped(rows.name, 20))
        axes.set_title(f"{pair.share:.1%} of the variance")
        axes.set_facecolor(PALE)  # shows where a combination has no reliable configuration
        axes.grid(False)
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0)
    bar = figure.colorbar(mesh, ax=all_axes, label=axis.name, aspect=8 * figure.get_figheight())
    bar.outline.set_visible(False)


def _annotate(axes: Axes, losses: Estimate, axis: ScoreAxis, dark: Bools, room: int) -> None:
    """Frame each column's best, and write the scores into the cells if they fit."""
    from matplotlib.patches import Rectangle

    known = np.isfinite(losses.value)
    scores = axis.score(losses.value)[known]
    errors = np.abs(axis.score(losses.value + losses.se)[known] - scores)
    texts = [entry.text for entry in column(scores, 3 * errors)]  # a digit less than in a table
    if (max(map(len, texts)) + 1) * known.shape[1] <= 1.25 * room:
        for (y, x), text in zip(np.argwhere(known).tolist(), texts, strict=True):
            ink = "white" if dark[y, x] else "black"
            axes.text(x, y, text, color=ink, fontsize=7, ha="center", va="center", in_layout=False)
    for x in np.flatnonzero(known.any(axis=0)).tolist():
        corner = (x - 0.46, float(np.nanargmin(losses.value[:, x])) - 0.44)
        axes.add_patch(Rectangle(corner, 0.92, 0.88, fill=False, edgecolor=ORANGE, linewidth=1.5))
