"""Configurations as points: a coordinate for each thing that can be chosen, NaN if inactive."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tuner.core.errors import TunerError
from tuner.core.results import Params, Value
from tuner.study.keys import canonical
from tuner.study.model import Heuristic
from tuner.study.space import Parameter, Range, Space, same

Floats = NDArray[np.float64]


class Setting(NamedTuple):
    """A heuristic with a value for each of its active parameters."""

    heuristic: Heuristic
    params: Params

    @property
    def key(self) -> str:
        return f"{self.heuristic.label} {canonical(self.params)}"


@dataclass(frozen=True)
class Axis:
    """One thing to choose. Every coordinate lies in 0..1; choices share that interval equally."""

    name: str  # unique in the study; Optuna's name for it
    choices: tuple[Value, ...] = ()
    range: Range | None = None
    ordered: bool = True  # whether neighbouring values are alike

    def value(self, coordinate: float) -> Value:
        if self.range:
            return _tidy(float(_at(self.range, np.array(coordinate))), self.range)
        return self.choices[min(int(coordinate * len(self.choices)), len(self.choices) - 1)]

    def coordinate(self, value: Value) -> float:
        """NaN for a value that the axis does not offer."""
        if not self.range:
            matches = (index for index, choice in enumerate(self.choices) if same(choice, value))
            return (next(matches, math.nan) + 0.5) / len(self.choices)
        if isinstance(value, str) or not self.range.low <= value <= self.range.high:
            return math.nan
        return float(_share(self.range, np.array(float(value))))

    def snap(self, coordinates: Floats) -> Floats:
        """The nearest coordinates that stand for values."""
        if not self.range:
            count = len(self.choices)
            return (np.minimum(np.floor(coordinates * count), count - 1) + 0.5) / count
        if not self.range.integer:
            return coordinates
        return _share(self.range, np.round(_at(self.range, coordinates)))


def _tidy(value: float, interval: Range) -> float:
    """Rounded to a hundred-thousandth of the range, or so: further digits would only be noise."""
    if interval.integer:
        return int(min(max(round(value), interval.low), interval.high))
    width = interval.high - interval.low
    if interval.log:
        width = value * min(math.log(interval.high / interval.low), 9)
    return float(
        min(max(round(value, 4 - math.floor(math.log10(width))) + 0.0, interval.low), interval.high)
    )


def _scale(interval: Range) -> tuple[Callable[[Floats], Floats], Callable[[Floats], Floats]]:
    """The scale on which a range is searched, and its inverse."""
    if interval.log:
        return np.log, np.exp
    # Over a positive range of a decade or more, a step usually matters most at the low end.
    if 0 < 10 * interval.low <= interval.high:
        return np.sqrt, np.square
    return np.positive, np.positive


def _share(interval: Range, values: Floats) -> Floats:
    scale, _ = _scale(interval)
    low, high = scale(np.array([interval.low, interval.high], float))
    return np.asarray((scale(values) - low) / (high - low))


def _at(interval: Range, shares: Floats) -> Floats:
    scale, inverse = _scale(interval)
    low, high = scale(np.array([interval.low, interval.high], float))
    return inverse((1 - shares) * low + shares * high)


def is_tuned(parameter: Parameter) -> bool:
    interval = parameter.range
    return interval.low < interval.high if interval else len(parameter.values) > 1


def _axis_of(name: str, parameter: Parameter) -> Axis:
    if parameter.range:
        return Axis(name, range=parameter.range)
    if all(type(value) in (int, float) for value in parameter.values):
        return Axis(name, tuple(sorted(parameter.values)))
    return Axis(name, parameter.values, ordered=False)


class Coding:
    """The joint space of a study's heuristics."""

    def __init__(self, heuristics: Sequence[Heuristic]) -> None:
        self.heuristics = {heuristic.label: heuristic for heuristic in heuristics}
        self.axes: list[Axis] = []
        # Positions in `axes`, by heuristic and parameter; "" stands for the heuristic's cases.
        self._positions: dict[tuple[str, str], int] = {}
        if len(heuristics) > 1:
            self._add(("", ""), Axis("(heuristic)", tuple(self.heuristics), ordered=False))
        for label, heuristic in self.heuristics.items():
            prefix = f"{label}." if len(heuristics) > 1 else ""
            if len(heuristic.space.cases) > 1:
                cases = tuple(map(canonical, heuristic.space.cases))
                self._add((label, ""), Axis(f"{prefix}(case)", cases, ordered=False))
            for parameter in heuristic.space.parameters:
                if is_tuned(parameter):
                    self._add((label, parameter.name), _axis_of(prefix + parameter.name, parameter))
        # Only these axes decide which others are active, and whether a point is excluded.
        self._deciding = [
            position
            for (label, name), position in self._positions.items()
            if not name or _is_asked_about(name, self.heuristics[label].space)
        ]
        self._masks: dict[bytes, Floats] = {}

    def _add(self, owner: tuple[str, str], axis: Axis) -> None:
        self._positions[owner] = len(self.axes)
        self.axes.append(axis)

    def build(self, choose: Callable[[int], Value]) -> Setting:
        """The setting that results when `choose` gives the value of each active axis."""
        label = str(choose(0)) if len(self.heuristics) > 1 else next(iter(self.heuristics))
        space = self.heuristics[label].space
        params = dict(space.cases[0])
        if (position := self._positions.get((label, ""))) is not None:
            params = dict(space.cases[self.axes[position].choices.index(choose(position))])
        for parameter in space.parameters:
            if parameter.name in params or (
                parameter.when and not space.is_active(parameter, params)
            ):
                continue
            position = self._positions.get((label, parameter.name))
            params[parameter.name] = (
                values_of(parameter)[0] if position is None else choose(position)
            )
        return Setting(self.heuristics[label], params)

    def setting(self, point: Floats) -> Setting:
        return self.build(lambda position: self.axes[position].value(float(point[position])))

    def _mask(self, coordinates: Floats) -> Floats:
        """0 for each active axis and NaN for the others; all NaN if the point is excluded."""
        key = coordinates[self._deciding].tobytes()
        if key not in self._masks:
            mask = self._masks[key] = np.full(len(self.axes), np.nan)

            def choose(position: int) -> Value:
                mask[position] = 0
                return self.axes[position].value(float(coordinates[position]))

            setting = self.build(choose)
            if setting.heuristic.space.is_excluded(setting.params):
                mask[:] = np.nan
        return self._masks[key]

    def _snap(self, rows: Floats) -> Floats:
        return np.column_stack([axis.snap(rows[:, at]) for at, axis in enumerate(self.axes)])

    def valid(self, coordinates: Floats) -> Floats:
        """The distinct points nearest to rows of coordinates, less those that are excluded."""
        points = self._snap(coordinates)
        points += np.reshape([self._mask(point) for point in points], points.shape)
        return distinct(points[~np.isnan(points).all(1)])

    def named(self, setting: Setting) -> dict[str, Value]:
        """A setting's values under the names of its axes."""
        label = setting.heuristic.label
        values = {(label, name): value for name, value in setting.params.items()}
        values["", ""] = label
        for case in sorted(setting.heuristic.space.cases, key=len):
            if all(same(setting.params.get(name), value) for name, value in case.items()):
                values[label, ""] = canonical(case)
        return {
            self.axes[at].name: values[it] for it, at in self._positions.items() if it in values
        }

    def encode(self, setting: Setting) -> Floats | None:
        """The point of a setting, or None if it lies outside the space."""
        values = self.named(setting)
        point = np.array(
            [
                axis.coordinate(values[axis.name]) if axis.name in values else np.nan
                for axis in self.axes
            ]
        )
        is_active = ~np.isnan(self._mask(self._snap(np.nan_to_num(point, nan=0.5)[None])[0]))
        if not is_active.any() or np.isnan(point[is_active]).any():
            return None
        rebuilt = self.build(lambda position: values[self.axes[position].name])
        return np.where(is_active, point, np.nan) if rebuilt.key == setting.key else None

    def refuse_if_trivial(self) -> None:
        if not self.axes or (self.size <= 64 and len(list(self.settings())) < 2):
            raise TunerError(
                "There is nothing to tune: the spec allows a single setting. Give a parameter a "
                "range, such as `x = { range = [0, 1] }`, or a list of values."
            )

    @cached_property
    def size(self) -> float:
        """How many settings there are before exclusions; infinite with any wide range."""
        ranges = [axis.range for axis in self.axes if axis.range]
        if any(not each.integer or each.high - each.low > 1000 for each in ranges):
            return math.inf
        return sum(_listed(heuristic.space).count() for heuristic in self.heuristics.values())

    def settings(self) -> Iterator[Setting]:
        """Every setting of a finite space."""
        for heuristic in self.heuristics.values():
            yield from map(Setting, itertools.repeat(heuristic), _listed(heuristic.space).grid())


def distinct(points: Floats) -> Floats:
    return points[list({point.tobytes(): row for row, point in enumerate(points)}.values())]


def _is_asked_about(name: str, space: Space) -> bool:
    conditions = [*space.exclude, *(parameter.when for parameter in space.parameters)]
    return any(name in condition for condition in conditions)


def values_of(parameter: Parameter) -> tuple[Value, ...]:
    """All the values of a parameter that has finitely many."""
    if not (interval := parameter.range):
        return parameter.values
    if interval.integer:
        return tuple(range(int(interval.low), int(interval.high) + 1))
    return (interval.low,)


def _listed(space: Space) -> Space:
    listed = tuple(replace(each, values=values_of(each)) for each in space.parameters)
    return replace(space, parameters=listed)
