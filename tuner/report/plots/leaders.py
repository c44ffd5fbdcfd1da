"""Which configurations and problems stand for a study where a plot has room for only a few."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tuner.report.findings import Findings
from tuner.report.plots.parts import (
    COLOURS,
    MOST_PANELS,
    MOST_SERIES,
    legend,
    line_style,
    of_the_first,
    panels,
    wrapped,
)
from tuner.report.sections import rivals

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    # Draws one cell in the given line style.
    DrawCell = Callable[[Axes, int, dict[str, Any]], None]


def best_of_each_heuristic(findings: Findings) -> dict[str, int]:
    """For the leading heuristics, in order. That order gives each its colour in every plot."""
    return dict(list(rivals.leaders(findings).items())[:MOST_SERIES])


@dataclass(frozen=True)
class Leaders:
    """A few configurations as lines, in a panel for each of a few problems."""

    findings: Findings
    configurations: list[int]
    problems: Sequence[int]
    note: str  # for the caption: how they were chosen

    @classmethod
    def on(cls, findings: Findings, problems: Sequence[int]) -> Leaders:
        ranked = findings.ranked
        everyone = ranked.order[ranked.runs[ranked.order] > 0].tolist()
        chosen = list(best_of_each_heuristic(findings).values())
        if len(everyone) <= MOST_SERIES:
            chosen, note = list(dict.fromkeys(chosen + everyone)), ""
        elif len(chosen) == 1:
            chosen += [everyone[len(everyone) // 2], everyone[-1]]
            note = " Shown are the best, the median and the last configuration of the ranking."
        else:
            note = " Shown is the best configuration of each leading heuristic."
        note += of_the_first(MOST_PANELS, len(problems), "problems")
        return cls(findings, chosen, problems[:MOST_PANELS], note)

    def cells(self, problem: int) -> list[tuple[int, int]]:
        """The series that have runs on a problem, each with its cell."""
        found = (self.findings.sample.find(problem, it) for it in self.configurations)
        return [(series, cell) for series, cell in enumerate(found) if cell is not None]

    def draw(self, figure: Figure, draw_cell: DrawCell, x: str, y: str) -> dict[int, Axes]:
        """Returns each problem's panel."""
        all_axes = panels(figure, len(self.problems), across=2)
        for problem, axes in zip(self.problems, all_axes, strict=True):
            for series, cell in self.cells(problem):
                draw_cell(axes, cell, line_style(series) | {"zorder": 3 - series / len(COLOURS)})
            if len(self.findings.results.problems) > 1:
                label = self.findings.results.problems[problem].label
                axes.set_title(wrapped(label, 44 if len(all_axes) > 1 else 90))
        if len(all_axes) == 1:
            all_axes[0].set(xlabel=x, ylabel=y)
        else:
            figure.supxlabel(x)
            figure.supylabel(y)
        keys = (
            all_axes[0].plot([], [], **line_style(it))[0] for it in range(len(self.configurations))
        )
        legend(
            figure, zip(keys, (self.findings.labels[it] for it in self.configurations), strict=True)
        )
        return dict(zip(self.problems, all_axes, strict=True))
