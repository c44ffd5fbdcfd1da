"""Box plots of the values of single runs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from tuner.report.document import Plot
from tuner.report.findings import Findings
from tuner.report.plots.leaders import names, problem_panels
from tuner.report.plots.parts import BLUE, INK, MOST_PANELS, log_scale, of_the_first

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_BOXES = 10
FEWEST_RUNS = 5
BOXES: dict[str, Any] = {
    "widths": 0.6,
    "orientation": "horizontal",
    "manage_ticks": False,
    "patch_artist": True,
    "boxprops": {"facecolor": (BLUE, 0.3), "edgecolor": BLUE},
    "whiskerprops": {"color": BLUE},
    "capprops": {"color": BLUE},
    "medianprops": {"color": INK},
    "flierprops": {"marker": ".", "markeredgewidth": 0, "markerfacecolor": BLUE},
}


def plots(findings: Findings) -> Iterator[Plot]:
    ranked, sample = findings.ranked, findings.sample
    if (
        not findings.measure.per_run
        or ranked.winner is None
        or np.median(sample.runs) < FEWEST_RUNS
    ):
        return
    caption = (
        f"Single runs by {findings.measure_name}: median, quartiles and Tukey's whiskers."
        + " A failed run counts as the worst." * (not sample.ok.all())
        + of_the_first(MOST_BOXES, len(ranked.order), "configurations")
        + of_the_first(MOST_PANELS, len(sample.started), "problems")
    )
    leaders, problems = ranked.order[:MOST_BOXES].tolist(), sample.started[:MOST_PANELS].tolist()
    yield Plot("spread", caption, partial(_draw, findings, leaders, problems))


def _draw(
    findings: Findings, leaders: Sequence[int], problems: Sequence[int], figure: Figure
) -> None:
    sample, values = findings.sample, findings.measure.values(findings.sample)
    labels = names(findings, leaders, 36)
    height = 0.9 + len(leaders) * (0.33 if any("\n" in label for label in labels) else 0.2)
    all_axes = problem_panels(figure, findings, problems, height=height, sharey=True)
    for problem, axes in zip(problems, all_axes, strict=True):
        for row, configuration in enumerate(leaders):
            if (cell := sample.find(problem, configuration)) is not None:
                own = values[sample.rows(cell)]
                axes.boxplot(own[np.isfinite(own)], positions=[row], **BOXES)
        axes.set_yticks(range(len(leaders)), labels)
        axes.set_ylim(len(leaders) - 0.4, -0.6)
        axes.tick_params(axis="y", length=0)
        axes.grid(False, axis="y")
        axes.locator_params(axis="x", nbins=3)
        log_scale(axes, "x", from_ratio=100)
    figure.supxlabel(findings.measure_name)
