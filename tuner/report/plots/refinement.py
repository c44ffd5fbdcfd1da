"""The figures of a refinement: its course, its changes, and its result on each problem."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tuner.report.document import Plot
from tuner.report.plots.parts import (
    BLUE,
    COLOURS,
    GREY,
    INK,
    MARKERS,
    PALE,
    VERMILION,
    WIDTH,
    legend,
    line_style,
    log_scale,
    panels,
    wrapped,
)
from tuner.report.wording import column, listing, value_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from tuner.search.result import Refinement, Step

MOST_STEPS = 15  # of a waterfall; the rest become one
_RESULTS = {"win": (BLUE, "o"), "tie": (GREY, "s"), "loss": (VERMILION, "^")}


class Panel(NamedTuple):
    """The training or the held-out problems."""

    title: str
    measure: str
    scores: Mapping[str, Sequence[float]]  # on each problem: the recommendation's, then rivals'
    results: Sequence[str]  # against the first rival


def course_plot(result: Refinement) -> Plot:
    caption = (
        f"The course of the search: its own estimate of the incumbent's {result.rank_by}, which "
        "tends to flatter"
    )
    # Ranks are on another scale than the search's estimates.
    is_beside = bool(result.confirmed) and result.score_is != "rank"
    caption += ", beside the scores and intervals from fresh runs." if is_beside else "."
    return Plot("refinement", caption, partial(_draw_course, result, is_beside))


def _draw_course(result: Refinement, is_beside: bool, figure: Figure) -> None:
    figure.set_size_inches(WIDTH, 2.9)
    search, fresh = figure.subplots(1, 2, sharey=True, width_ratios=[5, 1])
    runs, scores = np.array([(it.runs, it.score) for it in result.course], float).T
    (line,) = search.step(runs, scores, where="post", color=BLUE)
    entries = [(line, "incumbent, as estimated")]
    for x, entry in enumerate(result.confirmed if is_beside else []):
        score, low, high = np.array([entry.score, entry.low, entry.high], float)
        fresh.vlines(x, low, high, COLOURS[x])
        entries.append((fresh.plot(x, score, MARKERS[x], color=COLOURS[x])[0], entry.role))
    if is_beside:
        search.update_datalim(fresh.dataLim.get_points(), updatex=False)
        fresh.set(xlabel="fresh runs", xticks=[], xlim=(-0.7, len(result.confirmed) - 0.3))
    else:
        fresh.remove()
    log_scale(search, "y", from_ratio=30)
    search.set(xlabel="runs spent", ylabel=result.rank_by, xlim=(0, None))
    legend(figure, entries)


def waterfall(result: Refinement, score_name: str) -> Iterator[Plot]:
    bars = list(_measured(result.ablation))
    if result.ablation_start is None or not bars:
        return
    caption = (
        "From the defaults to the recommendation. Each bar leads from the score before a change "
        "to the score after it: blue for the better, hatched for the worse."
    )
    if any(step.se for _, step in bars):
        caption += " Whiskers are one standard error."
    sign = 1 if result.score_is == "rank" else result.sign
    draw = partial(_draw_waterfall, result.ablation_start, bars, sign, score_name)
    yield Plot("ablation", caption, draw)


def _measured(steps: Sequence[Step]) -> Iterator[tuple[str, Step]]:
    """The name of the changes that were measured together, and the one that has their score."""
    ends = [at for at, step in enumerate(steps) if step.score is not None]
    start = 0
    for end in ends[:-1][: MOST_STEPS - 1] + ends[-1:]:
        names = [
            it.parameter + ("" if it.after is None else f"={value_text(it.after)}")
            for it in steps[start : end + 1]
        ]
        yield listing(names, 2), steps[end]
        start = end + 1


def _draw_waterfall(
    start: float, bars: Sequence[tuple[str, Step]], sign: float, name: str, figure: Figure
) -> None:
    (axes,) = panels(figure, height=1.2 + 0.3 * (len(bars) + 1))
    axes.use_sticky_edges = False
    scores = [start, *(step.score or 0 for _, step in bars)]
    errors = [step.se or np.nan for _, step in bars]
    for row, (before, after) in enumerate(pairwise(scores), 1):
        is_worse = sign * (after - before) > 0
        style = {"color": "none", "hatch": "////"} if is_worse else {"color": BLUE}
        edge = VERMILION if is_worse else BLUE
        axes.barh(row, after - before, 0.6, left=before, edgecolor=edge, **style)  # type: ignore[arg-type]
    rows = np.arange(len(scores))
    axes.vlines(scores, rows, rows + 1, PALE, linewidth=0.8, zorder=0)
    axes.errorbar(scores[1:], rows[1:], xerr=errors, fmt="none", ecolor=INK, linewidth=0.8)
    axes.plot([start, scores[-1]], [0, len(scores)], "D", color=INK)
    labels = ["defaults", *(wrapped(label, 36) for label, _ in bars), "recommended"]
    axes.set_yticks(range(len(labels)), labels)
    axes.set(xlabel=name, ylim=(len(labels) - 0.5, -0.5))
    log_scale(axes, "x", from_ratio=30)
    values = axes.secondary_yaxis("right")
    shown = column([*scores, scores[-1]], errors)
    values.set_yticks(range(len(labels)), [it.text for it in shown])
    values.spines["right"].set_visible(False)
    values.tick_params(length=0)


def scatter(shown: Sequence[Panel], rival: str) -> Plot:
    caption = (
        f"The recommendation against the {rival}, with a point for each problem. On the diagonal "
        "they are equal."
    )
    if any(np.isnan(list(it.scores.values())).any() for it in shown):
        caption += " Problems on which either has no score are left out."
    return Plot("tuned_against_rival", caption, partial(_draw_scatter, shown))


def _draw_scatter(shown: Sequence[Panel], figure: Figure) -> None:
    entries = {}
    for axes, panel in zip(
        panels(figure, len(shown), height=3.4 if len(shown) > 1 else 4.2), shown, strict=True
    ):
        ours, theirs = np.array(list(panel.scores.values()))
        for result, (colour, marker) in _RESULTS.items():
            if (own := np.array(panel.results) == result).any():
                (entries[result],) = axes.plot(
                    theirs[own], ours[own], marker, color=colour, markersize=4, alpha=0.8
                )
        known = np.array([ours, theirs])[:, np.isfinite(ours + theirs)]
        ends = [known.min(), known.max()] if known.size else []
        axes.plot(ends, ends, color=PALE, linewidth=0.8, zorder=0)
        log_scale(axes, "x", from_ratio=30)
        log_scale(axes, "y", from_ratio=30)
        y_name, x_name = (f"{name}: {panel.measure}" for name in panel.scores)
        axes.set(title=panel.title, xlabel=x_name, ylabel=y_name)
    legend(figure, [(entries[result], result) for result in _RESULTS if result in entries])


def cactus(shown: Sequence[Panel]) -> Plot:
    caption = (
        "Cactus plot: each setting's scores on the problems, in rising order, so that lower and "
        "further right is better. Failed runs count as they do in the score."
    )
    return Plot("cactus", caption, partial(_draw_cactus, shown))


def _draw_cactus(shown: Sequence[Panel], figure: Figure) -> None:
    entries = {}
    for axes, panel in zip(panels(figure, len(shown)), shown, strict=True):
        for series, (name, scores) in enumerate(panel.scores.items()):
            counts = np.arange(1, len(scores) + 1)
            (entries[name],) = axes.plot(counts, np.sort(scores), marker=".", **line_style(series))
        log_scale(axes, "y", from_ratio=10)
        axes.locator_params("x", integer=True)
        axes.set(xlabel=panel.title, ylabel=panel.measure)
    legend(figure, [(line, name) for name, line in entries.items()])
