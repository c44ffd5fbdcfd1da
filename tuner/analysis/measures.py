"""The registry of measures. A new one takes a function and a line in `MEASURES`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np

from tuner.analysis import costs, dynamic
from tuner.analysis import time_to_target as target
from tuner.analysis.anytime import anytime, is_exported, lacks_anytime
from tuner.analysis.arrays import Estimate, Floats, divide
from tuner.analysis.attempts import Attempts, cost_name, has_target, solved
from tuner.analysis.budget import best_within_budget, check_budget
from tuner.analysis.direction import plainly_better
from tuner.analysis.measure import Measure
from tuner.analysis.overall import natural_average, why_not
from tuner.analysis.sample import STANDARD_NUMBERS, Sample, once
from tuner.core.errors import TunerError, did_you_mean
from tuner.core.problem import Changes, threshold
from tuner.core.results import Need


def _lacks_target(sample: Sample) -> str | None:
    if problem := sample.problem_without(has_target(sample)):
        return (
            f"a target, and '{problem.label}' has none. Set `target` in `stop`, "
            "or have the runs report `success`"
        )
    return None


def _negative_cost(sample: Sample) -> str | None:
    name = cost_name(sample)
    cost = costs.spent(sample, name)
    for run in np.flatnonzero(sample.ok & (cost < 0))[:1]:
        return (
            f"costs of 0 or more, and a run on '{sample.problems[sample.problem[run]].label}' "
            f"gave {name} = {cost[run]:g}. Set `cost` to what a run spends"
        )
    return None


def _lacks_PAR(sample: Sample) -> str | None:
    name = cost_name(sample)
    if problem := sample.problem_without(~np.isnan(costs.PAR(sample))):
        return f"the {name} of each run, which those on '{problem.label}' lack. Set `cost`"
    return _negative_cost(sample)


def _lacks_cost(sample: Sample) -> str | None:
    if lack := _lacks_target(sample) or _negative_cost(sample):
        return lack
    cost = cost_name(sample)
    if cost != "evaluations" and any(problem.changes for problem in sample.problems):
        return f"evaluations as its cost on a dynamic problem, not '{cost}'. Remove `cost`"
    known = np.isfinite(sample.numbers.get(cost, np.nan))
    unsolved = sample.largest(solved(sample).astype(np.float64)) == 0
    if problem := sample.problem_without(known | unsolved):
        return f"the {cost} of each run, which those on '{problem.label}' lack. Set `cost`"
    return None


def _of_target(
    function: Callable[[Sample], Estimate],
    meaning: str,
    overall: Literal["mean", "geometric"] = "mean",
    better: Literal["lower", "higher"] = "lower",
    lacks: Callable[[Sample], str | None] = _lacks_cost,
    charged: Callable[[Sample], Estimate] | None = None,
) -> Measure:
    name = function.__name__
    return Measure(name, meaning, better, overall, lacks, None, function, ("target",), charged)


def _of_runs(
    name: str,
    meaning: str,
    better: Literal["lower", "higher", "goal"],
    per_run: Callable[[Sample], Floats],
) -> Measure:
    def lacks(sample: Sample) -> str | None:
        problem = sample.problem_without(~np.isnan(per_run(sample)))
        return f"a number that no run on '{problem.label}' gives" if problem else None

    return Measure(name, meaning, better, "rank", lacks, per_run)


def _best(sample: Sample) -> Floats:
    """Unknown throughout if some runs cannot be cut back to the budget."""
    best = best_within_budget(sample)
    return np.full(len(best), np.nan) if _untraced(sample) else best


def _untraced(sample: Sample) -> bool:
    lost = np.isnan(best_within_budget(sample)) & ~np.isnan(sample.numbers["best"])
    return bool((sample.ok & lost).any())


def _best_up_to_target(sample: Sample) -> Floats:
    """A run stops at its target, so how far it overshoots is no merit."""
    reached = np.full(len(sample.problems), -np.inf)
    for number, problem in enumerate(sample.problems):
        if problem.target is not None and not problem.changes:
            reached[number] = threshold(problem.target, problem.goal, problem.optimum)
    best = _best(sample)
    beyond = np.isfinite(best) & (sample.signs[sample.problem] * best <= reached[sample.problem])
    return np.where(beyond, sample.stated("target"), best)


def _gap(sample: Sample, best: Callable[[Sample], Floats] = _best) -> Floats:
    optimum = sample.stated("optimum")
    return divide(sample.signs[sample.problem] * (best(sample) - optimum), np.abs(optimum))


_UP_TO_TARGET: dict[object, Callable[[Sample], Floats]] = {
    _best: _best_up_to_target,
    _gap: partial(_gap, best=_best_up_to_target),
}


def _lacks_gap(sample: Sample) -> str | None:
    valued = set(np.unique(sample.problem[sample.ok & np.isfinite(_best(sample))]).tolist())
    for number in sample.started.tolist():
        problem = sample.problems[number]
        if not problem.optimum:
            return f"an optimum other than 0 for '{problem.label}'. Give `optimum` in its table"
        if number not in valued:
            return f"a value on every problem, and no run on '{problem.label}' gives one"
    return None


def _of_cost(name: str, meaning: str, column: str | None = None) -> Measure:
    """Giving up early is no saving: a run without a result counts as the costliest."""
    costliest = partial(costs.costliest, name=column or name)

    def per_run(sample: Sample) -> Floats:
        return np.where(sample.success == 0, costliest(sample), costs.spent(sample, column or name))

    measure = _of_runs(name, meaning, "lower", per_run)
    return replace(measure, overall="mean", failure_cost=costliest)


_OF_HISTORY: dict[str, Callable[[dynamic.PeriodRecords], Floats]] = {}


@once
def _history_columns(sample: Sample) -> dict[str, Floats]:
    exported = {name: sample.numbers[name] for name in _OF_HISTORY if name in sample.numbers}
    return exported | dynamic.over_histories(sample, _OF_HISTORY)


def _of_history(
    function: Callable[[dynamic.PeriodRecords], Floats],
    meaning: str,
    better: Literal["lower", "higher", "goal"],
    overall: Literal["mean", "rank"],
) -> Measure:
    """One that follows the goal is in the problem's own units. The rest relate to its optimum."""
    name = function.__name__
    needs: tuple[Need, ...] = ("dynamic",) if better == "goal" else ("dynamic", "optimum")
    _OF_HISTORY[name] = function

    def per_run(sample: Sample) -> Floats:
        column = _history_columns(sample).get(name)
        return np.full(len(sample.ok), np.nan) if column is None else column

    def lacks(sample: Sample) -> str | None:
        if not (problem := sample.problem_without(~np.isnan(per_run(sample)))):
            return None
        if not problem.changes:
            return f"a dynamic problem, and '{problem.label}' does not change"
        if problem.optimum is None and not problem.optimum_moves:
            where = "in that problem's table"
            if isinstance(problem.changes, Changes):
                where = f"in each environment or, if it never moves, {where}"
            return f"the optimum of '{problem.label}'. Give `optimum` {where}"
        if problem.changes.periods == 1:
            return f"at least two periods, and '{problem.label}' has one. Raise `periods`"
        return f"values below the optimum, and '{problem.label}' shows none"

    return Measure(name, meaning, better, overall, lacks, per_run, needs=needs)


