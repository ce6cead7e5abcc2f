"""Keeps an environment's printing and random numbers apart from the rest of the process."""

# ruff: noqa: NPY002

import random
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any, NamedTuple

import numpy as np

_LOCK = threading.RLock()
"""Standard output and the global generators belong to all threads, so threads take turns."""


class GlobalGenerators(NamedTuple):
    """The states of `random` and `np.random`, which many environments draw on."""

    python: Any
    numpy: Any

    @classmethod
    def now(cls) -> "GlobalGenerators":
        name, key, *rest = np.random.get_state()
        # NumPy reads the key back one number at a time, which is far quicker from a list.
        return cls(random.getstate(), (name, np.array(key).tolist(), *rest))

    def restore(self) -> None:
        random.setstate(self.python)
        np.random.set_state(self.numpy)


def seed_global_generators(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)


@contextmanager
def isolated() -> Iterator[None]:
    """Send printing to standard error, and leave the global generators as they were found."""
    with _LOCK, redirect_stdout(sys.stderr):
        found = GlobalGenerators.now()
        try:
            yield
        finally:
            found.restore()


@contextmanager
def replaced(holder: object, name: str, value: object) -> Iterator[None]:
    original = getattr(holder, name)
    setattr(holder, name, value)
    try:
        yield
    finally:
        setattr(holder, name, original)


@contextmanager
def repeatable() -> Iterator[None]:
    """As `isolated`, with the same random numbers each time, so that a random map is one map.

    `randbits` is where a NumPy generator that is given no seed gets one.
    """
    with isolated(), replaced(np.random.bit_generator, "randbits", random.Random(0).getrandbits):
        seed_global_generators(0)
        yield
