"""Parameters, and what ties them together in a setting: cases, conditions and exclusions."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from tuner.core.results import Params, Value
from tuner.study.axes import Axis, Bounds, Numbers, Range, is_number, same
from tuner.study.expressions import ALWAYS, Expression, Values, is_active
from tuner.study.keys import normal
from tuner.study.mistakes import shown


class Rule(NamedTuple):
    """An exclusion, or the bounds of a range that depends on other parameters."""

    text: str
    names: tuple[str, ...]


@dataclass(frozen=True)
class Parameter:
    """One parameter. `grid` takes its `values`; `refine` its `range`, or else the `values`."""

    name: str
    values: tuple[Value, ...] = ()  # empty for a range without `points`; one value if it is fixed
    range: Range | None = None  # as wide as its `bounds` can make it
    when: Expression = ALWAYS
    bounds: tuple[Expression, Expression] | None = None  # if the ends depend on other parameters
    points: int | None = None
    ordered: bool | None = None  # None: numbers are, by size, and text is not
    default: Value | None = None  # the spec's, which only says what to compare with

    @cached_property
    def needs(self) -> tuple[str, ...]:
        """The parameters that have to be chosen before this one."""
        return tuple(dict.fromkeys([*self.when.names, *self._in_bounds]))

    @cached_property
    def _in_bounds(self) -> tuple[str, ...]:
        return tuple(name for end in self.bounds or () for name in end.names)

    @property
    def is_tuned(self) -> bool:
        return (self.range.size if self.range else len(self.values)) > 1

    @property
    def is_bare(self) -> bool:
        """Whether it is a range that gives a grid no values."""
        return not self.values and not (self.range and self.range.step)

    @property
    def allowed(self) -> str:
        """Its range or its values, for a message."""
        if not (span := self.range):
            return shown(self.values)
        ends = [it.text for it in self.bounds or ()] or map(shown, normal([span.low, span.high]))
        steps = f" in steps of {span.spacing:g}" if span.spacing and not self.bounds else ""
        return f"[{', '.join(ends)}]{steps}"

    def is_active(self, values: Values) -> Numbers:
        """Whether its condition holds, and all that its bounds name is active."""
        holds = self.when.evaluate(values)
        for name in self._in_bounds:
            holds = holds & is_active(name, values)
        return holds

    def ends(self, values: Values) -> Bounds | None:
        """Its least and greatest value, if they depend on others. They cross if there is none."""
        if not (self.bounds and self.range):
            return None
        return self.range.narrowed(*(end.evaluate(values) for end in self.bounds))

    def count(self, searched: bool) -> float:
        """How many values a search or a grid has for it, at most."""
        if self.range and (searched or not self.values):
            return self.range.size
        return self.points or 0 if self.bounds and self.points else len(self.values)

    def options(self, values: Values, searched: bool = False) -> Iterable[Value]:
        """All that a search of finitely many, or a grid, may choose after these `values`."""
        listed = self._every_value if searched or not self.values else self.values
        if not (self.range and (ends := self.ends(values))):
            return listed
        if self.points and not searched and ends[0] <= ends[1]:
            return self.range.points(self.points, ends)
        return [value for value in listed if ends[0] <= value <= ends[1]]

    @cached_property
    def _every_value(self) -> tuple[Value, ...]:
        return self.range.values() if self.range else self.values

    def axis(self, default: Any = None) -> Axis:
        default = default if isinstance(default, Value) else None
        if self.range and self.ordered is not False:
            return Axis(self.name, range=self.range, default=default)
        choices = self._every_value
        if self.ordered is None and all(map(is_number, choices)):
            return Axis(self.name, tuple(sorted(choices)), default=default)
        return Axis(self.name, choices, ordered=bool(self.ordered), default=default)


@dataclass(frozen=True)
class Constraints:
    """A setting is one of the `cases` plus a value for each parameter that is then active."""

    parameters: tuple[Parameter, ...] = ()  # each after those that it `needs`
    cases: tuple[Params, ...] = ({},)
    exclude: tuple[Expression, ...] = ()
    defaults: Mapping[str, Any] = field(default_factory=dict)  # the function's own
    place: str = ""  # the spec's table, for messages

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Every parameter that the spec sets."""
        in_cases = [name for case in self.cases for name in case]
        return tuple(dict.fromkeys([*in_cases, *self.by_name]))

    @cached_property
    def needed(self) -> frozenset[str]:
        """The parameters on which the conditions or bounds of others depend."""
        return frozenset(name for parameter in self.parameters for name in parameter.needs)

    @cached_property
    def by_name(self) -> dict[str, Parameter]:
        return {parameter.name: parameter for parameter in self.parameters}

    @cached_property
    def asked_about(self) -> frozenset[str]:
        return self.needed.union(*(rule.names for rule in self.exclude))

    @cached_property
    def _unset(self) -> dict[str, Any]:
        """In an expression, a parameter that the spec does not set counts with its default."""
        names = self.asked_about - self.by_name.keys()
        return {name: value for name, value in self.defaults.items() if name in names}

    def seen(self, params: Params) -> Values:
        """A setting as expressions see it."""
        return {**self._unset, **params} if self._unset else params

    # One setting.

    def is_active(self, parameter: Parameter, params: Params) -> bool:
        """Whether `parameter` needs a value, given the case and the parameters before it."""
        return parameter.name not in params and bool(parameter.is_active(self.seen(params)))

    def broken_by(self, params: Params) -> Iterator[Rule]:
        """The dependent bounds and the exclusions that forbid a setting."""
        values, rules = self.seen(params), iter(self.rules)
        for each, rule in zip(self.bounded, rules, strict=False):
            if each.name in params and each.name not in self.case_of(params):
                low, high = each.ends(values)  # type: ignore[misc]
                if not low <= params[each.name] <= high:
                    yield rule
        yield from (
            rule for it, rule in zip(self.exclude, rules, strict=True) if it.evaluate(values)
        )

    def is_excluded(self, params: Params) -> bool:
        return next(self.broken_by(params), None) is not None

    @cached_property
    def rules(self) -> list[Rule]:
        bounds = [
            Rule(f"{it.name} has to be in {it.allowed}", (it.name, *it.needs))
            for it in self.bounded
        ]
        return bounds + [Rule(f"`exclude` has {it.text}", it.names) for it in self.exclude]

    @cached_property
    def bounded(self) -> list[Parameter]:
        """The parameters whose bounds depend on others."""
        return [parameter for parameter in self.parameters if parameter.bounds]

    def case_of(self, params: Params) -> Params:
        """The fullest of the cases that a setting agrees with."""
        fitting = (it for it in self.cases if all(same(params.get(k), v) for k, v in it.items()))
        return max(fitting, key=len, default={})

    def filled(self, case: Params, choose: Callable[[Parameter, Bounds | None], Any]) -> Params:
        """The case, with the chosen value of each parameter that turns out to be active."""
        values = {**self._unset, **case}
        for each in self.parameters:
            if each.name in case or not each.is_active(values):
                continue
            ends = each.ends(values) if each.bounds else None
            fixed = self.fixed.get(each.name)
            values[each.name] = choose(each, ends) if fixed is None else fixed
        if not self._unset:
            return values
        return {k: values[k] for k in [*case, *values] if k in case or k not in self._unset}

    @cached_property
    def fixed(self) -> dict[str, Value]:
        return {
            each.name: each.range.at(0) if each.range else each.values[0]
            for each in self.parameters
            if not each.is_tuned and (each.range or each.values)
        }

    # Defaults.

    @cached_property
    def baseline(self) -> dict[str, Any]:
        """Each parameter's default: the one value that it has, the spec's, or the function's."""
        given = {it.name: it.default for it in self.parameters if it.default is not None}
        only_case = self.cases[0] if len(self.cases) == 1 else {}
        return {**self.defaults, **given, **self.fixed, **only_case}

    @cached_property
    def without_default(self) -> tuple[str, ...]:
        """The tuned parameters that have none."""
        return tuple(name for name in self.names if name not in self.baseline)

    @cached_property
    def default_setting(self) -> Params | None:
        """None if an active parameter has no default. A function's may lie outside the space."""
        try:
            case = {name: self.baseline[name] for each in self.cases for name in each}
            params = self.filled(case, lambda each, _: self.baseline[each.name])
        except KeyError:
            return None
        # A default such as None is no value of a spec; leaving it out has the same effect.
        return {name: value for name, value in params.items() if isinstance(value, Value)}

    def changed(self, params: Params) -> dict[str, Value]:
        """The values that are not their parameters' defaults."""
        return {k: v for k, v in params.items() if not same(v, self.baseline.get(k))}