MEASURES = {
    measure.name: measure
    for measure in (
        _of_target(target.F, "MLN, SLN and LNR, weighted and summed"),
        _of_target(target.REL, "share of successes", "mean", "higher", _lacks_target),
        _of_target(target.LNR, "minus the logarithm of REL", lacks=_lacks_target),
        _of_target(target.ERT, "expected cost of a success, with restarts", "geometric"),
        _of_target(target.FEO, "MNE divided by REL", "geometric"),
        _of_target(target.MNE, "mean cost", "geometric", charged=target.charged_MNE),
        _of_target(target.SNE, "deviation of the cost", "geometric", charged=target.charged_SNE),
        _of_target(target.MLN, "mean log cost", charged=target.charged_MLN),
        _of_target(target.SLN, "deviation of the log cost", charged=target.charged_SLN),
        _of_history(dynamic.bog, "mean best of a generation", "goal", "rank"),
        _of_history(dynamic.offline, "mean best of a period", "goal", "rank"),
        _of_history(dynamic.final, "best of the last generation", "goal", "rank"),
        _of_history(dynamic.offline_error, "mean distance to the optimum", "lower", "rank"),
        _of_history(dynamic.error_before_change, "mean error of a period's best", "lower", "rank"),
        _of_history(dynamic.accuracy, "bog, from worst (0) to optimum (1)", "higher", "mean"),
        _of_history(dynamic.stability, "mean rise in the average accuracy", "lower", "mean"),
        _of_history(dynamic.accuracy_drop, "mean fall in a run's accuracy", "lower", "mean"),
        _of_history(dynamic.degradation, "trend in accuracy over the periods", "higher", "mean"),
        _of_runs("best", "mean best value of a run", "goal", _best),
        Measure(
            "gap",
            "distance from the optimum, as a share of it",
            "lower",
            "mean",
            _lacks_gap,
            _gap,
            needs=("optimum",),
        ),
        Measure(
            "anytime",
            "area under the ECDF of targets",
            "higher",
            "mean",
            lacks_anytime,
            anytime,
            needs=("optimum", "static"),
        ),
        _of_cost("evaluations", "mean evaluations of a run"),
        _of_cost("seconds", "mean duration of a run"),
        _of_cost("cpu_seconds", "mean processor time of a run"),
        Measure(
            "PAR",
            "penalised average runtime",
            "lower",
            "mean",
            _lacks_PAR,
            costs.PAR,
            failure_cost=costs.penalty,
            prices_failures=True,
        ),
    )
}
DYNAMIC_MEASURES = tuple(_OF_HISTORY)
_DEFAULTS = ("offline", "best", "REL")  # where there is no F


