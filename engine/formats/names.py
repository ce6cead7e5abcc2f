"""Names of states and actions: as they are kept, and as they are found when typed."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cached_property
from itertools import islice

from engine.errors import unknown
from engine.formats.text import printable

_MOST_COMPARED = 20_000
"""Names searched for a suggestion, which costs some microseconds each."""
_ZERO_FRACTION = re.compile(r"(-?\d+)[.,]0{1,2}")


def clean(text: str) -> str:
    """A name without padding or control characters, its accents composed."""
    return printable(unicodedata.normalize("NFC", " ".join(text.split())))


def loose(name: str) -> str:
    """What spellings of a name share that differ only in case, or as 3 and 3.0 do."""
    whole = _ZERO_FRACTION.fullmatch(name)
    return whole[1] if whole else name.casefold()


class NameIndex:
    """Finds a name as it is spelled or, if that leaves no doubt, as it is loosely spelled."""

    def __init__(self, kind: str, names: Sequence[str]) -> None:
        self._kind = kind
        self._names = names

    def __call__(self, text: str) -> int:
        name = clean(text)
        if name in self._exact:
            return self._exact[name]
        if (number := self._loose.get(loose(name))) is not None:
            return number
        raise unknown(self._kind, name[:100], islice(self._exact, _MOST_COMPARED))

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
