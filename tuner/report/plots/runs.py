"""How single runs go: their lengths and their convergence."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from tuner.analysis.arrays import Floats
from tuner.analysis.attempts import attempts_of
from tuner.analysis.dynamic import history_of
from tuner.analysis.sample import Sample
from tuner.report.document import Plot
from tuner.report.findings import Findings
from tuner.report.plots.leaders import Leaders
from tuner.report.plots.parts import GREY, band, log_scale

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

POINTS = 200  # on a curve


def plots(findings: Findings) -> Iterator[Plot]:
    sample = findings.sample
    started = sample.started.tolist()
    if findings.has("F") and attempts_of(sample).attempts_solved.any():
        leaders = Leaders.on(findings, started)
        caption = (
            f"Run-length distributions: the share of {findings.attempts} that reach the target "
            f"within so many {findings.cost}, with 95% Wilson bands for the number of runs."
            + leaders.note
        )
        yield Plot("run-lengths", caption, partial(_draw_run_lengths, leaders))
    leaders = Leaders.on(findings, [it for it in started if not sample.problems[it].changes])
    if any(_traces(sample, cell) for it in leaders.problems for _, cell in leaders.cells(it)):
        caption = (
            "Convergence: the median of the best value so far, with a band from the lower to the "
            f"upper quartile. A dotted line marks the target or optimum.{leaders.note}"
        )
        yield Plot("convergence", caption, partial(_draw_convergence, leaders))


def _successful_costs(sample: Sample, cell: int) -> Floats:
    if found := history_of(sample, cell):
        hits = found[1].periods["hit"]
        return np.asarray(hits[hits > 0], np.float64)
    runs, rows = attempts_of(sample), sample.rows(cell)
    return runs.mean_NE[rows].repeat(runs.attempts_solved[rows].astype(np.int64))


def _draw_run_lengths(leaders: Leaders, figure: Figure) -> None:
    sample, z = leaders.findings.sample, 1.96
    runs = attempts_of(sample)
    longest = sample.largest(runs.attempts_cost / np.maximum(runs.attempts, 1))

    def draw_cell(axes: Axes, cell: int, style: dict[str, Any]) -> None:
        costs, rows = np.sort(_successful_costs(sample, cell)), sample.rows(cell)
        end = costs.max(initial=longest[rows][0])
        steps = costs[:: len(costs) // POINTS + 1]
        x = np.concatenate([[0.9 * costs[0] if len(costs) else end / 10], steps, [end]])
        share = costs.searchsorted(x, side="right") / runs.attempts[rows].sum()
        n = sample.runs[cell]  # the periods of one run are not independent, so runs are counted
        centre = (share * n + z**2 / 2) / (n + z**2)
        half = z * np.sqrt(share * (1 - share) * n + z**2 / 4) / (n + z**2)
        band(axes, x, centre - half, centre + half, style, step="post", where=share > 0)
        axes.step(x, share, where="post", **style)

    for axes in leaders.draw(figure, draw_cell, leaders.findings.cost, "share solved").values():
        log_scale(axes, "x")
        axes.set_ylim(-0.02, 1.02)


def _traces(sample: Sample, cell: int) -> list[Any]:
    return [
        run.trace for run in sample.details_of(cell) if run.trace is not None and len(run.trace)
    ]


def _draw_convergence(leaders: Leaders, figure: Figure) -> None:
    sample = leaders.findings.sample
    longest = sample.largest(sample.numbers["evaluations"])

    def draw_cell(axes: Axes, cell: int, style: dict[str, Any]) -> None:
        if not (traces := _traces(sample, cell)):
            return
        start = max(trace["evaluation"][0] for trace in traces)
        end = sample.settings.budget or longest[sample.first_run[cell]]
        x = np.unique(np.geomspace(start, np.fmax(start, end), POINTS).round())
        best = [it["value"][it["evaluation"].searchsorted(x, side="right") - 1] for it in traces]
        low, median, high = np.quantile(best, [0.25, 0.5, 0.75], axis=0, method="nearest")
        band(axes, x, low, high, style)
        axes.plot(x, median, **style)

    for problem, axes in leaders.draw(
        figure, draw_cell, "evaluations", "best value so far"
    ).items():
        info = sample.problems[problem]
        goal = info.optimum if info.target is None else info.target
        log_scale(axes, "x")
        if info.goal == "minimize":
            log_scale(axes, "y", from_ratio=5)
        if goal is not None and (goal > 0 or axes.get_yscale() == "linear"):
            axes.axhline(goal, color=GREY, linestyle=":", linewidth=1)
