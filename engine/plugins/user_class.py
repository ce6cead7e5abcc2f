"""What is read from any class of the user's: its name, its settings, and an instance to run."""

import inspect
import linecache
import re
from collections import namedtuple
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from types import CodeType
from typing import Any

import numpy as np

from engine.algorithm import Algorithm
from engine.compiled import is_kernel
from engine.errors import InputError
from engine.learners.schedule import FIXED, Rate, Schedule
from engine.plugins.errors import explained
from engine.plugins.generators import OwnGenerators
from engine.problem import Problem
from engine.problems.gym.signatures import signature
from engine.settings import Integer, Number, Setting, Values, as_text, defaults_of, resolve, switch

_PARSERS: dict[type, Any] = {
    bool: switch,
    int: Integer(-(10**12), 10**12),
    float: Number(),
    str: str,
}
_SIZES = ("states", "actions")
"""The arguments through which an algorithm's `__init__` may ask for the problem's size."""
_USUAL_RATE = "0.1"
"""For an `alpha` or `epsilon` that `__init__` takes without a default."""


class _FixedRate(Rate):
    """A rate that `__init__` takes. It is given once, so it cannot follow a schedule."""

    def __call__(self, text: str) -> Schedule:
        if (rate := super().__call__(text)).kind != FIXED:
            raise InputError("your class's __init__ takes it, so it must be one number.")
        return rate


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
        parameters = signature(self.cls).parameters.values()
        return {p.name: p.default for p in parameters if p.kind < p.VAR_KEYWORD}

    def has(self, *members: str) -> bool:
        return all(hasattr(self.cls, member) for member in members)

    def takes(self, argument: str) -> bool:
        return argument in self._defaults()

    def check_methods(self, **hooks: str) -> None:
        """Checks the methods that the engine calls, given with their arguments.

        Any other public method is refused if nothing calls it, since it would be ignored.
        """
        for name, arguments in hooks.items():
            try:
                if self.has(name):
                    signature(getattr(self.cls, name)).bind("self", *arguments.split(", "))
            except TypeError:
                message = f"{self.cls.__name__}.{name} must take (self, {arguments})."
                raise InputError(message) from None
        for name, method in inspect.getmembers(self.cls, inspect.isfunction):
            is_own = method.__module__ == self.cls.__module__
            if is_own and not (name.startswith("_") or name in hooks or self.uses(name)):
                raise InputError(
                    f"{self.cls.__name__}.{name} would never be called: the engine calls only "
                    f"{' and '.join(hooks)}. Call it from there, or rename it _{name}."
                )

    def uses(self, attribute: str) -> bool:
        """Whether the class's methods, or the rest of their files, name an attribute."""
        codes = [method.__code__ for _, method in inspect.getmembers(self.cls, inspect.isfunction)]
        if any(attribute in _names_in(code) for code in codes):
            return True
        files = {code.co_filename for code in codes}
        lines = (line.partition("#")[0] for file in files for line in linecache.getlines(file))
        return any(re.search(rf"""\.{attribute}\b|["']{attribute}["']""", line) for line in lines)

    @property
    def kernels_draw(self) -> bool:
        """Whether its kernels, or those beside it, name `random` or `np.random`."""
        methods = [method for _, method in inspect.getmembers(self.cls, is_kernel)]
        beside = [each for m in methods for each in m.__globals__.values() if is_kernel(each)]
        return any("random" in _names_in(each.__code__) for each in (*methods, *beside))

    def compiles(self, method: str) -> bool:
        return is_kernel(getattr(self.cls, method))

    def create(self, settings: Values, *sizes: int) -> Any:
        """Returns an instance. An algorithm is given the problem's sizes, and has the run's γ."""
        instance = self._instance(settings, *sizes)
        if sizes and self._fixed_gamma(instance) not in (None, settings["gamma"]):
            instance.gamma = settings["gamma"]
        return instance

    def _instance(self, settings: Values, *sizes: int) -> Any:
        given = {**settings, **dict(zip(_SIZES, sizes, strict=False))}
        arguments = {name: given[name] for name in self._defaults() if name in given}
        rates = {name: v.first for name, v in arguments.items() if isinstance(v, Schedule)}
        return self.cls(**arguments | rates)

    def _fixed_gamma(self, instance: object) -> float | None:
        """Returns the `gamma` that an algorithm sets itself, if it does not take one."""
        gamma = None if self.takes("gamma") else getattr(instance, "gamma", None)
        return gamma if isinstance(gamma, int | float) else None

    def with_own_settings(self, algorithm: Algorithm) -> Algorithm:
        """Adds the class's settings, and its defaults for those that the algorithm has."""
        own = {setting.name: setting for setting in self.settings}
        shared = [self._as_argument(s) if self.takes(s.name) else s for s in algorithm.settings]
        defaults = {s.name: _USUAL_RATE for s in shared if isinstance(s.parse, _FixedRate)}
        defaults |= {s.name: own.pop(s.name).default for s in shared if s.name in own}
        # A default that a problem suggests for a built-in setting is not for one of the same name.
        defaults |= defaults_of(own.values())
        settings = (
            *(replace(s, default=defaults.get(s.name, s.default)) for s in shared),
            *own.values(),
        )

        @lru_cache(maxsize=1)
        def needs(problem: Problem) -> Mapping[str, str]:
            # Only an instance shows a `gamma` that is set on `self`.
            values = resolve(settings, {}, self.name)
            with explained(self.file), OwnGenerators(0).in_use():
                instance = self._instance(values, problem.choices.states, len(problem.action_names))
            gamma = self._fixed_gamma(instance)
            found = {} if gamma is None else {"gamma": as_text(gamma)}
            return {**algorithm.needs(problem), **defaults, **found}

        return replace(algorithm, settings=settings, needs=needs)

    def _as_argument(self, setting: Setting) -> Setting:
        if isinstance(setting.parse, Rate):
            return replace(setting, parse=_FixedRate(setting.parse.high))
        return setting

    def for_kernels(self, instance: object) -> Any:
        """Returns a named tuple with the instance's numbers, arrays and kernel methods."""
        kinds = (int, float, np.generic, np.ndarray)
        fields = {
            name: value
            for name, value in inspect.getmembers(instance, lambda v: isinstance(v, kinds))
            if not name.startswith("_")
        }
        # It is kept on the class, where pickle and the cache of compiled code can find it by name.
        name = "_".join(("_compiled", *fields))
        if name not in vars(self.cls):
            kernels = inspect.getmembers(self.cls, is_kernel)
            members = {each: inspect.getattr_static(self.cls, each) for each, _ in kernels} | {
                "__new__": _with_arrays,
                "_from_user": True,
                "__module__": self.cls.__module__,
                "__qualname__": f"{self.cls.__qualname__}.{name}",
            }
            base = namedtuple("Fields", fields)  # type: ignore[misc]
            setattr(self.cls, name, type(self.cls.__name__, (base,), members))
        return getattr(self.cls, name)(*fields.values())


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names_in(inner)


def _with_arrays(cls: type[tuple[Any, ...]], *fields: object) -> tuple[Any, ...]:
    """Returns the tuple with arrays in place of the memory views that uncompiled kernels get."""
    return tuple.__new__(cls, (np.asarray(f) if isinstance(f, memoryview) else f for f in fields))
