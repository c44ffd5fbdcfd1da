"""The ranking's score on an axis."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

import numpy as np
from scipy.special import stdtrit

from tuner.analysis.arrays import Estimate, Floats
from tuner.report.findings import Findings
from tuner.report.plots.parts import log_scale

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class ScoreAxis:
    """Turns losses, on which the statistics are done, back into the scores of the tables."""

    def __init__(self, findings: Findings) -> None:
        kind, measure = findings.ranked.scores.kind, findings.measure
        self._logarithmic = (measure.overall if kind == "value" else kind) == "geometric"
        signs = measure.signs(findings.sample)[findings.sample.started]
        self.sign = 1.0 if kind == "rank" else float(signs[0])
        self._level = findings.settings.significance
        self.name = findings.score_name
        self.label = f"{self.name} ({'lower' if self.sign > 0 else 'higher'} is better)"
        self.confidence = f"{100 * (1 - self._level):g}%"

    def score(self, losses: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.exp(self.sign * losses) if self._logarithmic else self.sign * losses

    def interval(self, losses: Estimate) -> tuple[Floats, Floats]:
        """The two ends of Student's interval; NaN where the error is unknown."""
        margin = stdtrit(losses.df, 1 - self._level / 2) * losses.se
        return self.score(losses.value - margin), self.score(losses.value + margin)

    def scale(self, axes: Axes, which: Literal["x", "y"]) -> None:
        """Logarithmic for costs, and for values that span orders of magnitude."""
        log_scale(axes, which, from_ratio=1 if self._logarithmic else 1000)
