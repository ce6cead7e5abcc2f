"""The entries that explain a board's marks."""

from collections.abc import Iterable
from typing import NamedTuple

from engine.arrays import NONE
from tui.render.boards.colours import CLEAR, Ink, style_of
from tui.render.boards.heatmap import Heatmap
from tui.render.palette import Colour, Palette
from tui.render.text import Line, centred, flowed, line

AGENT = "@"
_LISTED_FIRST = ("numbers", "≠", "!")
_LISTED_LAST = ("wall", "start")


class Key(NamedTuple):
    """An entry of the legend."""

    sign: str
    meaning: str
    ink: int = Ink.TEXT
    fill: Colour = CLEAR

    def drawn(self, palette: Palette) -> Line:
        padded = f" {self.sign} " if self.sign not in " █" else self.sign * 2
        sign = self.sign if self.fill == CLEAR else padded
        meaning = f" {self.meaning}" if self.meaning else ""
        return line((sign, style_of(palette, self.ink, self.fill)), (meaning, palette.muted))


def mark_keys(heatmap: Heatmap) -> list[Key]:
    """Returns the entries for `Heatmap.mark`."""
    keys = [Key(AGENT, "agent", Ink.STRONG)] if heatmap.agent != NONE else []
    marks = heatmap.marks.items()
    return keys + [Key(mark, meaning, Ink.STRONG) for mark, (meaning, on) in marks if on.any()]


def legend_items(keys: Iterable[Key], palette: Palette) -> list[Line]:
    """Returns each entry once. What is hardest to guess comes first, in case room runs out."""
    unique: dict[tuple[str, str], Key] = {}
    for key in keys:
        if key.sign.strip() or key.fill != CLEAR:
            unique.setdefault((key.sign, key.meaning), key)
    ordered = sorted(
        unique.values(),
        key=lambda key: (key.sign not in _LISTED_FIRST, key.meaning in _LISTED_LAST),
    )
    return [key.drawn(palette) for key in ordered]


def legend_rows(keys: Iterable[Key], width: int, palette: Palette) -> list[Line]:
    return [centred([row], width)[0] for row in flowed(legend_items(keys, palette), width)]
