"""Anytime performance, read from traces: when each run first met each of many targets.

A target here is a distance from the optimum, so that one list serves every problem.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tuner.analysis.arrays import Bools, Floats, divide
from tuner.analysis.sample import Sample, once
from tuner.core.benchmarks import BBOB
from tuner.core.problem import threshold

BBOB_TARGETS = tuple(float(f"{it:.15g}") for it in np.logspace(2, -8, 51))  # five a decade

Trace = NDArray[np.void]


class Hits(NamedTuple):
    """The runs of one cell against the targets."""

    times: Floats  # runs x targets: the evaluation that met it, or inf
    spent: Floats  # for each run, its evaluations
    budget: float
    counted: Bools  # for each target: not beyond the one at which the runs stopped

    @property
    def successes(self) -> Floats:
        return np.where(self.counted, np.isfinite(self.times).sum(axis=0), np.nan)

    @property
    def ERT(self) -> Floats:
        """For each target, the evaluations of all runs until they met it, over the successes."""
        return divide(np.minimum(self.times, self.spent[:, None]).sum(axis=0), self.successes)

    def ECDF(self, evaluations: Floats) -> Floats:
        """The share of (run, target) pairs that were met within so many evaluations."""
        times = np.sort(self.times[:, self.counted], axis=None)
        return divide(times.searchsorted(evaluations, side="right"), len(times))

    @property
    def areas(self) -> Floats:
        """The mean height of each run's own ECDF, over log evaluations from 1 to the budget."""
        times = self.times[:, self.counted]
        late = divide(np.log(times), np.log(self.budget), otherwise=0)
        return divide(np.where(np.isfinite(times), 1 - late, 0).sum(axis=1), times.shape[1])


def targets_of(sample: Sample) -> tuple[float, ...]:
    """The targets, easiest first. There are none unless asked for: traces take time to read."""
    settings = sample.settings
    if settings.targets:
        return tuple(sorted(set(settings.targets), reverse=True))
    is_bbob = all(
        it.benchmark and it.benchmark.suite == BBOB and it.optimum is not None
        for it in sample.problems
    )
    return BBOB_TARGETS if settings.ranks_by("anytime") or is_bbob else ()


def is_exported(sample: Sample) -> bool:
    """Whether the runs come with their `anytime`, in place of their traces."""
    return sample.details is None and "anytime" in sample.numbers and not sample.from_elsewhere


def anytime(sample: Sample) -> Floats:
    """For each run, the area under its ECDF: 1 if its first evaluation meets every target."""
    if is_exported(sample):
        return sample.numbers["anytime"]
    if lacks_anytime(sample):
        return np.full(len(sample.ok), np.nan)
    return np.concatenate([[], *(cell.areas for cell in hits_of(sample))])


@once
def lacks_anytime(sample: Sample) -> str | None:
    return None if is_exported(sample) else next(_lacks(sample), None)


def _lacks(sample: Sample) -> Iterator[str]:
    if not targets_of(sample):
        yield "`targets` in [report]"
    problems = [sample.problems[it] for it in sample.started.tolist()]
    for problem in problems:
        if problem.changes:
            yield f"problems that stay as they are, and '{problem.label}' changes"
        if problem.optimum is None and not sample.from_elsewhere:
            yield f"the optimum of '{problem.label}'. Give `optimum` in that problem's table"
    for cell, traces in enumerate(_traces(sample)):
        finished = sample.ok[sample.rows(cell)]
        if any(ok and trace is None for ok, trace in zip(finished, traces, strict=True)):
            label = sample.problems[sample.cell_problem[cell]].label
            yield f"the trace of each run, and some on '{label}' give only their final value"
    if not (sample.settings.budget or sample.from_elsewhere):
        remedy = "Set `evaluations` in `stop`, or `budget` in [report]"
        unlimited = (it.label for it in problems if not it.max_evaluations)
        yield from (f"a budget, and '{label}' has none. {remedy}" for label in unlimited)
    for number, hits in zip(sample.cell_problem.tolist(), hits_of(sample), strict=True):
        if not hits.counted.any():
            label = sample.problems[number].label
            yield f"targets that runs go on to, but those on '{label}' stop short of them all"


@once
def hits_of(sample: Sample) -> list[Hits]:
    """When each cell's runs met each target. A failed run met none, and cost the whole budget."""
    budgets, thresholds, cells = _budgets(sample), _thresholds(sample), []
    spent = np.fmin(np.where(sample.ok, sample.numbers["evaluations"], np.nan), budgets)
    for cell, traces in enumerate(_traces(sample)):
        number, rows = int(sample.cell_problem[cell]), sample.rows(cell)
        problem, sign, budget = sample.problems[number], sample.signs[number], budgets[rows][0]
        times = np.array([first_hits(trace, sign, thresholds[number]) for trace in traces])
        stop = -np.inf if problem.target is None else sign * problem.target
        times[times > budget] = np.inf
        cells.append(Hits(times, spent[rows], float(budget), thresholds[number] >= stop))
    return cells


def first_hits(trace: Trace | None, sign: float, thresholds: Floats) -> Floats:
    """The evaluation at which the minimised value first came down to each threshold, or inf."""
    if trace is None:
        return np.full(len(thresholds), np.inf)
    at = np.searchsorted(-sign * trace["value"], -thresholds)
    times: Floats = np.append(trace["evaluation"], np.inf)[at]
    return times


def ECDF(sample: Sample, evaluations: Floats) -> Floats:
    """Configurations x evaluations, with every problem weighing the same.

    A configuration has met nothing on a problem on which it was not run.
    """
    curves = np.zeros((sample.configurations, len(evaluations)))
    np.add.at(curves, sample.cell_configuration, [it.ECDF(evaluations) for it in hits_of(sample)])
    return curves / len(sample.started)


@once
def _traces(sample: Sample) -> list[list[Trace | None]]:
    return [
        [
            details.trace if ok else None
            for details, ok in zip(sample.details_of(it), sample.ok[sample.rows(it)], strict=True)
        ]
        for it in range(sample.cells)
    ]


def _ends(sample: Sample, field: str) -> Floats:
    """For each run, a field of its last improvement."""
    traces = (trace for cell in _traces(sample) for trace in cell)
    return np.array([it[field][-1] if it is not None and len(it) else np.nan for it in traces])


def _budgets(sample: Sample) -> Floats:
    """For each run. Logs state none, so there the longest run on the problem stands in."""
    stated = np.fmin(sample.stated("max_evaluations"), sample.settings.budget or np.nan)
    longest = sample.largest(np.fmax(sample.numbers["evaluations"], _ends(sample, "evaluation")))
    return np.where(np.isnan(stated), longest, stated)


def _thresholds(sample: Sample) -> dict[int, Floats]:
    """Each problem's targets as minimised values. The best value found stands in for an optimum."""
    signs = sample.signs[sample.problem]
    found = -signs * sample.largest(-signs * _ends(sample, "value"))
    thresholds = {}
    for number, run in zip(*np.unique(sample.problem, return_index=True), strict=True):
        problem = sample.problems[number]
        optimum = found[run] if problem.optimum is None else problem.optimum
        values = optimum + signs[run] * np.array(targets_of(sample))
        thresholds[int(number)] = np.array([threshold(it, problem.goal, optimum) for it in values])
    return thresholds
