"""Which configurations and problems stand for a study where a plot has room for only a few."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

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
    """The leading heuristics' best configurations, in the order that gives them their colours."""
    return dict(list(rivals.leaders(findings).items())[:MOST_SERIES])


def file_stem(kind: str, heuristic: str, findings: Findings) -> str:
    """A name that is safe in any file system, and differs between heuristics."""
    plain = "-".join(re.findall(r"[a-z0-9_]+", heuristic.lower()))[:40]
    position = list(findings.heuristics).index(heuristic) + 1
    return f"{kind}-{plain}" if plain == heuristic else f"{kind}-{plain}--{position}"


def names(
    findings: Findings, configurations: Sequence[int], width: int, lines: int = 2
) -> list[str]:
    """Wrapped labels. One that is cut short starts with its place in the ranking's table."""
    labels, texts = findings.labels, []
    for it in configurations:
        text = (len(findings.heuristics) == 1 and labels.settings(it)) or labels[it]
        if wrapped(text, width, lines).endswith("…"):
            text = f"#{findings.ranked.order.tolist().index(it) + 1} {text}"
        texts.append(wrapped(text, width, lines))
    return texts


def problem_panels(
    figure: Figure, findings: Findings, problems: Sequence[int], **options: Any
) -> list[Axes]:
    across = 3 if len(problems) == 3 or len(problems) > MOST_PANELS else 2
    all_axes = panels(figure, len(problems), across=across, **options)
    if len(findings.results.problems) > 1:
        for problem, axes in zip(problems, all_axes, strict=True):
            axes.set_title(
                wrapped(findings.results.problems[problem].label, 26 if across == 3 else 36)
            )
    return all_axes


@dataclass(frozen=True)
class Leaders:
    """A few configurations as lines, in a panel for each of a few problems."""

    findings: Findings
    configurations: list[int]
    problems: Sequence[int]
    note: str  # for the caption: how they were chosen

    @classmethod
    def on(cls, findings: Findings, problems: Sequence[int]) -> Leaders:
        everyone = findings.ranked.tried.tolist()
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
        all_axes = problem_panels(figure, self.findings, self.problems)
        for problem, axes in zip(self.problems, all_axes, strict=True):
            for series, cell in self.cells(problem):
                draw_cell(axes, cell, line_style(series) | {"zorder": 3 - series / len(COLOURS)})
        if len(all_axes) == 1:
            all_axes[0].set(xlabel=x, ylabel=y)
        else:
            figure.supxlabel(x)
            figure.supylabel(y)
        self.add_legend(all_axes[0])
        return dict(zip(self.problems, all_axes, strict=True))

    def add_legend(self, axes: Axes) -> None:
        labels = names(self.findings, self.configurations, 100, 1)
        keys = [axes.plot([], [], **line_style(series))[0] for series in range(len(labels))]
        legend(cast("Figure", axes.figure), zip(keys, labels, strict=True))
