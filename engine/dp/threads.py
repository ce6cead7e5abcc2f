"""Shares a large pass among the cores. No range reads what another writes, so no bit changes."""

import os
from collections.abc import Callable
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, TypeVar

from engine.compiled import bind

if TYPE_CHECKING:
    from concurrent.futures import Executor

_Result = TypeVar("_Result")

MIN_WORK_A_THREAD = 600_000
"""In outcomes. Less work than this is done before another thread has repaid its start."""


def cores() -> int:
    """Returns the number of cores that this process may use."""
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def in_threads(
    run: Callable[[int, int], _Result], first: int, stop: int, work: float
) -> list[_Result]:
    """Calls a function on ranges that cover `first` to `stop`, and returns their results."""
    if work < 2 * MIN_WORK_A_THREAD or (threads := cores()) == 1:
        return [run(first, stop)]
    threads = min(threads, int(work // MIN_WORK_A_THREAD))
    own, *others = pairwise(first + (stop - first) * n // threads for n in range(threads + 1))
    futures = [_pool(os.getpid()).submit(run, *each) for each in others]
    try:
        return [run(*own), *(future.result() for future in futures)]
    finally:
        for future in futures:
            future.exception()  # Waits, so that nothing is written after an interruption.


@cache
def _pool(process: int) -> "Executor":
    """A forked process has none of its parent's threads, so each has a pool of its own."""
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(os.cpu_count())


def by_ranges(
    function: Callable[..., _Result], *state: object, count: int, work: float
) -> list[_Result]:
    """Runs a kernel, whose last arguments are a range's first and stop, over `count` items."""
    return in_threads(bind(function, *state, work=work), 0, count, work)
