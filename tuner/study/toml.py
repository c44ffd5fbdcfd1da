"""Write values as TOML. The standard library only reads it."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any


def key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else inline(name)


def inline(value: object) -> str:
    """A value on one line. A function, for which TOML has no form, is given by its name."""
    if isinstance(value, Mapping):
        return f"{{ {', '.join(_pairs(value))} }}" if value else "{}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(inline, value))}]"
    if isinstance(value, bool | str):
        return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
    if callable(value):
        return inline(f"<{getattr(value, '__name__', type(value).__name__)}>")
    return str(value)


def document(spec: Mapping[str, Any]) -> str:
    """A whole spec, with a table for each problem and heuristic."""
    groups = [group for group in ("problems", "heuristics") if group in spec]
    lines = list(_pairs({name: value for name, value in spec.items() if name not in groups}))
    for group in groups:
        for name, table in spec[group].items():
            lines += ["", f"[{group}.{key(name)}]", *_pairs(table)]
    return "\n".join(lines).lstrip() + "\n"


def _pairs(table: Mapping[str, Any]) -> Iterator[str]:
    return (f"{key(name)} = {inline(value)}" for name, value in table.items())
