"""Read the parameters of a heuristic's or a problem's table into a `Space`."""

import graphlib
import math
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from tuner.core.errors import TunerError, did_you_mean
from tuner.core.results import Params, Value
from tuner.study.axes import Range, is_number, token
from tuner.study.expressions import ALWAYS, Expression, condition_of
from tuner.study.folder import Folder
from tuner.study.instances import files_of
from tuner.study.keys import normal
from tuner.study.mistakes import Mistakes, shown
from tuner.study.ranges import read_range
from tuner.study.signature import Signature, Slot
from tuner.study.space import Parameter, Space
from tuner.study.syntax import AllowedValues, Formula, is_close
from tuner.study.tables import (
    MAX_POINTS,
    ExpandingTable,
    ParameterTable,
    unknown_key_hint,
    validate,
)

_STUDY_KEYS = ("runs", "goal", "stop")

Condition = Formula | dict[str, tuple[Value, ...]]  # as written: an expression or a table


@dataclass(frozen=True)
class _Entry:
    """A parameter as written. What it means depends on the parameters that it `needs`."""

    table: ParameterTable
    slot: Slot
    when: Condition
    ends: list[float | Formula]

    @property
    def needs(self) -> list[str]:
        formulas = [end for end in self.ends if isinstance(end, Formula)]
        return [name for each in (self.when, *formulas) for name in _names(each)]


