"""Which cells of which panels are in view, and where on the board they go."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.layout import GridPanel
from tui.render.boards.grid.zoom import GAP, Fit, margins
from tui.render.boards.view import BoardView, Size, Zoom


class Window(NamedTuple):
    """The visible part of one panel."""

    number: int
    panel: GridPanel
    rows: range
    columns: range
    x: int
    """With `y`, the position of the first visible cell on the board, in characters."""
    y: int

    @property
    def terrain(self) -> NDArray[np.uint8]:
        rows, columns = self.rows, self.columns
        return self.panel.terrain[rows.start : rows.stop, columns.start : columns.stop]


class Room(NamedTuple):
    """The part of a board that is left for the panels."""

    width: int
    height: int
    top: int
    """The rows above it, for the heading and the slice axes."""
    legend: Literal["under", "beside", "corner", "apart"] = "under"
    """The corner is the space under a short last panel. A legend apart has its own pane."""


class Viewport(NamedTuple):
    zoom: Zoom
    windows: tuple[Window, ...]
    hides_panels: bool
    size: Size
    """That of the whole board."""
    extent: Size
    """From the board's top left corner to the end of the last panel, with a column to spare."""
    room: Room


def viewport_of(
    panels: Sequence[GridPanel], fit: Fit, view: BoardView, room: Room, size: Size
) -> Viewport:
    """Places the panels in the middle of the room, or in print at its top left."""
    windows = []
    x = y = right = bottom = 0
    for number in range(len(panels)) if fit.together else [view.focus.panel]:
        panel = panels[number]
        gutter, header = margins(panel)
        all_rows, all_columns = panel.terrain.shape
        max_rows, max_columns = fit.zoom.cells(room.width - gutter, room.height - header)
        row, column = view.focus.cell if number == view.focus.panel else view.corner
        rows = _visible(all_rows, max_rows, view.corner[0], row)
        columns = _visible(all_columns, max_columns, view.corner[1], column)
        windows.append(Window(number, panel, rows, columns, x + gutter, y + header))
        width, height = fit.zoom.size(len(rows), len(columns))
        right, bottom = max(right, x + gutter + width), max(bottom, y + header + height)
        if fit.stacked:
            y = bottom + 1
        else:
            x = right + GAP

    left, top = 0, room.top
    if view.medium != "print":
        left = max(0, (room.width - right) // 2)
        top += max(0, (room.height - bottom) // 2)
    return Viewport(
        fit.zoom,
        tuple(window._replace(x=window.x + left, y=window.y + top) for window in windows),
        len(windows) < len(panels),
        size,
        Size(left + right + (left + right < size.width), top + bottom),
        room,
    )


def _visible(total: int, room: int, first: int, wanted: int) -> range:
    """Returns the rows or columns in view: those from `first`, if they include `wanted`.

    Otherwise `wanted` is centred. A scroll repaints every cell, so scrolls should be rare.
    """
    room = max(1, room)
    if not first <= wanted < first + room:
        first = wanted - room // 2
    first = max(0, min(first, total - room))
    return range(first, min(total, first + room))
