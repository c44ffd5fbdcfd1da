"""Digests and seeds that are the same in every process, on every machine."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import fields
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from tuner.core.problem import Domain, Stop, Xor

Repetition = TypeVar("Repetition", int, NDArray[np.uint64])

SEED_BITS = 48  # survives JSON and spreadsheets unrounded
OUTSIDE_SEED_BITS = 31  # what any executable or library accepts

# Stored keys spell out these fields, whatever their values. Never change the lists.
_ALWAYS_IN_KEYS: dict[type, tuple[str, ...]] = {
    Stop: ("evaluations", "target", "seconds"),
    Domain: ("kind", "size", "lower", "upper"),
    Xor: ("period", "periods", "severity", "clock", "states", "noise"),
}


def key_fields(settings: Any) -> dict[str, Any]:
    """A dataclass as keys spell it. Defaults are left out, so a new field outdates no run."""
    always = _ALWAYS_IN_KEYS.get(type(settings), ())
    changed = [it.name for it in fields(settings) if getattr(settings, it.name) != it.default]
    return {name: getattr(settings, name) for name in (*always, *changed)}


def normal(value: Any) -> Any:
    """One spelling for equal values: 1.0 is 1 and 0.30000000000000004 is 0.3."""
    if isinstance(value, float):
        rounded = value if value.is_integer() else float(f"{value:.15g}")
        return int(rounded) if rounded.is_integer() and abs(rounded) < 2**63 else rounded
    if isinstance(value, Mapping):
        return {name: normal(value[name]) for name in sorted(value)}
    if isinstance(value, list | tuple):
        return [normal(item) for item in value]
    return value


def canonical(value: Any) -> str:
    """Text that is equal exactly for equal values. Unlike `==`, it tells true from 1."""
    return json.dumps(normal(value))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:32]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


@lru_cache(maxsize=16)
def _rounds(stream: str) -> tuple[tuple[int, int], ...]:
    return (int(stream[:16], 16), 0xBF58476D1CE4E5B9), (int(stream[16:], 16), 0x94D049BB133111EB)


def seed_of(stream: str, repetition: Repetition, bits: int) -> Repetition:
    """Scramble repetitions under the digest `stream`, one to one: no seed repeats in a stream."""
    mask = (1 << bits) - 1
    x: Any = repetition
    for key, odd in _rounds(stream):
        x = ((x ^ key) * odd) & mask
        x = x ^ (x >> bits // 2)
    seed: Repetition = x
    return seed
