"""From R's expressions to a spec's, with the same meaning.

Two things differ. In R an inactive parameter is NA, and so is its negation; so negations are pushed
down to the comparisons, which in a spec are false for an inactive parameter. And R compares a
choice as text; so such a comparison is replaced by the list of the choices that pass it.
"""

import ast
import itertools
import keyword
import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from tuner.core.errors import TunerError, did_you_mean
from tuner.study.keys import normal
from tuner.study.scenarios import r
from tuner.study.scenarios.model import ScenarioParameter
from tuner.study.scenarios.r import Call, Name, Node

MAX_COMBINATIONS = 10_000  # of the choices in one comparison

_OPPOSITE = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
_COMPARISONS: dict[str, ast.cmpop] = {"==": ast.Eq(), "!=": ast.NotEq(), "<": ast.Lt()}
_COMPARISONS |= {"<=": ast.LtE(), ">": ast.Gt(), ">=": ast.GtE()}
_OPERATORS: dict[str, ast.operator] = {"+": ast.Add(), "-": ast.Sub(), "*": ast.Mult()}
_OPERATORS |= {"/": ast.Div(), "^": ast.Pow(), "%%": ast.Mod(), "%/%": ast.FloorDiv()}
_NOT_A_NUMBER = ast.parse("sqrt(-1)", mode="eval").body  # like NA, it fails every comparison
_RENAMED = {"ceiling": "ceil", "as.integer": "trunc"}
_KEEP_INTEGERS = {"+", "-", "*", "%%", "%/%", "negative", "min", "max", "abs"}
_MAKE_INTEGERS = {"floor", "ceiling", "trunc", "as.integer"}


