"""The one place that imports and configures numba.

Algorithms are plain Python marked with `@kernel`. `bind` compiles one for the arguments at hand,
or runs the very same function uncompiled when an argument is a live Python object.
"""

import ctypes
import hashlib
import inspect
import threading
import types
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from platformdirs import user_cache_path

from engine.stopwatch import off_the_clock

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Result = TypeVar("_Result")

# Kernels never allocate, so they can do without reference counts, which would double their time.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_C_TYPES = {int: ctypes.c_int64, float: ctypes.c_double, bool: ctypes.c_bool}

_marked: list[Callable[..., Any]] = []
_methods: set[str] = set()
_compiling = threading.Lock()


def kernel(function: _Function) -> _Function:
    """Mark a function, or a method of a named tuple, as one that compiled code may call.

    A kernel takes numbers, arrays, records, generators and named tuples of those. It writes its
    results into its arguments and allocates nothing.
    """
    _marked.append(function)
    return function


class _RecordType(type(ctypes.Structure)):  # type: ignore[misc]
    def __init__(cls, *definition: Any) -> None:
        super().__init__(*definition)
        if fields := inspect.get_annotations(cls):
            cls._fields_ = [(name, _C_TYPES[kind]) for name, kind in fields.items()]


class Record(ctypes.Structure, metaclass=_RecordType):
    """Named numbers that a kernel may change. Declare them as `int`, `float` or `bool`."""


def bind(function: Callable[..., _Result], *state: object) -> Callable[..., _Result]:
    """`function` with its first arguments fixed, ready to run. Any that remain are integers."""
    if not all(map(_compilable, state)):
        return partial(function, *(_convert(part, _for_python) for part in state))
    with off_the_clock(), _compiling:
        import numba

        arguments = [_convert(part, _for_numba) for part in state]
        remaining = function.__code__.co_argcount - len(state)
        signature = (*map(numba.typeof, arguments), *[numba.int64] * remaining)
        return partial(_compile(function, signature), *arguments)


def call(function: Callable[..., _Result], *arguments: object) -> _Result:
    """Run a kernel once."""
    return bind(function, *arguments)()


def _compilable(value: object) -> bool:
    return isinstance(value, tuple | int | float | np.generic | np.ndarray | Record) or isinstance(
        value, np.random.Generator
    )


def _convert(value: Any, leaf: Callable[[object], object]) -> Any:
    if isinstance(value, tuple):
        return type(value)(*(_convert(part, leaf) for part in value))
    return leaf(value)


def _for_numba(value: object) -> object:
    if isinstance(value, Record):
        return np.frombuffer(memoryview(value).cast("B"), _dtype(type(value)))[0]
    return value


def _for_python(value: object) -> object:
    """A memory view shares the array's data, and is several times quicker to index."""
    return value.data if isinstance(value, np.ndarray) else value


@cache
def _dtype(record: type[Record]) -> np.dtype[np.void]:
    return np.dtype(record)


@cache
def _compile(function: Callable[..., Any], signature: tuple[Any, ...]) -> Any:
    import numba

    _register_marked()
    # Each signature has a cache file of its own: processes that share one can mix up its entries.
    own = types.FunctionType(function.__code__, function.__globals__, function.__name__)
    own.__qualname__ = f"{function.__name__}_{_digest(f'{_source_digest()}{signature}'.encode())}"
    jit = partial(numba.njit, own, nogil=True, **_OPTIONS)
    usual = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(user_cache_path("mdp-tui") / _source_digest())
    try:
        return jit(cache=True).compile(signature)
    except numba.core.errors.NumbaError:
        raise
    except Exception:  # A cache that is unwritable, full or damaged must only cost time.
        return jit().compile(signature)
    finally:
        numba.config.CACHE_DIR = usual


def _register_marked() -> None:
    from numba import types as numba_types
    from numba.extending import overload_method, register_jitable

    while _marked:
        function = _marked.pop()
        register_jitable(forceinline=True, **_OPTIONS)(function)
        name = function.__name__
        if "." in function.__qualname__ and name not in _methods:
            _methods.add(name)
            overload = overload_method(
                numba_types.BaseNamedTuple, name, jit_options={"forceinline": True, **_OPTIONS}
            )
            overload(_method_chooser(name))


def _method_chooser(name: str) -> Callable[..., Any]:
    """Lets one loop call `simulator.step` or `rule.learn`, chosen by the named tuple's class."""

    def choose(self, *arguments):  # type: ignore[no-untyped-def]
        method = getattr(self.instance_class, name)
        return lambda self, *arguments: method(self, *arguments)

    return choose


@cache
def _source_digest() -> str:
    """Numba alone would keep stale code when a kernel in another file changes."""
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    return _digest(b"".join(source for source in sources if b"@kernel" in source))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
