"""The values that parameters may take: choices, ranges, conditions, cases and exclusions."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from tuner.core.errors import TunerError
from tuner.core.results import Params, Value
from tuner.study.keys import canonical, normal

MAX_CELLS = 1_000_000
MAX_BRANCHES = 20_000

# Holds where every named parameter has one of its listed values.
Condition = Mapping[str, tuple[Value, ...]]


def same(a: object, b: object) -> bool:
    """Equality as a spec means it: 1 is 1.0, but not true."""
    return isinstance(a, bool) == isinstance(b, bool) and bool(a == b or normal(a) == normal(b))


@dataclass(frozen=True)
class Range:
    """An interval with both ends included."""

    low: float
    high: float
    log: bool = False
    integer: bool = False

    def __contains__(self, value: object) -> bool:
        if isinstance(value, bool) or not isinstance(value, int | float):
            return False
        return self.low <= value <= self.high and not (self.integer and value % 1)

    def at(self, share: float) -> float:
        """The value that lies `share` of the way from the low end to the high one."""
        if self.log:
            value = math.exp((1 - share) * math.log(self.low) + share * math.log(self.high))
        else:
            value = (1 - share) * self.low + share * self.high
            if abs(value) < 1e-14 * min(-self.low, self.high):  # zero, but for rounding
                value = 0.0
        if share in (0, 1):
            return self.high if share else self.low
        tidy = round(value) if self.integer else float(f"{value:.12g}")
        return min(max(tidy, self.low), self.high)

    def points(self, count: int) -> tuple[float, ...]:
        """Evenly spaced values; fewer than `count` if some round to the same integer."""
        shares = [index / (count - 1) for index in range(count)] if count > 1 else [0.5]
        return tuple(dict.fromkeys(map(self.at, shares)))


@dataclass(frozen=True)
class Parameter:
    """`grid` takes the `values`. `refine` searches the `range`, or without one the `values`."""

    name: str
    values: tuple[Value, ...] = ()  # empty for a bare range; one value if it is fixed
    range: Range | None = None
    when: Condition = field(default_factory=dict)


@dataclass(frozen=True)
class Space:
    """A point is one of the `cases` plus a value for each parameter that is then active."""

    parameters: tuple[Parameter, ...] = ()  # each after those that its `when` names
    cases: tuple[Params, ...] = ({},)
    exclude: tuple[Condition, ...] = ()
    defaults: Mapping[str, Any] = field(default_factory=dict)  # the function's own
    place: str = ""  # the spec's table, for messages

    def holds(self, condition: Condition, params: Params) -> bool:
        """A parameter that the spec never sets counts with its default; an inactive one fails."""
        return all(
            any(same(params.get(name, self._unset.get(name)), value) for value in values)
            for name, values in condition.items()
        )

    def is_active(self, parameter: Parameter, params: Params) -> bool:
        """Whether `parameter` needs a value, given the case and the parameters before it."""
        return parameter.name not in params and self.holds(parameter.when, params)

    def is_excluded(self, params: Params) -> bool:
        return any(self.holds(condition, params) for condition in self.exclude)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Every parameter that the spec sets."""
        in_cases = [name for case in self.cases for name in case]
        return tuple(dict.fromkeys([*in_cases, *(each.name for each in self.parameters)]))

    @cached_property
    def _unset(self) -> Mapping[str, Any]:
        listed = {parameter.name for parameter in self.parameters}
        return {name: value for name, value in self.defaults.items() if name not in listed}

    def count(self) -> int:
        """The size of the grid before exclusions, found without listing it."""
        if bare := [parameter.name for parameter in self.parameters if not parameter.values]:
            raise TunerError(
                f"{self.place}: a grid needs `points` or `values` for the range of "
                f"{', '.join(bare)}. Add `points = 5`, or search the range with `tuner refine`."
            )
        return sum(self._count_from(case) for case in self.cases)

    def _count_from(self, case: Params) -> int:
        # Partial points are merged as soon as no later condition can tell them apart.
        last_asked = {name: at for at, each in enumerate(self.parameters) for name in each.when}
        groups: list[tuple[Params, int]] = [(case, 1)]
        for index, parameter in enumerate(self.parameters):
            merged: dict[str, tuple[Params, int]] = {}
            for params, count in groups:
                points = [params]
                if parameter.name in last_asked:
                    points = list(self._extended(params, parameter))
                elif self.is_active(parameter, params):
                    count *= len(parameter.values)
                for point in points:
                    asked = [name for name in point if last_asked.get(name, 0) > index]
                    kept = {**case, **{name: point[name] for name in asked}}
                    key = canonical(kept)
                    merged[key] = kept, count + merged.get(key, (kept, 0))[1]
                if len(merged) > MAX_BRANCHES:
                    raise TunerError(
                        f"{self.place}: the parameters that `when` names have more than "
                        f"{MAX_BRANCHES:,} combinations, the limit. Use fewer, or `tuner refine`."
                    )
            groups = list(merged.values())
        return sum(count for _, count in groups)

    def _extended(self, params: Params, parameter: Parameter) -> Iterator[Params]:
        if self.is_active(parameter, params):
            yield from ({**params, parameter.name: value} for value in parameter.values)
        else:
            yield params

    def grid(self) -> list[Params]:
        """Every point, once, with the last parameter changing fastest."""
        refuse_beyond_limit(self.count(), f"{self.place} expands to", "combinations")
        points = list(self.cases)
        for parameter in self.parameters:
            points = [point for params in points for point in self._extended(params, parameter)]
        if len(self.cases) > 1:
            points = list({canonical(point): point for point in points}.values())
        points = [point for point in points if not self.is_excluded(point)]
        if not points:
            raise TunerError(
                f"{self.place}: the grid is empty, since `exclude` drops every combination. "
                "Remove an exclusion or add values."
            )
        return points


def refuse_beyond_limit(count: int, subject: str, unit: str) -> None:
    if count > MAX_CELLS:
        amount = f"{count:,}" if count < 10**18 else f"about 10^{math.log10(count):.0f}"
        raise TunerError(
            f"{subject} {amount} {unit}; the limit is {MAX_CELLS:,}. "
            "Use fewer values, or search the space with `tuner refine`."
        )
