"""Conditions and bounds, ready to be evaluated for one setting or for many at once.

An expression is a tree of `Evaluator`s, which `syntax.py` builds from text. Terms are partial
applications of this module's functions, so they can be sent to other processes. An inactive
parameter is NaN, with which every comparison is false.
"""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tuner.core.results import Value
from tuner.study.axes import Numbers, is_number, token
from tuner.study.toml import inline


class ChoiceColumn(NamedTuple):
    """A choice's values in many settings."""

    choices: tuple[Value, ...]
    positions: NDArray[np.intp]  # -1 where it is inactive


# Under each name: one value, a `ChoiceColumn`, or an array of a range's numbers.
Values = Mapping[str, Any]
Evaluator = Callable[[Values], Numbers]
Operation = Callable[..., Numbers]


@dataclass(frozen=True)
class Expression:
    text: str  # as the user wrote it
    names: tuple[str, ...]  # the parameters that it asks about
    evaluate: Evaluator = field(repr=False, compare=False)

    def __bool__(self) -> bool:
        return bool(self.text)


def condition_of(table: Mapping[str, Sequence[Value]]) -> Expression:
    """Holds where every named parameter has one of its listed values."""
    terms = [among(name, values) for name, values in table.items()]
    written = {name: it[0] if len(it) == 1 else it for name, it in table.items()}
    evaluate = terms[0] if len(terms) == 1 else partial(every, terms)
    return Expression(inline(written) if table else "", tuple(table), evaluate)


def constant(value: Numbers, _values: Values) -> Numbers:
    return value


def number(name: str, values: Values) -> Numbers:
    """A parameter's value as a number: true counts as 1, and text as NaN."""
    value = values.get(name)
    if type(value) is ChoiceColumn:
        return np.array([*map(_as_number, value.choices), math.nan])[value.positions]
    return value if type(value) is np.ndarray else _as_number(value)


def spelt_number(name: str, values: Values) -> Numbers:
    """Like `number`, but text such as "0.10" is read as the number that it spells."""
    value = values.get(name)
    if type(value) is ChoiceColumn:
        return number(name, {name: value._replace(choices=tuple(map(_read, value.choices)))})
    return number(name, {name: _read(value)})


def _read(value: Any) -> Any:
    with suppress(ValueError):
        return float(value) if isinstance(value, str) else value
    return math.nan


def _as_number(value: object) -> float:
    return float(value) if isinstance(value, int | float) else math.nan


def is_active(name: str, values: Values) -> Numbers:
    value = values.get(name)
    if type(value) is ChoiceColumn:
        return value.positions >= 0
    return ~np.isnan(value) if type(value) is np.ndarray else value is not None


def among(name: str, wanted: Iterable[Value]) -> Evaluator:
    return partial(_among, name, frozenset(map(token, wanted)))


def _among(name: str, tokens: frozenset[Hashable], values: Values) -> Numbers:
    value = values.get(name)
    if type(value) is ChoiceColumn:
        return np.array([*(token(it) in tokens for it in value.choices), False])[value.positions]
    if type(value) is np.ndarray:
        return (value[:, None] == [it for it in tokens if is_number(it)]).any(axis=1)
    return token(value) in tokens


def every(terms: Sequence[Evaluator], values: Values) -> Numbers:
    result = True
    for term in terms:
        result = result & term(values)
    return result


def some(terms: Sequence[Evaluator], values: Values) -> Numbers:
    result = False
    for term in terms:
        result = result | term(values)
    return result


def negation(term: Evaluator, values: Values) -> Numbers:
    return term(values) ^ True


def differ(a: Numbers, b: Numbers) -> Numbers:
    """`a != b`, but false for NaN."""
    return (a < b) | (a > b)


def power(a: Numbers, b: Numbers) -> Numbers:
    """`a ** b`, but NaN for NaN ** 0."""
    return np.where(np.isnan(a + b), math.nan, np.power(a, b))


def comparison(relation: Operation, a: Evaluator, b: Evaluator, values: Values) -> Numbers:
    return relation(a(values), b(values))


def application(function: Operation, terms: Sequence[Evaluator], values: Values) -> Numbers:
    with np.errstate(all="ignore"):
        return function(*(term(values) for term in terms))


def chain(first: Evaluator, rest: Sequence[tuple[Operation, Evaluator]], values: Values) -> Numbers:
    """Operations from left to right, so that a long sum is no deep tree."""
    result = first(values)
    with np.errstate(all="ignore"):
        for operation, term in rest:
            result = operation(result, term(values))
    return result


ALWAYS = condition_of({})
