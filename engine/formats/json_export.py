"""Saves a table from Python as JSON, so that no pickle is needed."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from engine.errors import InputError
from engine.files import write_bytes


def save(table: object, path: str | os.PathLike[str]) -> None:
    """Saves a policy, a Q-table, a value table or Gymnasium's `P` in a file that commands read."""
    write_bytes(Path(path), as_json(table))


def as_json(table: object) -> bytes:
    return json.dumps(_plain(table)).encode()


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(_plain(key)): _plain(content) for key, content in value.items()}
    if isinstance(value, list | tuple):
        return tuple(map(_plain, value))
    if value is None or isinstance(value, str | int | float):
        return value
    kind = type(value).__name__
    raise InputError(f"This holds a {kind}. Save only its table, which is an array or dictionary.")
