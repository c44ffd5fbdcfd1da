"""What the parameters do: impact bars, and each one's effect on the score."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np

from tuner.analysis.impact import Impact
from tuner.analysis.interactions import Interactions
from tuner.report.document import Plot
from tuner.report.findings import Findings
from tuner.report.plots.leaders import best_of_each_heuristic, file_stem
from tuner.report.plots.levels import brief, level_texts, level_ticks
from tuner.report.plots.parts import (
    COLOURS,
    INK,
    ROOM,
    WIDTH,
    legend,
    of_the_first,
    panels,
    wrapped,
)
from tuner.report.plots.scores import ScoreAxis

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_PARAMETERS = 15
MOST_BARS = 40


def plots(findings: Findings) -> Iterator[Plot]:
    effects = {found.heuristic: found for found in findings.interactions}
    for heuristic, colour in zip(best_of_each_heuristic(findings), COLOURS, strict=False):
        own = (row for row in findings.lone_impacts if row.heuristic == heuristic)
        groups = [list(rows) for _, rows in groupby(own, lambda row: row.parameter)]
        bars = [rows for rows in groups if len(rows) <= MOST_BARS][:MOST_PARAMETERS]
        if any(row.times_present for rows in bars for row in rows):
            caption = (
                f"Impact ratios of {heuristic}, as if it were the only heuristic: the share of "
                "its effective configurations that have each value."
                + of_the_first(len(bars), len(groups), "parameters")
            )
            draw = partial(_draw_impact, findings.heuristics[heuristic].size, bars, colour)
            yield Plot(file_stem("impact", heuristic, findings), caption, draw)
        if found := effects.get(heuristic):
            axis = ScoreAxis(findings)
            caption = (
                f"The effect of each parameter of {heuristic}: {axis.name} averaged over the other "
                f"parameters, with {axis.confidence} intervals for run-to-run noise."
                + " Only reliable configurations count." * bool(found.left_out)
                + of_the_first(MOST_PARAMETERS, len(found.factors), "parameters")
            )
            draw = partial(_draw_effects, found, axis, colour)
            yield Plot(file_stem("effects", heuristic, findings), caption, draw)


def _parameter_panels(
    figure: Figure, levels: dict[str, list[str]], ylabel: str, height: float
) -> list[Axes]:
    """A panel for each parameter, with its values along the x axis."""
    all_axes = panels(figure, len(levels), height=height, across=5, sharey=True)
    values = sum(map(len, levels.values()))
    figure.set_figwidth(min(WIDTH, 2.6 + 0.8 * len(levels) + 0.3 * values))
    for axes, (name, texts) in zip(all_axes, levels.items(), strict=True):
        room = int(ROOM * figure.get_figwidth() / WIDTH) // min(len(levels), 5)
        level_ticks(axes, texts, room)
        axes.set(xlim=(-0.6, len(texts) - 0.4), title=wrapped(name, room))
        axes.grid(False, axis="x")
    figure.supylabel(wrapped(ylabel, 26, 3))
    return all_axes


def _draw_impact(
    configurations: int, bars: Sequence[Sequence[Impact]], colour: str, figure: Figure
) -> None:
    values = {rows[0].parameter: [row.value for row in rows] for rows in bars}
    levels = {name: list(map(brief(own), own)) for name, own in values.items()}
    all_axes = _parameter_panels(figure, levels, "impact ratio", 1.9)
    for axes, rows in zip(all_axes, bars, strict=True):
        x = np.arange(len(rows))
        drawn = axes.bar(x, [row.impact_ratio for row in rows], 0.7, color=colour)
        chance = [row.configurations / configurations for row in rows]
        marks = axes.hlines(chance, x - 0.45, x + 0.45, INK, linewidth=1.1)
    entries = [(drawn[0], "impact ratio"), (marks, "expected without any effect")]
    legend(figure, entries)


def _draw_effects(found: Interactions, axis: ScoreAxis, colour: str, figure: Figure) -> None:
    factors = found.factors[:MOST_PARAMETERS]
    levels = {factor.name: level_texts(factor) for factor in factors}
    all_axes = _parameter_panels(figure, levels, axis.label, 2.1)
    for axes, factor in zip(all_axes, factors, strict=True):
        means, x = found.means(factor), np.arange(factor.levels)
        ordered = not isinstance(factor.parameters[0].values[-1], str | bool)
        size = 4 if factor.levels <= 12 else 2
        axes.vlines(x, *axis.interval(means), colour, linewidth=1)
        axes.plot(
            x, axis.score(means.value), "o-" if ordered else "o", color=colour, markersize=size
        )
    # The panels share their axis, so the one with the widest range decides its scale.
    axis.scale(max(all_axes, key=lambda axes: axes.dataLim.height), "y")
