"""The diagram of mean ranks, with bars over those that the verdict cannot tell apart."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from tuner.analysis.arrays import Floats
from tuner.report.document import Plot
from tuner.report.findings import Findings
from tuner.report.plots.leaders import names
from tuner.report.plots.parts import BLUE, GREY, INK, of_the_first, panels

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_NAMED = 20


def plots(findings: Findings) -> Iterator[Plot]:
    found = findings.comparison
    if found is None or found.critical_difference is None:
        return
    if found.critical_difference >= len(found.configurations) - 1:
        return  # with so few problems, one bar would join them all whatever the results
    labels = names(findings, found.configurations[:MOST_NAMED].tolist(), 30, 3)
    if any("\n" in label for label in labels):
        labels = labels[: MOST_NAMED // 2]
    caption = (
        f"Mean ranks over {found.problems:,} problems; left is better. A bar "
        "joins configurations that the verdict's test cannot tell apart."
        + of_the_first(len(labels), len(found.configurations), "configurations")
    )
    draw = partial(_draw, labels, found.mean_ranks, found.groups(len(labels)))
    yield Plot("critical-difference", caption, draw)


def _draw(
    labels: Sequence[str], all_ranks: Floats, bars: Sequence[tuple[int, int]], figure: Figure
) -> None:
    ranks, on_the_left = all_ranks[: len(labels)], (len(labels) + 1) // 2
    # The y axis is in inches, downward from the scale of ranks.
    spacing = 0.07 + 0.14 * max(label.count("\n") + 1 for label in labels)
    first_row = 0.24 + 0.09 * len(bars)
    depth = first_row + spacing * (on_the_left - 0.4)
    (axes,) = panels(figure, height=depth + 0.55)
    whole = len(labels) == len(all_ranks)
    margin = 0.04 * (ranks[-1] - ranks[0]) + 0.5
    left, right = (1, len(labels)) if whole else (ranks[0] - margin, ranks[-1] + margin)
    for position, (label, rank) in enumerate(zip(labels, ranks, strict=True)):
        row = position if position < on_the_left else len(labels) - 1 - position
        edge, side, gap = (left, "right", -4) if position < on_the_left else (right, "left", 4)
        y = first_row + spacing * row
        axes.plot([rank, rank, edge], [0, y, y], color=GREY, linewidth=0.8, clip_on=False)
        text = f"{label} ({rank:.2f})"
        axes.annotate(text, (edge, y), (gap, 0), textcoords="offset points", ha=side, va="center")
    for row, (first, last) in enumerate(bars):
        y = 0.12 + 0.09 * row
        axes.plot(ranks[[first, last]], [y, y], color=BLUE, linewidth=3, clip_on=False)
    axes.set(xlim=(left, right), ylim=(depth, 0), yticks=[])
    axes.set_xlabel("mean rank", labelpad=6)
    axes.xaxis.set(ticks_position="top", label_position="top")
    axes.locator_params(axis="x", integer=True)
    axes.spines[:].set_visible(False)
    axes.spines["top"].set(visible=True, color=INK)
    axes.grid(False)
