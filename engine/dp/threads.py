"""Shares a large pass among the cores. No range reads what another writes, so no bit changes."""

import os
from collections.abc import Callable
from itertools import pairwise
from typing import TypeVar

from engine.compiled import bind

_Result = TypeVar("_Result")

MIN_WORK_A_THREAD = 400_000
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
    from concurrent.futures import ThreadPoolExecutor

    threads = min(threads, int(work // MIN_WORK_A_THREAD))
    own, *others = pairwise(first + (stop - first) * n // threads for n in range(threads + 1))
    with ThreadPoolExecutor(len(others)) as pool:
        futures = [pool.submit(run, *each) for each in others]
        return [run(*own), *(future.result() for future in futures)]


def by_ranges(
    function: Callable[..., _Result], *state: object, count: int, work: float
) -> list[_Result]:
    """Runs a kernel, whose last arguments are a range's first and stop, over `count` items."""
    return in_threads(bind(function, *state, work=work), 0, count, work)
