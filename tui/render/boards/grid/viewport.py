"""Which cells of which panels are in view, and where on the board they go."""

from collections.abc import Sequence
from typing import NamedTuple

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


class Viewport(NamedTuple):
    zoom: Zoom
    stacked: bool
    """Whether the windows are one above another, not side by side."""
    windows: list[Window]
    hides_panels: bool


def viewport_of(
    panels: Sequence[GridPanel], fit: Fit, view: BoardView, room: Size, top: int
) -> Viewport:
    """Places the panels in `room`, which begins `top` lines down the board."""
    windows = []
    x, y = 0, top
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
        if fit.stacked:
            y += header + height + 1
        else:
            x += gutter + width + GAP
    return Viewport(fit.zoom, fit.stacked, windows, len(windows) < len(panels))


def _visible(total: int, room: int, first: int, wanted: int) -> range:
    """Returns the rows or columns in view: those from `first`, if they include `wanted`.

    Otherwise `wanted` is centred. A scroll repaints every cell, so scrolls should be rare.
    """
    room = max(1, room)
    if not first <= wanted < first + room:
        first = wanted - room // 2
    first = max(0, min(first, total - room))
    return range(first, min(total, first + room))
