"""The options of a list, and which of them match what has been typed."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

_Offered = TypeVar("_Offered", covariant=True)
_Answer = TypeVar("_Answer")

_NUMBERED = re.compile(r"(.*\D)(\d+)")
_MIN_FAMILY = 5


@dataclass(frozen=True)
class Option(Generic[_Offered]):
    name: str
    summary: str
    answer: _Offered
    group: str = ""
    """The heading that it is listed under. Options of one group must be neighbours."""
    synonyms: str = ""
    """Other words that find it."""


@dataclass(frozen=True)
class OptionFamily:
    """One row for many options, such as stick-on-N. Choosing it lists them."""

    prefix: str
    summary: str
    group: str

    @property
    def name(self) -> str:
        return f"{self.prefix}N"


def matching(options: Sequence[Option[_Answer]], text: str) -> list[Option[_Answer]]:
    """Returns the options that have every word, the closest first, with each group together."""
    if not (wanted := text.lower().strip()):
        return list(options)

    def distance(option: Option[_Answer]) -> tuple[bool, ...]:
        name, synonyms = option.name.lower(), option.synonyms.lower()
        exact = name == wanted, wanted in synonyms.split(), name.startswith(wanted)
        return tuple(not each for each in (*exact, wanted in name, wanted in synonyms))

    def has_every_word(option: Option[_Answer]) -> bool:
        words = f"{option.name} {option.summary} {option.synonyms} {option.group}".lower()
        return all(word in words for word in wanted.split())

    found = sorted(filter(has_every_word, options), key=distance)
    groups = list(dict.fromkeys(option.group for option in found))
    return sorted(found, key=lambda option: groups.index(option.group))


def in_families(
    options: Sequence[Option[_Answer]], text: str
) -> list[Option[_Answer] | OptionFamily]:
    """Folds options that differ only in a final number, unless their prefix has been typed."""
    numbered = [_NUMBERED.fullmatch(option.name) for option in options]
    kinds = [m and (m[1], o.summary, o.group) for m, o in zip(numbered, options, strict=True)]
    sizes = Counter(kinds)
    rows: list[Option[_Answer] | OptionFamily] = []
    for option, kind in zip(options, kinds, strict=True):
        if not kind or sizes[kind] < _MIN_FAMILY or text.startswith(kind[0]):
            rows.append(option)
            continue
        numbers = [int(m[2]) for m in numbered if m and m[1] == kind[0]]
        summary = f"{option.summary} N is from {min(numbers)} to {max(numbers)}.".strip()
        if (family := OptionFamily(kind[0], summary, option.group)) not in rows:
            rows.append(family)
    return rows
