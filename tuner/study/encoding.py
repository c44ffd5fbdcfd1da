"""A space's settings as points: a coordinate from 0 to 1 on each axis, or NaN if it is inactive."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tuner.core.arrays import Bools
from tuner.core.results import Params, Value
from tuner.study.axes import Axis, Bounds, Floats, clip, same
from tuner.study.constraints import Constraints, Parameter
from tuner.study.expressions import ChoiceColumn
from tuner.study.keys import canonical

CASE = "(case)"  # the axis on which one of the `cases` is chosen


class Encoding:
    def __init__(self, space: Constraints) -> None:
        self._space, self._has_cases = space, len(space.cases) > 1
        axes = [it.axis(space.baseline.get(it.name)) for it in space.parameters if it.is_tuned]
        if self._has_cases:
            cases, default = map(canonical, space.cases), canonical(space.case_of(space.baseline))
            axes.insert(0, Axis(CASE, tuple(cases), ordered=False, default=default))
        self.axes = tuple(axes)
        self._positions = {axis.name: position for position, axis in enumerate(axes)}
        self._fallback = np.nan_to_num(np.array([axis.origin for axis in axes]), nan=0.5)

    def build(self, choose: Callable[[int], Any]) -> Params:
        """The setting that results when `choose` gives the value of each active axis.

        Values are moved onto their steps and inside their bounds.
        """

        def value(parameter: Parameter, ends: Bounds | None) -> Any:
            chosen, span = choose(self._positions[parameter.name]), parameter.range
            if span is None:
                return chosen
            return span.typed(span.nearest(chosen, ends) if span.spacing else clip(chosen, ends))

        case = self.axes[0].choices.index(choose(0)) if self._has_cases else 0
        return self._space.filled(self._space.cases[case], value)

    def decode(self, point: Floats) -> Params:
        coordinates = point.tolist()

        def value(parameter: Parameter, ends: Bounds | None) -> Value:
            position = self._positions[parameter.name]
            return self.axes[position].value(coordinates[position], ends)

        case = self.axes[0].positions(point[:1])[0] if self._has_cases else 0
        return self._space.filled(self._space.cases[case], value)

    def named(self, params: Params) -> dict[str, Value]:
        """A setting's values under the names of its axes."""
        case = {CASE: canonical(self._space.case_of(params))} if self._has_cases else {}
        return {**case, **{name: params[name] for name in params if name in self._positions}}

    def encode(self, params: Params) -> Floats | None:
        """The point of a setting, or None if it lies outside the space."""
        space, point = self._space, [math.nan] * len(self.axes)

        def value(parameter: Parameter, _: Bounds | None) -> Value:
            position, given = self._positions[parameter.name], params[parameter.name]
            point[position] = self.axes[position].coordinate(given)
            if math.isnan(point[position]):
                raise KeyError(parameter.name)
            return given

        try:
            rebuilt = space.filled(case := space.case_of(params), value)
        except KeyError:
            return None
        if rebuilt.keys() != params.keys() or case not in space.cases or space.is_excluded(params):
            return None
        if not all(same(rebuilt[name], params[name]) for name in space.fixed if name in params):
            return None
        if self._has_cases:
            point[0] = self.axes[0].coordinate(canonical(case))
        return np.array(point)

    def snap(self, rows: Floats, spread: bool = False) -> tuple[Floats, Bools]:
        """The points nearest to rows of coordinates, and which of the space's rules each breaks.

        A NaN on an active axis stands for its default. With `spread`, coordinates are shares of
        the values that are allowed, so that uniform rows do not pile up at a dependent bound.
        """
        cases, rows = self._space.cases, np.where(np.isnan(rows), self._fallback, rows).clip(0, 1)
        if not self._has_cases:
            return self._snap_in(cases[0], rows, spread)
        broken = np.empty((len(rows), len(self._space.rules)), bool)
        chosen, rows[:, 0] = self.axes[0].positions(rows[:, 0]), self.axes[0].snap(rows[:, 0])
        for case in np.unique(chosen):
            own = chosen == case
            rows[own], broken[own] = self._snap_in(cases[case], rows[own], spread)
        return rows, broken

    def _snap_in(self, case: Params, rows: Floats, spread: bool) -> tuple[Floats, Bools]:
        """What `filled` does for one setting, a parameter at a time for all the rows."""
        space, columns = self._space, rows.T.copy()
        values: dict[str, Any] = dict(space.seen(case))
        breaches = []
        for parameter in space.parameters:
            name = parameter.name
            active = name not in case and parameter.is_active(values)
            if parameter.range and (ends := parameter.ends(values)):
                is_empty, low = ends[0] > ends[1], parameter.range.low
                breaches.append(active & is_empty)
                # Such a row is dropped, but until then it has to stay on the scale.
                ends = np.where(is_empty, low, ends[0]), np.where(is_empty, low, ends[1])
            else:
                ends = None
            if (position := self._positions.get(name)) is None:
                axis, column = Axis(name, (space.fixed[name],)), np.zeros(len(rows))
            else:
                axis, column = self.axes[position], columns[position]
                if spread and axis.range:
                    column = axis.range.spread(column, ends)
                column = axis.snap(column, ends)
                columns[position] = column if active is True else np.where(active, column, np.nan)
            if name in space.asked_about and name not in case:
                values[name] = (
                    np.where(active, axis.numbers(column, ends), np.nan)
                    if axis.range
                    else ChoiceColumn(axis.choices, np.where(active, axis.positions(column), -1))
                )
        breaches += [exclusion.evaluate(values) for exclusion in space.exclude]
        broken = np.empty((len(breaches), len(rows)), bool)
        for rule, breach in enumerate(breaches):
            broken[rule] = breach
        return columns.T, broken.T
