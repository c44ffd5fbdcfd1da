"""How runs follow a changing optimum: by generation, by period, and as a trend."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from tuner.analysis.dynamic import history_of
from tuner.report.document import Plot
from tuner.report.findings import Findings
from tuner.report.plots.leaders import Leaders
from tuner.report.plots.parts import GREY, band

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

PERIODS_OF_CURVE = 6
PERIODS_OF_BESTS = 50
MOST_DOTS = 300


def plots(findings: Findings) -> Iterator[Plot]:
    sample = findings.sample
    changes = {it: xor for it in sample.started.tolist() if (xor := sample.problems[it].changes)}
    leaders = Leaders.on(findings, list(changes))
    if not any(
        history_of(sample, cell) for it in leaders.problems for _, cell in leaders.cells(it)
    ):
        return
    periods = max(changes[problem].periods for problem in leaders.problems)
    caption = (
        f"The population's best, averaged over the runs{_up_to(PERIODS_OF_CURVE, periods)}. "
        f"Dotted lines mark the changes.{leaders.note}"
    )
    yield Plot("best-of-generation", caption, partial(_draw_curves, leaders))
    if periods > 1:
        caption = (
            f"Each period's best, averaged over the runs{_up_to(PERIODS_OF_BESTS, periods)}, "
            f"with a band of one standard error. Its mean is the offline measure.{leaders.note}"
        )
        yield Plot("offline", caption, partial(_draw_period_bests, leaders))
    if findings.has("degradation"):
        caption = (
            "The accuracy of each period's best (dots) and its least-squares line, whose slope is "
            f"the degradation measure.{leaders.note}"
        )
        yield Plot("degradation", caption, partial(_draw_trends, leaders))


def _up_to(shown: int, periods: int) -> str:
    return f", for the first {shown} periods" if periods > shown else ""


def _draw_curves(leaders: Leaders, figure: Figure) -> None:
    sample = leaders.findings.sample
    changes = {it: xor for it in leaders.problems if (xor := sample.problems[it].changes)}

    def draw_cell(axes: Axes, cell: int, style: dict[str, Any]) -> None:
        if found := history_of(sample, cell):
            xor, curve = changes[sample.cell_problem[cell]], found[1].curve.mean(axis=0)
            ticks = len(curve) // xor.periods
            curve = curve[: ticks * PERIODS_OF_CURVE]
            axes.plot(
                (np.arange(len(curve)) + 1) * xor.period / ticks, curve, linewidth=1.1, **style
            )

    clock = " or ".join(sorted({xor.clock for xor in changes.values()}))
    for problem, axes in leaders.draw(figure, draw_cell, clock, "best of generation").items():
        xor = changes[problem]
        shown = min(xor.periods, PERIODS_OF_CURVE)
        for change in range(1, shown):
            axes.axvline(change * xor.period, color=GREY, linestyle=":", linewidth=0.8, zorder=1)
        axes.set_xlim(0, shown * xor.period)
        axes.grid(False, axis="x")


def _draw_period_bests(leaders: Leaders, figure: Figure) -> None:
    def draw_cell(axes: Axes, cell: int, style: dict[str, Any]) -> None:
        if found := history_of(leaders.findings.sample, cell):
            bests = found[1].period_best[:, :PERIODS_OF_BESTS]
            x, mean = np.arange(1, bests.shape[1] + 1, dtype=np.float64), bests.mean(axis=0)
            se = bests.std(axis=0) / np.sqrt(max(len(bests) - 1, 1))
            band(axes, x, mean - se, mean + se, style)
            axes.plot(x, mean, linewidth=1.1, **style)
            axes.locator_params(axis="x", integer=True)

    leaders.draw(figure, draw_cell, "period", "best of period")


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
