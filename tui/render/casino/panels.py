"""Placing the panels of the Play screen, in frames if the screen is wide."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from tui.render.text import Framing, Line, beside, line

DrawPanel: TypeAlias = Callable[[int, int], list[Line]]
"""Draws a heading and what is under it, for a width and a height."""

MARGIN = 1


class Panels(Framing):
    @property
    def framed(self) -> bool:
        return self.padding > 0

    @property
    def width(self) -> int:
        return max(0, self.screen_width - 2 * MARGIN)

    def panel(self, draw: DrawPanel, width: int, height: int) -> list[Line]:
        """Returns lines of exactly this size."""
        return self.around(draw(*self.inside(width, height)), width, height)

    def row(self, drawings: Sequence[DrawPanel], width: int, height: int) -> list[Line]:
        """Returns panels of equal widths, side by side."""
        each, extra = divmod(width - self.gap * (len(drawings) - 1), len(drawings))
        blocks = [self.panel(draw, each + (n < extra), height) for n, draw in enumerate(drawings)]
        return beside(blocks, self.gap)

    def page(self, lines: Sequence[Line]) -> list[Line]:
        return [line(" " * MARGIN) + row for row in lines]
