"""How runs follow a changing optimum: over the whole run, within a period, and as a trend."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from tuner.analysis.arrays import Floats
from tuner.analysis.dynamic import PeriodRecords, history_of, reported_curve
from tuner.report.document import Plot
from tuner.report.findings import Findings
from tuner.report.plots.leaders import Leaders
from tuner.report.plots.parts import GREY, band, log_scale

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_CHANGES_SEEN = 30  # periods whose falls and recoveries can be told apart in one panel
MOST_POINTS = 600  # of a line
MOST_BESTS = 100  # periods' bests on a line; more of them would blur into a band
MOST_DOTS = 300
LOG_FROM_RATIO = 20


def plots(findings: Findings) -> Iterator[Plot]:
    sample = findings.sample
    changes = {it: each for it in sample.started.tolist() if (each := sample.problems[it].changes)}
    leaders = Leaders.on(findings, list(changes))
    examples = [example for it in leaders.problems if (example := _first_history(leaders, it))]
    if not examples:
        return
    periods = max(changes[problem].periods for problem in leaders.problems)
    fewest = min(changes[problem].periods for problem in leaders.problems)
    caption = "The population's best over the whole run, averaged over the runs."
    if fewest <= MOST_CHANGES_SEEN:
        caption += " Dotted lines mark the changes."
    if periods > MOST_CHANGES_SEEN:
        caption += f" Beyond {MOST_CHANGES_SEEN} periods, a point is the mean of whole periods."
    yield Plot("best-of-generation", caption + leaders.note, partial(_draw_curves, leaders))
    if periods == 1:
        return
    as_errors = any(np.ndim(it.optimum) for it in examples) and findings.has("offline_error")
    what = "'s distance from the optimum" if as_errors else "'s best"
    caption = f"The population{what} after a change, averaged over all changes and runs."
    yield Plot("recovery", caption + leaders.note, partial(_draw_recovery, leaders, as_errors))
    how = "averaged over the runs, with a band of one standard error."
    if periods > MOST_BESTS:
        how += f" Beyond {MOST_BESTS} periods, a point is the mean of several."
    caption = f"Each period's best, {how} The mean of all periods is the offline measure."
    draw = partial(_draw_by_period, leaders, lambda it: it.period_best, "best of period")
    yield Plot("offline", caption + leaders.note, draw)
    if as_errors:
        caption = f"The distance of each period's best from its optimum, {how}"
        draw = partial(_draw_by_period, leaders, lambda it: it.period_error, "error before change")
        yield Plot("error-before-change", caption + leaders.note, draw)
    if findings.has("degradation"):
        caption = (
            "The accuracy of each period's best (dots) and its least-squares line, whose slope is "
            f"the degradation measure.{leaders.note}"
        )
        yield Plot("degradation", caption, partial(_draw_trends, leaders))


def _first_history(leaders: Leaders, problem: int) -> PeriodRecords | None:
    found = (history_of(leaders.findings.sample, cell) for _, cell in leaders.cells(problem))
    return next((it[1] for it in found if it), None)


def of_reported_curves(findings: Findings) -> Iterator[Plot]:
    """Plots of curves on static problems, where a report has no section of dynamic measures."""
    sample = findings.sample
    if "bog" not in sample.numbers:  # a run that reports a curve gives its mean by this name
        return
    static = [it for it in sample.started.tolist() if not sample.problems[it].changes]
    leaders = Leaders.on(findings, static)
    cells = (cell for problem in leaders.problems for _, cell in leaders.cells(problem))
    if any(reported_curve(sample, cell) is not None for cell in cells):
        caption = "The curve that runs reported, averaged over them. Its mean is the bog measure."
        yield Plot("curve", caption + leaders.note, partial(_draw_reported_curves, leaders))


def _draw_reported_curves(leaders: Leaders, figure: Figure) -> None:
    def draw_cell(axes: Axes, cell: int, style: dict[str, Any]) -> None:
        if (curve := reported_curve(leaders.findings.sample, cell)) is not None:
            x = np.arange(1.0, len(curve) + 1)
            axes.plot(*_means(np.stack([x, curve]), MOST_POINTS), linewidth=1.1, **style)

    leaders.draw(figure, draw_cell, "point of the curve", "value")


def _means(rows: Floats, most: int) -> Floats:
    """Each row shortened to at most so many means of neighbouring values."""
    length = rows.shape[1]
    starts = np.arange(0, length, -(-length // most))
    means: Floats = np.add.reduceat(rows, starts, axis=1) / np.diff(starts, append=length)
    return means


def _histories(
    leaders: Leaders, draw: Callable[[Axes, PeriodRecords, int, dict[str, Any]], None]
) -> Callable[[Axes, int, dict[str, Any]], None]:
    """Draws the cells that have a history. `draw` is also given the length of a period."""
    sample = leaders.findings.sample

    def draw_cell(axes: Axes, cell: int, style: dict[str, Any]) -> None:
        changes = sample.problems[sample.cell_problem[cell]].changes
        if changes and (found := history_of(sample, cell)):
            draw(axes, found[1], changes.period, {"linewidth": 1.1, **style})

    return draw_cell


def _clock(leaders: Leaders) -> str:
    problems = (leaders.findings.sample.problems[it] for it in leaders.problems)
    return " or ".join(sorted({it.changes.clock for it in problems if it.changes}))


def _draw_curves(leaders: Leaders, figure: Figure) -> None:
    from matplotlib.ticker import EngFormatter

    def draw(axes: Axes, history: PeriodRecords, period: int, style: dict[str, Any]) -> None:
        curve, periods = history.curve.mean(axis=0), history.periods.shape[1]
        line = np.stack([(np.arange(len(curve)) + 1) * period * periods / len(curve), curve])
        if periods > MOST_CHANGES_SEEN:
            line = _means(line.reshape(2, periods, -1).mean(axis=2), MOST_BESTS)
        axes.plot(*_means(line, MOST_POINTS), **style)

    panels = leaders.draw(figure, _histories(leaders, draw), _clock(leaders), "best of generation")
    for problem, axes in panels.items():
        changes = leaders.findings.sample.problems[problem].changes
        assert changes
        for change in range(1, changes.periods) if changes.periods <= MOST_CHANGES_SEEN else ():
            axes.axvline(change * changes.period, color=GREY, ls=":", linewidth=0.5, zorder=1)
        axes.set_xlim(0, changes.periods * changes.period)
        axes.locator_params(axis="x", nbins=4)
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.grid(False, axis="x")


def _draw_recovery(leaders: Leaders, as_errors: bool, figure: Figure) -> None:
    def draw(axes: Axes, history: PeriodRecords, period: int, style: dict[str, Any]) -> None:
        curves = history.curve.reshape(*history.periods.shape, -1)
        if as_errors:
            curves = np.abs(history.optima[:, :, None] - curves)
        curve = curves[:, min(1, curves.shape[1] - 1) :].mean(axis=(0, 1))  # not the first period
        x = (np.arange(len(curve)) + 1) * period / len(curve)
        axes.plot(*_means(np.stack([x, curve]), MOST_POINTS), **style)

    x, y = f"{_clock(leaders)} since the change", "error" if as_errors else "best of generation"
    for axes in leaders.draw(figure, _histories(leaders, draw), x, y).values():
        if as_errors:
            log_scale(axes, "y", LOG_FROM_RATIO)


def _draw_by_period(
    leaders: Leaders, values_of: Callable[[PeriodRecords], Floats], label: str, figure: Figure
) -> None:
    def draw(axes: Axes, history: PeriodRecords, _: int, style: dict[str, Any]) -> None:
        values = values_of(history)
        numbers = np.arange(1.0, values.shape[1] + 1)
        (x,), values = _means(numbers[None], MOST_BESTS), _means(values, MOST_BESTS)
        mean, se = values.mean(axis=0), values.std(axis=0) / np.sqrt(max(len(values) - 1, 1))
        band(axes, x, mean - se, mean + se, style)
        axes.plot(x, mean, **style)
        axes.locator_params(axis="x", integer=True)

    leaders.draw(figure, _histories(leaders, draw), "period", label)


def _draw_trends(leaders: Leaders, figure: Figure) -> None:
    slopes = leaders.findings.estimate("degradation").value

    def draw_cell(axes: Axes, cell: int, style: dict[str, Any]) -> None:
        if found := history_of(leaders.findings.sample, cell):
            accuracy = found[1].accuracy_of(found[1].period_best).mean(axis=0)
            x, step = np.arange(len(accuracy)) + 1, -(-len(accuracy) // MOST_DOTS)
            (dots,) = axes.plot(x[::step], accuracy[::step], ".", color=style["color"], alpha=0.45)
            dots.set(markersize=3.5, markeredgewidth=0)
            ends = x[[0, -1]]
            axes.plot(ends, accuracy.mean() + slopes[cell] * (ends - x.mean()), **style)
            axes.locator_params(axis="x", integer=True)

    leaders.draw(figure, draw_cell, "period", "accuracy")
