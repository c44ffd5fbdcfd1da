"""The installed modules that a study's Python uses, which are imported once for all workers."""

import inspect
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from tuner.core.introspection import OWN_PACKAGES, top_of
from tuner.study.code.sources import is_installed
from tuner.study.model import Study


def libraries_of(study: Study) -> tuple[str, ...]:
    """The libraries that users' modules import. Each worker imports any that this misses."""
    codes = [each.code for each in study.heuristics if not each.builtin]
    codes += [each.objective for each in study.problems]
    names = ["tuner.core.native"] if any(each.is_driven for each in study.heuristics) else []
    seen: set[int] = set()
    for code in filter(None, {id(each): each for each in codes}.values()):
        with suppress(Exception):  # users' objects may raise anything when they are inspected
            function = inspect.unwrap(code.load())
            own = top_of(function.__module__)
            names += [name for name in _used(function.__globals__, seen) if top_of(name) != own]
    return tuple(dict.fromkeys(names))


def installed_since(study: Study, time: float) -> list[str]:
    """The packages among those libraries that are newer than that."""
    tops = {*map(top_of, libraries_of(study))} - OWN_PACKAGES - sys.stdlib_module_names
    files = {name: getattr(sys.modules.get(name), "__file__", None) for name in sorted(tops)}
    return [name for name, file in files.items() if file and Path(file).stat().st_mtime > time]


def _used(namespace: dict[str, Any], seen: set[int]) -> Iterator[str]:
    if id(namespace) in seen:
        return
    seen.add(id(namespace))
    for value in list(namespace.values()):
        if isinstance(value, ModuleType):
            name, inner = value.__name__, vars(value)
        elif isinstance(value, FunctionType | type):
            name, inner = value.__module__, getattr(value, "__globals__", {})
        else:
            name, inner = type(value).__module__, {}
        file = getattr(sys.modules.get(name), "__file__", None)
        if file and is_installed(Path(file)):
            yield name
            if isinstance(value, ModuleType):  # `import scipy.stats` leaves only `scipy` behind
                yield from (it for it in list(sys.modules) if it.rpartition(".")[0] == name)
        elif inner and top_of(name) != "tuner":
            yield from _used(inner, seen)
