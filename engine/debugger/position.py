"""A position in a run, as it is shown and typed."""

import re
from typing import NamedTuple

from engine.errors import InputError
from engine.settings import Integer


class Position(NamedTuple):
    """A number of whole sweeps or episodes, plus some backups or moves into the next."""

    rounds: int = 0
    extra: int = 0

    def __str__(self) -> str:
        return f"{self.rounds}+{self.extra}" if self.extra else str(self.rounds)


END = Position(10**15)


def read_position(text: str) -> Position:
    if text.strip().lower() == "end":
        return END
    try:
        parts = re.split(r"(?<![eE])\+", text, maxsplit=1)
        return Position(*(Integer(0, END.rounds)(part.strip()) for part in parts))
    except InputError:
        raise InputError(
            f"{text!r} is not a position in a run. Give a number, such as 12, or end."
        ) from None
