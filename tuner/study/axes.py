"""Ranges and choices, and the coordinates from 0 to 1 by which a search knows their values.

A `Numbers` is one number or an array of them, so that one setting and many follow the same rules.
"""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tuner.core.arrays import Floats as Floats
from tuner.core.errors import TunerError
from tuner.core.results import Value
from tuner.study.keys import normal

Numbers: TypeAlias = Any
Bounds = tuple[Numbers, Numbers]

DIGITS = 5  # a searched real is rounded to this many digits of its range; more would be noise
NARROWEST = 1e-6  # bounds that leave less of a range than this get no more digits
SLACK = 1e-9  # the share of a step that is put down to rounding errors


def _rounded(values: Floats, decimals: Numbers) -> Floats:
    """Each to its own decimals. Only whole powers of ten are exact, so 0.001 is never used."""
    up, down = 10.0 ** np.maximum(decimals, 0), 10.0 ** np.maximum(-decimals, 0)
    return np.rint(values * up / down) * down / up  # type: ignore[no-any-return]


# numpy takes ten times as long as Python over a single number.
_ONE = SimpleNamespace(
    minimum=min,
    maximum=max,
    floor=math.floor,
    rint=round,
    round=round,
    where=lambda holds, yes, no: yes if holds else no,
)
_MANY = SimpleNamespace(
    minimum=np.minimum,
    maximum=np.maximum,
    floor=np.floor,
    rint=np.rint,
    round=_rounded,
    where=np.where,
)


def _maths(numbers: Numbers) -> SimpleNamespace:
    return _MANY if type(numbers) is np.ndarray else _ONE


def same(a: object, b: object) -> bool:
    """Equality as a spec means it: 1 is 1.0, but not true."""
    return isinstance(a, bool) == isinstance(b, bool) and bool(a == b or normal(a) == normal(b))


def token(value: object) -> Hashable:
    """A key for sets and dicts, which is equal exactly where values are the `same`."""
    kind = type(value)
    return (value,) if kind is bool else value if kind in (str, int, tuple) else normal(value)


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def clip(value: Numbers, bounds: Bounds | None) -> Numbers:
    return min(max(value, bounds[0]), bounds[1]) if bounds else value


@dataclass(frozen=True)
class Range:
    """An interval with both ends included. With a `step`, it holds low, low + step and so on."""

    low: float
    high: float
    log: bool = False
    integer: bool = False
    step: float | None = None

    def __contains__(self, value: Any) -> bool:
        if not is_number(value) or not self.low <= value <= self.high:
            return False
        return not self.spacing or same(self.nearest(value), value)

    @cached_property
    def spacing(self) -> float:
        """The distance between neighbouring values; 0 if there is none."""
        return self.step or int(self.integer)

    @cached_property
    def size(self) -> float:
        if not self.spacing:
            return math.inf if self.low < self.high else 1
        return int(self._steps_to(self.high)) + 1

    def values(self) -> tuple[float, ...]:
        """Every value of a range that has finitely many."""
        return tuple(self.typed(self._after(steps)) for steps in range(int(self.size)))

    def typed(self, value: float) -> float:
        return int(value) if self.integer else float(value) + 0.0  # never -0.0

    def at(self, share: float, bounds: Bounds | None = None) -> float:
        """The value of a grid that lies `share` of the way from the low end to the high one."""
        low, high = bounds or (self.low, self.high)
        if self.log:
            value = math.exp((1 - share) * math.log(low) + share * math.log(high))
        else:
            value = (1 - share) * low + share * high
            if abs(value) < 1e-14 * min(-low, high):  # zero, but for rounding
                value = 0.0
        if share in (0, 1):
            value = high if share else low
        elif not self.spacing:
            value = min(max(float(f"{value:.12g}"), low), high)
        if self.step:
            return self.typed(self.nearest(value, bounds))
        return self.typed(min(max(round(value), low), high) if self.integer else value)

    def points(self, count: int, bounds: Bounds | None = None) -> tuple[float, ...]:
        """Evenly spaced values; fewer than `count` if some round to the same step."""
        shares = [index / (count - 1) for index in range(count)] if count > 1 else [0.5]
        return tuple(dict.fromkeys(self.at(share, bounds) for share in shares))

    def narrowed(self, low: Numbers, high: Numbers) -> Bounds:
        """The least and the greatest value from `low` to `high`. They cross if there is none."""
        # An undefined bound, such as 0 / 0, leaves no value.
        is_defined = (low == low) & (high == high)
        beyond = self.high - self.low + self.spacing + 1
        low = np.fmin(np.maximum(low, self.low), self.high + beyond)
        high = np.where(is_defined, np.clip(high, self.low - beyond, self.high), self.low - beyond)
        if not self.spacing:
            return low, high[()]
        first = np.ceil((low - self.low) / self.spacing - SLACK)
        return self._after(first), self._after(self._steps_to(high[()]))

    def nearest(self, values: Numbers, bounds: Bounds | None = None) -> Numbers:
        """Rounded to a step or to `DIGITS`, and moved inside the range or its `narrowed` bounds."""
        maths = _maths(values)
        low, high = bounds or (self.low, self._last)
        if self.spacing:
            rounded = self._after(maths.rint((values - self.low) / self.spacing))
        else:
            decimals = self._decimals
            if self.log:
                decimals = decimals - maths.floor(np.log10(values))
            elif bounds:
                width = np.maximum(high - low, NARROWEST * (self.high - self.low) or 1)
                decimals = DIGITS - 1 - maths.floor(np.log10(width))
            rounded, slack = maths.round(values, decimals), 10.0 ** -(decimals + 3)
            # An end may have more digits than the rest.
            rounded = maths.where((values <= low + slack) | (rounded <= low + slack), low, rounded)
            is_high = (values >= high - slack) | (rounded >= high - slack)
            rounded = maths.where(is_high, high, rounded)
        return maths.minimum(maths.maximum(rounded, low), high)

    def coordinate(self, values: Numbers) -> Numbers:
        scale, _, low, high = self._scale
        return (scale(values) - low) / (high - low)

    def value(self, coordinates: Numbers) -> Numbers:
        """The inverse of `coordinate`, unrounded."""
        _, inverse, low, high = self._scale
        values = inverse((1 - coordinates) * low + coordinates * high)
        return values if type(values) is np.ndarray else float(values)

    def spread(self, shares: Floats, bounds: Bounds | None = None) -> Floats:
        """Coordinates that cover the bounds as `shares` cover 0..1. Each end gets a full step."""
        low, high = bounds or (self.low, self._last)
        below = np.maximum(low - self.spacing / 2, low / 2 if self.low > 0 else -math.inf)
        start, end = self.coordinate(below), self.coordinate(high + self.spacing / 2)
        return np.clip(start + shares * (end - start), 0, 1)  # type: ignore[no-any-return]

    @cached_property
    def _scale(self) -> tuple[Any, Any, float, float]:
        """The scale on which the range is searched, its inverse, and the ends on that scale."""
        width = self.high - self.low
        if math.isinf(width) or (self.low if self.log else width) < 1e-300:
            raise TunerError(
                f"The range [{self.low:g}, {self.high:g}] is beyond the precision of a search. "
                "Keep its ends and its width between 1e-300 and 1e300."
            )
        scale: Any = _unchanged
        inverse: Any = _unchanged
        if self.log:
            scale, inverse = np.log, np.exp
        elif 0 < 10 * self.low <= self.high:  # over a decade, a change matters most at the low end
            scale, inverse = np.sqrt, np.square
        return scale, inverse, float(scale(float(self.low))), float(scale(float(self.high)))

    @cached_property
    def _decimals(self) -> int:
        """The decimal places that values keep; on a log scale, those of values from 1 to 10."""
        if self.spacing:
            exponents = (Decimal(str(it)).as_tuple().exponent for it in (self.low, self.spacing))
            return -min(0, *map(int, exponents))
        width = min(math.log(self.high / self.low), 9) if self.log else self.high - self.low
        return DIGITS - 1 - math.floor(math.log10(width or 1))

    @cached_property
    def _last(self) -> float:
        return min(self._after(self.size - 1), self.high) if self.spacing else self.high

    def _steps_to(self, values: Numbers) -> Numbers:
        steps = (values - self.low) / self.spacing
        return np.floor(steps if self.integer else steps + SLACK + abs(steps) * 1e-15)

    def _after(self, steps: Numbers) -> Numbers:
        values = self.low + steps * self.spacing
        if self.integer or not self.spacing:
            return values
        return _maths(values).round(values, self._decimals)


