"""Attempts to reach the target: one in a static run, one in each period of a dynamic run."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tuner.analysis.arrays import Bools, Floats, divide
from tuner.analysis.budget import over_budget
from tuner.analysis.dynamic import PeriodRecords, over_histories
from tuner.analysis.sample import Sample, once


class Attempts(NamedTuple):
    """A summary of each run's attempts, which is all that F and its relatives need.

    NE is the cost of a successful attempt. Means and deviations are 0 in a run without one.
    """

    attempts: Floats
    attempts_solved: Floats
    attempts_cost: Floats  # of all of them, failed or not
    mean_NE: Floats
    sd_NE: Floats  # dividing by the count, not by one less
    mean_log_NE: Floats
    sd_log_NE: Floats


@once
def cost_name(sample: Sample) -> str:
    """What NE counts: the `cost` setting, or seconds if the runs count no evaluations."""
    cost = sample.settings.cost
    uncounted = cost == "evaluations" and np.isnan(sample.numbers[cost][sample.ok]).all()
    return "seconds" if uncounted and (sample.numbers["seconds"][sample.ok] > 0).any() else cost


def has_target(sample: Sample) -> Bools:
    """For each run, whether there was something to reach."""
    stated = np.array([problem.target is not None for problem in sample.problems], bool)
    found: Bools = stated[sample.problem] | (sample.ok & ~np.isnan(sample.success))
    return found


def solved(sample: Sample) -> Bools:
    reached: Bools = sample.ok & (sample.success == 1) & ~over_budget(sample)
    return reached


@once
def attempts_of(sample: Sample) -> Attempts:
    """The attempts of every run. One that crashed or timed out fails them all, at full cost."""
    success, cost = solved(sample).astype(np.float64), _cost(sample)
    NE = np.where(success, cost, 0)
    zero = np.zeros(len(NE))
    static = Attempts(zero + 1, success, cost, NE, zero, np.log(np.where(success, cost, 1)), zero)
    if not (periods := period_attempts(sample)):
        return static
    longest = sample.largest(np.fmax(periods["attempts_cost"], sample.numbers["evaluations"]))
    failed = {"attempts": sample.largest(periods["attempts"]), "attempts_cost": longest}
    dynamic = ~np.isnan(failed["attempts"])
    recorded = sample.ok & ~np.isnan(periods["attempts"])
    return Attempts._make(
        np.where(dynamic, np.where(recorded, periods[name], failed.get(name, 0)), column)
        for name, column in static._asdict().items()
    )


@once
def period_attempts(sample: Sample) -> dict[str, Floats]:
    """The columns of `Attempts` for dynamic runs with a target; empty if there are none."""
    if set(Attempts._fields) <= set(sample.numbers):
        return {name: sample.numbers[name] for name in Attempts._fields}
    if not has_target(sample).any():
        return {}
    return over_histories(sample, _PERIOD_SUMMARIES)


def _cost(sample: Sample) -> Floats:
    name = cost_name(sample)
    cost = sample.numbers.get(name, np.full(len(sample.ok), np.nan))
    cost = np.where(np.isfinite(cost), cost, np.nan)
    full = sample.largest(cost)
    if name == "evaluations":
        caps = np.array([problem.max_evaluations for problem in sample.problems], np.float64)
        full = np.fmax(full, caps[sample.problem])
    cost = np.where(sample.ok & ~np.isnan(cost), cost, full)
    if name == "evaluations" and sample.settings.budget:
        cost = np.minimum(cost, sample.settings.budget)
    # A solver may succeed at no cost, which has no logarithm.
    floored: Floats = np.maximum(cost, cost.min(where=cost > 0, initial=1))
    return floored


def _mean_of_hits(history: PeriodRecords, values: Floats) -> Floats:
    hit = history.periods["hit"] > 0
    return divide((values * hit).sum(axis=1), hit.sum(axis=1), otherwise=0)


def _sd_of_hits(history: PeriodRecords, values: Floats) -> Floats:
    return np.sqrt(_mean_of_hits(history, (values - _mean_of_hits(history, values)[:, None]) ** 2))


def _hits(history: PeriodRecords) -> Floats:
    hits: Floats = np.maximum(history.periods["hit"], 1.0)
    return hits


def _cost_of_periods(history: PeriodRecords) -> Floats:
    hit, used = history.periods["hit"], history.periods["evaluations"]
    cost: Floats = np.where(hit > 0, hit, used).sum(axis=1, dtype=np.float64)
    return cost


_PERIOD_SUMMARIES: dict[str, Callable[[PeriodRecords], Floats]] = {
    "attempts": lambda h: np.full(len(h.periods), float(h.periods.shape[1])),
    "attempts_solved": lambda h: (h.periods["hit"] > 0).sum(axis=1),
    "attempts_cost": _cost_of_periods,
    "mean_NE": lambda h: _mean_of_hits(h, _hits(h)),
    "sd_NE": lambda h: _sd_of_hits(h, _hits(h)),
    "mean_log_NE": lambda h: _mean_of_hits(h, np.log(_hits(h))),
    "sd_log_NE": lambda h: _sd_of_hits(h, np.log(_hits(h))),
}
