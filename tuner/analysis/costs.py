"""What runs cost, where stopping without a result must be no saving."""

import numpy as np

from tuner.analysis.arrays import Floats
from tuner.analysis.attempts import cost_name, has_target, solved
from tuner.analysis.budget import over_budget
from tuner.analysis.sample import Sample

CLOCKS = ("seconds", "cpu_seconds")
COSTS = ("evaluations", *CLOCKS)  # less of these is better, whatever the goal


def spent(sample: Sample, name: str) -> Floats:
    """Each run's cost as it was recorded; NaN where it is unknown."""
    cost = sample.numbers.get(name, np.full(len(sample.ok), np.nan))
    return np.where(np.isfinite(cost), cost, np.nan)


def costliest(sample: Sample, name: str) -> Floats:
    """For each run, the most that any on its problem cost. A timeout cost at least its limit."""
    cost = spent(sample, name)
    if name in CLOCKS:
        cost = np.fmax(cost, np.where(sample.timed_out, _time_limits(sample), np.nan))
    return sample.largest(cost)


def PAR(sample: Sample) -> Floats:
    """The penalised average runtime's term for each run: its cost, or else its `penalty`."""
    missed = (has_target(sample) & ~solved(sample)) | over_budget(sample)
    return np.where(missed, penalty(sample), spent(sample, cost_name(sample)))


def penalty(sample: Sample) -> Floats:
    """What each run costs in PAR if it has no result: never less than a rival's result did."""
    name = cost_name(sample)
    results = np.where(sample.ok & (sample.success != 0), spent(sample, name), np.nan)
    charge: Floats = np.fmax(sample.settings.penalty * limits(sample), sample.largest(results))
    return charge


def limits(sample: Sample) -> Floats:
    """Each run's limit in the study's cost. Where none is known, the costliest run stands in."""
    name, limit = cost_name(sample), np.full(len(sample.ok), np.nan)
    if name == "evaluations":
        limit = np.fmin(sample.stated("max_evaluations"), sample.settings.budget or np.nan)
    elif name in CLOCKS:
        limit = _time_limits(sample)
    return np.where(np.isnan(limit), costliest(sample, name), limit)


def _time_limits(sample: Sample) -> Floats:
    """A timeout shows its own limit, which may be shorter than its problem's."""
    stated, seconds = sample.stated("max_seconds"), sample.numbers["seconds"]
    own = np.where(sample.timed_out & (seconds > 0), np.fmin(seconds, stated), np.nan)
    return np.where(np.isnan(own), np.fmax(stated, sample.largest(own)), own)
