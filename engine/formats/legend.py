"""What each symbol of a map stands for, written as 0=wall,1=free,2=start,3=goal."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from engine.errors import InputError

LEGEND = "legend"
"""The name of the setting."""

_ENTRY = re.compile(r"(\S|space)[=:](\w+)")


@dataclass(frozen=True)
class Legend:
    """Parses a legend into a meaning for each of a file's symbols. Several may mean the same."""

    symbols: Mapping[str, str]
    """The map symbol for each word of a legend."""
    required: tuple[str, ...]
    """The words that every legend must use."""
    hint: str
    """Advice that is added to the error for an unknown word."""

    def __call__(self, text: str) -> dict[str, str]:
        words: dict[str, str] = {}
        for entry in re.findall(r"[^,;\s]+", re.sub(r"\s*([=:])\s*", r"\1", text.lower())):
            if not (match := _ENTRY.fullmatch(entry)):
                raise InputError(f"each entry is a symbol and a word, as in 1=wall, not {entry!r}.")
            symbol, word = " " if match[1] == "space" else match[1].upper(), match[2]
            if word not in self.symbols:
                raise InputError(f"{word!r} is not one of {', '.join(self.symbols)}. {self.hint}")
            if words.setdefault(symbol, word) != word:
                raise InputError(f"{symbol} cannot be both {words[symbol]} and {word}.")
        for word in self.required:
            if word not in words.values():
                raise InputError(f"it must say which symbol is the {word}.")
        return {symbol: self.symbols[word] for symbol, word in words.items()}
