"""The course of a refinement, beside what fresh runs confirmed."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from tuner.report.document import Plot
from tuner.report.plots.parts import BLUE, COLOURS, MARKERS, WIDTH, legend, log_scale

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def course_plot(note: Mapping[str, Any]) -> Plot:
    caption = (
        f"The course of the search: its own estimate of the incumbent's {note['rank_by']}, which "
        "tends to flatter, beside the scores and intervals from fresh runs."
    )
    return Plot("refinement", caption, partial(_draw, note))


def _draw(note: Mapping[str, Any], figure: Figure) -> None:
    figure.set_size_inches(WIDTH, 2.9)
    search, fresh = figure.subplots(1, 2, sharey=True, width_ratios=[5, 1])
    runs, scores = (
        np.array([it[key] for it in note["course"]], float) for key in ("runs", "score")
    )
    (line,) = search.step(runs, scores, where="post", color=BLUE)
    entries = [(line, "incumbent, as estimated")]
    for x, entry in enumerate(note["confirmed"]):
        score, low, high = np.array([entry[key] for key in ("score", "low", "high")], float)
        fresh.vlines(x, low, high, COLOURS[x])
        entries.append((fresh.plot(x, score, MARKERS[x], color=COLOURS[x])[0], entry["role"]))
    search.update_datalim(fresh.dataLim.get_points(), updatex=False)
    log_scale(search, "y", from_ratio=30)
    search.set(xlabel="runs spent", ylabel=note["rank_by"], xlim=(0, None))
    fresh.set(xlabel="fresh runs", xticks=[], xlim=(-0.7, len(note["confirmed"]) - 0.3))
    legend(figure, entries)
