"""The one place that imports and configures numba.

Algorithms are plain Python marked with `@kernel`. `bind` compiles one for the arguments at hand,
or runs the very same function uncompiled when an argument is a live Python object, or when
NUMBA_DISABLE_JIT is set.
"""

import ctypes
import inspect
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from engine.compiled.stopwatch import off_the_clock

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Result = TypeVar("_Result")

_C_TYPES = {int: ctypes.c_int64, float: ctypes.c_double, bool: ctypes.c_bool}

_marked: list[Callable[..., Any]] = []
_names: set[tuple[str, str]] = set()
_redefined: list[tuple[str, str]] = []


def kernel(function: _Function) -> _Function:
    """Mark a function, or a method of a named tuple, as one that compiled code may call.

    A kernel takes numbers, arrays, records, generators and named tuples of those. It writes its
    results into its arguments, allocates nothing and never indexes from the end of an array.
    """
    _marked.append(function)
    if (name := (function.__module__, function.__qualname__)) in _names:
        _redefined.append(name)
    _names.add(name)
    return function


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


def bind(function: Callable[..., _Result], *state: object) -> Callable[..., _Result]:
    """Returns `function` with its first arguments fixed. Any that remain must be integers."""
    if not all(map(_compilable, state)):
        return _uncompiled(function, state)
    with off_the_clock():
        from engine.compiled.compiler import compiled

        arguments = [_convert(part, _for_numba) for part in state]
        machine_code = compiled(function, arguments, _marked, edition=len(_redefined))
    if machine_code is None:
        return _uncompiled(function, state)
    return partial(machine_code, *arguments)


def call(function: Callable[..., _Result], *arguments: object) -> _Result:
    """Run a kernel once."""
    return bind(function, *arguments)()


def _compilable(value: object) -> bool:
    kinds = (tuple, int, float, np.generic, np.ndarray, np.random.Generator, Record)
    return isinstance(value, kinds)


def _convert(value: Any, leaf: Callable[[object], object]) -> Any:
    if isinstance(value, tuple):
        return type(value)(*(_convert(part, leaf) for part in value))
    return leaf(value)


def _for_numba(value: object) -> object:
    if isinstance(value, Record):
        return np.frombuffer(memoryview(value).cast("B"), _dtype(type(value)))[0]
    return value


def _uncompiled(
    function: Callable[..., _Result], state: Sequence[object]
) -> Callable[..., _Result]:
    """Python is several times quicker with views of the arrays, and stand-ins for the records."""
    stand_ins: list[tuple[Record, object]] = []

    def for_python(value: object) -> object:
        if isinstance(value, Record):
            stand_ins.append((value, _with_slots(type(value))()))
            return stand_ins[-1][1]
        return value.data if isinstance(value, np.ndarray) else value

    arguments = [_convert(part, for_python) for part in state]

    def run(*integers: int) -> _Result:
        for record, stand_in in stand_ins:
            _copy_fields(type(record), record, stand_in)
        try:
            return function(*arguments, *integers)
        finally:
            for record, stand_in in stand_ins:
                _copy_fields(type(record), stand_in, record)

    return run


def _copy_fields(record: type[Record], source: object, target: object) -> None:
    for name, *_ in record._fields_:
        setattr(target, name, getattr(source, name))


@cache
def _with_slots(record: type[Record]) -> type:
    return type(record.__name__, (), {"__slots__": [name for name, *_ in record._fields_]})


@cache
def _dtype(record: type[Record]) -> np.dtype[Any]:
    return np.dtype(record)
