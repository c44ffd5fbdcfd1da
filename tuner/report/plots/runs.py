"""How single runs go: the distribution of their lengths."""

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
from tuner.report.plots.parts import band, log_scale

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