@dataclass
class SpaceReader:
    table: ExpandingTable
    signature: Signature
    place: str
    mistakes: Mistakes
    folder: Folder | None = None  # where to look for instance files, if they are allowed

    def read(self) -> Space:
        """The table's space. Faulty parameters are recorded in `mistakes` and left out."""
        self._check_own_keys()
        self._cases = tuple(map(self._case, self.table.cases))
        in_cases = [name for case in self.table.cases for name in case]
        self._known = dict.fromkeys([*self.table.parameters, *in_cases, *self.signature.defaults])
        self._in_cases: dict[str, list[Value]] = defaultdict(list)
        for name, value in (item for case in self._cases for item in case.items()):
            self._in_cases[name].append(value)
        entries = {}
        for name, entry in self.table.parameters.items():
            with self.mistakes.at(f"{self.place}.{name}"):
                entries[name] = self._entry(name, entry)
        self._parameters: dict[str, Parameter] = {}
        for name in self._order({name: each for name, each in entries.items() if each}):
            with self.mistakes.at(f"{self.place}.{name}"):
                self._parameters[name] = self._parameter(name, entries[name])  # type: ignore[arg-type]
                if len(self._in_cases[name]) == len(self._cases):
                    raise TunerError("Every one of the `cases` sets this too. Keep one of the two.")
        exclude = tuple(filter(None, map(self._exclusion, self.table.exclude)))
        parameters = tuple(self._parameters.values())
        space = Space(parameters, self._cases, exclude, self.signature.defaults, self.place)
        if not self.mistakes.within(self.place):
            self._check_defaults(space)
        return space

    def require(self, space: Space, supplied: Collection[str] = ()) -> None:
        """Record each parameter that has no default and may be left without a value."""
        conditional: set[str] = set()
        for each in space.parameters:
            if each.when or conditional.intersection(each.needs):
                conditional.add(each.name)
        always = self.table.parameters.keys() - conditional
        for name, slot in self.signature.slots.items():
            in_cases = all(name in case for case in self.table.cases)
            if slot.is_required and not (name in always or in_cases or name in supplied):
                lack = "is not always set" if name in space.names else "is not set"
                self.mistakes.add(
                    self.place,
                    f"`{name}` {lack}, and {self.signature.name} has no default for it. "
                    "Give it a value here or a default there.",
                )

    def _check_own_keys(self) -> None:
        for name in self.table.params.keys() & (self.table.model_extra or {}).keys():
            self.mistakes.add(f"{self.place}.{name}", "This is also set under `params`. Keep one.")
        for name in self.table.mistakable():
            is_taken = name in self.signature.slots or f"{{{name}}}" in self.table.words()
            if is_taken and name not in self.table.params:
                self.mistakes.add(
                    f"{self.place}.{name}",
                    f"This is one of the spec's own keys, but your code takes `{name}` too. Set "
                    f"your code's as params.{name}, and keep this only if tuner is to act on it.",
                )

    def _slot(self, name: str) -> Slot:
        own_keys = type(self.table).model_fields
        if name in self.signature.slots:
            return self.signature.slots[name]
        if not self.signature.takes_any:
            if name in own_keys and name not in self.table.params:
                raise TunerError(f"`{name}` cannot stand in `cases`. Write a table for each.")
            hint = unknown_key_hint(name, self.signature.slots, own_keys)
            raise TunerError(f"{self.signature.name} has no parameter '{name}'. {hint}")
        # Where any name is a parameter, a misplaced or misspelt setting would pass for one.
        long_keys = [key for key in own_keys if len(key) > 6]
        if name in (self.table.model_extra or {}) and (
            name in _STUDY_KEYS
            or (is_close(name, long_keys) and f"{{{name}}}" not in self.table.words())
        ):
            hint = unknown_key_hint(name, long_keys)
            raise TunerError(f"{hint} A parameter of this name goes under `params`.")
        return Slot()

    def _entry(self, name: str, entry: object) -> _Entry | None:
        place, slot = f"{self.place}.{name}", self._slot(name)
        if not isinstance(entry, dict):
            if entry == []:
                raise TunerError("An empty list leaves the grid empty. List at least one value.")
            entry = {"values": entry}
        table = validate(ParameterTable, entry, place, self.mistakes)
        if self.mistakes.within(place):
            return None
        _check_combination(table, entry.keys())
        ends = [
            Formula(end, "range", self._known) if isinstance(end, str) else end
            for end in table.range or ()
        ]
        return _Entry(table, slot, self._written(table.when, "when"), ends)

    def _order(self, entries: Mapping[str, _Entry]) -> list[str]:
        """The parameters as written, except that each comes after those that it needs."""
        needs = {name: entry.needs for name, entry in entries.items()}
        try:
            order = list(graphlib.TopologicalSorter(needs).static_order())
        except graphlib.CycleError as error:
            circle = " -> ".join(error.args[1])
            self.mistakes.add(
                self.place, f"The conditions or bounds go in a circle: {circle}. Remove one link."
            )
            return []
        depth: dict[str, int] = {}
        for name in order:
            depth[name] = max((depth[each] + 1 for each in needs.get(name, ())), default=0)
        return sorted(entries, key=depth.__getitem__)

    def _parameter(self, name: str, entry: _Entry) -> Parameter:
        table, slot = entry.table, entry.slot
        if (possible := self._possible(entry.needs)) is None:
            return Parameter(name, when=Expression("", tuple(entry.needs), ALWAYS.evaluate))
        span, bounds = read_range(entry.ends, table, slot, possible) if entry.ends else (None, None)
        if span and table.points:
            kind: type[Value] = type(slot.check(span.low))
            values = tuple(kind(value) for value in span.points(table.points))
        else:
            values = self._values(name, entry, span)
        if span and table.ordered is False and (bounds or span.size > MAX_POINTS):
            raise TunerError(
                "`ordered = false` makes a choice of every value, so the range needs fixed ends, "
                f"`integer` or `step`, and at most {MAX_POINTS:,} values."
            )
        when = self._condition(entry.when, "when", possible)
        parameter = Parameter(name, values, span, when, bounds, table.points, table.ordered)
        if table.default is None:
            return parameter
        return replace(parameter, default=_default(slot.check(_scalar(table.default)), parameter))

    def _values(self, name: str, entry: _Entry, span: Range | None) -> tuple[Value, ...]:
        table, values = entry.table, dict[object, Value]()
        listed = table.values or []
        if table.glob or table.list:
            if self.folder is None:
                raise TunerError(
                    "Instance files belong in a problem's table, as in [problems.mine]."
                )
            listed = files_of(table.glob, table.list, self.folder)
        for each in listed:
            with self.mistakes.at(f"{self.place}.{name}"):
                value = _inside(span, entry.slot.check(_scalar(each)), "value")
                values.setdefault(token(value), value)
        return tuple(values.values())

    def _case(self, case: Mapping[str, Any]) -> Params:
        checked = {}
        for name, value in case.items():
            with self.mistakes.at(f"{self.place}.cases.{name}"):
                checked[name] = self._slot(name).check(_scalar(value))
        return checked

    def _exclusion(self, entry: str | Mapping[str, Any]) -> Expression | None:
        with self.mistakes.at(f"{self.place}.exclude"):
            if entry == {}:
                raise TunerError("An empty table would drop everything. Name some values in it.")
            written = self._written(entry, "exclude")
            if (possible := self._possible(_names(written))) is not None:
                return self._condition(written, "exclude", possible)
        return None

    def _written(self, entry: str | Mapping[str, Any], key: str) -> Condition:
        if isinstance(entry, str):
            return Formula(entry, key, self._known)
        if [] in entry.values():
            raise TunerError("A condition with an empty list never holds. List at least one value.")
        for name in entry.keys() - self._known:
            hint = did_you_mean(name, list(self._known))
            raise TunerError(f"`{key}` names '{name}', which is no parameter. {hint}")
        return {
            name: tuple(map(_scalar, values if isinstance(values, list) else [values]))
            for name, values in entry.items()
        }

    def _condition(
        self, it: Condition, key: str, possible: Mapping[str, AllowedValues]
    ) -> Expression:
        if isinstance(it, Formula):
            return it.condition(possible)
        for name, values in it.items():
            if slip := possible[name].slip(name, values):
                raise TunerError(f"`{key}` {slip}")
        return condition_of(it)

    def _possible(self, names: Collection[str]) -> dict[str, AllowedValues] | None:
        """The values of each name. None if one is faulty: what rests on it is not judged."""
        possible = {}
        for name in names:
            parameter, taken = self._parameters.get(name), self._in_cases[name]
            is_faulty = any(self.mistakes.within(f"{self.place}.{it}") for it in (name, "cases"))
            if is_faulty or (parameter and not (parameter.values or parameter.range)):
                return None
            if parameter:
                span, ordered = parameter.range, bool(parameter.ordered)
                possible[name] = AllowedValues((*parameter.values, *taken), span, ordered)
            elif name in self.signature.defaults and name not in self.table.parameters:
                possible[name] = AllowedValues((*taken, self.signature.defaults[name]))
            elif taken:
                possible[name] = AllowedValues(tuple(taken))
            else:
                return None
        return possible

    def _check_defaults(self, space: Space) -> None:
        """A function's defaults are what they are, but the spec's have to agree with the spec."""
        given = {each.name for each in space.parameters if each.default is not None}
        setting = space.default_setting if given else None
        for rule in space.broken_by(setting) if setting else ():
            if given.intersection(rule.names):
                self.mistakes.add(
                    self.place, f"The defaults are not allowed: {rule.text}. Change one of them."
                )


