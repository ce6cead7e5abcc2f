"""The frame round a panel, on every screen that is wide enough for frames.

It is drawn as part of the panel's lines. Textual's borders repaint the whole panel when its title
changes, as the inspector's does on every key. Neither they nor Rich's `Panel` can divide a frame.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from rich.box import ROUNDED
from rich.segment import Segment
from rich.style import Style

from tui.render.palette import Palette
from tui.render.text import HEADING_MARK, Line, beside, boxed, cells_in, cut, line, rule

FRAMED_FROM = 100
"""The width of screen from which panels have frames."""
FRAME_COLUMNS = 4
FRAME_ROWS = 2
WINDOW_BORDER = 6, 2
"""The columns and rows that a dialog's frame takes."""
_PADDING = Segment("  ")

DrawPanel: TypeAlias = Callable[[int, int], list[Line]]
"""Draws a heading and what is under it, for a width and a height."""


def framed(lines: Sequence[Line], width: int, height: int, palette: Palette) -> list[Line]:
    """Returns lines in a frame of exactly this size, with a blank column at each side.

    The lines have `width - FRAME_COLUMNS` columns and `height - 1` rows. The first is a `heading`,
    which becomes the top edge. A later heading divides the frame.
    """
    inner, style = width - FRAME_COLUMNS, palette.faint
    top, *body = boxed(lines or [rule(inner, palette)], inner, max(1, height - 1))
    left, right = Segment(f"{ROUNDED.mid_left} ", style), Segment(f" {ROUNDED.mid_right}", style)
    divider = [Segment(HEADING_MARK, style)]
    return [
        _edge(ROUNDED.top_left, top, ROUNDED.top_right, style),
        *(
            _edge(ROUNDED.row_left, row, ROUNDED.row_right, style)
            if row[:1] == divider
            else [left, *row, right]
            for row in body
        ),
        _edge(ROUNDED.bottom_left, rule(inner, palette), ROUNDED.bottom_right, style),
    ]


def _edge(left: str, row: Line, right: str, style: Style) -> Line:
    """Returns a heading or a rule between two corners, `FRAME_COLUMNS` wider."""
    joint = ROUNDED.top if row and row[-1].text.endswith(ROUNDED.top) else " "
    return [Segment(left, style), *row, Segment(joint + ROUNDED.top + right, style)]


def window_lines(
    title: str, keys: str, lines: Sequence[Line], width: int, height: int, palette: Palette
) -> list[Line]:
    """Returns a dialog's lines in a frame, with its title at the top and its keys at the foot."""
    style, edge = Style(color=palette.accent.color), ROUNDED.top
    name = cut(title, width).rstrip()
    before, after = (edge * (width + 1 - cells_in(text)) for text in (keys, name))
    side = Segment(ROUNDED.mid_left, style)
    return [
        line(
            (f"{ROUNDED.top_left}{edge} ", style),
            (name, palette.accent),
            (f" {after}{ROUNDED.top_right}", style),
        ),
        *([side, _PADDING, *row, _PADDING, side] for row in boxed(lines, width, height)),
        line(
            (f"{ROUNDED.bottom_left}{before} ", style),
            keys,
            (f" {edge}{ROUNDED.bottom_right}", style),
        ),
    ]


def as_lower_edge(row: Line, palette: Palette) -> Line:
    """Returns a line, such as the timeline, between a frame's lower corners."""
    left, right = f"{ROUNDED.bottom_left} ", f" {ROUNDED.bottom_right}"
    return [Segment(left, palette.faint), *row, Segment(right, palette.faint)]


class Framing(NamedTuple):
    """How a screen sets its panels apart: by frames if it is wide, and else by their headings."""

    screen_width: int
    palette: Palette

    @property
    def has_frames(self) -> bool:
        return self.screen_width >= FRAMED_FROM

    @property
    def padding(self) -> int:
        return FRAME_COLUMNS // 2 if self.has_frames else 0

    @property
    def gap(self) -> int:
        return 1 if self.has_frames else 2

    def inside(self, width: int, height: int) -> tuple[int, int]:
        """Returns the size that a panel has for its heading and its lines."""
        return (width - FRAME_COLUMNS, height - 1) if self.has_frames else (width, height)

    def around(self, lines: Sequence[Line], width: int, height: int) -> list[Line]:
        """Returns a panel's lines at exactly this size, in their frame if there are frames."""
        if self.has_frames and height > 1:
            return framed(lines, width, height, self.palette)
        return boxed(lines, width, height)

    def panel(self, draw: DrawPanel, width: int, height: int) -> list[Line]:
        return self.around(draw(*self.inside(width, height)), width, height)

    def row(self, drawings: Sequence[DrawPanel], width: int, height: int) -> list[Line]:
        """Returns panels of equal widths, side by side."""
        each, extra = divmod(width - self.gap * (len(drawings) - 1), len(drawings))
        blocks = [self.panel(draw, each + (n < extra), height) for n, draw in enumerate(drawings)]
        return beside(blocks, self.gap)
