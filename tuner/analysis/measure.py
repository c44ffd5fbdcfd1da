"""What a measure is, and how failed runs count in it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from tuner.analysis.arrays import Estimate, Floats
from tuner.analysis.sample import Sample
from tuner.core.results import Need


@dataclass(frozen=True)
class Measure:
    """A number for each cell. Give `per_run` if it is a mean over runs, otherwise `per_cell`."""

    name: str
    meaning: str
    better: Literal["lower", "higher", "goal"]  # "goal": whichever the problem seeks
    # Over several problems: the mean, the geometric mean, or the mean rank of its runs.
    overall: Literal["mean", "geometric", "rank"]
    lacks: Callable[[Sample], str | None]  # why it cannot be computed, with the remedy
    per_run: Callable[[Sample], Floats] | None = None  # NaN for a run that has no value
    per_cell: Callable[[Sample], Estimate] | None = None  # these are the measures of a target
    needs: tuple[Need, ...] = ()  # the part of `lacks` that a spec shows before anything runs
    # For a measure that sees only successes: its form that charges for failures.
    charged: Callable[[Sample], Estimate] | None = None

    def for_ranking(self) -> "Measure":
        """The form in which nothing can be gained by failing."""
        return replace(self, per_cell=self.charged) if self.charged else self

    def signs(self, sample: Sample) -> Floats:
        """For each problem, the factor that makes lower better."""
        if self.better == "goal":
            return sample.signs
        return np.full(len(sample.problems), 1.0 if self.better == "lower" else -1.0)

    def losses(self, sample: Sample) -> Floats:
        """Each run's value, signed so that lower is better; NaN if it failed."""
        assert self.per_run, f"{self.name} has no value for a single run"
        values = self.per_run(sample)
        usable = sample.ok & np.isfinite(values)
        return np.where(usable, values * self.signs(sample)[sample.problem], np.nan)

    def charged_losses(self, sample: Sample) -> Floats:
        """The same, but a run that failed counts as the worst seen on its problem."""
        assert self.per_run, f"{self.name} has no value for a single run"
        losses = self.losses(sample)
        # A cell that finished its runs and never gave this number simply does not have it.
        silent = sample.total(~sample.ok | ~np.isnan(self.per_run(sample))) == 0
        return np.where(np.isnan(losses) & ~silent[sample.cell], sample.largest(losses), losses)

    def values(self, sample: Sample) -> Floats:
        """The charged losses with the user's sign."""
        return self.charged_losses(sample) * self.signs(sample)[sample.problem]

    def estimate(self, sample: Sample) -> Estimate:
        """The value in each cell, with the user's sign."""
        if self not in sample.memo:
            per_cell = self.per_cell
            sample.memo[self] = per_cell(sample) if per_cell else sample.mean(self.values(sample))
        estimate: Estimate = sample.memo[self]
        return estimate
