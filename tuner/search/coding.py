"""The spaces of a study's heuristics, side by side as one.

A point has a coordinate from 0 to 1 on each axis, and NaN on those that are inactive. If there are
several heuristics, the first axis chooses among them. Each one's `Space` interprets the rest.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tuner.core.errors import TunerError
from tuner.core.results import Params, Value
from tuner.study.axes import Axis, Floats
from tuner.study.keys import canonical
from tuner.study.model import Heuristic
from tuner.study.start import complete

__all__ = ["Axis", "Coding", "Floats", "Setting", "distinct"]

LISTED = 64  # a space with no more settings is listed to see whether exclusions leave two


class _Pair(NamedTuple):
    heuristic: Heuristic
    params: Params


class Setting(_Pair):
    """A heuristic with a value for each of its active parameters."""

    @cached_property
    def key(self) -> str:
        return f"{self.heuristic.label} {canonical(self.params)}"


class Coding:
    def __init__(self, heuristics: Sequence[Heuristic]) -> None:
        self.heuristics = {heuristic.label: heuristic for heuristic in heuristics}
        self._choice = Axis("(heuristic)", tuple(self.heuristics), ordered=False)
        self._several = len(heuristics) > 1
        self.axes: list[Axis] = [self._choice] if self._several else []  # with unique names
        self._columns: dict[str, slice] = {}
        for label, heuristic in self.heuristics.items():
            start = len(self.axes)
            self.axes += [
                replace(it, name=self._name(label, it.name)) for it in heuristic.space.encoding.axes
            ]
            self._columns[label] = slice(start, len(self.axes))

    def _name(self, label: str, name: str) -> str:
        return f"{label}.{name}" if self._several else name

    def _blank(self, label: str, count: int) -> Floats:
        points = np.full((count, len(self.axes)), np.nan)
        if self._several:
            points[:, 0] = self._choice.coordinate(label)
        return points

    def build(self, choose: Callable[[int], Value]) -> Setting:
        """The setting that results when `choose` gives the value of each active axis."""
        label = str(choose(0) if self._several else self._choice.choices[0])
        heuristic, start = self.heuristics[label], self._columns[label].start
        return Setting(
            heuristic, heuristic.space.encoding.build(lambda position: choose(start + position))
        )

    def setting(self, point: Floats) -> Setting:
        label = str(self._choice.value(point[0] if self._several else 0))
        heuristic = self.heuristics[label]
        return Setting(heuristic, heuristic.space.encoding.decode(point[self._columns[label]]))

    def encode(self, setting: Setting) -> Floats | None:
        """The point of a setting, or None if it lies outside the space."""
        label = setting.heuristic.label
        if (own := self.heuristics[label].space.encoding.encode(setting.params)) is None:
            return None
        point: Floats = self._blank(label, 1)[0]
        point[self._columns[label]] = own
        return point

    def named(self, setting: Setting) -> dict[str, Value]:
        """A setting's values under the names of its axes."""
        label, values = (
            setting.heuristic.label,
            setting.heuristic.space.encoding.named(setting.params),
        )
        choice = {self._choice.name: label} if self._several else {}
        return {**choice, **{self._name(label, name): value for name, value in values.items()}}

    def legal(self, rows: Floats) -> Floats:
        """The point nearest to each row of coordinates; all NaN where that is forbidden.

        A NaN on an axis that turns out to be active stands for its default, or else its middle.
        """
        points = np.empty(rows.shape)
        chosen = self._choice.positions(np.nan_to_num(rows[:, 0]).clip(0, 1))
        for position, (label, heuristic) in enumerate(self.heuristics.items()):
            own, columns = np.flatnonzero(chosen == position), self._columns[label]
            points[own] = self._blank(label, 1)
            points[own, columns], broken = heuristic.space.encoding.snap(rows[own, columns])
            points[own[broken.any(axis=1)]] = np.nan
        return points

    def valid(self, rows: Floats) -> Floats:
        """The distinct `legal` points, less those that are forbidden."""
        points = self.legal(rows)
        return distinct(points[~np.isnan(points).all(axis=1)])

    def sample(self, rng: np.random.Generator, count: int) -> Floats:
        """Exactly `count` random points that are allowed. In a small space, some are the same."""
        points = np.empty((count, len(self.axes)))
        chosen = rng.permutation(len(self.heuristics))[np.arange(count) % len(self.heuristics)]
        for position, (label, heuristic) in enumerate(self.heuristics.items()):
            own = chosen == position
            points[own] = self._blank(label, 1)
            points[own, self._columns[label]] = heuristic.space.sample(rng, int(own.sum()))
        return points

    @cached_property
    def origin(self) -> Floats:
        """Each axis's default; NaN where it has none, or that lies outside its range."""
        return np.array([axis.origin for axis in self.axes])

    def anchor_at(self, start: Setting) -> None:
        """Let a setting's values stand in for the defaults that are missing."""
        if (point := self.encode(start)) is not None:
            self.origin = np.where(np.isnan(self.origin), point, self.origin)

    def defaults(self) -> list[Setting]:
        """The default setting of each heuristic that has one. It may lie outside the space."""
        settings = [(it, it.space.default_setting) for it in self.heuristics.values()]
        return [Setting(it, params) for it, params in settings if params is not None]

    @property
    def without_default(self) -> list[str]:
        """The tuned parameters that have no default."""
        return [
            self._name(label, name)
            for label, heuristic in self.heuristics.items()
            for name in heuristic.space.without_default
        ]

    def completed(self, params: Params) -> Setting:
        """The setting that an entry of `[refine] start` stands for."""
        return Setting(*complete(params, list(self.heuristics.values())))

    @cached_property
    def size(self) -> float:
        """How many settings there are at most; infinite with any wide range."""
        return sum(heuristic.space.size for heuristic in self.heuristics.values())

    def settings(self) -> Iterator[Setting]:
        """Every setting of a small space."""
        for heuristic in self.heuristics.values():
            yield from (Setting(heuristic, params) for params in heuristic.space.settings())

    def refuse_if_trivial(self) -> None:
        """Refuse a space with a single setting or, with the reason, with none."""
        examples = self.sample(np.random.default_rng(0), len(self.heuristics))
        if np.isnan(examples).all() or (self.size <= LISTED and len([*self.settings()]) < 2):
            raise TunerError(
                "There is nothing to tune: the spec allows a single setting. Give a parameter a "
                "range, such as `x = { range = [0, 1] }`, or a list of values."
            )


def distinct(points: Floats) -> Floats:
    return points[list({point.tobytes(): row for row, point in enumerate(points)}.values())]


def distinct_settings(settings: Sequence[Setting]) -> list[Setting]:
    return list({setting.key: setting for setting in settings}.values())
