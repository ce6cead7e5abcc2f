"""Reads the user's tables and variables, in whatever form they have, and changes none of them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from types import FrameType, ModuleType
from typing import Any, TypeAlias

import numpy as np

from engine.arrays import Floats
from engine.checking.recording.names import is_named

Key: TypeAlias = tuple[Any, ...]

NUMBERS = frozenset({int, float, np.float16, np.float32, np.float64, np.int32, np.int64})
_FLAGS = (bool, np.bool_)


def flattened(key: Any) -> Key:
    """Returns the parts of a key or an observation, as plain Python values."""
    if type(key) is int:
        return (key,)
    if isinstance(key, np.ndarray | np.generic):
        return tuple(key.ravel().tolist())
    if isinstance(key, tuple | list):
        return tuple(part for each in key for part in flattened(each))
    return (key if isinstance(key, int | float | str) else repr(key),)


def shaped_like(key: Any, parts: Iterator[Any]) -> Any:
    """Returns a key that is nested as this one is, made of other parts."""
    if isinstance(key, tuple):
        return tuple([shaped_like(each, parts) for each in key])
    return next(parts)


def entry(table: Any, path: Sequence[Any]) -> float:
    """Returns `table[path[0]][path[1]]…`, or NaN if there is none. No default is created."""
    try:
        for key in path:
            table = table.get(key) if isinstance(table, dict) else table[key]
        return float(table)
    except (LookupError, TypeError, ValueError):
        return math.nan


def is_model(value: Any) -> bool:
    """Whether it looks like Gymnasium's P, whose `P[s][a]` lists outcomes of four parts."""
    for _ in range(3):
        if not (isinstance(value, dict | list) and value):
            return False
        value = value.get(0) if isinstance(value, dict) else value[0]
    return isinstance(value, tuple | list) and len(value) == 4 and type(value[3]) in _FLAGS


def as_array(table: Any, states: int) -> Floats | None:
    """Returns a copy of a table with a number or a row for each state, or None if it is not one."""
    try:
        if isinstance(table, Mapping):
            table = _from_mapping(table, states)
        if not isinstance(table, np.ndarray | list | tuple):
            return None
        if len(table) != states and not (isinstance(table, np.ndarray) and table.size == states):
            return None
        array = np.array(table, np.float64)
    except (LookupError, TypeError, ValueError):
        return None
    if array.size == states:
        return array.ravel()
    return array if array.ndim == 2 else None


def _from_mapping(table: Mapping[Any, Any], states: int) -> Any:
    key, first = next(iter(table.items()), (None, None))
    if isinstance(key, tuple):
        array = np.zeros((states, 1 + max(action for _, action in table)))
        for pair, value in table.items():
            array[pair] = value
        return array
    if key not in range(states) or max(table) >= states:
        return None
    if isinstance(first, Mapping):
        return [[table[state][action] for action in range(len(first))] for state in range(states)]
    return [table.get(state, np.zeros_like(first, np.float64)) for state in range(states)]


def variables(frame: FrameType) -> Iterator[tuple[str, Any]]:
    """Yields what the code in a frame can see, the nearest first, with its objects' attributes."""
    yield from variables_in(frame.f_locals)
    if frame.f_locals is not frame.f_globals:
        yield from variables_in(frame.f_globals)


def variables_in(scope: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    visible = [(name, value) for name, value in scope.items() if not name.startswith("__")]
    yield from visible
    for name, value in visible:
        if not isinstance(value, ModuleType) and not callable(value):
            for attribute, part in getattr(value, "__dict__", {}).items():
                yield f"{name}.{attribute}", part


def named_numbers(frame: FrameType, *patterns: str) -> list[float]:
    """Returns the nearest number from 0 to 1 with each kind of name, or NaN."""
    numbers = [(n, v) for n, v in variables(frame) if type(v) in NUMBERS and 0 <= v <= 1]
    return [
        next((float(value) for name, value in numbers if is_named(name, pattern)), math.nan)
        for pattern in patterns
    ]
