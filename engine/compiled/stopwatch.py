"""Times an algorithm alone, leaving out the imports and compiling that it sets off."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter


class _Paused(threading.local):
    seconds = 0.0


_excused = _Paused()


def working_time() -> float:
    """Seconds on a clock that stands still while this thread is `off_the_clock`."""
    return perf_counter() - _excused.seconds


@contextmanager
def off_the_clock() -> Iterator[None]:
    before = working_time()
    try:
        yield
    finally:
        _excused.seconds += working_time() - before
