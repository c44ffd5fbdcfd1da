"""Read an expression: a small part of Python, which is parsed and never executed."""

import ast
import contextlib
import difflib
import keyword
import math
import operator
import re
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tuner.core.errors import TunerError, did_you_mean
from tuner.core.results import Value
from tuner.study import expressions as terms
from tuner.study.axes import Range, same
from tuner.study.expressions import Evaluator, Expression
from tuner.study.mistakes import shown

MAX_LENGTH = 100_000
MAX_DEPTH = 50
EXCERPT = 60  # characters of an expression that an error shows

_OPERATIONS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: terms.power,
}
_RELATIONS: dict[type, Callable[..., Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: terms.differ,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_OF_MANY = {"min": np.minimum, "max": np.maximum}
_OF_ONE = {
    name: getattr(np, name)
    for name in ("abs", "round", "floor", "ceil", "trunc", "sqrt", "log", "exp")
}
_FUNCTIONS = [*_OF_MANY, *_OF_ONE, "float", "active"]
_TRUTHS = {"true": True, "false": False}
# What people bring from R, C or a word processor.
_FOREIGN = {
    r"%in%": "Write `x in ['a', 'b']`.",
    r"&|\bAND\b": "Write `and`, not `&`, `&&` or `AND`.",
    r"\||\bOR\b": "Write `or`, not `|`, `||` or `OR`.",
    r"!(?!=)": "Write `not`, not `!`.",
    r"=[<>]|[≤≥≠]|<>": "Write `<=`, `>=` or `!=`.",
    r"(?<![=!<>])=(?!=)": "Write `==` to compare.",
    r"\^": "Write `**` for a power.",
    r"[\u2018\u2019\u201c\u201d]": "Type plain quotes.",
    r"\d,\d": "Write a decimal point, not a comma.",
}


class AllowedValues(NamedTuple):
    """The values that a name may have."""

    values: tuple[Value, ...] = ()
    range: Range | None = None
    ordered: bool = False  # whether text compares by its position among the values

    @property
    def words(self) -> list[str]:
        return [value for value in self.values if isinstance(value, str)]

    @property
    def has_numbers(self) -> bool:
        return self.range is not None or len(self.words) < len(self.values)

    def slip(self, name: str, wanted: Sequence[Value]) -> str | None:
        """A complaint if a condition asks for a value that the parameter never has."""
        absent = [
            value
            for value in wanted
            if value not in (self.range or ()) and not any(same(value, it) for it in self.values)
        ]
        misspelt = [it for it in absent if isinstance(it, str) and is_close(it, self.words)]
        if not misspelt and len(absent) < len(wanted):
            return None
        choices = f"Its values are {shown(self.values)}." if self.values else "See its range."
        return f"asks for {name} = {shown((misspelt or absent)[0])}, which never occurs. {choices}"


def is_close(word: str, known: Collection[str]) -> bool:
    return bool(difflib.get_close_matches(word.lower(), map(str.lower, known), cutoff=0.85))


class Formula:
    """An expression's text, parsed. Its meaning needs the values that its `names` may have."""

    def __init__(self, text: str, key: str, known: Collection[str]) -> None:
        self._text, self._key, self._known = re.sub(r"[^\S ]", " ", text).strip(), key, known
        self._bytes = self._text.encode(errors="replace")  # in which `ast` counts columns
        self._possible: Mapping[str, AllowedValues] = {}
        self._tree = self._parse()
        self.names = tuple(dict.fromkeys(self._names(self._tree, 0)))

    def condition(self, possible: Mapping[str, AllowedValues]) -> Expression:
        self._possible = possible
        return Expression(self._text, self.names, self._truth(self._tree))

    def bound(self, possible: Mapping[str, AllowedValues]) -> Expression:
        self._possible = possible
        return Expression(self._text, self.names, self._number(self._tree))

    def _parse(self) -> ast.expr:
        if not self._text:
            raise TunerError(f"`{self._key}` has an empty expression. Fill it in or remove it.")
        if len(self._text) > MAX_LENGTH:
            raise TunerError(f"`{self._key}` is longer than {MAX_LENGTH:,} characters, the limit.")
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(self._text, mode="eval").body
        except (SyntaxError, ValueError) as error:
            start = (getattr(error, "offset", None) or len(self._text) + 1) - 1
            raise self._pointing(start, start + 1, f"cannot be read. {self._remedy()}") from None
        except (RecursionError, MemoryError):
            raise TunerError(f"`{self._key}` has too many terms. Split it.") from None

    def _remedy(self, otherwise: str = "") -> str:
        unquoted = re.sub(r"""'[^']*'|"[^"]*\"""", "''", self._text)
        for name in self._known:
            is_odd = not name.isidentifier() or keyword.iskeyword(name)
            if is_odd and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", unquoted):
                return f"Write the name {name} as p[{name!r}]."
        found = (remedy for sign, remedy in _FOREIGN.items() if re.search(sign, unquoted))
        return next(found, otherwise or "Write it as in Python: op == 'swap' and size > 10.")

    def _names(self, node: ast.AST, depth: int) -> Iterator[str]:
        if depth > MAX_DEPTH:
            raise TunerError(f"`{self._key}` is nested more than {MAX_DEPTH} deep. Split it.")
        if isinstance(node, ast.Attribute):
            raise self._error(node, f"cannot have a dot. {self._remedy()}")
        if (name := self._name(node)) is not None:
            if name not in self._known:
                hint = did_you_mean(name, list(self._known))
                remedy = self._remedy(hint if hint.startswith("Did") else "Text needs 'quotes'.")
                raise self._error(node, f"names '{name}', which is no parameter. {remedy}")
            yield name
            return
        children: list[Any] = list(ast.iter_child_nodes(node))
        if isinstance(node, ast.Call):
            children = node.args
        elif isinstance(node, ast.BinOp):
            first, rest = _operations(node)
            children = [first, *(each.right for each in rest)]
        for child in children:
            yield from self._names(child, depth + 1)

    def _name(self, node: ast.AST) -> str | None:
        match node:
            case ast.Subscript(ast.Name("p"), ast.Constant(str(name))):
                return name
            case ast.Name():
                name = self._source(node)  # Python would turn the sign µ into the letter
                return name if name in self._known or name not in _TRUTHS else None
        return None

    def _literal(self, node: ast.expr) -> Value | None:
        match node:
            case ast.Constant(str(text)):
                return text
            case ast.Constant(int(value) | float(value)):
                with contextlib.suppress(OverflowError):
                    if math.isfinite(value):
                        return value
                raise self._error(node, "has too large a number. The limit is 1e308.")
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float()) as operand):
                return -self._literal(operand)  # type: ignore[operator]
            case ast.Name(word) if self._name(node) is None:
                return _TRUTHS[word]
        return None

    def _truth(self, node: ast.expr) -> Evaluator:
        match node:
            case ast.BoolOp(kind, operands):
                combine = terms.every if isinstance(kind, ast.And) else terms.some
                return partial(combine, [self._truth(each) for each in operands])
            case ast.UnaryOp(ast.Not(), operand):
                return partial(terms.negation, self._truth(operand))
            case ast.Compare(first, relations, rest):
                pairs = zip([first, *rest], relations, rest, strict=False)
                links = [self._comparison(*each) for each in pairs]
                return links[0] if len(links) == 1 else partial(terms.every, links)
            case ast.Call(ast.Name("active"), [operand], []) if name := self._name(operand):
                return partial(terms.is_active, name)
        zero = partial(terms.constant, 0.0)
        return partial(terms.comparison, terms.differ, self._number(node), zero)

    def _comparison(self, left: ast.expr, relation: ast.cmpop, right: ast.expr) -> Evaluator:
        if isinstance(relation, ast.In | ast.NotIn):
            listed = right.elts if isinstance(right, ast.List | ast.Tuple | ast.Set) else []
            if not listed:
                raise self._error(right, "needs a list after `in`, such as ['a', 'b'].")
            return self._membership(left, listed, isinstance(relation, ast.In))
        if isinstance(relation, ast.Eq | ast.NotEq):
            if self._literal(left) is not None:
                left, right = right, left
            return self._membership(left, [right], isinstance(relation, ast.Eq))
        if type(relation) not in _RELATIONS:
            raise self._error(right, "cannot use `is`. Write `==`, `!=` or active(name).")
        holds = _RELATIONS[type(relation)]
        for one, other, sign in (left, right, 1), (right, left, -1):
            name, value = self._name(one), self._literal(other)
            if name and isinstance(value, str) and self._possible[name].ordered:
                self._check(name, [value], other)
                values = self._possible[name].values
                gaps = {it: sign * (at - values.index(value)) for at, it in enumerate(values)}
                return terms.among(name, [it for it, gap in gaps.items() if holds(gap, 0)])
        return partial(terms.comparison, holds, self._number(left), self._number(right))

    def _membership(self, left: ast.expr, listed: list[ast.expr], is_wanted: bool) -> Evaluator:
        name = self._name(left)
        literals = [value for each in listed if (value := self._literal(each)) is not None]
        if name and len(literals) == len(listed):
            self._check(name, literals, listed[0], listed[-1])
            found = terms.among(name, literals)
        else:
            found = partial(terms.some, [self._equality(left, each) for each in listed])
        if is_wanted:
            return found
        present = [self._presence(each) for each in (left, *listed) if self._literal(each) is None]
        return partial(terms.every, [*present, partial(terms.negation, found)])

    def _equality(self, left: ast.expr, right: ast.expr) -> Evaluator:
        a, b = self._name(left), self._name(right)
        if a and isinstance(word := self._literal(right), str):
            return terms.among(a, [word])
        if b and isinstance(word := self._literal(left), str):
            return terms.among(b, [word])
        if not (a and b):
            return partial(terms.comparison, operator.eq, self._number(left), self._number(right))
        numbers = partial(terms.number, a), partial(terms.number, b)
        words = [[terms.among(it, [word]) for it in (a, b)] for word in self._possible[a].words]
        both = [partial(terms.every, pair) for pair in words]
        return partial(terms.some, [partial(terms.comparison, operator.eq, *numbers), *both])

    def _presence(self, node: ast.expr) -> Evaluator:
        if name := self._name(node):
            return partial(terms.is_active, name)
        return partial(terms.comparison, operator.eq, self._number(node), self._number(node))

    def _check(self, name: str, wanted: Sequence[Value], *nodes: ast.expr) -> None:
        if slip := self._possible[name].slip(name, wanted):
            raise self._error(nodes[0], slip, nodes[-1])

    def _number(self, node: ast.expr) -> Evaluator:
        name, literal = self._name(node), self._literal(node)
        if isinstance(literal, str) or (name and not self._possible[name].has_numbers):
            raise self._error(
                node,
                "has text where a number belongs. Compare text with `==` or `in`; "
                "`<` needs `ordered = true` and one of the values.",
            )
        if name:
            return partial(terms.number, name)
        if literal is not None:
            return partial(terms.constant, float(literal))
        return self._computation(node)

    def _computation(self, node: ast.expr) -> Evaluator:
        match node:
            case ast.BinOp():
                first, rest = _operations(node)
                if all(type(each.op) in _OPERATIONS for each in rest):
                    steps = [(_OPERATIONS[type(it.op)], self._number(it.right)) for it in rest]
                    return partial(terms.chain, self._number(first), steps)
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                signed = np.negative if isinstance(sign, ast.USub) else np.positive
                return partial(terms.application, signed, [self._number(operand)])
            case ast.IfExp(test, yes, no):
                parts = [self._truth(test), self._number(yes), self._number(no)]
                return partial(terms.application, np.where, parts)
            case ast.Call(ast.Name("active"), [operand], []) if self._name(operand):
                return partial(terms.application, np.float64, [self._truth(node)])
            case ast.Call(ast.Name("float"), [operand], []) if name := self._name(operand):
                return partial(terms.spelt_number, name)
            case ast.Call(ast.Name(function), arguments, []):
                return self._call(node, function, arguments)
            case ast.BoolOp() | ast.Compare() | ast.UnaryOp(ast.Not()):
                return partial(terms.application, np.float64, [self._truth(node)])
        allowed = "Use comparisons, `in`, `and`, `or`, `not` and arithmetic."
        raise self._error(node, f"cannot have this. {self._remedy(allowed)}")

    def _call(self, node: ast.expr, function: str, arguments: list[ast.expr]) -> Evaluator:
        if function not in _FUNCTIONS:
            known = ", ".join(_FUNCTIONS)
            raise self._error(node, f"has no function '{function}'. There are {known}.")
        operands = [self._number(each) for each in arguments]
        if function in _OF_MANY and len(operands) > 1:
            steps = [(_OF_MANY[function], each) for each in operands[1:]]
            return partial(terms.chain, operands[0], steps)
        if function in _OF_ONE and len(operands) == 1:
            return partial(terms.application, _OF_ONE[function], operands)
        decimals = self._literal(arguments[1]) if len(arguments) == 2 else None
        if function == "round" and type(decimals) is int and abs(decimals) < 300:
            return partial(terms.application, partial(np.round, decimals=decimals), operands[:1])
        example = "a, b" if function in _OF_MANY else "a"
        raise self._error(
            node, f"gives {function} the wrong arguments. Write {function}({example})."
        )

    def _source(self, node: ast.expr) -> str:
        return self._bytes[node.col_offset : node.end_col_offset].decode()

    def _error(self, node: Any, message: str, last: ast.expr | None = None) -> TunerError:
        start = len(self._bytes[: node.col_offset].decode())
        end = len(self._bytes[: (last or node).end_col_offset].decode())
        return self._pointing(start, end, message)

    def _pointing(self, start: int, end: int, message: str) -> TunerError:
        first = max(0, min(start - EXCERPT // 2, len(self._text) - EXCERPT))
        before = "..." * (first > 0)
        after = "..." * (first + EXCERPT < len(self._text))
        marks = " " * (len(before) + start - first) + "^" * max(
            min(end, first + EXCERPT) - start, 1
        )
        excerpt = self._text[first : first + EXCERPT]
        return TunerError(f"`{self._key}` {message}\n  {before}{excerpt}{after}\n  {marks}")


def _operations(node: ast.expr) -> tuple[ast.expr, list[ast.BinOp]]:
    """The first operand of a + b - c ..., and the operations that follow it."""
    rest = []
    while isinstance(node, ast.BinOp):
        rest.append(node)
        node = node.left
    return node, rest[::-1]
