"""Measures of how well runs follow a changing optimum. Each gives a value a run."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tuner.analysis.arrays import Estimate, Floats, Ints, divide
from tuner.analysis.pairing import PairedScores
from tuner.analysis.sample import Sample, once
from tuner.core.outcome import PERIOD, Details

CURVE_MEANS = ("bog", "offline", "offline_error", "error_before_change", "accuracy")


@dataclass(frozen=True)
class PeriodRecords:
    """The finished runs of one cell, a row each. Values have the user's sign."""

    periods: NDArray[np.void]  # PERIOD; runs x periods
    recorded: Floats  # the population's best; runs x ticks, equally many in each period
    optimum: float | Floats  # one, or one for each run and period; NaN if unknown
    worst: float

    @cached_property
    def curve(self) -> Floats:
        """The population's best. A run gains nothing by sitting out part of the time."""
        return np.where(np.isfinite(self.recorded), self.recorded, self.worst)

    @cached_property
    def period_best(self) -> Floats:
        return np.where(np.isfinite(self.periods["best"]), self.periods["best"], self.worst)

    @cached_property
    def optima(self) -> Floats:
        return np.broadcast_to(self.optimum, self.periods.shape)

    @cached_property
    def period_error(self) -> Floats:
        errors: Floats = np.abs(self.optima - self.period_best)
        return errors

    @cached_property
    def period_bog(self) -> Floats:
        """Exact from the sums where a heuristic has generations, otherwise from the ticks."""
        exact = divide(self.periods["bog_sum"], self.periods["generations"])
        sampled = self.curve.reshape(*self.periods.shape, -1).mean(axis=2)
        return np.where(np.isfinite(exact), exact, sampled)

    def accuracy_of(self, values: Floats) -> Floats:
        """Values of each period or tick, on a scale from 0 at the worst to 1 at the optimum."""
        span = (self.optima - self.worst)[:, :, None]
        gained = (values.reshape(*self.periods.shape, -1) - self.worst) * np.sign(span)
        return divide(gained, np.abs(span)).reshape(values.shape)

    def mean_over_generations(self, per_period: Floats) -> Floats:
        weights = np.maximum(self.periods["generations"], 1)
        # A period that was sat out weighs as much as the longest.
        weights = np.where(self.periods["evaluations"], weights, weights.max(axis=1, keepdims=True))
        return divide((per_period * weights).sum(axis=1), weights.sum(axis=1))


def bog(history: PeriodRecords) -> Floats:
    return history.mean_over_generations(history.period_bog)


def offline(history: PeriodRecords) -> Floats:
    mean: Floats = history.period_best.mean(axis=1)
    return mean


def final(history: PeriodRecords) -> Floats:
    return history.curve[:, -1]


def offline_error(history: PeriodRecords) -> Floats:
    used = history.periods["evaluations"]
    best_so_far = divide(history.periods["best_sum"], used)
    best_so_far = np.where(np.isfinite(best_so_far), best_so_far, history.worst)
    weights = np.where(used, used, used.max(axis=1, keepdims=True))
    distance = np.abs(history.optimum - best_so_far)
    return divide((distance * weights).sum(axis=1), weights.sum(axis=1))


def error_before_change(history: PeriodRecords) -> Floats:
    mean: Floats = history.period_error.mean(axis=1)
    return mean


def accuracy(history: PeriodRecords) -> Floats:
    return history.mean_over_generations(history.accuracy_of(history.period_bog))


def stability(history: PeriodRecords) -> Floats:
    """The mean rise of the run-averaged accuracy curve.

    That is one number a cell. It is spread over the runs as jackknife pseudo-values, whose mean
    is that number and whose scatter gives its standard error.
    """
    curves = history.accuracy_of(history.curve)
    runs, total = len(curves), curves.sum(axis=0, keepdims=True)
    whole = _mean_rise(total / runs)
    without_one = _mean_rise((total - curves) / max(runs - 1, 1))
    pseudo_values: Floats = whole + (runs - 1) * (without_one.mean() - without_one)
    return pseudo_values


def accuracy_drop(history: PeriodRecords) -> Floats:
    return _mean_rise(-history.accuracy_of(history.curve))


def degradation(history: PeriodRecords) -> Floats:
    periods = history.periods.shape[1]
    index = np.arange(periods) - (periods - 1) / 2
    return divide(history.accuracy_of(history.period_best) @ index, index @ index)


