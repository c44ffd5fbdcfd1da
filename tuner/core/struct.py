"""Objects whose fields Python and compiled code share.

Compiled code sees a `Struct` as a bare pointer to 8-byte slots. Unlike numba's jitclass it can be
cached on disk, and unlike a structref it is not reference-counted, which would cost more than an
evaluation of a small problem. Python owns the memory, so the object must outlive any call.
"""

import ctypes
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Annotated, Any, ClassVar, get_origin, get_type_hints

import numpy as np
from numpy.typing import DTypeLike, NDArray


@dataclass(frozen=True)
class ArrayOf:
    """Marks a field as a one-dimensional array. Without a dtype, it has the class's `gene`."""

    dtype: DTypeLike | None = None


Reals = Annotated[NDArray[np.float64], ArrayOf(np.float64)]
Integers = Annotated[NDArray[np.int64], ArrayOf(np.int64)]
Words = Annotated[NDArray[np.uint64], ArrayOf(np.uint64)]
Genes = Annotated[NDArray[Any], ArrayOf()]

GENERATOR_SLOTS = ("state", "next_uint64", "next_uint32", "next_double")


@dataclass(frozen=True)
class Field:
    """A descriptor for an int, float, bool, array (a dtype), Generator or other `Struct`."""

    name: str
    kind: Any
    slot: int

    def __get__(self, struct: "Struct", owner: type | None = None) -> Any:
        if self.kind is float:
            return struct._reals[self.slot]
        if self.kind is int or self.kind is bool:
            return self.kind(struct._slots[self.slot])
        return struct.__dict__.get(self.name, ())

    def __set__(self, struct: "Struct", value: Any) -> None:
        if self.kind is float:
            struct._reals[self.slot] = value
        elif self.kind is int or self.kind is bool:
            struct._slots[self.slot] = int(value)
        else:
            if isinstance(self.kind, np.dtype):
                value = np.ascontiguousarray(value, self.kind).reshape(-1)
            struct.__dict__[self.name] = value  # keeps alive what the slots point to
            for offset, word in enumerate(_slots_of(value)):
                struct._slots[self.slot + offset] = word


class Struct:
    """Annotated attributes become fields, which start as zero or empty; kernels become methods."""

    gene: ClassVar[DTypeLike] = np.int64
    fields: ClassVar[dict[str, Field]]

    def __init_subclass__(cls) -> None:
        cls.fields = {}
        slot = 0
        for name, kind in get_type_hints(cls, include_extras=True).items():
            if get_origin(kind) is ClassVar:
                continue
            if get_origin(kind) is Annotated:
                dtype = kind.__metadata__[0].dtype
                kind = np.dtype(cls.gene if dtype is None else dtype)
            cls.fields[name] = Field(name, kind, slot)
            setattr(cls, name, cls.fields[name])
            slot += _width(kind)

    def __init__(self, **values: Any) -> None:
        memory = np.zeros(sum(_width(field.kind) for field in self.fields.values()) + 8, np.int64)
        self.address: int = memory.ctypes.data  # the spare 64 bytes keep threads off one cache line
        self._slots: Any = memory.data
        self._reals: Any = memory.view(np.float64).data
        for name, value in values.items():
            setattr(self, name, value)

    @cached_property
    def _numba_type_(self) -> Any:
        return _numba_type(type(self))  # type: ignore[arg-type]

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), **{name: getattr(self, name) for name in self.fields}), ()


def call_native(address: int, *args: Any) -> float:
    """In compiled code: call the compiled function at an address, which takes exactly `args`."""
    raise NotImplementedError


def call_python(address: int) -> float:
    """In compiled code: call the ctypes callback at an address, which takes no arguments."""
    raise NotImplementedError


def as_genes(x: NDArray[Any], spare: NDArray[Any]) -> NDArray[Any]:
    """In compiled code: `x` if it is laid out like `spare`, otherwise its copy in `spare`."""
    raise NotImplementedError


def _width(kind: Any) -> int:
    if isinstance(kind, np.dtype):
        return 2
    return len(GENERATOR_SLOTS) if kind is np.random.Generator else 1


def _slots_of(value: Any) -> list[int]:
    if isinstance(value, np.ndarray):
        return [value.ctypes.data, len(value)]
    if isinstance(value, Struct):
        return [value.address]
    return [pointer_value(getattr(value.bit_generator.ctypes, name)) for name in GENERATOR_SLOTS]


def pointer_value(pointer: Any) -> int:
    return ctypes.cast(pointer, ctypes.c_void_p).value or 0


@cache
def _numba_type(cls: type) -> Any:
    from tuner.core.native.structs import StructType

    return StructType(cls)
