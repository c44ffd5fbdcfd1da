"""Read the parameters of a heuristic's or a problem's table into a `Space`."""

import difflib
import graphlib
import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from tuner.core.errors import TunerError, did_you_mean
from tuner.core.results import Params, Value
from tuner.study.folder import Folder
from tuner.study.keys import canonical
from tuner.study.mistakes import Mistakes, shown
from tuner.study.signature import Signature, Slot
from tuner.study.space import Condition, Parameter, Range, Space, same
from tuner.study.tables import ExpandingTable, ParameterTable, read_table, unknown_key_hint

_STUDY_KEYS = ("runs", "goal", "stop")


@dataclass
class SpaceReader:
    table: ExpandingTable
    signature: Signature
    place: str
    mistakes: Mistakes
    folder: Folder | None = None  # where to look for a `glob`, if one is allowed

    def read(self) -> Space:
        """Whatever is faulty is recorded and left out."""
        for name in self.table.params.keys() & (self.table.model_extra or {}).keys():
            self.mistakes.add(f"{self.place}.{name}", "This is also set under `params`. Keep one.")
        self._parameters: dict[str, Parameter] = {}
        for name, entry in self.table.parameters.items():
            with self.mistakes.at(f"{self.place}.{name}"):
                self._parameters[name] = self._parameter(name, entry)
        self._cases = tuple(map(self._case, self.table.cases))
        exclude = tuple(self._exclusion(entry) for entry in self.table.exclude)
        for name, parameter in self._parameters.items():
            with self.mistakes.at(f"{self.place}.{name}"):
                self._check_condition(parameter.when, "when")
                if all(name in case for case in self._cases):
                    raise TunerError("Every one of the `cases` sets this too. Keep one of the two.")
        return Space(self._ordered(), self._cases, exclude, self.signature.defaults, self.place)

    def require(self, space: Space, supplied: Collection[str] = ()) -> None:
        """Record each parameter that has no default and may be left without a value."""
        conditional = {each.name for each in space.parameters if each.when}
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
            name in _STUDY_KEYS or _close(name, long_keys)
        ):
            hint = unknown_key_hint(name, long_keys)
            raise TunerError(f"{hint} A parameter of this name goes under `params`.")
        return Slot()

    def _parameter(self, name: str, entry: object) -> Parameter:
        place, slot = f"{self.place}.{name}", self._slot(name)
        if not isinstance(entry, dict):
            if entry == []:
                raise TunerError("An empty list leaves the grid empty. List at least one value.")
            entry = {"values": entry}
        table = read_table(ParameterTable, entry, place, self.mistakes)
        when = _as_condition(table.when)
        if self.mistakes.within(place):
            return Parameter(name, when=when)
        _check_combination(table, entry.keys())
        span = _range(table.range[0], table.range[1], table, slot) if table.range else None
        if span and table.points:
            kind = type(slot.check(span.low))
            return Parameter(name, tuple(map(kind, span.points(table.points))), span, when)
        values: dict[str, Value] = {}
        for listed in self._files(table.glob) if table.glob else table.values or []:
            with self.mistakes.at(place):
                value = _inside(span, slot.check(_scalar(listed)))
                values.setdefault(canonical(value), value)
        return Parameter(name, tuple(values.values()), span, when)

    def _files(self, patterns: list[str]) -> list[str]:
        if self.folder is None:
            raise TunerError("Instance files belong in a problem's table, such as [problems.mine].")
        return [name for pattern in patterns for name in self.folder.glob(pattern)]

    def _case(self, case: Mapping[str, Any]) -> Params:
        checked = {}
        for name, value in case.items():
            with self.mistakes.at(f"{self.place}.cases.{name}"):
                checked[name] = self._slot(name).check(_scalar(value))
        return checked

    def _exclusion(self, entry: Mapping[str, Any]) -> Condition:
        with self.mistakes.at(f"{self.place}.exclude"):
            if not entry:
                raise TunerError("An empty table would drop everything. Name some values in it.")
            condition = _as_condition(entry)
            self._check_condition(condition, "exclude")
            return condition
        return {}

    def _check_condition(self, condition: Condition, keyword: str) -> None:
        """A name or a value that never occurs is a slip, which would pass in silence."""
        in_cases = [name for case in self.table.cases for name in case]
        known = [*self.table.parameters, *in_cases, *self.signature.defaults]
        for name, values in condition.items():
            if name not in known:
                hint = did_you_mean(name, known)
                raise TunerError(f"`{keyword}` names '{name}', which is no parameter. {hint}")
            if any(self.mistakes.within(f"{self.place}.{each}") for each in (name, "cases")):
                continue
            parameter = self._parameters.get(name, Parameter(name))
            taken = [*parameter.values, *(case[name] for case in self._cases if name in case)]
            if name not in self._parameters and name in self.signature.defaults:
                taken.append(self.signature.defaults[name])
            span = parameter.range or ()
            absent = [
                v for v in values if v not in span and not any(same(v, each) for each in taken)
            ]
            words = [each for each in taken if isinstance(each, str)]
            slips = [v for v in absent if isinstance(v, str) and _close(v, words)]
            if slips or len(absent) == len(values):
                choices = f"Its values are {shown(taken)}." if taken else "See its range."
                raise TunerError(
                    f"`{keyword}` asks for {name} = {shown((slips or absent)[0])}, "
                    f"which never occurs. {choices}"
                )

    def _ordered(self) -> tuple[Parameter, ...]:
        """As written, except that each comes after those that its `when` names."""
        needs = {name: each.when.keys() for name, each in self._parameters.items()}
        try:
            order = list(graphlib.TopologicalSorter(needs).static_order())
        except graphlib.CycleError as error:
            circle = " -> ".join(error.args[1])
            self.mistakes.add(self.place, f"The `when` conditions go in a circle: {circle}.")
            return ()
        depth: dict[str, int] = {}
        for name in order:
            depth[name] = max((depth[each] + 1 for each in needs.get(name, ())), default=0)
        return tuple(sorted(self._parameters.values(), key=lambda each: depth[each.name]))


