"""The ranking with its intervals, the acceptance bound and the contenders."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from tuner.analysis.arrays import Floats, Ints
from tuner.report.document import Plot
from tuner.report.findings import Findings
from tuner.report.plots.dots import scatter_by_heuristic
from tuner.report.plots.leaders import names
from tuner.report.plots.parts import (
    BLUE,
    GREY,
    INK,
    PALE,
    SKY,
    legend,
    log_scale,
    of_the_first,
    panels,
)
from tuner.report.plots.scores import ScoreAxis

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_NAMED = 15
MOST_INTERVALS = 300
BOUND: dict[str, Any] = {"color": INK, "linestyle": (0, (4, 2)), "linewidth": 0.9}


def plots(findings: Findings) -> Iterator[Plot]:
    ranked = findings.ranked
    scored = ranked.order[np.isfinite(ranked.scores.score[ranked.order])]
    if len(scored) < 2:
        return
    axis = ScoreAxis(findings)
    intervals = f", with {axis.confidence} intervals" * bool(np.isfinite(ranked.scores.se).any())
    leaders = scored[:MOST_NAMED]
    caption = f"The configurations by {axis.name}, best first{intervals}."
    caption += of_the_first(len(leaders), len(ranked.order), "configurations")
    yield Plot("ranking", caption, partial(_draw_leaders, findings, leaders))
    if len(scored) > MOST_NAMED:
        caption = f"The {len(scored):,} configurations that have a score, in the ranking's order."
        if thinned := len(scored) > MOST_INTERVALS:
            places = np.geomspace(1, len(scored), MOST_INTERVALS // 2).round().astype(np.int64)
            scored = scored[np.unique(places) - 1]
            caption += " Further down, only places that are evenly spaced on this axis are drawn."
        yield Plot("ranking-all", caption, partial(_draw_all, findings, scored, thinned))


def _bounds(findings: Findings, configurations: Ints) -> Floats | None:
    ranked = findings.ranked
    if not ranked.has_bound or ranked.winner is None:
        return None
    return ranked.bound_among(ranked.eligible)[configurations]


def _draw_leaders(findings: Findings, leaders: Ints, figure: Figure) -> None:
    ranked, axis = findings.ranked, ScoreAxis(findings)
    labels = names(findings, leaders.tolist(), 52)
    row_height = 0.33 if any("\n" in label for label in labels) else 0.19
    (axes,) = panels(figure, height=0.75 + row_height * len(leaders))
    rows, scores = np.arange(len(leaders)), ranked.scores.score[leaders]
    ends = axis.interval(ranked.scores.shown.take(leaders))
    contender, reliable = ranked.contender[leaders], ranked.eligible[leaders]
    entries: list[tuple[Any, str]] = []
    for chosen, name, colour, marker in (
        (contender, "contender: cannot be told from the best", BLUE, {"marker": "o"}),
        (reliable & ~contender, "worse", GREY, {"marker": "o", "markerfacecolor": "white"}),
        (~reliable, "unreliable", PALE, {"marker": "x"}),
    ):
        if chosen.any():
            barred = chosen & reliable  # the wide intervals of the rest would squeeze the scale
            axes.hlines(rows[barred], ends[0][barred], ends[1][barred], colour, linewidth=1.2)
            style: dict[str, Any] = {"linestyle": "", "color": colour, "markersize": 4.5, **marker}
            entries.append((axes.plot(scores[chosen], rows[chosen], **style)[0], name))
    if (bounds := _bounds(findings, leaders)) is not None:
        edges = np.add.outer(rows, [-0.5, 0.5]).ravel()
        entries.append((axes.plot(bounds.repeat(2), edges, **BOUND)[0], "acceptance bound"))
    axis.scale(axes, "x")
    axes.set_yticks(rows, labels)
    axes.set(xlabel=axis.label, ylim=(len(leaders) - 0.5, -0.5))
    axes.tick_params(axis="y", length=0)
    axes.grid(False, axis="y")
    legend(figure, entries)


def _draw_all(findings: Findings, shown: Ints, logarithmic: bool, figure: Figure) -> None:
    ranked, axis = findings.ranked, ScoreAxis(findings)
    (axes,) = panels(figure, height=2.8)
    place = np.full(len(ranked.order), np.nan)
    place[shown] = np.argsort(ranked.order)[shown] + 1
    entries = scatter_by_heuristic(axes, findings, place, ranked.scores.score)
    low, high = axis.interval(ranked.scores.shown)
    for group, colour, name in (
        (ranked.contender, SKY, "interval, contender"),
        (ranked.eligible & ~ranked.contender, PALE, "interval, worse"),
    ):
        if (chosen := group & np.isfinite(low + place)).any():
            lines = axes.vlines(place[chosen], low[chosen], high[chosen], colour, lw=0.8, zorder=1)
            entries.append((lines, name))
    # A few very wide intervals, as from runs that a race cut short, may leave the frame.
    scores = ranked.scores.score[shown]
    usual = np.median(np.nan_to_num(np.abs(high - low)[shown]))
    drawn = axes.dataLim.intervaly
    axes.dataLim.intervaly = np.clip(drawn, scores.min() - usual, scores.max() + usual)
    if (bounds := _bounds(findings, shown)) is not None:
        entries.append((axes.plot(place[shown], bounds, **BOUND)[0], "acceptance bound"))
    axis.scale(axes, "y")
    axes.locator_params(axis="x", integer=True)
    if logarithmic:
        log_scale(axes, "x")
    axes.set(xlabel="place in the ranking", ylabel=axis.label)
    legend(figure, entries)
