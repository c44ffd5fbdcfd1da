"""What a refinement's settings, rivals and scores are called, and which of them belong together."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from tuner.core.results import Params
from tuner.core.words import MOST_IN_FULL, first_few
from tuner.report.wording import AVERAGES, value_text
from tuner.study.axes import same

if TYPE_CHECKING:
    from tuner.search.result import Comparison, ConfirmedSetting, Named, On, Refinement, Role, Step

MOST_IN_PROSE = 8  # parameters
WHERE = {"training": "training", "held_out": "held-out"}
ROLES: dict[str, Role] = {"defaults": "defaults", "grid": "grid's best", "start": "start"}
LOGARITHMS_OF_COSTS = ("F", "MLN")  # of which a percentage is one of the cost
_FINEST_PERCENT = 0.1  # as an error, it allows two decimals


def floats(values: Iterable[float | None]) -> list[float]:
    return [math.nan if value is None else value for value in values]


def error_of(low: float | None, high: float | None, unit: str = "") -> float:
    """About the standard error behind a 95% interval, which decides how many digits to show."""
    start, end = floats([low, high])
    return max((end - start) / 4, _FINEST_PERCENT * (unit == "%"))


def finer_error(entry: ConfirmedSetting) -> float:
    """A score's digits must show both its interval and its paired difference from another."""
    return min(error_of(entry.low, entry.high), entry.se or math.inf)


def differences(params: Params, other: Params) -> Params:
    return {name: value for name, value in params.items() if not same(value, other.get(name))}


def words(params: Params) -> list[str]:
    return [f"{name}={value_text(value)}" for name, value in params.items()]


def setting_text(params: Params, defaults: Params, most: int | None = None) -> str:
    """'T0=0.1 n0=10'. A long setting is given by its differences from the defaults."""
    shown = words(differences(params, defaults) if len(params) > MOST_IN_FULL else params)
    if params and not shown:
        return "all at their defaults"
    text = first_few(shown, most=most or len(shown), separator=" ")
    return text + ", the rest at their defaults" * (len(shown) < len(params))


def in_prose(result: Refinement, setting: Named) -> str:
    """'fsa (T0=0.1 n0=10)'."""
    params, defaults = setting.params, result.defaults.get(setting.heuristic, {})
    if len(differences(params, defaults)) > MOST_IN_PROSE:  # leave out those that matter least
        shares = {it.parameter: it.share for it in result.parameters}
        params = dict(sorted(params.items(), key=lambda it: -shares.get(it[0], 0)))
    text = setting_text(params, defaults, MOST_IN_PROSE)
    return f"{setting.heuristic} ({text})" if text else setting.heuristic


def groups_of(steps: Sequence[Step]) -> list[Sequence[Step]]:
    """The changes that were measured together. The last of each group has their score."""
    ends = [at + 1 for at, step in enumerate(steps[:-1]) if step.score is not None]
    return [steps[start:end] for start, end in pairwise([0, *ends, len(steps)]) if steps]


def role_name(result: Refinement, role: Role) -> str:
    """A rival that has several roles goes by the best known one."""
    is_defaults = role != "recommended" and result.same_as.get("defaults") == role
    return "defaults" if is_defaults else role


def entries_on(result: Refinement, on: On) -> list[ConfirmedSetting]:
    return result.confirmed if on == "training" else result.held_out


def contests(result: Refinement) -> list[tuple[Comparison, ConfirmedSetting]]:
    """Each comparison with a distinct rival, and that rival's entry."""
    return [
        (comparison, entry)
        for comparison in result.comparisons
        for entry in entries_on(result, comparison.on)
        if entry.role == ROLES[comparison.rival]
    ]


def plain_mean(result: Refinement, entry: ConfirmedSetting, on: On) -> float:
    """The mean of a setting's scores on the problems, to go with a mean rank; NaN if unknown."""
    for comparison, rival in contests(result):
        if (
            comparison.on == on
            and comparison.by_problem
            and entry.role in (rival.role, "recommended")
        ):
            own = (it.rival if entry is rival else it.tuned for it in comparison.by_problem)
            return sum(floats(own)) / len(comparison.by_problem)
    return math.nan


def measure_of(result: Refinement, entry: ConfirmedSetting | None = None) -> str:
    return (entry and entry.measure) or result.rank_by or "score"


def measure_name(result: Refinement, entry: ConfirmedSetting | None = None) -> str:
    """What a single problem's score is: 'F', 'best value'."""
    measure = measure_of(result, entry)
    return "best value" if measure == "best" else measure


def score_name(result: Refinement, entry: ConfirmedSetting) -> str:
    """What an entry's score is: 'F', 'geometric mean best value'."""
    usual = "mean " * (entry.problems > 1 or measure_of(result, entry) == "best")
    return AVERAGES.get(entry.score_is or "", usual) + measure_name(result, entry)


def sign_of(result: Refinement, entry: ConfirmedSetting) -> float:
    """1 if a lower value of the entry's measure is better, else -1."""
    return 1 if entry.measure == "PAR" else result.sign


def direction(result: Refinement, entry: ConfirmedSetting) -> str:
    is_lower = entry.score_is == "rank" or sign_of(result, entry) > 0
    return f"{'lower' if is_lower else 'higher'} is better"


def parameter_name(axis: str) -> str:
    return axis.replace("(heuristic)", "the heuristic").replace("(case)", "case")
