"""What a measure is, and how failed runs count in it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tuner.analysis.arrays import Bools, Estimate, Floats
from tuner.analysis.sample import Sample
from tuner.core.results import Average, Need


@dataclass(frozen=True)
class Measure:
    """A number for each cell. Give `per_run` if it is a mean over runs, otherwise `per_cell`."""

    name: str
    meaning: str
    better: Literal["lower", "higher", "goal"]  # "goal": whichever the problem seeks
    # Over several problems. Here "rank" is the fallback of a value in the problems' own units;
    # `ranking_measure` settles it. "relative" is the mean after scaling each problem to size 1.
    overall: Average | Literal["relative"]
    lacks: Callable[[Sample], str | None]  # why it cannot be computed, with the remedy
    per_run: Callable[[Sample], Floats] | None = None  # NaN for a run that has no value
    per_cell: Callable[[Sample], Estimate] | None = None  # these are the measures of a target
    needs: tuple[Need, ...] = ()  # the part of `lacks` that a spec shows before anything runs
    # For a measure that sees only successes: its form that charges for failures.
    charged: Callable[[Sample], Estimate] | None = None
    # For a cost: what each run counts as if it has no result, and whether that is the whole price
    # of failing, as the user set it.
    failure_cost: Callable[[Sample], Floats] | None = None
    prices_failures: bool = False

    @property
    def failing_could_pay(self) -> bool:
        """A failure has no value, and the worst one seen may be a mild charge."""
        return not (self.per_cell or self.prices_failures)

    def signs(self, sample: Sample) -> Floats:
        """For each problem, the factor that makes lower better."""
        if self.better == "goal":
            return sample.signs
        return np.full(len(sample.problems), 1.0 if self.better == "lower" else -1.0)

    def direction(self, sample: Sample) -> str:
        """Which values are better: 'lower', 'higher', or 'by goal' if that varies."""
        signs = set(self.signs(sample)[sample.started].tolist())
        return "by goal" if len(signs) > 1 else "higher" if signs == {-1} else "lower"

    def losses(self, sample: Sample) -> Floats:
        """Each run's value, signed so that lower is better; NaN if it gave none."""
        assert self.per_run, f"{self.name} has no value for a single run"
        values = self.per_run(sample)
        usable = sample.ok & np.isfinite(values)
        return np.where(usable, values * self.signs(sample)[sample.problem], np.nan)

    def failures(self, sample: Sample) -> Bools:
        """The runs that gave no value. In a cost, so did those that missed their target."""
        missed = (sample.success == 0) & bool(self.failure_cost)
        failed: Bools = np.isnan(self.losses(sample)) | missed
        return failed

    def unpriced_failures(self, sample: Sample) -> Floats:
        """In each cell, the failed runs for which the score holds only a guess."""
        if not self.failing_could_pay:
            return np.zeros(sample.cells)
        return sample.total(self.failures(sample))

    def unpriced_share(self, sample: Sample) -> Floats:
        """Their share of the cell's runs. No cell is called better than one with a lower share."""
        return self.unpriced_failures(sample) / sample.runs

    def charged_losses(self, sample: Sample) -> Floats:
        """The losses, in which a failed run has its `failure_cost` or the worst on its problem."""
        assert self.per_run, f"{self.name} has no value for a single run"
        losses = self.losses(sample)
        charge = self.failure_cost(sample) if self.failure_cost else sample.largest(losses)
        # A cell that finished its runs and never gave this number simply does not have it.
        silent = sample.total(~sample.ok | ~np.isnan(self.per_run(sample))) == 0
        return np.where(np.isnan(losses) & ~silent[sample.cell], charge, losses)

    def values(self, sample: Sample) -> Floats:
        """The charged losses with the user's sign."""
        return self.charged_losses(sample) * self.signs(sample)[sample.problem]

    def estimate(self, sample: Sample) -> Estimate:
        """The value in each cell, with the user's sign."""
        key = self.per_cell, self.per_run, self.better, self.failure_cost
        if key not in sample.memo:
            per_cell = self.per_cell
            sample.memo[key] = per_cell(sample) if per_cell else sample.mean(self.values(sample))
        estimate: Estimate = sample.memo[key]
        return estimate

    def deviations(self, sample: Sample) -> Floats:
        """In each cell, the sample standard deviation of the values whose mean is its score."""
        _, se, df = self.estimate(sample)
        return se * np.sqrt(df + 1)

    def medians(self, sample: Sample) -> Floats:
        import pandas as pd

        return np.asarray(pd.Series(self.values(sample)).groupby(sample.cell).median(), np.float64)
