"""The best value so far against the evaluations, on every problem."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from tuner.analysis.arrays import Floats
from tuner.analysis.sample import Sample
from tuner.report.document import Plot
from tuner.report.findings import Findings
from tuner.report.plots.leaders import Leaders
from tuner.report.plots.parts import GREY, band, line_style, log_scale, panels

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

POINTS = 200  # on a curve
PANELS_A_FIGURE = 12  # as many as fit a page
MOST_PANELS = 120  # BBOB in five dimensions; beyond it, the summary must speak for the rest
MOST_DECADES = 280  # nearly all that floats have; matplotlib overflows on the rest
ROUNDING = 1e-12  # of a long sum, relative to it
MOST_TICKS = 5
LOG_FROM_RATIO = 5  # values that span less are clearer on a linear axis


def plots(findings: Findings) -> Iterator[Plot]:
    sample = findings.sample
    leaders = Leaders.on(findings, [])
    problems = [
        problem
        for problem in sample.started.tolist()
        if not sample.problems[problem].changes
        and any(_traces(sample, cell) for _, cell in leaders.cells(problem))
    ]
    if len(problems) > PANELS_A_FIGURE:
        caption = (
            f"Convergence over all {len(problems):,} problems. Each median curve is scaled so that "
            "1 is the worst start on its problem and 0 the optimum, or else the best end; the "
            f"lines are the means over the problems.{leaders.note}"
        )
        yield Plot("convergence-all", caption, partial(_draw_summary, leaders, problems))
    from_optimum = all(sample.problems[it].optimum is not None for it in problems)
    quantity = "distance from the optimum" if from_optimum else "best value so far"
    for page, start in enumerate(range(0, min(len(problems), MOST_PANELS), PANELS_A_FIGURE), 1):
        shown = problems[start : start + PANELS_A_FIGURE]
        caption = (
            f"Convergence: the median {quantity}, with a band from the lower to the upper "
            f"quartile. A dotted line marks the target, if any.{leaders.note}"
        )
        if len(shown) < len(problems):
            caption += f" Problems {start + 1} to {start + len(shown)} of {len(problems):,}."
        draw = partial(_draw_panels, replace(leaders, problems=shown), from_optimum, quantity)
        yield Plot("convergence" if page == 1 else f"convergence-{page}", caption, draw)


def _traces(sample: Sample, cell: int) -> list[Any]:
    return [
        run.trace for run in sample.details_of(cell) if run.trace is not None and len(run.trace)
    ]


def _best_at(traces: list[Any], evaluations: Floats) -> Floats:
    """A row a run. Before its first evaluation, a run has the value that it starts with."""
    steps = (it["evaluation"].searchsorted(evaluations, side="right") - 1 for it in traces)
    return np.array([it["value"][at.clip(0)] for it, at in zip(traces, steps, strict=True)])


def _evaluations(start: float, end: float) -> Floats:
    return np.unique(np.geomspace(start, np.fmax(start, end), POINTS).round())


def _distance(sample: Sample, problem: int, values: Any) -> Any:
    """From the optimum; what differs from it by rounding alone has reached it."""
    optimum = sample.problems[problem].optimum or 0.0
    reached = np.isclose(values, optimum, rtol=ROUNDING, atol=0)
    return np.where(reached, 0.0, sample.signs[problem] * (values - optimum))


def _draw_panels(leaders: Leaders, from_optimum: bool, quantity: str, figure: Figure) -> None:
    sample = leaders.findings.sample
    longest = sample.largest(sample.numbers["evaluations"])

    def height(problem: int, values: Any) -> Any:
        return _distance(sample, problem, values) if from_optimum else values

    def draw_cell(axes: Axes, cell: int, style: dict[str, Any]) -> None:
        if not (traces := _traces(sample, cell)):
            return
        start = max(trace["evaluation"][0] for trace in traces)
        x = _evaluations(start, sample.settings.budget or longest[sample.first_run[cell]])
        best = height(sample.cell_problem[cell], _best_at(traces, x))
        low, median, high = np.quantile(best, [0.25, 0.5, 0.75], axis=0, method="nearest")
        band(axes, x, low, high, style)
        axes.plot(x, median, **style)

    for problem, axes in leaders.draw(figure, draw_cell, "evaluations", quantity).items():
        info = sample.problems[problem]
        log_scale(axes, "x")
        if info.target is not None:
            axes.axhline(float(height(problem, info.target)), color=GREY, ls=":", linewidth=1)
        if from_optimum or info.goal == "minimize":
            _log_scale_with_zero(axes)


def _draw_summary(leaders: Leaders, problems: list[int], figure: Figure) -> None:
    sample = leaders.findings.sample
    x = _evaluations(1, sample.settings.budget or np.nanmax(sample.numbers["evaluations"]))
    scaled: dict[int, list[Floats]] = {}
    for problem in problems:
        medians = {
            series: _distance(sample, problem, np.median(_best_at(traces, x), axis=0))
            for series, cell in leaders.cells(problem)
            if (traces := _traces(sample, cell))
        }
        finite = np.ma.masked_invalid(list(medians.values()))
        best = finite.min() if sample.problems[problem].optimum is None else min(finite.min(), 0)
        for series, median in medians.items():
            share = (median - best) / ((finite.max() - best) or 1)
            scaled.setdefault(series, []).append(np.clip(share, 0, 1))
    (axes,) = panels(figure)
    for series, curves in scaled.items():
        axes.plot(x, np.mean(curves, axis=0), **line_style(series))
    axes.set(xlabel="evaluations", ylabel="share of the way left")
    log_scale(axes, "x")
    _log_scale_with_zero(axes)
    leaders.add_legend(axes)


def _log_scale_with_zero(axes: Axes) -> None:
    """A logarithmic y axis. If runs reach zero, it gets a place below the smallest decade."""
    bands = (np.asarray(path.vertices)[:, 1] for it in axes.collections for path in it.get_paths())
    drawn = np.concatenate([*(np.asarray(it.get_ydata(), float) for it in axes.lines), *bands])
    drawn = drawn[np.isfinite(drawn)]
    if not len(drawn) or drawn.min() != 0:
        log_scale(axes, "y", LOG_FROM_RATIO)
        return
    most = drawn.max()
    smallest = drawn.min(where=drawn > 0, initial=most)
    if not 0 < LOG_FROM_RATIO * smallest < most:
        return
    top = np.log10(most)
    bottom = max(np.floor(np.log10(smallest)), np.ceil(top) - MOST_DECADES)
    step = np.ceil((top - bottom) / MOST_TICKS)
    ticks = 10.0 ** np.arange(bottom, top + 1e-9, step)
    if len(ticks) <= 2:
        ticks = np.outer(ticks, [1, 3]).ravel()
    axes.set_yscale("symlog", linthresh=ticks[0], linscale=0.6 * step)
    axes.set_yticks([0, *ticks], [f"{it:g}" for it in (0, *ticks)])
    axes.set_yticks([], minor=True)
    axes.set_ylim(-0.25 * ticks[0], most * 10 ** min(0.15 * step, 1))