def _close(word: str, known: Collection[str]) -> bool:
    return bool(difflib.get_close_matches(word.lower(), map(str.lower, known), cutoff=0.85))


def _scalar(value: object) -> Value:
    if isinstance(value, float) and not math.isfinite(value):
        raise TunerError(f"{value} is not allowed. Write a finite number, such as 1e300.")
    if not isinstance(value, bool | int | float | str):
        raise TunerError(
            f"{shown(value)} is not allowed: one value is a number, text, true or false. "
            "Name anything else by a text, and look that up in your code."
        )
    return value


def _as_condition(table: Mapping[str, Any]) -> Condition:
    if [] in table.values():
        raise TunerError("A condition with an empty list never holds. List at least one value.")
    return {
        name: tuple(map(_scalar, values if isinstance(values, list) else [values]))
        for name, values in table.items()
    }


def _check_combination(table: ParameterTable, keys: Collection[str]) -> None:
    if table.range is None and (stray := [k for k in ("points", "log", "integer") if k in keys]):
        raise TunerError(f"`{stray[0]}` needs a `range = [low, high]`.")
    if table.glob and (table.range or table.values):
        raise TunerError("`glob` lists the values itself. Remove `range` and `values`.")
    if not (table.range or table.values or table.glob):
        raise TunerError("This has no value. Give it `values = [...]` or `range = [low, high]`.")
    if table.points and table.values:
        raise TunerError("A grid takes either `points` of the range or `values`. Keep one.")


def _range(low: float, high: float, table: ParameterTable, slot: Slot) -> Range:
    ends = shown([int(end) if end.is_integer() and abs(end) < 1e15 else end for end in (low, high)])
    integer = table.integer or slot.kinds == {int}
    if low >= high:
        raise TunerError(f"The range {ends} has to rise: write [low, high], or one fixed value.")
    if table.log and low <= 0:
        raise TunerError(
            f"The log range {ends} has to stay above 0. Raise its low end or drop `log`."
        )
    if integer and not all(end.is_integer() and abs(end) <= 2**53 for end in (low, high)):
        raise TunerError(f"The range {ends} is of integers, so it needs whole ends up to 2^53.")
    if integer:
        low, high = int(low), int(high)
    for end in low, high:
        slot.check(end)
    return Range(low, high, table.log, integer)


def _inside(span: Range | None, value: Value) -> Value:
    if span is None:
        return value
    if value not in span:
        kind = "integer range" if span.integer else "range"
        raise TunerError(
            f"The value {shown(value)} is not in the {kind} {shown([span.low, span.high])}. "
            "Change one of them."
        )
    return value
