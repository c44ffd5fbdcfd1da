"""What a function's signature says about its parameters: names, defaults and allowed values."""

import contextlib
import functools
import inspect
import types
import typing
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, cast, get_args, get_origin

from pydantic import TypeAdapter, ValidationError

from tuner.core.errors import TunerError, did_you_mean
from tuner.core.results import Value
from tuner.study.mistakes import shown
from tuner.study.tables import unquote_hint, whole

_NO_DEFAULT = inspect.Parameter.empty


@dataclass(frozen=True)
class Slot:
    """One parameter of a function."""

    annotation: Any = Any
    default: Any = _NO_DEFAULT

    @property
    def is_required(self) -> bool:
        return self.default is _NO_DEFAULT

    @functools.cached_property
    def kinds(self) -> set[Any]:
        """The plain types that the annotation allows."""
        return _kinds(self.annotation) - {types.NoneType}

    @functools.cached_property
    def _adapter(self) -> TypeAdapter[Any] | None:
        checkable = self.kinds and self.kinds <= {bool, int, float, str}
        return TypeAdapter(self.annotation) if checkable else None

    def check(self, value: Value) -> Value:
        """The value as the function wants it."""
        if self._adapter is None:
            return float(value) if type(value) is int and type(self.default) is float else value
        try:
            given = value if float in self.kinds else whole(value)
            return cast(Value, self._adapter.validate_python(given, strict=True))
        except ValidationError as error:
            rules = dict.fromkeys(each["msg"].removeprefix("Input ") for each in error.errors())
            hint = did_you_mean(value, _words(self.annotation)) if isinstance(value, str) else ""
            raise TunerError(
                f"{shown(value)} is not allowed: it {', or '.join(rules)}."
                f"{f' {hint}' if hint.startswith('Did') else unquote_hint(value)}"
            ) from None


@dataclass(frozen=True)
class Signature:
    name: str = ""
    slots: Mapping[str, Slot] = field(default_factory=dict)
    takes_any: bool = True  # it has **params, or nothing is known about it
    leading: str = ""  # the name of its very first parameter

    @property
    def defaults(self) -> dict[str, Any]:
        """The defaults that are plain data. The function fills in any others itself."""
        return {name: slot.default for name, slot in self.slots.items() if _is_plain(slot.default)}

    def slot(self, name: str) -> Slot:
        return self.slots.get(name) or Slot()


def signature_of(function: Callable[..., Any], name: str, first: str | None = None) -> Signature:
    """The parameters that go by keyword. `first` says what is passed before them, if anything."""
    plain = getattr(function, "py_func", function)
    try:
        parameters = list(inspect.signature(plain).parameters.values())
    except (TypeError, ValueError):  # written in C
        return Signature(name)
    leading = parameters[0].name if parameters else ""
    if first:
        if not parameters or parameters[0].kind > inspect.Parameter.VAR_POSITIONAL:
            raise TunerError(f"{name} has to take `{first}` first, as in def {name}({first}, ...).")
        parameters = parameters[1:]
    if any(each.kind is each.POSITIONAL_ONLY and each.default is each.empty for each in parameters):
        raise TunerError(f"{name} is given its parameters by keyword. Remove the `/` from its def.")
    inner = plain.func if isinstance(plain, functools.partial) else plain
    namespace = getattr(inspect.unwrap(inner), "__globals__", {})
    slots = {
        each.name: Slot(_evaluated(each.annotation, namespace), each.default)
        for each in parameters
        if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
    }
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters)
    return Signature(name, slots, takes_any, leading)


def _evaluated(annotation: Any, namespace: dict[str, Any]) -> Any:
    """One by one, since a neighbour may name a type that is imported only for type checkers."""
    with contextlib.suppress(Exception):
        holder = types.SimpleNamespace(__annotations__={"it": annotation})
        return typing.get_type_hints(holder, namespace, include_extras=True)["it"]
    return Any


def _kinds(annotation: Any) -> set[Any]:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _kinds(arguments[0])
    if origin is Literal:
        return set(map(type, arguments))
    if origin in (typing.Union, types.UnionType):
        return {kind for each in arguments for kind in _kinds(each)}
    known = annotation in (bool, int, float, str, Path, types.NoneType)
    return {annotation if known else Any}


def _words(annotation: Any) -> list[str]:
    if isinstance(annotation, str):
        return [annotation]
    return [word for each in get_args(annotation) for word in _words(each)]


def _is_plain(value: object) -> bool:
    if type(value) is tuple:
        return all(map(_is_plain, value))
    return value is None or type(value) in (bool, int, float, str)
