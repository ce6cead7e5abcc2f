"""Normalising, numbering and looking up the names of states and actions."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from engine.arrays import Ints
from engine.errors import InputError, unknown
from engine.typed_text import printable

_MAX_COMPARED = 20_000
"""The most names to search for a suggestion. Each takes a few microseconds."""
_MAX_LISTED = 5
_ID = re.compile(r"-?\d{1,18}")
_EXPONENT = re.compile(r"-?\d(\.\d+)?[eE]\+0\d")
_ZERO_FRACTION = re.compile(r"(-?\d+)[.,]0{1,2}")


def clean(text: str) -> str:
    """Returns a name with its spaces trimmed, control characters escaped and accents composed."""
    return printable(unicodedata.normalize("NFC", " ".join(text.split())))


def as_whole(name: str) -> str:
    """Writes 3.0 and 3E+00 as 3, since a table of numbers is often saved as floats throughout."""
    if _EXPONENT.fullmatch(name) and float(name).is_integer():
        return str(int(float(name)))
    return whole[1] if (whole := _ZERO_FRACTION.fullmatch(name)) else name


def loose(name: str) -> str:
    """Returns a key that is the same for Hot, hot and hot., and for 3, 3.0 and 3E+00."""
    if name.isascii() and name.isdecimal():
        return name
    return unicodedata.normalize("NFKC", as_whole(name)).casefold().removesuffix(".")


def listed(names: Sequence[str], chosen: Sequence[int] | np.ndarray) -> str:
    """Lists the first few of the chosen names, for a message."""
    first = ", ".join(names[number] for number in chosen[:_MAX_LISTED])
    more = len(chosen) - _MAX_LISTED
    return f"{first} and {more:,} more" if more > 0 else first


class Numbering(NamedTuple):
    names: Sequence[str]
    final: Ints
    """For each spelling, the number of its name."""


class Spellings(dict[str, int]):
    """Numbers each new spelling as it is looked up."""

    def __init__(self, kind: str) -> None:
        self._kind = kind

    def __missing__(self, text: str) -> int:
        if not text.strip():
            raise InputError(f"the {self._kind} has no name")
        return self.setdefault(text, len(self))

    def numbering(self, same: Callable[[str], str] = str) -> Numbering:
        """Numbers the names, merging spellings to which `same` gives the same key.

        Names that are all integers are sorted. Others keep the order in which they first appeared.
        """
        spellings = [*map(clean, self)]
        keys = [*map(same, spellings)]
        first = dict(zip(reversed(keys), reversed(spellings), strict=True))
        order = [*dict.fromkeys(keys)]
        if all(map(_ID.fullmatch, order)):
            order.sort(key=int)
        numbers = {key: number for number, key in enumerate(order)}
        final = np.array([numbers[key] for key in keys], np.int32)
        return Numbering([first[key] for key in order], final)

    def notes(self, numbering: Numbering) -> list[str]:
        """Returns a sentence on each of the first few spellings that a numbering has merged."""
        if len(self) == len(numbering.names):
            return []
        pairs = zip(map(clean, self), (numbering.names[n] for n in numbering.final), strict=True)
        differing = (f"{typed} is read as {name}." for typed, name in pairs if typed != name)
        return [*islice(differing, 3)]


class NameIndex:
    """Finds a name's number by its exact spelling, or else by an unambiguous loose one."""

    def __init__(self, kind: str, names: Sequence[str]) -> None:
        self._kind = kind
        self._names = names

    def __call__(self, text: str) -> int:
        if (number := self.get(text)) is None:
            raise self.unknown(text)
        return number

    def unknown(self, text: str) -> InputError:
        return unknown(self._kind, clean(text)[:100], islice(self._exact, _MAX_COMPARED))

    def exactly(self, text: str) -> int | None:
        return self._exact.get(clean(text))

    def get(self, text: str) -> int | None:
        name = clean(text)
        return self._exact[name] if name in self._exact else self._loose.get(loose(name))

    @cached_property
    def _exact(self) -> dict[str, int]:
        return {clean(printable(name)): number for number, name in enumerate(self._names)}

    @cached_property
    def _loose(self) -> dict[str, int | None]:
        numbers: dict[str, int | None] = {}
        for name, number in self._exact.items():
            key = loose(name)
            numbers[key] = None if key in numbers else number
        return numbers
