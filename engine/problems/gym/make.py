"""Finds and makes Gymnasium environments, and turns their exceptions into messages."""

import ast
import importlib.util
import inspect
import re
import sys
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib.machinery import PathFinder
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from engine.errors import InputError, unknown
from engine.problems.gym.isolation import repeatable
from engine.problems.gym.signatures import signature
from engine.settings import read_value, switch
from engine.typed_text import number, printable

if TYPE_CHECKING:
    import gymnasium
    from gymnasium.envs.registration import EnvSpec

Env: TypeAlias = "gymnasium.Env[Any, Any]"

PREFIX = "gym:"
RESET_OPTIONS = "reset_options"
FAILURES = (Exception, SystemExit)
"""The exceptions to catch from an environment's code. Ctrl+C is not one of them."""

_MAX_CAUSE_LENGTH = 300
_WITHHELD = {
    "max_episode_steps": "Set time_limit in place of max_episode_steps.",
    "render_mode": "render_mode cannot be set: mdp-tui draws its own pictures.",
}


def failure(name: str, doing: str, error: BaseException) -> InputError:
    """Returns the error to show for an environment's exception, beginning with its name."""
    return InputError(printable(name + _told(doing, error).removeprefix(f": {name}")))


def _told(doing: str, error: BaseException) -> str:
    from gymnasium.error import DependencyNotInstalled

    if isinstance(error, InputError):
        return f": {error}"
    said = " ".join(str(error).partition(" was raised from the environment creator")[0].split())
    cause = said if len(said) <= _MAX_CAUSE_LENGTH else said[:_MAX_CAUSE_LENGTH] + "…"
    if isinstance(error, ModuleNotFoundError | DependencyNotInstalled):
        return f" needs a package that is not installed: {cause}"
    raised = f" raised {type(error).__name__} while {doing}"
    return f"{raised}: {cause}" if cause else f"{raised}."


@contextmanager
def guarded(name: str, doing: str) -> Iterator[None]:
    """Run foreign code repeatably, with its warnings silenced and its errors explained."""
    try:
        with repeatable(), warnings.catch_warnings(action="ignore"):
            yield
    except FAILURES as error:
        raise failure(name, doing, error) from error


def find_spec(name: str, modules: Collection[str]) -> "EnvSpec":
    """Returns the registry entry of `gym:ID`, or of `gym:module:Id` if the module is allowed."""
    import gymnasium
    from gymnasium.envs.registration import EnvSpec

    module, _, wanted = name.removeprefix(PREFIX).rpartition(":")
    if module and module not in modules:
        raise InputError(
            printable(
                f"{name} would run the code in {module}. To allow it, pass --import {module}."
            )
        )
    member = getattr(_imported(name, module), wanted, None) if module else None
    if wanted in gymnasium.registry:
        return gymnasium.registry[wanted]
    if inspect.isclass(member) and issubclass(member, gymnasium.Env):
        return EnvSpec(wanted, entry_point=f"{module}:{wanted}")
    return _latest(wanted, gymnasium.registry)


def is_stock(spec: "EnvSpec") -> bool:
    """Whether it makes one of Gymnasium's own environments, and wraps nothing around it."""
    entry = spec.entry_point
    own = isinstance(entry, str) and entry.startswith("gymnasium.envs.")
    return own and not spec.additional_wrappers


def stock_definition(name: str) -> str | None:
    """Returns the definition of `gym:ID` if it is Gymnasium's own, whose code cannot change."""
    if name.count(":") > 1:
        return None
    spec = find_spec(name, ())
    return repr(spec) if is_stock(spec) else None


def _imported(name: str, module: str) -> object:
    with guarded(name, f"importing {module}"):
        look_here_for(module)
        return importlib.import_module(module)


def look_here_for(module: str) -> None:
    """An installed command, unlike `python`, does not look for modules in the current folder.

    It is added only if it holds this one, or else a library's imports could run its files.
    """
    importlib.invalidate_caches()
    package, here = module.partition(".")[0], str(Path.cwd())
    installed = package in sys.modules or importlib.util.find_spec(package)
    if not installed and PathFinder.find_spec(package, [here]):
        sys.path.append(here)