class Translator:
    def __init__(
        self, parameters: Mapping[str, ScenarioParameter], names: Mapping[str, str]
    ) -> None:
        self._parameters = parameters
        self._names = names  # each parameter's name in the spec
        self.surprises: list[str] = []  # where R's meaning is hardly what the author had in mind

    def condition(self, tree: Node) -> str:
        """The expression that holds wherever R's is TRUE."""
        return _text(self._is(self._checked(tree), True))

    def bound(self, tree: Node, integer: bool) -> str | float:
        tree = self._checked(tree)
        if integer and not self._is_integer(tree):
            tree = Call("trunc", (tree,))
        return ast.unparse(self._number(tree)) if r.names_in(tree) else _constant_number(tree)

    def _checked(self, tree: Node) -> Node:
        for name in r.names_in(tree):
            if name not in self._parameters:
                hint = did_you_mean(name, self._parameters)
                hint = hint if hint.startswith("Did") else f'If it is a value, write "{name}".'
                raise TunerError(f"{name} is no parameter. {hint}")
        return tree

    def _is(self, tree: Node, wanted: bool) -> ast.expr:
        """Whether R's expression is `wanted`, and thus neither the opposite nor NA."""
        match tree:
            case Call("!", (inner,)):
                return self._is(inner, not wanted)
            case Call("&" | "|" as sign, parts):
                join = _all if (sign == "&") == wanted else _any
                return join(self._is(part, wanted) for part in parts)
            case Call("xor", (left, right)):
                return _any(
                    _all([self._is(left, first), self._is(right, first != wanted)])
                    for first in (True, False)
                )
            case Call("==" | "!=" as sign, (Call() as inner, bool(truth))):
                return self._is(inner, (truth == (sign == "==")) == wanted)
            case Call("isTRUE", (inner,)):
                return self._is(inner, True) if wanted else _not(self._is(inner, True))
            case Call("is.na", (Name(name),)):
                return _not(self._active(name)) if wanted else self._active(name)
        return self._comparison(tree, wanted)

    def _comparison(self, tree: Node, wanted: bool) -> ast.expr:
        named = [self._parameters[name] for name in r.names_in(tree)]
        converted = sum(_is_conversion(each) for each in r.walk(tree))
        if all(each.texts for each in named) and (len(named) < 2 or converted < len(named)):
            return self._by_choices(tree, wanted, named)
        if not converted and _compares_names(tree) and any(each.texts for each in named):
            self.surprises.append("irace compares these as text, and tuner as numbers.")
        match tree:
            case Call("%in%", (item, choices)) if not r.names_in(choices):
                listed = [r.as_number(each) for each in r.value_of(Call("c", (choices,)), {})]
                numbers = [normal(each) for each in listed if each is not None]
                inside = _among(self._number(item), numbers)
                return inside if wanted else _not(inside)
            case Call(sign, (left, right)) if sign in _COMPARISONS:
                test = _COMPARISONS[sign if wanted else _OPPOSITE[sign]]
                return ast.Compare(self._number(left), [test], [self._number(right)])
        return self._comparison(Call("!=", (tree, 0.0)), wanted)

    def _by_choices(self, tree: Node, wanted: bool, named: Sequence[ScenarioParameter]) -> ast.expr:
        if math.prod(len(each.texts) for each in named[1:]) > MAX_COMBINATIONS:
            raise TunerError(f"This compares over {MAX_COMBINATIONS:,} combinations, the limit.")
        if not named:
            return ast.Constant(_truth(tree, {}) is wanted)
        *others, last = named
        alternatives = []
        for texts in itertools.product(*map(self._states, others)):
            known = {each.name: text for each, text in zip(others, texts, strict=True)}
            truths = {text: _truth(tree, {**known, last.name: text}) for text in self._states(last)}
            passing = {text for text, truth in truths.items() if truth is wanted}
            fixed = [self._one_of(each, {known[each.name]}) for each in others]
            alternatives.append(_all([*fixed, self._one_of(last, passing)]))
            self._compare_with_numbers(tree, known, last, truths)
        return _any(alternatives)

    def _compare_with_numbers(
        self,
        tree: Node,
        known: Mapping[str, Any],
        last: ScenarioParameter,
        truths: Mapping[Any, Any],
    ) -> None:
        if known or any(isinstance(each, str) for each in r.walk(tree)):
            return
        for text in last.texts:
            number = r.as_number(text)
            if number is not None and _truth(tree, {last.name: number}) != truths[text]:
                self.surprises.append(
                    f"irace compares {last.name} as text, so for {text} the comparison is "
                    f"{r.as_text(truths[text])}. tuner does the same. To compare numbers, write "
                    f"as.numeric({last.name})."
                )
                return

    def _states(self, parameter: ScenarioParameter) -> list[str | None]:
        return [*parameter.texts, *([None] if _may_be_inactive(parameter) else [])]

    def _one_of(self, parameter: ScenarioParameter, states: Collection[str | None]) -> ast.expr:
        if None in states:
            return _not(self._one_of(parameter, {*parameter.texts}.difference(states)))
        inside = [value for text, value in parameter.values.items() if text in states]
        outside = [value for text, value in parameter.values.items() if text not in states]
        if not outside:
            return self._active(parameter.name)
        if len(outside) == 1 < len(inside):
            return ast.Compare(self._name(parameter.name), [ast.NotEq()], [_literal(outside[0])])
        return _among(self._name(parameter.name), inside)

    def _active(self, name: str) -> ast.expr:
        if not _may_be_inactive(self._parameters[name]):
            return ast.Constant(True)
        return ast.Call(ast.Name("active"), [self._name(name)], [])

    def _name(self, name: str) -> ast.expr:
        name = self._names[name]
        is_plain = name.isidentifier() and name.isascii() and not keyword.iskeyword(name)
        if is_plain and name not in ("p", "true", "false"):
            return ast.Name(name)
        return ast.Subscript(ast.Name("p"), ast.Constant(name))

    def _number(self, tree: Node) -> ast.expr:
        if not r.names_in(tree):
            return _literal(_constant_number(tree))
        match tree:
            case Name(name):
                return self._as_number(self._parameters[name])
            case Call("as.numeric" | "as.character", (inner,)):
                return self._number(inner)
            case Call("min" | "max" as function, (Call("c", arguments),)):
                return self._number(Call(function, arguments))
            case Call("negative", (inner,)):
                return ast.UnaryOp(ast.USub(), self._number(inner))
            case Call("ifelse", (test, yes, no)):
                return self._either(test, self._number(yes), self._number(no))
            case Call(sign, (left, right)) if sign in _OPERATORS:
                return ast.BinOp(self._number(left), _OPERATORS[sign], self._number(right))
            case Call(function, arguments) if function in r.ARITHMETIC or function in _RENAMED:
                callee = ast.Name(_RENAMED.get(function, function))
                return ast.Call(callee, [self._number(each) for each in arguments], [])
            case Call(sign) if sign in (*_COMPARISONS, "&", "|", "!", "%in%", "is.na"):
                return self._either(tree, _literal(1), _literal(0))
        assert isinstance(tree, Call)
        raise TunerError(f"tuner has no {tree.function}(). Use arithmetic and comparisons.")

    def _either(self, test: Node, yes: ast.expr, no: ast.expr) -> ast.expr:
        if any(_may_be_inactive(self._parameters[name]) for name in r.names_in(test)):
            no = ast.IfExp(self._is(test, False), no, _NOT_A_NUMBER)
        return ast.IfExp(self._is(test, True), yes, no)

    def _as_number(self, parameter: ScenarioParameter) -> ast.expr:
        if not any(isinstance(value, str) for value in parameter.values.values()):
            return self._name(parameter.name)
        return ast.Call(ast.Name("float"), [self._name(parameter.name)], [])

    def _is_integer(self, tree: Node) -> bool:
        if isinstance(tree, Name):
            return self._parameters[tree.text].integer
        if not isinstance(tree, Call):
            return isinstance(tree, float) and tree.is_integer()
        if tree.function in _MAKE_INTEGERS or (tree.function, len(tree.arguments)) == ("round", 1):
            return True
        return tree.function in _KEEP_INTEGERS and all(map(self._is_integer, tree.arguments))


