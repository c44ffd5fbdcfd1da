"""What the parameters do: impact bars, each one's effect, and heatmaps of the pairs."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np

from tuner.analysis.arrays import Floats
from tuner.analysis.factors import Factor
from tuner.analysis.impact import Impact
from tuner.analysis.interactions import Interactions
from tuner.analysis.variance import Effect
from tuner.report.document import Plot
from tuner.report.findings import Findings
from tuner.report.plots.leaders import best_of_each_heuristic
from tuner.report.plots.parts import (
    COLOURS,
    INK,
    legend,
    level_ticks,
    of_the_first,
    panels,
    wrapped,
)
from tuner.report.plots.scores import ScoreAxis
from tuner.report.sections.interactions import level_text
from tuner.report.wording import column, percent, value_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_PARAMETERS = 15
MOST_BARS = 40
MOST_HEATMAPS = 4
ROOM = 92  # characters of tick labels that fit across a figure


def impact_plots(findings: Findings) -> Iterator[Plot]:
    effects = {found.heuristic: found for found in findings.interactions}
    for heuristic, colour in zip(best_of_each_heuristic(findings), COLOURS, strict=False):
        own = (row for row in findings.lone_impacts if row.heuristic == heuristic)
        groups = [list(rows) for _, rows in groupby(own, lambda row: row.parameter)]
        bars = [rows for rows in groups if len(rows) <= MOST_BARS][:MOST_PARAMETERS]
        if any(row.times_present for rows in bars for row in rows):
            caption = (
                f"Impact ratios of {heuristic}, as if it were the only heuristic. A value helps "
                f"if its bar passes the mark.{of_the_first(len(bars), len(groups), 'parameters')}"
            )
            draw = partial(_draw_impact, findings.heuristics[heuristic].size, bars, colour)
            yield Plot(_stem("impact", heuristic, findings), caption, draw)
        if found := effects.get(heuristic):
            axis = ScoreAxis(findings)
            caption = (
                f"The effect of each parameter of {heuristic}: {axis.name} averaged over the other "
                f"parameters, with {axis.confidence} intervals for run-to-run noise."
                + " Only reliable configurations count." * bool(found.left_out)
                + of_the_first(MOST_PARAMETERS, len(found.factors), "parameters")
            )
            draw = partial(_draw_effects, found, axis, colour)
            yield Plot(_stem("effects", heuristic, findings), caption, draw)


def interaction_plots(findings: Findings) -> Iterator[Plot]:
    for found in findings.interactions:
        if pairs := found.pairs_that_matter:
            axis = ScoreAxis(findings)
            caption = (
                f"The pairs of parameters that interact in {found.heuristic}: {axis.name} averaged "
                "over the other parameters. Lighter is better, and the best of each row is framed."
                + of_the_first(MOST_HEATMAPS, len(pairs), "pairs")
            )
            draw = partial(_draw_heatmaps, found, pairs[:MOST_HEATMAPS], axis)
            yield Plot(_stem("interactions", found.heuristic, findings), caption, draw)


def _stem(kind: str, heuristic: str, findings: Findings) -> str:
    """A name that is safe in any file system, and differs between heuristics."""
    plain = "-".join(re.findall(r"[a-z0-9_]+", heuristic.lower()))[:40]
    position = list(findings.heuristics).index(heuristic) + 1
    return f"{kind}-{plain}" if plain == heuristic else f"{kind}-{plain}--{position}"


def _levels(factor: Factor) -> list[str]:
    return [level_text(factor, level) for level in range(factor.levels)]


def _parameter_panels(
    figure: Figure, levels: dict[str, list[str]], ylabel: str, height: float
) -> list[Axes]:
    """A panel for each parameter, with its values along the x axis."""
    all_axes = panels(figure, len(levels), height=height, across=5, sharey=True)
    for axes, (name, texts) in zip(all_axes, levels.items(), strict=True):
        grid = axes.get_subplotspec()
        assert grid
        room = ROOM // grid.get_gridspec().ncols
        level_ticks(axes, texts, room)
        axes.set(xlim=(-0.6, len(texts) - 0.4), title=wrapped(name, room))
        axes.grid(False, axis="x")
    figure.supylabel(wrapped(ylabel, 30))
    return all_axes


def _draw_impact(
    configurations: int, bars: Sequence[Sequence[Impact]], colour: str, figure: Figure
) -> None:
    levels = {rows[0].parameter: [value_text(row.value) for row in rows] for rows in bars}
    for axes, rows in zip(
        _parameter_panels(figure, levels, "impact ratio", 1.9), bars, strict=True
    ):
        x = np.arange(len(rows))
        drawn = axes.bar(x, [row.impact_ratio for row in rows], 0.7, color=colour)
        chance = [row.configurations / configurations for row in rows]
        marks = axes.hlines(chance, x - 0.45, x + 0.45, INK, linewidth=1.1)
    entries = [(drawn[0], "share of the effective configurations"), (marks, "share of the grid")]
    legend(figure, entries)


def _draw_effects(found: Interactions, axis: ScoreAxis, colour: str, figure: Figure) -> None:
    factors = found.factors[:MOST_PARAMETERS]
    levels = {factor.name: _levels(factor) for factor in factors}
    for axes, factor in zip(
        _parameter_panels(figure, levels, axis.label, 2.1), factors, strict=True
    ):
        means, x = found.means(factor), np.arange(factor.levels)
        ordered = not isinstance(factor.parameters[0].values[-1], str | bool)
        size = 4 if factor.levels <= 12 else 2
        axes.vlines(x, *axis.interval(means), colour, linewidth=1)
        axes.plot(
            x, axis.score(means.value), "o-" if ordered else "o", color=colour, markersize=size
        )
    axis.scale(axes, "y")


def _draw_heatmaps(
    found: Interactions, pairs: Sequence[Effect], axis: ScoreAxis, figure: Figure
) -> None:
    tallest = max(min(factor.levels for factor in pair.factors) for pair in pairs)
    all_axes = panels(figure, len(pairs), height=1.5 + 0.24 * tallest, across=2)
    room = ROOM // min(len(pairs), 2) - 6
    for axes, pair in zip(all_axes, pairs, strict=True):
        rows, columns = sorted(pair.factors, key=lambda factor: factor.levels)
        _draw_heatmap(axes, found.means(rows, columns).value, axis, room)
        level_ticks(axes, _levels(columns), room)
        axes.set_yticks(np.arange(rows.levels), [wrapped(text, 18) for text in _levels(rows)])
        axes.set(xlabel=wrapped(columns.name, room), ylabel=wrapped(rows.name, 20))
        axes.set_title(f"{percent(pair.share)} of the variance")


def _draw_heatmap(axes: Axes, losses: Floats, axis: ScoreAxis, room: int) -> None:
    from matplotlib.patches import Rectangle

    rows, columns = np.nonzero(np.isfinite(losses))
    badness = (losses - np.nanmin(losses)) / (np.ptp(losses[rows, columns]) or 1)
    x, y = np.arange(losses.shape[1]), np.arange(losses.shape[0])
    mesh = axes.pcolormesh(x, y, axis.score(losses), edgecolors="white", linewidth=0.5)
    mesh.set_cmap("cividis_r" if axis.sign > 0 else "cividis")
    texts = [entry.text for entry in column(axis.score(losses[rows, columns]))]
    if (max(map(len, texts)) + 1) * len(x) <= 1.25 * room:
        for row, col, text in zip(rows.tolist(), columns.tolist(), texts, strict=True):
            ink = "white" if badness[row, col] > 0.5 else "black"
            axes.text(col, row, text, color=ink, fontsize=7, ha="center", va="center")
    else:
        axes.figure.colorbar(mesh, ax=axes, aspect=15).outline.set_visible(False)
    for row in set(rows.tolist()):
        corner = (np.nanargmin(losses[row]) - 0.45, row - 0.43)
        axes.add_patch(Rectangle(corner, 0.9, 0.86, fill=False, edgecolor="black", linewidth=1))
    axes.grid(False)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
