"""A table of a study file, which knows its position, so that an error can name its line."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from engine.errors import InputError, unknown
from engine.files import Source
from engine.formats.text import NumberedLine, fault, line_of_key, lines_of
from engine.settings import as_text, read_value
from engine.typed_text import number_or_nan, printable

_Value = TypeVar("_Value")
_MAX_RANGE = 10_000


class _Placed(InputError):
    """An error whose message already names the file and line."""


def key_name(key: str) -> str:
    """Keys are the flags' names, so `initial-q` and `initial_q` are one."""
    return key.strip().lstrip("-").lower().replace("-", "_")


@dataclass(frozen=True, eq=False)
class TomlTable:
    written: Mapping[str, Any]
    source: Source | None = None
    """None for a table that was not read from a file."""
    line: int = 0

    @cached_property
    def entries(self) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        for key, value in self.written.items():
            if key_name(key) in entries:
                raise self.fault(key, f"{key_name(key)} is set twice")
            entries[key_name(key)] = value
        return entries

    def __contains__(self, key: str) -> bool:
        return key in self.entries

    def allow(self, keys: Iterable[str]) -> None:
        keys = list(keys)
        for key in self.entries:
            if key not in keys:
                raise self.fault(key, unknown("key", key, keys))

    def texts(self, key: str) -> tuple[str, ...]:
        """One value or a list of them, each as it would be typed. Empty if the key is absent."""
        values = self.entries.get(key, ())
        if values == []:
            raise self.fault(key, f"the list for {key} is empty")
        listed = values if isinstance(values, list | tuple) else [values]
        with self.blaming(key):
            texts = [text for value in listed for text in _expanded(as_text(value).strip())]
        return tuple(dict.fromkeys(texts))

    def values(self, key: str, parse: Callable[[str], _Value]) -> tuple[_Value, ...]:
        with self.blaming(key):
            return tuple(read_value(key, parse, text) for text in self.texts(key))

    def value(self, key: str, parse: Callable[[str], _Value], default: _Value) -> _Value:
        if isinstance(self.entries.get(key), list | dict):
            raise self.fault(key, f"{key} takes one value")
        return next(iter(self.values(key, parse)), default)

    def prose(self, key: str, default: str = "") -> str:
        return self.value(key, lambda text: printable(" ".join(text.split())), default)

    def table(self, key: str) -> "TomlTable":
        if not isinstance(entries := self.entries.get(key, {}), dict):
            raise self.fault(key, f"{key} must be a table, such as [{key}] or {key} = {{ a = 1 }}")
        return TomlTable(entries, self.source, self._line_of(key) or self.line)

    def tables(self, key: str, short_for: str = "") -> list["TomlTable"]:
        """A list of tables. Where `short_for` names a key, a word stands for a table of that."""
        entries = self.entries.get(key, [])
        header = re.compile(rf"\[\[\s*(\w+\.)?{key}\s*\]\]", re.I)
        headers = [line.number for line in self._lines if header.match(line.text)]
        tables = []
        for number, entry in enumerate(entries if isinstance(entries, list) else [entries]):
            if short_for and isinstance(entry, str):
                entry = {short_for: entry}
            if not isinstance(entry, dict):
                raise self.fault(key, f"each entry of {key} must be a table")
            line = headers[number] if number < len(headers) else self._line_of(key)
            tables.append(TomlTable(entry, self.source, line or self.line))
        return tables

    def fault(self, key: str | None, cause: object) -> InputError:
        if self.source is None:
            return _Placed(str(cause))
        line = (key and self._line_of(key)) or self.line
        return _Placed(str(fault(self.source, line or None, cause)))

    @contextmanager
    def blaming(self, key: str | None) -> Iterator[None]:
        try:
            yield
        except _Placed:
            raise
        except InputError as error:
            raise self.fault(key, error) from None

    @cached_property
    def _lines(self) -> list[NumberedLine]:
        """The table's lines, from its first up to the next experiment or claim."""
        if not self.source:
            return []
        lines: list[NumberedLine] = []
        for line in lines_of(self.source):
            beyond = self.line and line.number > self.line
            if beyond and re.match(r"\[\[\s*(experiment|claim)\s*\]\]", line.text, re.I):
                break
            if line.number >= self.line and not line.text.startswith("#"):
                lines.append(line)
        return lines

    def _line_of(self, key: str) -> int | None:
        return line_of_key(self._lines, key_name(key))


def _expanded(text: str) -> list[str]:
    """Returns the values of a range such as `0.1..0.9 by 0.2`. Any other text is one value."""
    if not (match := re.fullmatch(r"(\S+?)\s*\.\.\s*(\S+)\s+by\s+(\S+)", text)):
        return [text]
    first, last, step = map(number_or_nan, match.groups())
    if not (step and abs((last - first) / step) < _MAX_RANGE):
        raise InputError(f"{text} must be three numbers that give at most {_MAX_RANGE:,} values")
    step = math.copysign(step, last - first)
    # Rounding at twelve decimals makes 0.1 + 0.2 the 0.3 that was meant.
    values = (first + n * step for n in range(int((last - first) / step + 1e-9) + 1))
    return [f"{round(value, 12) + 0:.12g}" for value in values]
