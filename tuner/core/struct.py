"""Objects whose fields Python and compiled code share.

Compiled code sees a `Struct` as a bare pointer to 8-byte slots. Unlike numba's jitclass it can be
cached on disk, and unlike a structref it is not reference-counted, which would cost more than an
evaluation of a small problem. Python owns the memory, so the object must outlive any call.
"""

from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Annotated, Any, ClassVar, get_origin, get_type_hints

import numpy as np
from numpy.typing import DTypeLike, NDArray

from tuner.core.layout import Field


@dataclass(frozen=True)
class ArrayOf:
    """Marks a field as an array. Without a dtype, it has the class's `gene`."""

    dtype: DTypeLike | None = None
    ndim: int = 1


Reals = Annotated[NDArray[np.float64], ArrayOf(np.float64)]
Matrix = Annotated[NDArray[np.float64], ArrayOf(np.float64, ndim=2)]
Integers = Annotated[NDArray[np.int64], ArrayOf(np.int64)]
Words = Annotated[NDArray[np.uint64], ArrayOf(np.uint64)]
Genes = Annotated[NDArray[Any], ArrayOf()]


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
            field = Field(name, kind, slot)
            if get_origin(kind) is Annotated:
                array = kind.__metadata__[0]
                dtype = np.dtype(cls.gene if array.dtype is None else array.dtype)
                field = Field(name, dtype, slot, array.ndim)
            cls.fields[name] = field
            setattr(cls, name, field)
            slot += field.width

    def __init__(self, **values: Any) -> None:
        memory = np.zeros(sum(field.width for field in self.fields.values()) + 8, np.int64)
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


@cache
def _numba_type(cls: type) -> Any:
    from tuner.core.native.structs import StructType

    return StructType(cls)
