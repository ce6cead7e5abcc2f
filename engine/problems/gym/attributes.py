"""Saves and restores an environment's attributes, which sets its state without copying it."""

import inspect
import io
import pickle
from functools import partial
from typing import Any

from engine.problems.gym.branches import StandIn
from engine.problems.gym.wrappers import GENERATORS

MAX_SAVED_BYTES = 2000


class Attributes:
    """Code, and large values such as the table, are *fixed*: they are not saved each time."""

    def __init__(self, layers: list[Any]) -> None:
        self._layers = layers
        self._fixed = [
            {name: value for name, value in vars(layer).items() if _is_fixed(name, value)}
            for layer in layers
        ]
        self._fixed_at_first = self._fixed_contents()

    def save(self) -> bytes:
        return pickle.dumps(
            [
                {k: v for k, v in vars(layer).items() if k not in fixed or fixed[k] is not v}
                for layer, fixed in zip(self._layers, self._fixed, strict=True)
            ]
        )

    def restore(self, saved: bytes) -> None:
        for layer, fixed, rest in zip(self._layers, self._fixed, pickle.loads(saved), strict=True):
            set_attributes(layer, fixed | rest)

    def fixed_have_changed(self) -> bool:
        return self._fixed_contents() != self._fixed_at_first

    def _fixed_contents(self) -> list[bytes]:
        items = [item for fixed in self._fixed for item in fixed.items()]
        return [_contents(value) for name, value in items if not _is_machinery(name, value)]


def set_attributes(layer: object, attributes: dict[str, Any]) -> None:
    vars(layer).clear()
    vars(layer).update(attributes)


class _ContentsPickler(pickle.Pickler):
    """The output is only compared, so a lambda or a local class is written as its identity."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, GENERATORS):
            raise NotImplementedError("a generator inside an attribute")
        if "<" in getattr(value, "__qualname__", ""):
            return int, (id(value),)
        return NotImplemented


def _contents(value: object) -> bytes:
    _ContentsPickler(written := io.BytesIO()).dump(value)
    return written.getvalue()


def _is_machinery(name: str, value: object) -> bool:
    from gymnasium import Env, Space
    from gymnasium.envs.registration import EnvSpec

    is_code = inspect.isroutine(value) or inspect.isclass(value) or isinstance(value, partial)
    is_next_layer = name == "env" and isinstance(value, Env)
    return is_code or is_next_layer or isinstance(value, Space | EnvSpec | StandIn)


def _is_fixed(name: str, value: object) -> bool:
    if _is_machinery(name, value) or len(_contents(value)) > MAX_SAVED_BYTES:
        return True
    try:
        pickle.dumps(value)
    except (pickle.PicklingError, AttributeError):
        return True
    return False
