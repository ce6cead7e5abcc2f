"""Placing the panels of the Play screen, in frames if the screen is wide."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from tui.render.palette import Palette
from tui.render.text import FRAME_COLUMNS, FRAMED_FROM, Line, beside, boxed, enclosed, line

Drawing: TypeAlias = Callable[[int, int], list[Line]]
"""Draws a heading and what is under it, for a width and a height."""

MARGIN = 1


class Panels(NamedTuple):
    screen_width: int
    palette: Palette

    @property
    def framed(self) -> bool:
        return self.screen_width >= FRAMED_FROM

    @property
    def width(self) -> int:
        return max(0, self.screen_width - 2 * MARGIN)

    @property
    def gap(self) -> int:
        return 1 if self.framed else 2

    def panel(self, draw: Drawing, width: int, height: int) -> list[Line]:
        """Returns lines of exactly this size."""
        if not self.framed or height < 2:
            return boxed(draw(width, height), width, height)
        return enclosed(draw(width - FRAME_COLUMNS, height - 1), width, height, self.palette)

    def row(self, drawings: Sequence[Drawing], width: int, height: int) -> list[Line]:
        """Returns panels of equal widths, side by side."""
        each, extra = divmod(width - self.gap * (len(drawings) - 1), len(drawings))
        blocks = [self.panel(draw, each + (n < extra), height) for n, draw in enumerate(drawings)]
        return beside(blocks, self.gap)

    def page(self, lines: Sequence[Line]) -> list[Line]:
        return [line(" " * MARGIN) + row for row in lines]
