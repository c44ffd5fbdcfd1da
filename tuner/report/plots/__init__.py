"""The figures of a report. Each module yields its plots where the data allow them."""

from collections.abc import Callable, Iterator, Sequence

from tuner.report.document import Plot
from tuner.report.findings import Findings
from tuner.report.plots import (
    anytime,
    convergence,
    critical_difference,
    dynamic,
    front,
    heatmaps,
    parameters,
    ranking,
    runs,
    spread,
    tours,
    tradeoffs,
)

TOPICS: dict[str, Sequence[Callable[[Findings], Iterator[Plot]]]] = {
    "ranking": (ranking.plots, tradeoffs.plots),
    "front": (front.plots,),
    "anytime": (anytime.plots,),
    "impact": (parameters.plots,),
    "interactions": (heatmaps.plots,),
    "comparison": (critical_difference.plots,),
    "dynamic": (dynamic.plots,),
    "runs": (runs.plots, convergence.plots, dynamic.of_reported_curves, spread.plots, tours.plots),
}


def plots_for(topic: str, findings: Findings) -> list[Plot]:
    if not findings.sample.ok.any():
        return []
    return [plot for plots in TOPICS[topic] for plot in plots(findings)]
