"""The settings of `[refine] start`, which name only what is not at its default."""

import math
from collections.abc import Sequence
from functools import partial

from tuner.core.errors import TunerError, did_you_mean
from tuner.core.results import Params, Value
from tuner.study.axes import Bounds, clip, same
from tuner.study.mistakes import shown
from tuner.study.model import Heuristic
from tuner.study.space import Parameter, Space


def complete(entry: Params, heuristics: Sequence[Heuristic]) -> tuple[Heuristic, Params]:
    """The heuristic that the entry is for, and its whole setting."""
    given, labels = dict(entry), {heuristic.label: heuristic for heuristic in heuristics}
    is_parameter = any("heuristic" in each.space.names for each in heuristics)
    if "heuristic" in given and (given["heuristic"] in labels or not is_parameter):
        if (label := given.pop("heuristic")) not in labels:
            hint = did_you_mean(str(label), labels)
            raise TunerError(f"There is no heuristic {shown(label)}. {hint}")
        heuristics = [labels[str(label)]]
    if len(heuristics) > 1:
        heuristics = [each for each in heuristics if given.keys() <= {*each.space.names}]
    if len(heuristics) != 1:
        example = shown(next(iter(labels)))
        raise TunerError(f"Say which heuristic this is for, as in heuristic = {example}.")
    return heuristics[0], _completed(given, heuristics[0].space)


def _completed(given: Params, space: Space) -> Params:
    for name in given.keys() - {*space.names}:
        hint = did_you_mean(name, space.names)
        raise TunerError(f"{space.place} sets no parameter '{name}'. {hint}")
    params = space.filled(_case(given, space), partial(_value, given, space))
    for name, value in given.items():
        if name not in params:
            when = space.by_name[name].when.text or "what its bounds name"
            raise TunerError(
                f"{name} is inactive here: it needs {when}. Set that, or remove {name}."
            )
        if not same(value, params[name]):
            raise TunerError(f"{name} is fixed at {shown(params[name])}. Remove it here.")
    for rule in space.broken_by(params):
        raise TunerError(f"This setting is not allowed: {rule.text}. Change a value.")
    return params


def _case(given: Params, space: Space) -> Params:
    """The one that has the given values and, if that leaves a choice, otherwise the defaults."""

    def agrees(case: Params, values: Params) -> bool:
        return all(same(value, values.get(name)) for name, value in case.items())

    only_in_cases = given.keys() - space.by_name.keys()
    cases = [it for it in space.cases if only_in_cases <= it.keys() and agrees(it, {**it, **given})]
    if len(cases) > 1:
        cases = [it for it in cases if agrees(it, {**space.baseline, **given})]
    if not cases:
        raise TunerError(f"Give the values of one of the `cases`: {shown(space.cases)}.")
    return max(cases, key=lambda case: len(case.keys() & given.keys()))


def _value(given: Params, space: Space, parameter: Parameter, ends: Bounds | None) -> Value:
    """The entry's value for a parameter, or else its default, in the parameter's type."""
    name, axis = parameter.name, parameter.axis()
    if (value := given.get(name, space.baseline.get(name))) is None:
        raise TunerError(f"{name} has no default. Give it a value here, or a `default`.")
    if math.isnan(coordinate := axis.coordinate(value)):
        what = shown(value) if name in given else f"its default, {shown(value)}"
        raise TunerError(f"{name} cannot be {what}. Give it a value from {parameter.allowed}.")
    if not axis.range:
        return axis.value(coordinate)
    # A default follows the bounds that the given values set; a given value has to fit them.
    return axis.range.typed(clip(value, None if name in given else ends))
