"""The types that numba is told a kernel's arguments have, and how their values are read.

They stand in for numba's own, which take several times as long to compile and to pass.
"""

import operator
from functools import cache
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import (
    NativeValue,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    unbox,
)
from numba.np.random.generator_core import NumPyRandomGeneratorTypeModel

from engine.compiled.marks import Record


class PlainArray(types.Array):  # type: ignore[misc]
    """An array that is never indexed from the end. Testing signs would double a sweep's time."""

    def __init__(self, array: Any) -> None:
        name = f"plain {array}"
        super().__init__(array.dtype, array.ndim, "C", readonly=not array.mutable, name=name)


class TupleAddress(types.NamedTuple):  # type: ignore[misc]
    """A named tuple that is passed by its address. Numba would pass its hundreds of parts."""

    def __init__(self, value: tuple[Any, ...]) -> None:
        self.constants = tuple(map(constant_of, value))
        super().__init__([type_of(part) for part in value], type(value))
        self.name += str(self.constants)

    @property
    def key(self) -> object:
        return super().key, self.constants

    def __bool__(self) -> bool:
        return True  # Numba leaves `self` out of a call if its type is false, as an empty one is.


class RecordAddress(types.Record):  # type: ignore[misc]
    """A `Record`, which is a structure of ctypes and is passed by its address."""


class Generator(types.NumPyRandomGeneratorType):  # type: ignore[misc]
    """NumPy's generator. Numba's own way to read one leaks memory at every call."""


def constant_of(field: object) -> bool | int | None:
    """Returns what the code for a tuple's field may assume: a flag's value, or a length of 0."""
    if isinstance(field, bool):
        return field
    return 0 if isinstance(field, np.ndarray) and field.shape == (0,) else None


def type_of(value: object) -> Any:
    # A user's class may index its own arrays from the end.
    if isinstance(value, tuple) and not (value and hasattr(value, "_from_user")):
        return TupleAddress(value)
    if isinstance(value, Record):
        return _structure(type(value))
    if isinstance(value, np.random.Generator):
        return Generator("generator")
    usual = numba.typeof(value)
    is_plain = isinstance(usual, types.Array) and usual.layout == "C"
    return PlainArray(usual) if is_plain else usual


@cache
def _structure(record: type[Record]) -> RecordAddress:
    usual = numba.from_dtype(np.dtype(record))
    fields = [(name, field._asdict()) for name, field in usual.fields.items()]
    return RecordAddress(fields, usual.size, usual.aligned)


register_model(PlainArray)(models.ArrayModel)
register_model(RecordAddress)(models.RecordModel)
register_model(Generator)(NumPyRandomGeneratorTypeModel)


@register_model(TupleAddress)
class _TupleAddressModel(models.PrimitiveModel):  # type: ignore[misc]
    """The address of the tuple's fields, among which those of nested tuples lie."""

    def __init__(self, manager: Any, reference: Any) -> None:
        fields = [manager[part].get_value_type() for part in reference]
        parts = zip(fields, reference, strict=True)
        fields = [
            field.pointee if isinstance(part, TupleAddress) else field for field, part in parts
        ]
        super().__init__(manager, reference, ir.LiteralStructType(fields).as_pointer())


class _Place(NamedTuple):
    """Where a number lies. LLVM is told that places with different `memory` never overlap."""

    kind: Any
    address: Any
    memory: str

    def load(self, context: Any, builder: Any) -> Any:
        stored = _in_memory(builder.load(self.address), self.memory)
        return context.data_model_manager[self.kind].from_data(builder, stored)

    def store(self, context: Any, builder: Any, value: Any, kind: Any) -> None:
        value = context.cast(builder, value, kind, self.kind)
        stored = context.get_value_as_data(builder, self.kind, value)
        _in_memory(builder.store(stored, self.address), self.memory)


def _in_memory(access: Any, memory: str) -> Any:
    """Tags a load or a store for LLVM's type-based alias analysis."""
    module, offset = access.module, ir.IntType(64)(0)
    tag = module.add_metadata([memory, module.add_metadata(["kernel"]), offset])
    access.set_metadata("tbaa", module.add_metadata([tag, tag, offset]))
    return access


def _field(builder: Any, reference: Any, address: Any, place: int) -> Any:
    field = cgutils.gep_inbounds(builder, address, 0, place)
    if isinstance(reference[place], TupleAddress):
        return field
    if (constant := reference.constants[place]) is not None:
        return field.type.pointee(constant or None)  # None stands for all zeros.
    return _in_memory(builder.load(field), "tuple")


@lower_getattr_generic(TupleAddress)
def _field_by_name(context: Any, builder: Any, reference: Any, address: Any, name: str) -> Any:
    return _field(builder, reference, address, reference.fields.index(name))


