"""Describe a built-in from its signature and docstring."""

import inspect
import re
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin

from tuner.core.builtin import Builtin
from tuner.study.signature import Slot, signature_of
from tuner.study.toml import inline

_KINDS = {bool: "true, false", int: "integer", float: "real", str: "text", Path: "file"}
_LIMITS = {"gt": ">", "ge": ">=", "lt": "<", "le": "<="}


class ParameterHelp(NamedTuple):
    name: str
    default: str
    allowed: str
    meaning: str


def purpose_of(builtin: Builtin) -> str:
    return " ".join((inspect.getdoc(builtin.function) or "").split("\n\n")[0].split())


def parameters_of(builtin: Builtin, first: str | None) -> list[ParameterHelp]:
    text = inspect.getdoc(builtin.function) or ""
    meanings = dict(re.findall(r"(?m)^(\w+): (.+(?:\n +.+)*)", text))
    return [
        ParameterHelp(
            name,
            _default(slot),
            _allowed(slot.annotation),
            " ".join(meanings.get(name, "").split()),
        )
        for name, slot in signature_of(builtin.function, "", first).slots.items()
    ]


def _default(slot: Slot) -> str:
    return "..." if slot.is_required else "" if slot.default is None else inline(slot.default)


def _allowed(annotation: Any) -> str:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        return ", ".join(map(inline, arguments))
    if origin is Annotated:
        limits = [
            f"{sign} {bound:,}"
            for rule in arguments[1:]
            for name, sign in _LIMITS.items()
            if (bound := getattr(rule, name, None)) is not None
        ]
        return f"{_allowed(arguments[0])} {', '.join(limits)}".rstrip()
    return " or ".join(filter(None, map(_allowed, arguments))) or _KINDS.get(annotation, "")
