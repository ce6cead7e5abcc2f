"""Turns kernels into machine code, and keeps it in the user's cache folder."""

import hashlib
import pickle
import threading
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from types import FunctionType
from typing import Any, TypeAlias

import numba
import numpy as np
from numba.extending import overload_method, register_jitable
from platformdirs import user_cache_path

from engine.compiled.vector import type_of

_Kernel: TypeAlias = Callable[..., Any]

# Kernels never allocate, so they can do without reference counts, which would double their time.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_ready: dict[object, Any] = {}
_compiling = threading.Lock()


def compiled(function: _Kernel, arguments: Sequence[object], unregistered: list[_Kernel]) -> Any:
    """For these first arguments, and integers for the rest. One that is ready never waits."""
    if (key := (function, *map(_kind, arguments))) in _ready:
        return _ready[key]
    with _compiling:
        while unregistered:
            _register(unregistered.pop())
        if key not in _ready:
            integers = [numba.int64] * (function.__code__.co_argcount - len(arguments))
            _ready[key] = _compile(function, (*map(type_of, arguments), *integers))
        return _ready[key]


def _kind(value: object) -> object:
    """Tells apart all that numba's types do, and far sooner."""
    if isinstance(value, tuple):
        return type(value), *map(_kind, value)
    if isinstance(value, np.ndarray | np.void):
        flags = value.flags
        return value.dtype, value.ndim, flags.c_contiguous, flags.f_contiguous, flags.writeable
    return type(value)


def _register(function: _Kernel) -> None:
    """Let compiled code call a function. Inlining halves the time."""
    register_jitable(forceinline=True, **_OPTIONS)(function)
    if "." in function.__qualname__:
        _register_method(function.__name__)


@cache
def _register_method(name: str) -> None:
    """Lets one loop call `simulator.step` or `rule.learn`, chosen by the named tuple's class."""

    def choose(self, *arguments):  # type: ignore[no-untyped-def]
        method = getattr(self.instance_class, name)
        return lambda self, *arguments: method(self, *arguments)

    options = {"forceinline": True, **_OPTIONS}
    overload_method(numba.types.BaseNamedTuple, name, jit_options=options)(choose)


def _compile(function: _Kernel, signature: tuple[Any, ...]) -> Any:
    # Each signature has a cache file of its own: processes that share one can mix up its entries.
    own = FunctionType(function.__code__, function.__globals__, function.__name__)
    own.__qualname__ = f"{function.__name__}_{_digest(f'{_source_digest()}{signature}'.encode())}"
    jit = partial(numba.njit, own, nogil=True, no_cfunc_wrapper=True, **_OPTIONS)
    usual = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(user_cache_path("mdp-tui") / _source_digest())
    try:
        return _through_cache(jit(cache=True), signature)
    except numba.core.errors.NumbaError:
        raise
    except Exception:  # A cache that is unwritable, full or damaged must only cost time.
        return jit().compile(signature)
    finally:
        numba.config.CACHE_DIR = usual


def _through_cache(dispatcher: Any, signature: tuple[Any, ...]) -> Any:
    try:
        return dispatcher.compile(signature)
    except (pickle.UnpicklingError, EOFError):
        dispatcher.recompile()  # Empties the damaged entry, so that it costs time only once.
        return dispatcher.compile(signature)


@cache
def _source_digest() -> str:
    """Numba alone would keep stale code when a kernel in another file changes."""
    sources = (path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    return _digest(b"".join(text for text in sources if b"@kernel" in text or b"numba" in text))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