@lower_builtin("static_getitem", TupleAddress, types.IntegerLiteral)
def _field_by_place(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _field(builder, signature.args[0], *values)


def _member(context: Any, builder: Any, record: Any, value: Any, name: str) -> _Place:
    kind, offset = record.typeof(name), record.offset(name)
    address = cgutils.get_record_member(builder, value, offset, context.get_data_type(kind))
    return _Place(kind, address, f"member {name}")


@lower_getattr_generic(RecordAddress)
def _get_member(context: Any, builder: Any, record: Any, value: Any, name: str) -> Any:
    return _member(context, builder, record, value, name).load(context, builder)


@lower_setattr_generic(RecordAddress)
def _set_member(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    place = _member(context, builder, signature.args[0], values[0], name)
    place.store(context, builder, values[1], signature.args[1])


def _entry(context: Any, builder: Any, signature: Any, values: Any) -> _Place:
    """Returns the place of an array's entry. Only a user's kernel checks the bounds."""
    (array, kinds), (value, indices) = signature.args[:2], values[:2]
    if isinstance(kinds, types.Integer):
        kinds, indices = [kinds], [indices]
    else:
        indices = cgutils.unpack_tuple(builder, indices)
    model, offset = context.data_model_manager[array], cgutils.intp_t(0)
    shape = cgutils.unpack_tuple(builder, model.get(builder, value, "shape"))
    for kind, given, size in zip(kinds, indices, shape, strict=True):
        index = context.cast(builder, given, kind, types.intp)
        if context.enable_boundscheck:
            cgutils.do_boundscheck(context, builder, index, size)
        offset = builder.add(builder.mul(offset, size, flags=["nsw"]), index, flags=["nsw"])
    address = builder.gep(model.get(builder, value, "data"), [offset], inbounds=True)
    return _Place(array.dtype, address, str(array.dtype))


@lower_builtin(operator.getitem, PlainArray, types.Integer)
@lower_builtin(operator.getitem, PlainArray, types.BaseTuple)
def _get_entry(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _entry(context, builder, signature, values).load(context, builder)


@lower_builtin(operator.setitem, PlainArray, types.Integer, types.Any)
@lower_builtin(operator.setitem, PlainArray, types.BaseTuple, types.Any)
def _set_entry(context: Any, builder: Any, signature: Any, values: Any) -> None:
    _entry(context, builder, signature, values).store(
        context, builder, values[2], signature.args[2]
    )


@unbox(TupleAddress)
@unbox(RecordAddress)
@unbox(Generator)
def _unbox(kind: Any, value: Any, c: Any) -> Any:
    held = c.context.get_value_type(kind)
    address = cgutils.alloca_once(
        c.builder, held.pointee if isinstance(kind, TupleAddress) else held
    )
    _read_into(address, kind, value, c)
    return NativeValue(address if isinstance(kind, TupleAddress) else c.builder.load(address))


def _read_into(address: Any, kind: Any, value: Any, c: Any) -> None:
    """Writes a Python value at an address. Nothing can fail, as `kind` was taken from it."""
    builder, python = c.builder, c.pyapi
    if isinstance(kind, TupleAddress):
        for place, part in enumerate(kind):
            field = cgutils.gep_inbounds(builder, address, 0, place)
            _read_into(field, part, python.tuple_getitem(value, place), c)
    elif isinstance(kind, types.Array):
        python.numba_array_adaptor(value, builder.bitcast(address, python.voidptr))
    elif isinstance(kind, RecordAddress):
        python.get_buffer(value, buffer := python.alloca_buffer())
        builder.store(builder.load(builder.bitcast(buffer, address.type)), address)
        python.release_buffer(buffer)
    elif isinstance(kind, Generator):
        builder.store(_read_generator(kind, value, c), address)
    else:
        builder.store(c.unbox(kind, value).value, address)


def _read_generator(kind: Any, value: Any, c: Any) -> Any:
    """Reads NumPy's `bitgen_t`: the address of the state, then those of three functions."""
    builder, python = c.builder, c.pyapi
    source = python.object_getattr_string(value, "bit_generator")
    capsule = python.object_getattr_string(source, "capsule")
    reader = ir.FunctionType(cgutils.intp_t.as_pointer(), [python.pyobj, python.cstring])
    read = cgutils.get_or_insert_function(builder.module, reader, "PyCapsule_GetPointer")
    label = c.context.insert_const_string(builder.module, "BitGenerator")
    bitgen = builder.call(read, [capsule, label])
    generator = cgutils.create_struct_proxy(kind)(c.context, builder)
    bits_kind = c.context.data_model_manager[kind].get_type("bit_generator")
    bits = cgutils.create_struct_proxy(bits_kind)(c.context, builder)
    names = "state", "fnptr_next_uint64", "fnptr_next_uint32", "fnptr_next_double"
    for place, name in enumerate(names):
        setattr(bits, name, builder.load(cgutils.gep_inbounds(builder, bitgen, place)))
    generator.bit_generator = bits._getvalue()
    python.decref(capsule)
    python.decref(source)
    return generator._getvalue()
