"""What is read from any class of the user's: its name, its settings, and an instance to run."""

import inspect
import re
from collections import namedtuple
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.compiled import is_kernel
from engine.errors import InputError
from engine.settings import Integer, Number, Setting, Values, as_text, switch

_PARSERS: dict[type, Any] = {
    bool: switch,
    int: Integer(-(10**12), 10**12),
    float: Number(),
    str: str,
}
_SIZES = ("states", "actions")
"""The arguments through which an algorithm's `__init__` may ask for the problem's size."""


@dataclass(frozen=True)
class UserClass:
    cls: type

    @property
    def name(self) -> str:
        """Its `name`, or else the class's in lower case with hyphens: MyQ is my-q."""
        words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "-", self.cls.__name__)
        return str(vars(self.cls).get("name", words.replace("_", "-"))).lower()

    @property
    def summary(self) -> str:
        return (inspect.getdoc(self.cls) or "Your own.").splitlines()[0]

    @property
    def file(self) -> str:
        methods = inspect.getmembers(self.cls, inspect.isfunction)
        return next((method.__code__.co_filename for _, method in methods), self.cls.__name__)

    @property
    def settings(self) -> tuple[Setting, ...]:
        """One for each argument of `__init__` that has a default."""
        return tuple(
            Setting(name, _PARSERS[type(default)], as_text(default), f"A setting of {self.name}.")
            for name, default in self._defaults().items()
            if type(default) in _PARSERS
        )

    def _defaults(self) -> dict[str, object]:
        parameters = inspect.signature(self.cls).parameters.values()
        return {p.name: p.default for p in parameters if p.kind < p.VAR_KEYWORD}

    def has(self, *members: str) -> bool:
        return all(hasattr(self.cls, member) for member in members)

    def check_method(self, name: str, *arguments: str) -> None:
        try:
            inspect.signature(getattr(self.cls, name)).bind("self", *arguments)
        except TypeError:
            expected = ", ".join(("self", *arguments))
            raise InputError(f"{self.cls.__name__}.{name} must take ({expected}).") from None

    def compiles(self, method: str) -> bool:
        return is_kernel(getattr(self.cls, method))

    def create(self, settings: Values, *sizes: int) -> Any:
        given = {**settings, **dict(zip(_SIZES, sizes, strict=False))}
        return self.cls(**{name: given[name] for name in self._defaults() if name in given})

    def for_kernels(self, instance: object) -> Any:
        """Returns a named tuple with the instance's numbers, arrays and kernel methods."""
        kinds = (int, float, np.generic, np.ndarray)
        fields = {
            name: value
            for name, value in inspect.getmembers(instance, lambda v: isinstance(v, kinds))
            if not name.startswith("_")
        } or {"unused": False}
        # It is kept on the class, where pickle and the cache of compiled code can find it by name.
        name = "_".join(("_compiled", *fields))
        if name not in vars(self.cls):
            members = dict(inspect.getmembers(self.cls, is_kernel)) | {
                "__new__": _with_arrays,
                "_from_user": True,
                "__module__": self.cls.__module__,
                "__qualname__": f"{self.cls.__qualname__}.{name}",
            }
            base = namedtuple("Fields", fields)  # type: ignore[misc]
            setattr(self.cls, name, type(self.cls.__name__, (base,), members))
        return getattr(self.cls, name)(*fields.values())


def _with_arrays(cls: type[tuple[Any, ...]], *fields: object) -> tuple[Any, ...]:
    """A kernel that runs as Python is given memory views, but the user's code expects arrays."""
    return tuple.__new__(cls, (np.asarray(f) if isinstance(f, memoryview) else f for f in fields))
