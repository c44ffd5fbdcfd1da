"""A spec's file or dict, or a scenario of irace or SMAC, as plain data."""

import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tuner.core.errors import TunerError
from tuner.core.text import read_text
from tuner.study import scenarios
from tuner.study.folder import Folder

MAX_SPEC_BYTES = 10_000_000
MAX_NESTING = 20
MAX_LIST = 1_000_000

# What people type in place of TOML, each with its remedy.
_SLIPS = {
    r"\xa0": "It holds a no-break space, as from a web page. Type a plain one.",
    r"^```": "Remove the Markdown fence.",
    r"\b(True|False|TRUE|FALSE)\b": "TOML spells them true and false.",
    r"[\u201c\u201d\u2018\u2019]": "Use straight quotes.",
    r'"[^"]*\\': "Put a path or pattern with backslashes in 'single quotes'.",
    r"=\s*-?\d+,\d+\s*(#|$)": "Write a decimal point, or put a list in [brackets].",
    r"[^\w.]\.\d|\d\.(?![\w.])": "A number needs a digit on each side of its point.",
    r"^\s*\w+\s*:": "Write name = value.",
    r"=\s*\[?\s*(?!true|false)[A-Za-z./]": 'Text needs "quotes".',
}


@dataclass(frozen=True)
class Source:
    data: dict[str, Any]
    folder: Folder
    path: Path | None = None
    text: str | None = None
    notes: tuple[str, ...] = ()  # of a scenario's translation
    gaps: tuple[str, ...] = ()  # what keeps a scenario from running

    @property
    def name(self) -> str:
        return self.path.name if self.path else "The spec"


Spec = str | os.PathLike[str] | Mapping[str, Any] | Source


def read_source(spec: Spec) -> Source:
    if isinstance(spec, Source):
        return spec
    if isinstance(spec, Mapping):
        return Source(_plain(spec), Folder(Path.cwd()))
    if not isinstance(spec, str | os.PathLike):
        raise TunerError(f"A spec is the path of a TOML file, or a dict; not {spec!r}.")
    path = Path(spec).absolute()
    text = read_text(path, MAX_SPEC_BYTES)
    notes: list[str] = []
    gaps: list[str] = []
    if (kind := scenarios.kind_of(path, text)).endswith("scenario"):
        from tuner.study.scenarios.translation import translate  # which most specs need not load

        text, notes, gaps = translate(path, path.parent)
    elif kind != "spec":
        raise TunerError(
            f"{path.name} holds only parameters. Name its scenario, or make a spec of it with "
            f"`tuner import {path.name} -o spec.toml`."
        )
    data = _plain(_parse(text, path))
    return Source(data, Folder(path.parent), path, text, tuple(notes), tuple(gaps))


def _parse(text: str, path: Path) -> dict[str, Any]:
    if re.search(rf"(?m)^[ \t\[]*+(?:[\w-]++\.){{{MAX_NESTING}}}", text):
        raise _too_deep()  # the parser's time grows with the square of a dotted key's length
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise _too_deep() from None
    except ValueError as error:
        message = f"{path.name} is not valid TOML: {error}."
        if found := re.search(r"at line (\d+)", message):
            line = text.split("\n")[int(found[1]) - 1].strip(" \t")[:200]
            remedy = next((hint for slip, hint in _SLIPS.items() if re.search(slip, line)), "")
            message += f"\n    {line}\n{remedy}"
        raise TunerError(message.rstrip()) from None


def _plain(value: Any, depth: int = 0) -> Any:
    """A copy in TOML's types, so that a dict may hold tuples, ranges, arrays and paths."""
    if depth > MAX_NESTING:
        raise _too_deep()
    if isinstance(value, Mapping):
        return {str(name): _plain(item, depth + 1) for name, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple | range):
        if value[MAX_LIST:]:
            raise TunerError(f"A list in the spec has more than {MAX_LIST:,} entries, the limit.")
        return [_plain(item, depth + 1) for item in value]
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        raise TunerError("An integer in the spec is beyond 64 bits. Write it as a real, like 1e20.")
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _too_deep() -> TunerError:
    return TunerError(f"The spec nests tables or lists more than {MAX_NESTING} deep, the limit.")