def reported_numbers(sample: Sample) -> list[str]:
    """The names of the further numbers that runs reported."""
    ours = {*STANDARD_NUMBERS, *costs.COSTS, *Attempts._fields}
    return [name for name in sample.numbers if name not in ours]


@once
def measures_of(sample: Sample) -> dict[str, Measure]:
    """The registered measures, and one for each number that the runs reported."""
    measures, settings = dict(MEASURES), sample.settings
    for column in reported_numbers(sample):
        stated = column in settings.maximize or column in settings.minimize
        is_derived = column in DYNAMIC_MEASURES or (column == "anytime" and is_exported(sample))
        if is_derived and not stated:
            continue  # an exported table holds these as columns
        ours = MEASURES.get(column)
        name = f"reported.{column}" if ours and (ours.per_cell or ours.prices_failures) else column
        if column in settings.maximize:
            measures[name] = _of_runs(name, f"mean {column}", "higher", _column(column))
        elif column == settings.cost:
            measures[name] = _of_cost(name, f"mean {column}", column)
        else:
            better = "lower" if stated else _unstated_direction(sample, column)
            measures[name] = _of_runs(name, f"mean {column}", better, _column(column))
    return measures


def _unstated_direction(sample: Sample, column: str) -> Literal["lower", "higher", "goal"]:
    """A study's goal speaks for all that its code reports, and a table's only for its values."""
    better = plainly_better(column)
    return better if better and (better == "lower" or sample.from_elsewhere) else "goal"


def _check_direction(sample: Sample, measure: Measure) -> None:
    is_open = measure.better == "goal" and measure is not MEASURES.get(measure.name)
    if is_open and sample.from_elsewhere and (sample.signs < 0).any():
        name = measure.name.removeprefix("reported.")
        raise TunerError(
            f"Cannot rank by '{name}': higher values are better, but that does not say whether "
            f"more or less of '{name}' is. Give it to --value, with --maximize or --minimize. Or "
            f"add a column report.maximize or report.minimize that has '{name}' in every row."
        )


def _column(name: str) -> Callable[[Sample], Floats]:
    return lambda sample: sample.numbers[name]


def can_compute(sample: Sample, name: str) -> bool:
    return measures_of(sample)[name].lacks(sample) is None


def ranking_measure(sample: Sample, value_name: str | None = None) -> Measure:
    """The measure that `rank_by` names, or the default for these runs. Checks the settings.

    It is in the form in which neither failing nor overshooting pays, with its `overall` settled.
    `value_name` is another name for `best`, unless a measure of that name can be computed.
    """
    _check_settings(sample)
    chosen, asked = _chosen(sample, value_name), sample.settings.overall
    _check_direction(sample, chosen)
    measure = replace(chosen, per_cell=chosen.charged) if chosen.charged else chosen
    if chosen.per_run in _UP_TO_TARGET and any(it.target is not None for it in sample.problems):
        measure = replace(chosen, per_run=_UP_TO_TARGET[chosen.per_run])
    if asked is None or len(sample.problems) == 1:
        return with_default_average(sample, measure)
    if reason := why_not(sample, measure, asked):
        raise TunerError(f'overall = "{asked}" does not suit {measure.name}: {reason}')
    return replace(measure, overall=asked)


