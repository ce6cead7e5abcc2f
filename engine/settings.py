"""A setting is declared once. Flags, forms, study files and their checks all come from it."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

from engine.errors import InputError, unknown

_Value = TypeVar("_Value")

Values: TypeAlias = Mapping[str, Any]
"""Settings by name, each as its parser returned it."""


@dataclass(frozen=True)
class Setting:
    """`parse` turns text into the value, or raises `InputError` with what it must be."""

    name: str
    parse: Callable[[str], Any]
    default: str
    help: str

    def read(self, text: str) -> Any:
        return read_value(self.name, self.parse, text)


def read_value(name: str, parse: Callable[[str], _Value], text: str) -> _Value:
    """Parses a value, and adds the setting's name to any error."""
    try:
        return parse(text.strip())
    except InputError as error:
        raise InputError(f"{name} cannot be {text!r}: {error}") from None


@dataclass(frozen=True)
class Number:
    """A finite number within closed limits."""

    low: float = -1e12
    high: float = 1e12

    def __call__(self, text: str) -> float:
        value = _number(text)
        if self.low == self.high != value:
            raise InputError(f"it must be {self.low:g}.")
        if not self.low <= value <= self.high:
            raise InputError(f"it must be a number from {self.low:g} to {self.high:g}.")
        return value


@dataclass(frozen=True)
class Integer:
    """A whole number within closed limits. 1e6, 1_000_000, 1,000,000 and 1M are all a million."""

    low: int
    high: int

    def __call__(self, text: str) -> int:
        first, *thousands = text.split(",")
        digits = first + "".join(thousands) if all(len(t) == 3 for t in thousands) else text
        scale = {"k": 1e3, "m": 1e6}.get(digits[-1:].lower())
        value = round(_number(digits[:-1]) * scale, 6) if scale else _number(digits)
        if not (self.low <= value <= self.high and value.is_integer()):
            raise InputError(f"it must be a whole number from {self.low:,} to {self.high:,}.")
        return int(value)


@dataclass(frozen=True)
class Choice:
    """One of a few words."""

    options: tuple[str, ...]

    def __call__(self, text: str) -> str:
        for option in self.options:
            if option.lower() == text.lower():
                return option
        raise InputError(f"it must be {', '.join(self.options[:-1])} or {self.options[-1]}.")


@dataclass(frozen=True)
class OrNone:
    """The word `none`, or else what `parse` accepts."""

    parse: Callable[[str], Any]

    def __call__(self, text: str) -> Any:
        return None if text.lower() == "none" else self.parse(text)


@dataclass(frozen=True)
class OrAuto:
    """The word `auto`, which is read as None, or else what `parse` accepts."""

    parse: Callable[[str], Any]

    def __call__(self, text: str) -> Any:
        return None if text.lower() == "auto" else self.parse(text)


def switch(text: str) -> bool:
    """Parses yes or no, in any usual spelling."""
    if text.lower() in ("true", "yes", "on", "1"):
        return True
    if text.lower() in ("false", "no", "off", "0"):
        return False
    raise InputError("it must be yes or no.")


def as_text(value: object) -> str:
    """Returns a value from Python or TOML as a user would type it."""
    if isinstance(value, bool):
        return "true" if value else "false"
    return "none" if value is None else str(value)


def defaults_of(settings: Iterable[Setting]) -> dict[str, str]:
    return {setting.name: setting.default for setting in settings}


def resolve(settings: Iterable[Setting], given: Mapping[str, str], owner: str) -> dict[str, Any]:
    """Returns the parsed value of every setting, using the default where none is given."""
    by_name = {setting.name: setting for setting in settings}
    for name in given:
        if name not in by_name:
            raise unknown(f"{owner} setting", name, by_name)
    return {name: s.read(given.get(name, s.default)) for name, s in by_name.items()}


def read_pairs(words: Iterable[str]) -> dict[str, str]:
    """Parses settings that are typed as KEY=VALUE."""
    pairs = {}
    for word in words:
        name, equals, text = word.partition("=")
        if not (equals and name.strip()):
            raise InputError(f"A setting is written KEY=VALUE, such as slip=0.1, not {word!r}.")
        pairs[name.strip()] = text.strip()
    return pairs


def _number(text: str) -> float:
    """Returns NaN if the text is not a number, so that every check of limits fails."""
    try:
        return float(text.replace("−", "-"))
    except ValueError:
        return math.nan
