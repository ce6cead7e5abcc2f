"""Turns kernels into machine code, and keeps it in the user's cache folder."""

import pickle
import sys
import threading
from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from platformdirs import user_cache_path

from engine.compiled.fingerprint import Fingerprint, digest
from engine.compiled.numba_types import constant_of, type_of
from engine.compiled.translation import Kernel, Pipeline, register

# Kernels never allocate, so they can do without reference counts, which would double their time.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True}
_ready: dict[object, Kernel | None] = {}
_registered: set[Kernel] = set()
_first_digests: dict[Kernel, str] = {}
_compiling = threading.Lock()


def compiled(
    function: Kernel, arguments: Sequence[object], unregistered: list[Kernel], edition: int
) -> Kernel | None:
    """Compiles a kernel for these first arguments, and integers for the rest.

    A kernel that is already compiled never waits for another. Returns None if the function must
    run as Python. What was compiled for one `edition` of the kernels is not used for another.
    """
    if numba.config.DISABLE_JIT:
        return None
    if (key := (edition, function, *map(_kind, arguments))) in _ready:
        return _ready[key]
    with _compiling:
        while unregistered:
            _registered.add(kernel := unregistered.pop())
            register(kernel)
        if key not in _ready:
            _ready[key] = _compile_if_current(function, arguments)
        return _ready[key]


def _compile_if_current(function: Kernel, arguments: Sequence[object]) -> Kernel | None:
    fingerprint = Fingerprint([function, *_classes(arguments)], _registered)
    if any(map(_has_changed, fingerprint.functions)):
        return None
    integers = [numba.int64] * (function.__code__.co_argcount - len(arguments))
    machine_code: Kernel = _compile(
        function, (*map(type_of, arguments), *integers), fingerprint.digest
    )
    return machine_code


def _classes(values: Sequence[object]) -> Iterator[type]:
    """Yields the classes of the named tuples among these values, at any depth."""
    for value in values:
        if isinstance(value, tuple):
            yield type(value)
            yield from _classes(value)


def _has_changed(function: Kernel) -> bool:
    """Returns whether something that a kernel uses was replaced, as happens in a notebook.

    Numba compiles a called function only once in a process, so it would use the old code.
    """
    now = Fingerprint([function], _registered).digest
    return _first_digests.setdefault(function, now) != now


def _kind(value: object) -> object:
    """Returns a key that tells apart the same values as numba's types do, but much faster."""
    if isinstance(value, np.ndarray):
        flags = value.flags
        return value.dtype, value.ndim, flags.c_contiguous, flags.f_contiguous, flags.writeable
    if isinstance(value, tuple):
        return type(value), *map(_kind, value), *map(constant_of, value)
    return type(value)


def _compile(function: Kernel, signature: tuple[Any, ...], fingerprint: str) -> Any:
    # Each signature has a cache file of its own: processes that share one can mix up its entries.
    own = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    own.__qualname__ = f"{function.__name__}_{digest(f'{fingerprint}{signature}'.encode())}"
    jit = partial(numba.njit, own, pipeline_class=Pipeline, **_OPTIONS)
    usual = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(user_cache_path("mdp-tui") / _toolchain_digest())
    try:
        return _through_cache(jit(cache=True), signature)
    except numba.core.errors.NumbaError:
        raise
    except Exception:  # A cache that is unwritable, full or damaged must only cost time.
        return jit().compile(signature)
    finally:
        numba.config.CACHE_DIR = usual


def _through_cache(dispatcher: Any, signature: tuple[Any, ...]) -> Any:
    # Numba would first import all that it can compile, which is half of a short command's time.
    rtsys.initialize(cpu_target.target_context)
    dispatcher._cache.load_overload = dispatcher._cache._load_overload
    try:
        return dispatcher.compile(signature)
    except (pickle.UnpicklingError, EOFError):
        dispatcher.recompile()  # Empties the damaged entry, so that it costs time only once.
        return dispatcher.compile(signature)


@cache
def _toolchain_digest() -> str:
    """Identifies the processor and the compiler, since machines may share a home folder."""
    processor = cpu_target.target_context.codegen().magic_tuple()
    sources = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
    versions = sys.version, numba.__version__, np.__version__
    return digest(repr((processor, versions, numba.config.BOUNDSCHECK, sources)).encode())
