"""Teaches numba to read a `Struct`'s fields and to call its methods."""

# mypy: allow-untyped-decorators, allow-subclassing-any

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.imputils import lower_builtin, lower_getattr_generic, lower_setattr_generic
from numba.core.typing import templates
from numba.extending import NativeValue, models, overload, register_model, unbox
from numba.np.arrayobj import populate_array

from tuner.core.layout import GENERATOR_SLOTS, Field, as_genes, call_native, call_python
from tuner.core.native.generator import GENERATOR

SCALARS = {int: types.int64, float: types.float64, bool: types.boolean}


class StructType(types.Type):
    def __init__(self, cls: Any) -> None:
        self.cls = cls
        super().__init__(f"{cls.__module__}.{cls.__qualname__}")


class MethodType(types.Callable):
    """A kernel bound to a struct. Its value is the struct's pointer."""

    def __init__(self, owner: StructType, method: str) -> None:
        self.owner, self.method = owner, method
        super().__init__(f"{owner.name}.{method}")

    @property
    def function(self) -> Any:
        return getattr(self.owner.cls, self.method)._numba_type_

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        plain = (self.owner, *map(types.unliteral, args))  # or each constant compiles anew
        signature = self.function.get_call_type(context, plain, kws)
        return signature and signature.as_method()

    def get_call_signatures(self) -> Any:
        return (), True

    def get_impl_key(self, signature: Any) -> Any:
        return self.function.get_impl_key(signature)


register_model(StructType)(models.OpaqueModel)
register_model(MethodType)(models.OpaqueModel)


@unbox(StructType)
def unbox_struct(_: StructType, struct: Any, c: Any) -> Any:
    address = c.pyapi.object_getattr_string(struct, "address")
    pointer = c.pyapi.long_as_voidptr(address)
    c.pyapi.decref(address)
    return NativeValue(pointer)


def type_of(field: Field) -> Any:
    if isinstance(field.kind, np.dtype):
        return types.Array(numba.from_dtype(field.kind), field.ndim, "C")
    if field.kind is np.random.Generator:
        return GENERATOR
    return SCALARS.get(field.kind) or StructType(field.kind)


@templates.infer_getattr
class StructAttributes(templates.AttributeTemplate):
    key = StructType

    def generic_resolve(self, struct: StructType, name: str) -> Any:
        if name in struct.cls.fields:
            return type_of(struct.cls.fields[name])
        if hasattr(getattr(struct.cls, name, None), "py_func"):
            return MethodType(struct, name)
        return None


def slot_pointer(context: Any, builder: Any, struct: Any, slot: int, content: Any) -> Any:
    return cgutils.pointer_add(
        builder, struct, 8 * slot, context.get_data_type(content).as_pointer()
    )


@lower_getattr_generic(StructType)
def read_field(context: Any, builder: Any, struct: StructType, pointer: Any, name: str) -> Any:
    if name not in struct.cls.fields:
        return pointer
    field = struct.cls.fields[name]
    kind = type_of(field)

    def load(content: Any, offset: int = 0) -> Any:
        return builder.load(slot_pointer(context, builder, pointer, field.slot + offset, content))

    if isinstance(kind, types.Array):
        itemsize = context.get_constant(types.intp, field.kind.itemsize)
        array = context.make_array(kind)(context, builder)
        shape, strides = [load(types.intp, 1 + axis) for axis in range(field.ndim)], [itemsize]
        for length in reversed(shape[1:]):
            strides.insert(0, builder.mul(length, strides[0]))
        data = load(types.CPointer(kind.dtype))
        populate_array(array, data, shape, strides, itemsize, meminfo=None)
        return array._getvalue()
    if kind == GENERATOR:
        bits = context.make_helper(builder, types.NumPyRandomBitGeneratorType("bit_generator"))
        for offset, slot in enumerate(GENERATOR_SLOTS):
            setattr(bits, slot if slot == "state" else f"fnptr_{slot}", load(types.uintp, offset))
        generator = context.make_helper(builder, kind)
        generator.bit_generator = bits._getvalue()
        return generator._getvalue()
    if kind == types.boolean:
        return context.cast(builder, load(types.int64), types.int64, kind)
    return load(kind)


@lower_setattr_generic(StructType)
def write_field(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    (struct, given), (pointer, value) = signature.args, args
    field = struct.cls.fields[name]
    content = types.float64 if field.kind is float else types.int64
    value = context.cast(builder, value, given, content)
    builder.store(value, slot_pointer(context, builder, pointer, field.slot, content))


@templates.infer_global(call_native)
class CallNative(templates.AbstractTemplate):
    def generic(self, args: Any, kws: Any) -> Any:
        return types.float64(*map(types.unliteral, args))


@lower_builtin(call_native, types.int64, types.VarArg(types.Any))
def lower_call_native(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Uses numba's own calling convention, since a C call would swallow exceptions."""
    convention, kinds = context.call_conv, signature.args[1:]
    function_type = convention.get_function_type(types.float64, kinds)
    function = builder.inttoptr(args[0], function_type.as_pointer())
    status, value = convention.call_function(builder, function, types.float64, kinds, args[1:])
    with cgutils.if_unlikely(builder, status.is_error):
        convention.return_status_propagate(builder, status)
    return value


@templates.infer_global(call_python)
class CallPython(CallNative):
    pass


@lower_builtin(call_python, types.int64)
def lower_call_python(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    function_type = ir.FunctionType(ir.DoubleType(), [])
    return builder.call(builder.inttoptr(args[0], function_type.as_pointer()), [])


@overload(as_genes, jit_options={"forceinline": True})
def choose_as_genes(x: Any, spare: Any) -> Any:
    def keep(x: Any, spare: Any) -> Any:
        return x

    def copy(x: Any, spare: Any) -> Any:
        for i in range(len(spare)):
            spare[i] = x[i]
        return spare

    return keep if x == spare else copy
