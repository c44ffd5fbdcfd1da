"""The small part of R in which irace's files are written. It is parsed, and never run."""

import math
import operator
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from tuner.core.errors import TunerError
from tuner.core.text import quoted

MAX_DEPTH = 100
MAX_SEQUENCE = 100_000


@dataclass(frozen=True)
class Name:
    text: str


@dataclass(frozen=True)
class Call:
    """An operator is a function too, as in R."""

    function: str
    arguments: tuple["Node", ...]


Node = Name | Call | str | float | bool | None  # None is NA

COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {"==": operator.eq, "!=": operator.ne}
COMPARISONS |= {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
ARITHMETIC: dict[str, Any] = {"+": operator.add, "-": operator.sub, "negative": operator.neg}
ARITHMETIC |= {"*": operator.mul, "/": operator.truediv, "^": math.pow}
ARITHMETIC |= {"%%": operator.mod, "%/%": operator.floordiv, "min": min, "max": max, "abs": abs}
ARITHMETIC |= {"sqrt": math.sqrt, "exp": math.exp, "log": math.log}
ARITHMETIC |= {"floor": math.floor, "ceiling": math.ceil, "trunc": math.trunc}
ARITHMETIC["round"] = lambda number, digits=0: round(number, int(digits))

# How tightly each operator binds, from R's ?Syntax.
_BINDING = {"|": 1, "&": 2, **dict.fromkeys(COMPARISONS, 4), "+": 5, "-": 5, "*": 6, "/": 6}
_BINDING |= {"%in%": 7, "%%": 7, "%/%": 7, ":": 8, "^": 10}
_PREFIX_BINDING = {"!": 3, "-": 9, "+": 9}
_SYNONYMS = {"||": "|", "&&": "&", "**": "^", "<-": "=", ";": "\n"}
_SYNONYMS |= {"as.double": "as.numeric", "pmin": "min", "pmax": "max"}
_CONSTANTS: dict[str, Node] = {"TRUE": True, "FALSE": False, "NA": None, "NULL": Call("c", ())}
_TOKEN = re.compile(
    r"""(?:[^\S\n]|\#.*)*+
    (?: (?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)L?(?![\w.])
      | (?P<name>[\w.]+|`[^`\n]+`)
      | (?P<text>"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')
      | (?P<sign>%\w*%|%/%|[=!<>]=|<-|&&|\|\||\*\*|\n|.)
      | (?P<end>\Z) )""",
    re.VERBOSE,
)


class Parser:
    def __init__(self, text: str) -> None:
        self._matches = _TOKEN.finditer(text)
        self._open = 0  # parentheses, within which a line's end means nothing
        self._depth = 0
        self.line, self.kind, self.token, self._read = 1, "", "", ""
        self.take()

    def take(self) -> str:
        """Return the current token, and advance to the next."""
        taken = self.token
        self._open += {"(": 1, ")": -1}.get(taken, 0)
        while self.kind != "end":
            match = next(self._matches)
            self.line += self._read.count("\n")
            self.kind, self._read = str(match.lastgroup), match[0]
            self.token = _SYNONYMS.get(match[self.kind], match[self.kind])
            if self.token != "\n" or not self._open:
                break
        return taken

    def expect(self, *tokens: str) -> None:
        if self.token not in tokens:
            raise self._unexpected()
        self.take()

    def expression(self, binding: int = 0) -> Node:
        """Parse an expression whose operators have a precedence above `binding`."""
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise TunerError(f"The expression nests more than {MAX_DEPTH} deep, the limit.")
        left, depth = self._operand(), self._depth
        while _BINDING.get(self.token, 0) > binding:
            sign = self.take()
            right = self.expression(_BINDING[sign] - (sign == "^"))
            if sign in ("&", "|") and isinstance(left, Call) and left.function == sign:
                left = Call(sign, (*left.arguments, right))
            else:
                left = Call(sign, (left, right))
                self._depth += 1
        self._depth = depth - 1
        return left

    def arguments(self) -> tuple[Node, ...]:
        self.expect("(")
        found = []
        while self.token != ")":
            found.append(self.expression())
            if self.token != ")":
                self.expect(",")
        self.take()
        return tuple(found)

    def _operand(self) -> Node:
        while self.token == "\n":
            self.take()
        if self.kind == "number":
            return float(self.take())
        if self.kind == "text":
            return re.sub(r"""\\([\\"'])""", r"\1", self.take()[1:-1])
        if self.kind == "name" and self.token not in ("function", "if", "for"):
            name = self.take()
            if self.token == "(":
                return Call(name, self.arguments())
            return Name(name.strip("`")) if name not in _CONSTANTS else _CONSTANTS[name]
        if self.token in _PREFIX_BINDING:
            sign = self.take()
            operand = self.expression(_PREFIX_BINDING[sign])
            return operand if sign == "+" else Call(sign.replace("-", "negative"), (operand,))
        self.expect("(")
        inner = self.expression()
        self.expect(")")
        return inner

    def _unexpected(self) -> TunerError:
        if self.token in ("", "\n"):
            return TunerError("This ends too early. Is a parenthesis or a value missing?")
        hint = {"=": " To compare, write ==.", '"': " Close the quotes.", "'": " Close the quotes."}
        return TunerError(f"{quoted(self.token)} cannot stand here.{hint.get(self.token, '')}")


def parse(text: str) -> Node:
    parser = Parser(text.strip().removesuffix(";"))
    tree = parser.expression()
    parser.expect("")
    return tree


def walk(tree: Node) -> Iterator[Node]:
    yield tree
    for argument in tree.arguments if isinstance(tree, Call) else ():
        yield from walk(argument)


def names_in(tree: Node) -> list[str]:
    return [*dict.fromkeys(each.text for each in walk(tree) if isinstance(each, Name))]


def value_of(tree: Node, known: Mapping[str, Any]) -> Any:
    """What R makes of literals, vectors, arithmetic and comparisons. A vector is a list."""
    if isinstance(tree, Name):
        if tree.text not in known:
            raise TunerError(f'{tree.text} has no value. If it is text, write "{tree.text}".')
        return known[tree.text]
    if not isinstance(tree, Call):
        return tree
    values = [value_of(argument, known) for argument in tree.arguments]
    try:
        return _apply(tree.function, values)
    except (TypeError, ValueError, ArithmeticError):
        shown = quoted(", ".join(map(as_text, _flat(values))))
        raise TunerError(f"{tree.function} cannot be applied to {shown}.") from None


def _apply(function: str, values: list[Any]) -> Any:
    match function, values:
        case "c", _:
            return _coerced(_flat(values))
        case "%in%", [item, choices]:
            item, *choices = _coerced([item, *_flat([choices])])
            return item in choices
        case "ifelse", [test, yes, no]:
            return None if test is None else yes if test else no
        case "is.na" | "isTRUE", [value]:
            return value is (None if function == "is.na" else True)
        case "&" | "|", _:
            decisive = function == "|"
            truths = [None if value is None else bool(value) for value in values]
            return decisive if decisive in truths else None if None in truths else not decisive
    return None if None in values else _apply_without_na(function, values)


def _apply_without_na(function: str, values: list[Any]) -> Any:
    match function, values:
        case "!", [value]:
            return not value
        case "xor", [left, right]:
            return bool(left) != bool(right)
        case ":", [low, high] if abs(high - low) < MAX_SEQUENCE:
            return [low + math.copysign(k, high - low) for k in range(int(abs(high - low)) + 1)]
        case "as.numeric" | "as.integer" | "as.character", [value]:
            if function == "as.character":
                return as_text(value)
            number = as_number(value)
            return number if function == "as.numeric" else number and float(int(number))
        case _, [left, right] if function in COMPARISONS:
            left, right = _single(left), _single(right)
            return (
                None if None in (left, right) else COMPARISONS[function](*_coerced([left, right]))
            )
        case _ if function in ARITHMETIC:
            return float(ARITHMETIC[function](*map(operator.pos, _flat(values))))
    raise TunerError(f"{function}() is R code, which tuner does not run. Write out its result.")


def _single(value: Any) -> Any:
    if len(values := _flat([value])) != 1:
        raise TunerError("This compares with several values at once. Write %in% c(...).")
    return values[0]


def _flat(values: list[Any]) -> list[Any]:
    return [item for value in values for item in (value if isinstance(value, list) else [value])]


def _coerced(values: list[Any]) -> list[Any]:
    """Beside text, R turns numbers into text."""
    if any(isinstance(value, str) for value in values):
        return [None if value is None else as_text(value) for value in values]
    return values


def as_text(value: object) -> str:
    """R's as.character, which takes the shorter notation: 0.001, but 1e-04 and 1e+05."""
    if not isinstance(value, float) or not math.isfinite(value):
        return value if isinstance(value, str) else "NA" if value is None else str(value).upper()
    number = Decimal(f"{value + 0.0:.15g}").normalize()
    return min(f"{number:f}", f"{value:.{len(number.as_tuple().digits) - 1}e}", key=len)


def as_number(value: str | float) -> float | None:
    try:
        return float(value) if math.isfinite(float(value)) and "_" not in str(value) else None
    except ValueError:
        return None
