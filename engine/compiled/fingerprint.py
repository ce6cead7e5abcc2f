"""What a kernel's machine code depends on: the code and the constants that it can reach.

Numba's cache looks only at the file of the outermost function, so it would keep stale code when
a kernel or a constant in another file changes.
"""

import dis
import hashlib
from collections.abc import Collection, Iterable, Iterator
from enum import EnumType
from functools import cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

# Numba has its own versions of these packages' functions.
_LIBRARIES = ("numpy", "numba")


class Fingerprint:
    """Follows some functions and classes to all that they use. `kernels` may be methods."""

    def __init__(self, roots: Iterable[object], kernels: Collection[object]) -> None:
        self._kernels = kernels
        self._reached: dict[object, int] = {}
        self.digest = digest(repr([self._describe(root) for root in roots]).encode())

    @property
    def functions(self) -> list[FunctionType]:
        return [value for value in self._reached if isinstance(value, FunctionType)]

    def _describe(self, value: Any) -> object:
        """Plain data, the same in every process, that changes whenever `value` does."""
        value = getattr(value, "py_func", value)  # A function that numba.njit has wrapped.
        if isinstance(value, tuple):
            return self._describe(type(value)), [self._describe(part) for part in value]
        if isinstance(value, np.ndarray | np.generic):
            return str(value.dtype), value.shape, digest(value.tobytes())
        if isinstance(value, CodeType):
            names = value.co_names, value.co_varnames, value.co_freevars
            return value.co_code, value.co_argcount, names, self._describe(value.co_consts)
        if isinstance(value, ModuleType):
            return value.__name__
        if isinstance(value, EnumType):
            return repr(value.__members__)
        if _is_named_tuple(value) or _is_own_function(value):
            if value in self._reached:
                return self._reached[value]
            self._reached[value] = len(self._reached)
            parts = self._members(value) if isinstance(value, type) else _uses(value)
            return value.__module__, value.__qualname__, [self._describe(part) for part in parts]
        if hasattr(value, "__qualname__"):
            return getattr(value, "__module__", None), value.__qualname__
        return repr(value)

    def _members(self, named_tuple: Any) -> Iterator[object]:
        yield named_tuple._fields
        yield tuple(named_tuple._field_defaults.items())
        for name in dir(named_tuple):
            member = getattr(named_tuple, name)
            if isinstance(member, FunctionType) and member in self._kernels:
                yield name, member


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _is_named_tuple(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, tuple) and hasattr(value, "_fields")


def _is_own_function(value: object) -> bool:
    return isinstance(value, FunctionType) and str(value.__module__).split(".")[0] not in _LIBRARIES


def _uses(function: FunctionType) -> Iterator[object]:
    yield function.__code__
    yield function.__defaults__
    yield tuple((function.__kwdefaults__ or {}).items())
    global_names, attributes = _names(function.__code__)
    values = [cell.cell_contents for cell in function.__closure__ or ()]
    values += [function.__globals__.get(name) for name in global_names]
    # The list grows as it is read, so that `package.module.CONSTANT` is followed to its end.
    opened = set()
    for value in values:
        yield value
        if isinstance(value, ModuleType) and value not in opened:
            opened.add(value)
            if value.__name__.split(".")[0] not in _LIBRARIES:
                values += [vars(value)[name] for name in attributes if name in vars(value)]


@cache
def _names(code: CodeType) -> tuple[list[str], list[str]]:
    """The globals that some code reads, and all the names that it may look up in a module."""
    global_names = [op.argval for op in dis.get_instructions(code) if op.opname == "LOAD_GLOBAL"]
    attributes = list(code.co_names)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            inner_globals, inner_attributes = _names(constant)
            global_names += inner_globals
            attributes += inner_attributes
    return global_names, attributes
