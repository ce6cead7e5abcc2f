"""The entries that explain a board's marks."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rich.segment import Segment

from engine.arrays import NONE
from tui.render.boards.colours import CLEAR, Ink, style_of
from tui.render.boards.heatmap import Heatmap
from tui.render.palette import Colour, Palette
from tui.render.text import Line, centred, flowed, line

AGENT = "@"
_LISTED_FIRST = ("", "rows:", "columns:", "numbers", "≠", "!", AGENT)
_LISTED_LAST = ("close call", "wall", "start", "more", "zoom")


class Key(NamedTuple):
    """An entry of the legend."""

    sign: str
    meaning: str
    ink: int = Ink.TEXT
    fill: Colour = CLEAR
    ready: tuple[Segment, ...] = ()
    """An entry that is already drawn, such as a colour scale."""

    def drawn(self, palette: Palette, compact: bool) -> Line:
        if self.ready:
            return list(self.ready)
        padded = f" {self.sign} " if self.sign not in " █" else self.sign * 2
        sign = self.sign if self.fill == CLEAR or compact else padded
        meaning = f" {self.meaning}" if self.meaning else ""
        return line((sign, style_of(palette, self.ink, self.fill)), (meaning, palette.muted))


def mark_keys(heatmap: Heatmap) -> list[Key]:
    """Returns the entries for `Heatmap.mark`."""
    keys = [Key(AGENT, "agent", Ink.STRONG)] if heatmap.agent != NONE else []
    marks = heatmap.marks.items()
    return keys + [Key(mark, meaning, Ink.STRONG) for mark, (meaning, on) in marks if on.any()]


def legend_items(keys: Iterable[Key], palette: Palette, compact: bool = False) -> list[Line]:
    """Returns each entry once. What is hardest to guess comes first."""
    unique: dict[tuple[str, str, int], Key] = {}
    for key in keys:
        if key.fill != CLEAR:
            unique[key.sign, key.meaning, key.ink] = key
        elif key.ready or key.sign.strip():
            unique.setdefault((key.sign, key.meaning, key.ink), key)
    ordered = sorted(
        unique.values(),
        key=lambda key: (key.sign not in _LISTED_FIRST, key.meaning in _LISTED_LAST),
    )
    return [key.drawn(palette, compact) for key in ordered]


def legend_rows(
    keys: Sequence[Key], width: int, palette: Palette, room: float = math.inf
) -> list[Line]:
    """Returns a centred legend, set more tightly if that saves a row or it overflows `room`."""
    tight = legend_items(keys, palette, compact=True)
    rows = min(flowed(legend_items(keys, palette), width), flowed(tight, width), key=len)
    if len(rows) > room:
        rows = flowed(tight, width, gap=1)
    return centred(rows, width)
