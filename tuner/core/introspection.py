"""What both the cache of compiled code and the fingerprints of users' code need to know."""

import dis
from collections.abc import Iterator
from types import CodeType

OWN_PACKAGES = frozenset({"tuner", "tuner_heuristics", "tuner_problems"})


def top_of(module: str | None) -> str:
    """The top-level package of a module."""
    return (module or "").partition(".")[0]


def instructions(code: CodeType) -> Iterator[dis.Instruction]:
    """With those of the functions that it defines."""
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from instructions(constant)