def _latest(wanted: str, registry: Mapping[str, "EnvSpec"]) -> "EnvSpec":
    """An id without a version means the newest, as in Gymnasium."""
    family, _, version = wanted.partition("-v")
    versions = [spec for spec in registry.values() if spec.id.partition("-v")[0] == family]
    if latest := max(versions, key=lambda spec: spec.version or 0, default=None):
        if wanted == family:
            return latest
        if version.isdecimal() and len(version) < 9 and int(version) < (latest.version or 0):
            raise InputError(f"Gymnasium has retired {wanted}. Use {PREFIX}{latest.id}.")
    raise unknown("Gymnasium environment", wanted, registry)


def read_options(name: str, spec: "EnvSpec", given: Mapping[str, str]) -> dict[str, Any]:
    """Parses settings as an environment's keyword arguments, with the types of their defaults."""
    from gymnasium.envs.registration import load_env_creator

    for key in sorted(given.keys() & _WITHHELD):
        raise InputError(_WITHHELD[key])
    with guarded(name, "loading"):
        entry: Any = spec.entry_point
        parameters = signature(entry if callable(entry) else load_env_creator(entry))
    usual = {key: parameter.default for key, parameter in parameters.parameters.items()}
    if not any(p.kind is p.VAR_KEYWORD for p in parameters.parameters.values()):
        for key in sorted(given.keys() - usual):
            known = [*sorted(usual.keys() - _WITHHELD), RESET_OPTIONS, "time_limit"]
            raise unknown(f"{name} setting", key, known)
    parsers: dict[type, Callable[[str], Any]] = {
        bool: switch,
        float: lambda text: number(text, "value"),
        str: _word,
    }
    return {
        key: read_value(key, parsers.get(type(usual.get(key)), _literal), text)
        for key, text in given.items()
    }


def read_reset_options(spec: "EnvSpec", text: str) -> dict[str, Any]:
    """Returns what `reset` is given as its `options`.

    Only the keys of Gymnasium's own environments are checked. Any other may read a key in a rare
    episode, so no trial can show that it is unused.
    """
    if not is_stock(spec):
        return _dictionary(text)
    entry = str(spec.entry_point)
    if ".classic_control." not in entry:
        raise InputError(f"{spec.id} takes no {RESET_OPTIONS}.")
    known = ("x_init", "y_init") if ".pendulum:" in entry else ("low", "high")
    options = _dictionary(text)
    for key in options:
        if key not in known:
            raise unknown(f"{spec.id} reset option", str(key), known)
    return options


def _dictionary(text: str) -> dict[str, Any]:
    """Parses a dictionary, or `start=0,goal=4`."""
    options = _literal(re.sub(r"\b(true|false)\b", lambda flag: flag[1].capitalize(), text))
    if isinstance(options, dict):
        return options
    before, *parts = re.split(r"(?:^|,)\s*(\w+)\s*=\s*", text)
    if before or not parts:
        raise InputError(f"{RESET_OPTIONS} must be like start=0,goal=4, or a dictionary.")
    return dict(zip(parts[::2], map(_literal, parts[1::2]), strict=True))


def _word(text: str) -> str | None:
    return None if text.lower() == "none" else text


def _literal(text: str) -> Any:
    """Parses a Python literal, such as a number or a list. Anything else stays text."""
    try:
        with warnings.catch_warnings(action="ignore"):
            named = text.lower() in ("true", "false", "none")
            return ast.literal_eval(text.capitalize() if named else text)
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return text


def make(name: str, spec: "EnvSpec", options: Mapping[str, Any]) -> Env:
    """Makes an environment without Gymnasium's slow checks or its time limit, which runs keep."""
    import gymnasium
    from gymnasium.envs.registration import load_env_creator

    with guarded(name, "starting"):
        bare = replace(spec, max_episode_steps=None, order_enforce=False, disable_env_checker=True)
        if isinstance(spec.entry_point, str) and not is_stock(spec):
            # Gymnasium cannot make a wrapper's class, whose `metadata` is a property.
            creator = load_env_creator(spec.entry_point)
            if inspect.isclass(creator) and issubclass(creator, gymnasium.Wrapper):
                bare.entry_point = partial(creator)
        return gymnasium.make(bare, **options)
