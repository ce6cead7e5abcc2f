"""The entries that explain a board's marks."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rich.segment import Segment

from engine.arrays import NONE
from tui.render.boards.colours import CLEAR, Ink, style_of
from tui.render.boards.heatmap import Heatmap
from tui.render.palette import Colour, Palette
from tui.render.text import Line, centred, flowed, heading, line

AGENT = "@"
_LISTED_FIRST = ("", "rows:", "columns:", "numbers", "≠", "!", AGENT)
_LISTED_LAST = ("close call", "wall", "start", "more", "zoom")


class LegendEntry(NamedTuple):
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


def heading_with_scale(
    title: str, scale: Line | None, width: int, palette: Palette
) -> tuple[Line, list[LegendEntry]]:
    """Returns a board's heading, and an entry for the colour scale if that has no room there."""
    top = heading(title, width, palette, scale)
    return top, [LegendEntry("", "", ready=tuple(scale))] if scale and top[-1] != scale[-1] else []


def mark_entries(heatmap: Heatmap) -> list[LegendEntry]:
    """Returns the entries for `Heatmap.mark`."""
    entries = [LegendEntry(AGENT, "agent", Ink.STRONG)] if heatmap.agent != NONE else []
    marks = heatmap.marks.items()
    return entries + [
        LegendEntry(mark, meaning, Ink.STRONG) for mark, (meaning, on) in marks if on.any()
    ]


def legend_items(
    entries: Iterable[LegendEntry], palette: Palette, compact: bool = False
) -> list[Line]:
    """Returns each entry once. What is hardest to guess comes first."""
    unique: dict[tuple[str, str, int], LegendEntry] = {}
    for entry in entries:
        if entry.fill != CLEAR:
            unique[entry.sign, entry.meaning, entry.ink] = entry
        elif entry.ready or entry.sign.strip():
            unique.setdefault((entry.sign, entry.meaning, entry.ink), entry)
    ordered = sorted(
        unique.values(),
        key=lambda entry: (entry.sign not in _LISTED_FIRST, entry.meaning in _LISTED_LAST),
    )
    return [entry.drawn(palette, compact) for entry in ordered]


def legend_rows(
    entries: Sequence[LegendEntry], width: int, palette: Palette, room: float = math.inf
) -> list[Line]:
    """Returns a centred legend, set more tightly if that saves a row or it overflows `room`."""
    tight = legend_items(entries, palette, compact=True)
    rows = min(flowed(legend_items(entries, palette), width), flowed(tight, width), key=len)
    if len(rows) > room:
        rows = flowed(tight, width, gap=1)
    return centred(rows, width)
