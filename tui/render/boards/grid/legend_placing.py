"""Puts a grid's legend where the viewport has left room for it."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.segment import Segment

from tui.render.boards.grid.viewport import Viewport
from tui.render.boards.grid.zoom import margins
from tui.render.boards.legend import Key, legend_items, legend_rows
from tui.render.palette import Palette
from tui.render.text import Line, flowed, width_of


class PlacedLegend(NamedTuple):
    rows: list[Line]
    x: int
    y: int

    def fits(self, width: int, height: int) -> bool:
        right = self.x + max(map(width_of, self.rows), default=0)
        return right <= width and self.y + len(self.rows) <= height

    def added_to(self, lines: list[Line]) -> list[Line]:
        """Returns lines with the legend's rows in place of their ends."""
        lines = lines + [[] for _ in range(self.y + len(self.rows) - len(lines))]
        for y, row in enumerate(self.rows, self.y):
            lines[y] = [*Segment.adjust_line_length(lines[y], self.x), *row]
        return lines


def placed_legend(keys: Sequence[Key], viewport: Viewport, palette: Palette) -> PlacedLegend:
    (width, height), (right, bottom), room = viewport.size, viewport.extent, viewport.room
    last = viewport.windows[-1]
    if room.legend == "apart":
        return PlacedLegend([], 0, 0)
    if room.legend == "beside":
        items = legend_items(keys, palette)
        return PlacedLegend(items, right + 2, max(room.top, (last.y + bottom - len(items)) // 2))
    if room.legend == "corner":
        x = last.x - margins(last.panel)[0]
        y = last.y + viewport.zoom.size(len(last.rows), len(last.columns))[1] + 1
        return PlacedLegend(flowed(legend_items(keys, palette), width - x), x, y)
    if room.width < width:  # A picture of the world is beside the cells, and may be taller.
        bottom = room.top + room.height
    rows = legend_rows(keys, width, palette, height - bottom)
    return PlacedLegend(rows, 0, bottom + 1 if bottom + len(rows) < height else bottom)