def area_between_curves(
    sample: Sample, values: Floats, means: Estimate, first: int, second: int
) -> tuple[float, float]:
    """ABC of two cells, with its error. The mean difference of curves is that of their means.

    `values` holds the mean of each run's curve, and `means` that of each cell.
    """
    paired = PairedScores.of(sample, np.array([[first, second]]), values, means)
    se = paired.against(1, np.array([0])).se[0] if paired else np.hypot(*means.se[[first, second]])
    return float(means.value[first] - means.value[second]), float(se)


def _mean_rise(curves: Floats) -> Floats:
    return divide(np.maximum(np.diff(curves), 0).sum(axis=1), curves.shape[1] - 1)


def histories(sample: Sample) -> Iterator[tuple[Ints, PeriodRecords]]:
    """Each dynamic cell's history, with the positions of its runs in the sample."""
    for cell in _dynamic_cells(sample):
        if found := history_of(sample, cell):
            yield found


def history_of(sample: Sample, cell: int) -> tuple[Ints, PeriodRecords] | None:
    if not (stacked := _stack(sample, cell)):
        return None
    rows, history = stacked
    problem = int(sample.cell_problem[cell])
    if sample.problems[problem].worst is None:
        history = replace(history, worst=float(_worst_seen(sample)[problem]))
    return rows, history


def reported_curve(sample: Sample, cell: int) -> Floats | None:
    """The mean of the curves that a cell's runs gave. One that ended early stays at its end."""
    curves = [details.curve for _, details in _finished(sample, cell) if details.curve is not None]
    if not curves:
        return None
    longest = max(map(len, curves))
    mean: Floats = np.mean([np.pad(it, (0, longest - len(it)), "edge") for it in curves], axis=0)
    return mean


def over_histories(
    sample: Sample, functions: dict[str, Callable[[PeriodRecords], Floats]]
) -> dict[str, Floats]:
    """A column for each function, from one pass over the details, which are slow to load."""
    columns: dict[str, Floats] = {}
    for rows, history in histories(sample):
        columns = columns or {name: np.full(len(sample.ok), np.nan) for name in functions}
        for name, function in functions.items():
            columns[name][rows] = function(history)
    return columns


def _dynamic_cells(sample: Sample) -> list[int]:
    dynamic = np.array([problem.changes is not None for problem in sample.problems], bool)
    cells: list[int] = np.flatnonzero(dynamic[sample.cell_problem]).tolist()
    return cells


def _finished(sample: Sample, cell: int) -> list[tuple[int, Details]]:
    runs = enumerate(sample.details_of(cell), sample.first_run[cell])
    return [(row, details) for row, details in runs if sample.ok[row]]


def _stack(sample: Sample, cell: int) -> tuple[Ints, PeriodRecords] | None:
    kept = [
        (row, details.periods, details.curve, details.optima)
        for row, details in _finished(sample, cell)
        if details.periods is not None and details.curve is not None
    ]
    if not kept:
        return None
    rows, periods, curves, optima = zip(*kept, strict=True)
    # Under a `stop` rule runs may end in different periods, and count as far as all of them came.
    count, ticks = min(map(len, periods)), len(curves[0]) // len(periods[0])
    # Joining bytes is ten times faster than stacking structured arrays.
    stacked = np.frombuffer(b"".join(run[:count].tobytes() for run in periods), PERIOD)
    problem = sample.problems[sample.cell_problem[cell]]
    optimum: float | Floats = np.nan if problem.optimum is None else problem.optimum
    if all(each is not None for each in optima):
        optimum = np.array([each[:count] for each in optima])
    return np.array(rows), PeriodRecords(
        stacked.reshape(len(rows), count),
        np.array([each[: count * ticks] for each in curves]),
        optimum,
        np.nan if problem.worst is None else problem.worst,
    )


@once
def _worst_seen(sample: Sample) -> Floats:
    """For each problem, the worst population's best: a stand-in for an unknown worst value."""
    worst = np.full(len(sample.problems), np.nan)
    for cell in _dynamic_cells(sample):
        problem = sample.cell_problem[cell]
        if sample.problems[problem].worst is None and (stacked := _stack(sample, cell)):
            losses = sample.signs[problem] * stacked[1].recorded
            worst[problem] = np.fmax.reduce(losses[np.isfinite(losses)], initial=worst[problem])
    signed: Floats = sample.signs * worst
    return signed
