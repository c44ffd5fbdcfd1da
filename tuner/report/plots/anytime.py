"""The ECDF over targets, and ERT against the target."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from tuner.analysis.anytime import ECDF, hits_of, targets_of
from tuner.report.document import Plot
from tuner.report.findings import Findings
from tuner.report.plots.convergence import MOST_PANELS, PANELS_A_FIGURE
from tuner.report.plots.leaders import Leaders
from tuner.report.plots.parts import line_style, log_scale, panels
from tuner.report.sections.anytime import checkpoints, is_shown, targets_note

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

POINTS_A_DECADE = 50


def plots(findings: Findings) -> Iterator[Plot]:
    if not is_shown(findings):
        return
    leaders, problems = Leaders.on(findings, []), findings.sample.started.tolist()
    caption = (
        "ECDF: the share of all pairs of a run and a target that were met, against the evaluations"
        + f", over all {len(problems):,} problems" * (len(problems) > 1)
        + f".{targets_note(findings.sample)}{leaders.note}"
    )
    yield Plot("ecdf", caption, partial(_draw_ecdf, leaders))
    if sum(it > 0 for it in targets_of(findings.sample)) < 2:
        return
    for page, start in enumerate(range(0, min(len(problems), MOST_PANELS), PANELS_A_FIGURE), 1):
        shown = problems[start : start + PANELS_A_FIGURE]
        caption = (
            "ERT against the target, which gets harder to the right. A line ends at the hardest "
            f"target that any of its runs met.{leaders.note}"
        )
        if len(shown) < len(problems):
            caption += f" Problems {start + 1} to {start + len(shown)} of {len(problems):,}."
        draw = partial(_draw_ert, replace(leaders, problems=shown))
        yield Plot("ert-by-target" if page == 1 else f"ert-by-target-{page}", caption, draw)


def _draw_ecdf(leaders: Leaders, figure: Figure) -> None:
    sample = leaders.findings.sample
    x = checkpoints(sample, POINTS_A_DECADE)
    (axes,) = panels(figure, height=3.2)
    for series, shares in enumerate(ECDF(sample, x)[leaders.configurations]):
        axes.step(x, shares, where="post", **line_style(series))
    axes.set(xlabel="evaluations", ylabel="share of targets met", ylim=(0, 1.02))
    log_scale(axes, "x")
    leaders.add_legend(axes)


def _draw_ert(leaders: Leaders, figure: Figure) -> None:
    sample = leaders.findings.sample
    targets = np.array([it for it in targets_of(sample) if it > 0])  # 0 has no place on this axis

    def draw_cell(axes: Axes, cell: int, style: dict[str, Any]) -> None:
        ert = hits_of(sample)[cell].ERT[: len(targets)]
        axes.plot(targets, ert, marker=".", markersize=2.5, **style)

    for axes in leaders.draw(figure, draw_cell, "distance from the optimum", "ERT").values():
        axes.update_datalim([(targets[0], 1), (targets[-1], 10)])  # also if nothing was met
        log_scale(axes, "x")
        log_scale(axes, "y")
        axes.invert_xaxis()