def _text(test: ast.expr) -> str:
    """`ast.unparse` alone puts needless parentheses into a long `and`, and none around one."""
    if not isinstance(test, ast.BoolOp):
        return ast.unparse(test)
    parts = [f"({_text(it)})" if isinstance(it, ast.BoolOp) else _text(it) for it in test.values]
    return (" and " if isinstance(test.op, ast.And) else " or ").join(parts)


def _may_be_inactive(parameter: ScenarioParameter) -> bool:
    return bool(parameter.conditions) or any(map(r.names_in, parameter.bounds))


def _compares_names(tree: Node) -> bool:
    return isinstance(tree, Call) and all(isinstance(each, Name) for each in tree.arguments)


def _is_conversion(tree: Node) -> bool:
    return isinstance(tree, Call) and tree.function in ("as.numeric", "as.integer")


def _truth(tree: Node, known: Mapping[str, Any]) -> bool | None:
    value = r.value_of(tree, known)
    if isinstance(value, str | list):
        raise TunerError('This is neither true nor false. Compare it, as in x == "on".')
    return None if value is None else bool(value)


def _constant_number(tree: Node) -> float:
    value = r.value_of(tree, {})
    if not isinstance(value, str | float | bool) or (number := r.as_number(value)) is None:
        raise TunerError(f"{r.as_text(value)} stands where a finite number has to.")
    whole_if_possible: float = normal(number)
    return whole_if_possible


def _literal(value: str | float) -> ast.expr:
    if not isinstance(value, str) and value < 0:  # or else (-2) ** x would lose its parentheses
        return ast.UnaryOp(ast.USub(), ast.Constant(-value))
    return ast.Constant(value)


def _among(item: ast.expr, values: Sequence[str | float]) -> ast.expr:
    if len(values) > 1:
        return ast.Compare(item, [ast.In()], [ast.List([*map(_literal, values)])])
    return ast.Compare(item, [ast.Eq()], [_literal(values[0])]) if values else ast.Constant(False)


def _not(test: ast.expr) -> ast.expr:
    if isinstance(test, ast.Constant):
        return ast.Constant(not test.value)
    return ast.UnaryOp(ast.Not(), test)


def _all(tests: Iterable[ast.expr]) -> ast.expr:
    return _joined(ast.And(), tests, neutral=True)


def _any(tests: Iterable[ast.expr]) -> ast.expr:
    return _joined(ast.Or(), tests, neutral=False)


def _joined(sign: ast.boolop, tests: Iterable[ast.expr], neutral: bool) -> ast.expr:
    kept: list[ast.expr] = []
    for test in [*tests]:
        if isinstance(test, ast.BoolOp) and type(test.op) is type(sign):
            kept += test.values
        elif not isinstance(test, ast.Constant):
            kept.append(test)
        elif test.value != neutral:
            return test
    return ast.BoolOp(sign, kept) if kept[1:] else kept[0] if kept else ast.Constant(neutral)
