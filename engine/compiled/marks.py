"""Marking the functions and the records that compiled code may use."""

import ctypes
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

_Function = TypeVar("_Function", bound=Callable[..., Any])

_C_TYPES = {int: ctypes.c_int64, float: ctypes.c_double, bool: ctypes.c_bool}

unregistered: list[Callable[..., Any]] = []
_kernels: set[Callable[..., Any]] = set()
_names: set[tuple[str, str]] = set()
redefined: list[tuple[str, str]] = []


def kernel(function: _Function) -> _Function:
    """Marks a function, or a method of a named tuple, as one that compiled code may call.

    A kernel takes numbers, arrays, records, generators and named tuples of those. It writes its
    results into its arguments, allocates nothing and never indexes from the end of an array.
    It is compiled apart for each value of a tuple's flags, and for its arrays being empty.
    """
    plain = getattr(function, "__func__", function)  # It may be under `@staticmethod` already.
    unregistered.append(plain)
    _kernels.add(plain)
    if (name := (function.__module__, function.__qualname__)) in _names:
        redefined.append(name)
    _names.add(name)
    return function


def is_kernel(member: object) -> bool:
    return inspect.isfunction(member) and member in _kernels


if TYPE_CHECKING:
    from _ctypes import _PyCStructType as _StructureType
else:
    _StructureType = type(ctypes.Structure)


class _RecordType(_StructureType):
    def __init__(cls, *definition: Any) -> None:
        super().__init__(*definition)
        fields = inspect.get_annotations(cls, eval_str=True)
        for name, kind in fields.items():
            if kind not in _C_TYPES:
                raise TypeError(f"{cls.__name__}.{name} must be declared as int, float or bool.")
        if fields:
            cls._fields_ = [(name, _C_TYPES[kind]) for name, kind in fields.items()]


class Record(ctypes.Structure, metaclass=_RecordType):
    """Named numbers that a kernel may change. Declare them as `int`, `float` or `bool`."""
