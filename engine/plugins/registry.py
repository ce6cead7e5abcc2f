"""Adds the user's classes to the catalog."""

import re
import sys
from pathlib import Path
from typing import NamedTuple, TypeVar

from engine import catalog
from engine.algorithm import Algorithm
from engine.compiled.fingerprint import digest
from engine.errors import InputError
from engine.plugins.importing import was_imported
from engine.plugins.learner import user_learner
from engine.plugins.planner import user_planner
from engine.plugins.problem import user_problem
from engine.plugins.user_class import UserClass

_Class = TypeVar("_Class", bound=type)


class _Origin(NamedTuple):
    module: str
    version: str


_origins: dict[str, _Origin] = {}


def register(cls: _Class) -> _Class:
    """Makes a class available by name. Its methods say what it is.

    A learner has `learn`, and a planner `backup`. A problem has `outcomes`, or `reset` and `step`.
    """
    if not isinstance(cls, type):
        raise InputError("engine.register takes a class.")
    user = UserClass(cls)
    name = user.name
    if not re.fullmatch(r"[a-z][a-z0-9-]*", name):
        raise InputError(f"A name is made of letters, digits and hyphens, not {name!r}.")
    if name not in _origins and (name in catalog.ALGORITHMS or name in catalog.PROBLEMS):
        raise InputError(f'{name} is built in. Give {cls.__name__} another: name = "my-{name}".')
    if user.has("learn"):
        _add(user_learner(user))
    elif user.has("backup"):
        _add(user_planner(user))
    elif user.has("outcomes") or user.has("reset", "step"):
        catalog.add_problem(user_problem(user))
    else:
        raise InputError(
            f"{cls.__name__} needs a method learn (a learner), backup (a planner), "
            "or outcomes or else reset and step (a problem)."
        )
    file = Path(getattr(sys.modules.get(cls.__module__), "__file__", None) or "")
    _origins[name] = _Origin(cls.__module__, digest(file.read_bytes() if file.is_file() else b""))
    return cls


def _add(algorithm: Algorithm) -> None:
    catalog.ALGORITHMS[algorithm.name] = algorithm


def version_of(name: str) -> str:
    """Returns a digest of the file that defines an algorithm or problem, or "" if built in."""
    return _origins[name].version if name in _origins else ""


def defined_in_session(name: str) -> bool:
    """Whether an algorithm or problem comes from code that no other process can import."""
    return name in _origins and not was_imported(_origins[name].module)
