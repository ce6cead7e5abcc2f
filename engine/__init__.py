"""Markov decision processes: problems, planners, learners and the exact answer beside them.

The names here are imported on first use, so that the app's first frame waits for no NumPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from engine.errors import InputError

if TYPE_CHECKING:
    from engine.api import *  # noqa: F403

__all__ = ["InputError"]


def __getattr__(name: str) -> object:
    if name in (
        "load",
        "solve",
        "train",
        "snapshots",
        "grade",
        "make_env",
        "from_arrays",
        "from_outcomes",
    ):
        return getattr(import_module("engine.api"), name)
    raise AttributeError(f"module 'engine' has no attribute {name!r}")
