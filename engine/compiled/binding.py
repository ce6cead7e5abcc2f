"""Binds a kernel to its arguments, and decides whether it is worth compiling.

Loading numba takes most of a second, and a first compile a few more. So a kernel that states its
`work` runs as Python until it has used up a small allowance of time, and is compiled only then.
"""

import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from time import perf_counter
from typing import Generic, TypeAlias, TypeVar

import numpy as np

from engine.compiled import marks
from engine.compiled.marks import Record
from engine.compiled.stopwatch import (
    count_as_waiting,
    off_the_clock,
    use_processor_time,
    working_time,
)
from engine.compiled.uncompiled import bind_uncompiled

_Result = TypeVar("_Result")

Work: TypeAlias = float | Callable[..., float]
"""Roughly the outcomes that a call visits, or a function from its integers to that."""

_SECONDS_AN_OUTCOME = 4e-7
"""In Python."""
_ALLOWANCE_BEFORE_NUMBA = 0.3
"""Seconds that all kernels together may run as Python, while that saves loading numba."""
_ALLOWANCE_EACH = 0.02
"""Seconds that each may run as Python afterwards: about what loading its machine code takes."""
_SHORT_CALL = 0.05
"""Seconds. A call this short need not wait for a compile in the background."""


class _Mode(threading.local):
    at_once = False
    in_background = False
    never = False
    should_stop: Callable[[], object] | None = None


class _StoppedError(Exception):
    pass


_mode = _Mode()
_seconds_as_python: defaultdict[object, float] = defaultdict(float)
_compiling: dict[object, threading.Thread] = {}


@contextmanager
def compiling_at_once(at_once: bool = True) -> Iterator[None]:
    """Within this, even small work is compiled, so that times can be compared."""
    before, _mode.at_once = _mode.at_once, at_once
    try:
        yield
    finally:
        _mode.at_once = before


@contextmanager
def never_compiling() -> Iterator[None]:
    """Within this, kernels are bound as Python, and use up none of the allowance."""
    before, _mode.never = _mode.never, True
    try:
        yield
    finally:
        _mode.never = before


@contextmanager
def abandoned_when(should_stop: Callable[[], object]) -> Iterator[None]:
    """Leaves the block between two calls of kernels, as soon as `should_stop` is true.

    Only work that changes nothing may be abandoned. Any other goes in `never_abandoned`.
    """
    before, _mode.should_stop = _mode.should_stop, should_stop
    try:
        with suppress(_StoppedError):
            yield
    finally:
        _mode.should_stop = before


def never_abandoned() -> AbstractContextManager[None]:
    """Returns a context whose block runs to its end, even within `abandoned_when`."""
    return abandoned_when(lambda: False)


def _stop_if_asked() -> None:
    if _mode.should_stop and _mode.should_stop():
        raise _StoppedError


def compile_in_background() -> None:
    """From now on, this thread goes on with short calls as Python while their kernel compiles."""
    _mode.in_background = True
    use_processor_time()


def bind(
    function: Callable[..., _Result], *state: object, work: Work | None = None
) -> Callable[..., _Result]:
    """Returns `function` with its first arguments fixed. Any that remain must be integers."""
    if _mode.never or not all(map(_compilable, state)):
        return bind_uncompiled(function, *state)
    if work is None:
        return _bind_compiled(function, state)
    return _CompiledWhenWorthIt(function, state, work)


def call(function: Callable[..., _Result], *arguments: object, work: Work | None = None) -> _Result:
    """Runs a kernel once."""
    return bind(function, *arguments, work=work)()


class _CompiledWhenWorthIt(Generic[_Result]):
    def __init__(
        self, function: Callable[..., _Result], state: Sequence[object], work: Work
    ) -> None:
        self._function, self._state, self._work = function, state, work
        self._key = (function, *map(type, state))
        self._compiled: Callable[..., _Result] | None = None
        self._uncompiled: Callable[..., _Result] | None = None

    def __call__(self, *integers: int) -> _Result:
        _stop_if_asked()
        if self._compiled:
            return self._compiled(*integers)
        work = self._work(*integers) if callable(self._work) else self._work
        if not self._runs_as_python(work * _SECONDS_AN_OUTCOME):
            _seconds_as_python[self._key] += _ALLOWANCE_EACH  # From now on it is ready.
            self._compiled = _bind_compiled(self._function, self._state)
            return self._compiled(*integers)
        self._uncompiled = self._uncompiled or bind_uncompiled(self._function, *self._state)
        began, worked = perf_counter(), working_time()
        result = self._uncompiled(*integers)
        _seconds_as_python[self._key] += perf_counter() - began
        if _mode.in_background:
            count_as_waiting(working_time() - worked)
        return result

    def _runs_as_python(self, seconds: float) -> bool:
        if _mode.at_once:
            return False
        # One long pass over a model is followed by many, which no allowance would cover.
        if "engine.compiled.compiler" in sys.modules or (
            seconds > _ALLOWANCE_EACH and not callable(self._work)
        ):
            affordable = _seconds_as_python[self._key] + seconds < _ALLOWANCE_EACH
        else:
            affordable = sum([*_seconds_as_python.values()]) + seconds < _ALLOWANCE_BEFORE_NUMBA
        if affordable or not _mode.in_background:
            return affordable
        if self._key not in _compiling:
            _compiling[self._key] = threading.Thread(target=self._compile_ahead, daemon=True)
            _compiling[self._key].start()
        while seconds > _SHORT_CALL and _compiling[self._key].is_alive():
            _stop_if_asked()
            with off_the_clock():
                _compiling[self._key].join(_SHORT_CALL / 10)
        return _compiling[self._key].is_alive()

    def _compile_ahead(self) -> None:
        # An error is raised again, in the thread that asks for the compiled kernel.
        with suppress(Exception):
            _bind_compiled(self._function, self._state)


def _bind_compiled(
    function: Callable[..., _Result], state: Sequence[object]
) -> Callable[..., _Result]:
    with off_the_clock():
        from engine.compiled.compiler import compiled

        machine_code = compiled(function, state, marks.unregistered, len(marks.redefined))
    if machine_code is None:
        return bind_uncompiled(function, *state)
    return partial(machine_code, *state)


def _compilable(value: object) -> bool:
    kinds = (tuple, int, float, np.generic, np.ndarray, np.random.Generator, Record)
    return isinstance(value, kinds)
