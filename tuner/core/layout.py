"""What Python and compiled code agree on: where a struct's fields lie, and three primitives.

`tuner.core.struct` builds on this in Python, and `tuner.core.native` teaches it to numba.
"""

import ctypes
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

GENERATOR_SLOTS = ("state", "next_uint64", "next_uint32", "next_double")


@dataclass(frozen=True)
class Field:
    """A descriptor for an int, float, bool, array (a dtype), Generator or other struct."""

    name: str
    kind: Any
    slot: int  # the first of its 8-byte slots
    ndim: int = 1  # of an array, whose slots are its address and then its shape

    @property
    def width(self) -> int:
        if isinstance(self.kind, np.dtype):
            return 1 + self.ndim
        return len(GENERATOR_SLOTS) if self.kind is np.random.Generator else 1

    def __get__(self, struct: Any, owner: type | None = None) -> Any:
        if self.kind is float:
            return struct._reals[self.slot]
        if self.kind is int or self.kind is bool:
            return self.kind(struct._slots[self.slot])
        return struct.__dict__.get(self.name, ())

    def __set__(self, struct: Any, value: Any) -> None:
        if self.kind is float:
            struct._reals[self.slot] = value
        elif self.kind is int or self.kind is bool:
            struct._slots[self.slot] = int(value)
        else:
            if isinstance(self.kind, np.dtype):
                value = np.array(value, self.kind, copy=None, order="C", ndmin=self.ndim)
                value = value.reshape(-1) if self.ndim == 1 else value
            struct.__dict__[self.name] = value  # keeps alive what the slots point to
            for offset, word in enumerate(_slots_of(value)):
                struct._slots[self.slot + offset] = word


def _slots_of(value: Any) -> list[int]:
    if isinstance(value, np.ndarray):
        return [value.ctypes.data, *value.shape]
    if isinstance(value, np.random.Generator):
        pointers = value.bit_generator.ctypes
        return [pointer_value(getattr(pointers, name)) for name in GENERATOR_SLOTS]
    return [value.address]


def pointer_value(pointer: Any) -> int:
    return ctypes.cast(pointer, ctypes.c_void_p).value or 0


def call_native(address: int, *args: Any) -> float:
    """In compiled code: call the compiled function at an address, which takes exactly `args`."""
    raise NotImplementedError


def call_python(address: int) -> float:
    """In compiled code: call the ctypes callback at an address, which takes no arguments."""
    raise NotImplementedError


def as_genes(x: NDArray[Any], spare: NDArray[Any]) -> NDArray[Any]:
    """In compiled code: `x` if it is laid out like `spare`, otherwise its copy in `spare`."""
    raise NotImplementedError
