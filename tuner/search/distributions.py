"""Between Optuna's distributions and our spaces."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import FrozenTrial

from tuner.core.results import Value
from tuner.search.coding import Axis, Coding, Floats
from tuner.study.axes import Range
from tuner.study.expressions import ALWAYS, Expression, condition_of
from tuner.study.model import Heuristic
from tuner.study.space import Parameter, Space


def distribution_of(axis: Axis) -> BaseDistribution:
    """Without its step, which Optuna refuses on a log scale. A space rounds to it anyway."""
    if not (span := axis.range):
        return CategoricalDistribution(axis.choices)
    if span.integer:
        return IntDistribution(int(span.low), int(span.high), span.log)
    return FloatDistribution(span.low, span.high, span.log)


class InferredSpace:
    """The space of a define-by-run study, as far as its trials have shown it.

    A choice is known by its position, since Optuna allows values that a spec does not. A parameter
    that some trials lack is taken to depend on the choice that explains that best.
    """

    coding: Coding  # once there is a parameter

    def __init__(self) -> None:
        self._distributions: dict[str, BaseDistribution] = {}
        self._values: list[dict[str, Value]] = []  # of each trial
        self._space = Space()

    def extend(self, trials: Sequence[FrozenTrial]) -> bool:
        """Take note of finished trials, and say whether that changed the space."""
        before = dict(self._distributions)
        for trial in trials:
            for name, distribution in trial.distributions.items():
                if not distribution.single():
                    self._distributions[name] = _widest(self._distributions.get(name), distribution)
        new = [self._internal(trial) for trial in trials if trial.value is not None]
        self._values += new
        if before == self._distributions and all(map(self._is_expected, new)):
            return False
        space = Space(tuple(map(self._parameter, self._distributions)))
        if space == self._space:
            return False
        self._space, self.coding = space, Coding([Heuristic("", "call", "", space)])
        return True

    def _internal(self, trial: FrozenTrial) -> dict[str, Value]:
        return {
            name: known.choices.index(value)
            if isinstance(known, CategoricalDistribution)
            else value
            for name, value in trial.params.items()
            if (known := self._distributions.get(name))
        }

    def _is_expected(self, values: dict[str, Value]) -> bool:
        return all(it.is_active(values) == (it.name in values) for it in self._space.parameters)

    def _parameter(self, name: str) -> Parameter:
        it, when = self._distributions[name], self._condition(name)
        if isinstance(it, CategoricalDistribution):
            return Parameter(name, tuple(range(len(it.choices))), when=when, ordered=False)
        assert isinstance(it, IntDistribution | FloatDistribution)
        is_integer = isinstance(it, IntDistribution)
        step = None if is_integer and it.step == 1 else it.step
        return Parameter(name, range=Range(it.low, it.high, it.log, is_integer, step), when=when)

    def _condition(self, name: str) -> Expression:
        having = [values for values in self._values if name in values]
        lacking = [values for values in self._values if name not in values]
        for parent, distribution in self._distributions.items():
            if parent == name or not (having and lacking):
                break  # a parent is suggested first, so it was seen first
            if not isinstance(distribution, FloatDistribution):
                wanted = {values.get(parent) for values in having}
                if None not in wanted and not any(it.get(parent) in wanted for it in lacking):
                    return condition_of({parent: sorted(it for it in wanted if it is not None)})
        return ALWAYS

    def point(self, trial: FrozenTrial) -> Floats | None:
        """NaN for what the trial lacks, also where no condition explains that."""
        values = self._internal(trial)
        point = [axis.coordinate(values.get(axis.name)) for axis in self.coding.axes]
        return np.array(point) if values else None

    def params(self, point: Floats) -> dict[str, Any]:
        params: dict[str, Any] = dict(self.coding.setting(self.coding.legal(point[None])[0]).params)
        for name, position in params.items():
            if isinstance(known := self._distributions[name], CategoricalDistribution):
                params[name] = known.choices[position]
        return params

    @staticmethod
    def fits(distribution: BaseDistribution, value: Any) -> bool:
        """A range may differ from trial to trial, as when it depends on another parameter."""
        if isinstance(distribution, IntDistribution | FloatDistribution):
            is_on_step = not distribution.step or (
                abs(math.remainder(value - distribution.low, distribution.step)) < 1e-8
            )
            return bool(distribution.low <= value <= distribution.high and is_on_step)
        return True


def _widest(known: BaseDistribution | None, new: BaseDistribution) -> BaseDistribution:
    if isinstance(new, IntDistribution | FloatDistribution) and isinstance(known, type(new)):
        low, high = min(known.low, new.low), max(known.high, new.high)
        return type(new)(low, high, log=new.log, step=new.step)  # type: ignore[arg-type]
    return new
