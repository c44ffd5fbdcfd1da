"""The entry that registers a built-in heuristic or problem."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, get_args

from tuner.core.problem import DomainKind


@dataclass(frozen=True)
class Builtin:
    """A function whose keyword-only parameters, annotations and docstring describe it.

    A heuristic is `function(run, **params)`; a problem is `function(**params) -> Problem`.
    """

    function: Callable[..., Any]
    revision: int  # raised whenever results change, so that stored runs count as outdated
    domains: tuple[DomainKind, ...] = get_args(DomainKind)  # those that a heuristic can search