def _unchanged(numbers: Numbers) -> Numbers:
    return numbers


@dataclass(frozen=True)
class Axis:
    """One thing to choose. Every coordinate lies in 0..1; choices share that interval equally."""

    name: str
    choices: tuple[Value, ...] = ()
    range: Range | None = None
    ordered: bool = True  # whether neighbouring values are alike
    default: Value | None = None

    @cached_property
    def origin(self) -> float:
        """The default's coordinate; NaN if there is none, or the axis does not offer it."""
        return math.nan if self.default is None else self.coordinate(self.default)

    @property
    def size(self) -> float:
        return self.range.size if self.range else len(self.choices)

    def value(self, coordinate: float, bounds: Bounds | None = None) -> Value:
        if self.range:
            return self.range.typed(self.numbers(coordinate, bounds))
        return self.choices[min(int(coordinate * len(self.choices)), len(self.choices) - 1)]

    def numbers(self, coordinates: Numbers, bounds: Bounds | None = None) -> Numbers:
        """The values of a range. The default keeps all its digits."""
        assert self.range
        values = self.range.nearest(self.range.value(coordinates), bounds)
        if self.range.spacing or math.isnan(self.origin):
            return values
        is_default = coordinates == self.origin
        if bounds:
            is_default = is_default & (bounds[0] <= self.default) & (self.default <= bounds[1])
        return _maths(coordinates).where(is_default, self.default, values)

    def positions(self, coordinates: Floats) -> NDArray[np.intp]:
        """The index into `choices` that each coordinate stands for."""
        count = len(self.choices)
        return np.minimum((coordinates * count).astype(np.intp), count - 1)

    def coordinate(self, value: Any) -> float:
        """NaN for a value that the axis does not offer."""
        if not self.range:
            return self._coordinates.get(token(value), math.nan)
        return float(self.range.coordinate(float(value))) if value in self.range else math.nan

    def snap(self, coordinates: Floats, bounds: Bounds | None = None) -> Floats:
        """The nearest coordinates that stand for values."""
        if not self.range:
            count = len(self.choices)
            return (np.minimum(np.floor(coordinates * count), count - 1) + 0.5) / count
        if self.range.spacing or bounds:
            coordinates = self.range.coordinate(self.numbers(coordinates, bounds))
        return coordinates

    @cached_property
    def _coordinates(self) -> dict[Hashable, float]:
        count = len(self.choices)
        return {token(choice): (at + 0.5) / count for at, choice in enumerate(self.choices)}