def second_measure(sample: Sample, value_name: str | None = None) -> Measure:
    """The other one of two in `rank_by`. It follows `overall` where that suits it."""
    settings = replace(sample.settings, rank_by=sample.settings.against, overall=None)
    measure = ranking_measure(replace(sample, settings=settings), value_name)
    asked = sample.settings.overall
    suits = asked and len(sample.problems) > 1 and not why_not(sample, measure, asked)
    return replace(measure, overall=asked) if asked and suits else measure


def with_default_average(sample: Sample, measure: Measure) -> Measure:
    """Settles how a number in the problems' own units is combined over them."""
    if measure.overall != "rank" and (not measure.failure_cost or measure.prices_failures):
        return measure
    if len(sample.problems) == 1:
        return replace(measure, overall="mean")
    average = None if sample.from_elsewhere else natural_average(sample, measure)
    return replace(measure, overall=average or "rank")


def _chosen(sample: Sample, value_name: str | None) -> Measure:
    measures, name = measures_of(sample), sample.settings.rank_by
    if not sample.ok.any():  # nothing shows what the runs would have reported
        return measures.get(name or "", measures["F" if has_target(sample).any() else "best"])
    # On a clock of generations, F would favour whoever merely re-evaluates an old point.
    by_generations = any(it.changes and it.changes.clock == "generations" for it in sample.problems)
    if name is None and not by_generations and can_compute(sample, "F"):
        return measures["F"]
    if name is None and not _lacks_target(sample) and _negative_cost(sample):
        name = "F"  # to say what is wrong with it
    if name in (None, "best") and _untraced(sample):
        raise TunerError(
            f"budget = {sample.settings.budget} needs the course of each run, and some give only "
            "their final value. Remove `budget` from [report], and lower `evaluations` in `stop`."
        )
    if name is None:
        reported = [name for name, it in measures.items() if it is not MEASURES.get(name)]
        # Where the optimum moves, values tell more of the environments than of the heuristic.
        errors = ["offline_error"] if any(it.optimum_moves for it in sample.problems) else []
        candidates = (*errors, *_DEFAULTS, *reported, "evaluations", "seconds")
        name = next((name for name in candidates if can_compute(sample, name)), "best")
    name = name if name in measures else {n.lower(): n for n in measures}.get(name.lower(), name)
    if name in measures and can_compute(sample, name):
        return measures[name]
    usable = [name for name in measures if can_compute(sample, name)]
    if value_name and name.lower() == value_name.lower() and "best" in usable:
        return measures["best"]
    if name in measures:
        reason = f"it needs {measures[name].lacks(sample)}. Or rank by: {', '.join(usable)}."
    elif name.lower() == "abc":
        reason = "it compares two configurations. Rank by 'bog', of which it is the difference."
    else:
        reason = f"there is no such measure. {did_you_mean(name, usable)}"
    raise TunerError(f"Cannot rank by '{name}': {reason}")


def _check_settings(sample: Sample) -> None:
    check_budget(sample)
    if not sample.ok.any():
        return
    settings, reported = sample.settings, reported_numbers(sample)
    known = [*costs.COSTS, *reported]
    if settings.cost not in known:
        raise TunerError(
            f"cost = '{settings.cost}' is not a number that the runs report. "
            + did_you_mean(settings.cost, known)
        )
    untimed = sample.ok & np.isnan(costs.spent(sample, "cpu_seconds"))
    if "cpu_seconds" in (settings.cost, settings.rank_by) and untimed.any():
        raise TunerError(
            f"Cannot rank by 'cpu_seconds': it needs the processor time of each run, and "
            f"{untimed.sum():,} lack it. Run those again, or go by seconds or best."
        )
    for key, names in (("maximize", settings.maximize), ("minimize", settings.minimize)):
        for name in (name for name in names if name not in reported):
            raise TunerError(
                f"`{key}` lists '{name}', which is not a further number that the runs report. "
                + (did_you_mean(name, reported) or "For `best`, set `goal` instead.")
            )
