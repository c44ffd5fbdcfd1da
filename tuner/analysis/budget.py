"""Runs as they stood after `[report] budget` evaluations."""

import numpy as np

from tuner.analysis.arrays import Bools, Floats
from tuner.analysis.sample import Sample, once
from tuner.core.errors import TunerError


def budget_column(budget: int) -> str:
    """Where an exported table keeps the values that its missing traces would give."""
    return f"best_at_{budget}"


def check_budget(sample: Sample) -> None:
    """Refuse a budget that the runs cannot be cut back to."""
    budget = sample.settings.budget
    if budget is None:
        return
    remedy = "Remove `budget` from [report]"
    for problem in sample.problems:
        if problem.changes:
            raise TunerError(
                f"budget = {budget} cannot shorten the dynamic problem '{problem.label}'. "
                f"{remedy}, and lower its `periods` instead."
            )
        if problem.max_evaluations and budget > problem.max_evaluations:
            raise TunerError(
                f"budget = {budget} is more than the {problem.max_evaluations} evaluations that "
                f"runs on '{problem.label}' were given. {remedy}, or lower it."
            )
    if lacking := sample.problem_without(~np.isnan(sample.numbers["evaluations"])):
        raise TunerError(
            f"budget = {budget} counts evaluations, which the runs on '{lacking.label}' "
            f"do not report. {remedy}."
        )


def over_budget(sample: Sample) -> Bools:
    return sample.numbers["evaluations"] > (sample.settings.budget or np.inf)


@once
def best_within_budget(sample: Sample) -> Floats:
    """Each run's best value; NaN if it went on past the budget and left no trace."""
    budget = sample.settings.budget
    if budget is None:
        return sample.numbers["best"]
    if budget_column(budget) in sample.numbers:
        return sample.numbers[budget_column(budget)]
    best = np.where(over_budget(sample), np.nan, sample.numbers["best"])
    for cell in range(sample.cells):  # also runs that hit the target in time: a log may go on
        nothing = sample.signs[sample.cell_problem[cell]] * np.inf
        for run, details in enumerate(sample.details_of(cell), sample.first_run[cell]):
            if details.trace is not None and len(details.trace):
                improvements = details.trace["evaluation"].searchsorted(budget, side="right")
                best[run] = details.trace["value"][improvements - 1] if improvements else nothing
    return best