def _names(condition: Condition) -> Collection[str]:
    return condition.names if isinstance(condition, Formula) else condition.keys()


def _scalar(value: object) -> Value:
    if isinstance(value, float) and not math.isfinite(value):
        raise TunerError(f"{value} is not allowed. Write a finite number, such as 1e300.")
    if not isinstance(value, bool | int | float | str):
        raise TunerError(
            f"{shown(value)} is not allowed: one value is a number, text, true or false. "
            "Name anything else by a text, and look that up in your code."
        )
    return value


def _check_combination(table: ParameterTable, keys: Collection[str]) -> None:
    of_ranges = [key for key in ("points", "log", "integer", "step", "digits") if key in keys]
    if table.range is None and of_ranges:
        raise TunerError(f"`{of_ranges[0]}` needs a `range = [low, high]`.")
    files = "glob" if table.glob else "list" if table.list else None
    if files and (table.range or table.values):
        raise TunerError(f"`{files}` gives the values itself. Remove `range` and `values`.")
    if not (table.range or table.values or files):
        raise TunerError("This has no value. Give it `values = [...]` or `range = [low, high]`.")
    if table.points and table.values:
        raise TunerError("A grid takes either `points` of the range or `values`. Keep one.")
    if table.step and table.digits is not None:
        raise TunerError("`step` and `digits` both say how values are rounded. Keep one.")


def _default(value: Any, parameter: Parameter) -> Value:
    """The default as the parameter's own values are spelt."""
    if span := parameter.range:
        return span.typed(_inside(span, value, "default"))  # type: ignore[arg-type]
    values = {token(each): each for each in parameter.values}
    if token(value) not in values:
        raise TunerError(
            f"The default {shown(value)} is not among the values {shown(parameter.values)}. "
            "Correct it, or add it to them."
        )
    return values[token(value)]


def _inside(span: Range | None, value: Any, what: str) -> Value:
    if span is None or value in span:
        return value  # type: ignore[no-any-return]
    kind = "integer range" if span.integer else "range"
    ends = shown(normal([span.low, span.high]))
    is_between = is_number(value) and span.low <= value <= span.high
    steps = f" in steps of {span.step:g}" if span.step and is_between else ""
    raise TunerError(
        f"The {what} {shown(value)} is not in the {kind} {ends}{steps}. Change one of them."
    )
