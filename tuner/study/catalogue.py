"""The built-in heuristics and problems, by name."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from tuner.core.builtin import Builtin
from tuner.core.errors import TunerError, did_you_mean
from tuner.study.model import Components
from tuner_heuristics import HEURISTICS


@dataclass(frozen=True)
class BuiltinHeuristic:
    name: str

    def load(self) -> Callable[..., Any]:
        return HEURISTICS[self.name].function


def is_builtin_name(use: object) -> bool:
    return isinstance(use, str) and ":" not in use and not use.endswith(".py")


def look_up(name: str, builtins: Mapping[str, Builtin], remedy: str) -> Builtin:
    if name not in builtins:
        raise TunerError(f"'{name}' is not built in. {did_you_mean(name, builtins)} {remedy}")
    return builtins[name]


def revision_of(name: str, builtins: Mapping[str, Builtin]) -> Components:
    return {f"the built-in {name}": f"revision {builtins[name].revision}"}
