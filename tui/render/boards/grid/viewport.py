"""The part of a grid that is in view: the size of its cells, and their places on the board."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.layout import GridPanel
from tui.render.boards.board import BoardView, Size, Zoom

GAP = 2
"""Columns between two panels."""
_MIN_SHARE_SEEN = 0.6
"""Arrows on this share of a map tell more than colour alone on all of it."""
_FAR_LARGER = 1.5
_MIN_MAP_SIZE = 24
"""Zooming out stops once the whole map is at most this many characters across."""

TRIANGLES_FROM = 11
"""The width of cell in which two action values fit side by side."""
_MAX_HEIGHT = 12


def _widths(height: int) -> Sequence[int]:
    """Returns the widths that keep a cell of this height near square. Odd ones have a centre."""
    if height < 3:
        return range(8, 0, -1) if height == 1 else range(8, 2, -1)
    widths = range(5 * height // 2 + 2, (3 * height - 1) // 2, -1)
    return [width for width in widths if width % 2 or width in (6, 10)]


def holds_four_values(zoom: Zoom) -> bool:
    return zoom.width >= 6 and zoom.height >= 4


def has_numbers(zoom: Zoom) -> bool:
    return zoom.width >= (4 if zoom.height > 1 else 6)


_CELLS = (Zoom(width, height) for height in range(1, _MAX_HEIGHT + 1) for width in _widths(height))
ZOOMS = (
    *sorted(_CELLS, key=lambda zoom: (has_numbers(zoom), zoom.scale), reverse=True),
    Zoom(2, 1, 1),
    *(Zoom(1, 1, block) for block in (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128, 256, 4096)),
)
"""From the best to the worst."""
PRINTED_ZOOMS = tuple(zoom for zoom in ZOOMS if zoom.height == 1)
ACTION_VALUE_ZOOMS = tuple(filter(holds_four_values, ZOOMS))
_ZOOM_STEPS = (
    *(Zoom(*size) for size in ((13, 5), (7, 3), (5, 2), (4, 1), (2, 1))),
    *(Zoom(1, 1, block) for block in (1, 4, 16, 64, 256)),
)
"""The zooms that the zoom keys step through."""


class PanelFit(NamedTuple):
    zoom: Zoom
    stacked: bool
    seen: float
    """The share of the panels that is in view."""
    together: bool
    """Whether every panel is visible, at least in part."""
    height: int


def margins(panel: GridPanel) -> tuple[int, int]:
    """Returns the width of a panel's row labels, and the height of its title and column labels."""
    gutter = max(map(len, panel.row_labels), default=-1) + 1
    return gutter, bool(panel.title) + bool(panel.column_labels)


def fit_at(zoom: Zoom, panels: Sequence[GridPanel], width: int, height: int) -> PanelFit:
    widths, heights = zip(*(_size(zoom, panel) for panel in panels), strict=True)
    abreast = sum(widths) + GAP * (len(panels) - 1) <= width
    piled = sum(heights) + len(panels) - 1
    if abreast and max(heights) <= height:
        return PanelFit(zoom, stacked=False, seen=1, together=True, height=max(heights))
    if max(widths) <= width and piled <= height:
        return PanelFit(zoom, stacked=True, seen=1, together=True, height=piled)
    seen = (
        min(1, width / max(widths))
        * min(1, height / max(heights))
        / (1 if abreast else len(panels))
    )
    return PanelFit(zoom, stacked=False, seen=seen, together=abreast, height=height)


def best_fit(
    panels: Sequence[GridPanel], width: int, height: int, medium: str, by_action: bool
) -> PanelFit:
    """Returns the largest zoom that shows everything, unless scrolling a larger one tells more."""
    zooms = ACTION_VALUE_ZOOMS if by_action else PRINTED_ZOOMS if medium == "print" else ZOOMS
    # Most zooms are far too large, and measuring them all would slow every change of layout.
    rows, columns = panels[0].terrain.shape
    small = [zoom for zoom in zooms if zoom.height == 1 or zoom.cells(width, height) >= (rows, 0)]
    fits = (fit_at(zoom, panels, width, height) for zoom in small or zooms[-1:])
    if by_action:
        return next(
            (fit for fit in fits if fit.seen == 1), fit_at(zooms[-1], panels, width, height)
        )
    if panels[0].column_labels:
        return _best_with_labels(fits)
    for fit in fits:
        if fit.seen == 1:
            break
        scrolls_down = fit.zoom == Zoom(2, 1) and height < rows
        if medium == "screen" and scrolls_down and fit.seen >= _MIN_SHARE_SEEN:
            return fit_at(Zoom(3, 1), panels, width, height) if 3 * columns <= width else fit
    return fit


def _best_with_labels(fits: Iterable[PanelFit]) -> PanelFit:
    """Returns the best fit for a panel that has labels.

    A table scrolls rather than become an overview, whose blocks cannot be labelled.
    """
    usable = [fit for fit in fits if not fit.zoom.block]
    whole = [fit for fit in usable if fit.seen == 1]
    abreast = [fit for fit in usable if fit.together and fit.zoom.height == 1]
    return [*whole, *abreast, usable[-1]][0]


def shows_more(fit: PanelFit, other: PanelFit) -> bool:
    """Returns whether a fit shows arrows, cells or numbers that another lacks, or is far larger."""
    if fit.zoom.scale < other.zoom.scale and (fit.seen < 1 or fit.zoom.width == 1):
        return False
    ours, theirs = ((not f.zoom.block, f.seen, has_numbers(f.zoom)) for f in (fit, other))
    return ours > theirs or (ours == theirs and fit.zoom.scale >= _FAR_LARGER * other.zoom.scale)


def next_zoom(chosen: Zoom | None, automatic: Zoom, panel: GridPanel, closer: bool) -> Zoom | None:
    """Returns the zoom one step in or out. The automatic zoom, None, is one of the steps."""
    current = chosen or automatic
    here = ZOOMS.index(current)
    if closer:
        steps = [zoom for zoom in reversed(_ZOOM_STEPS) if ZOOMS.index(zoom) < here]
    elif here < ZOOMS.index(automatic) or max(current.size(*panel.terrain.shape)) > _MIN_MAP_SIZE:
        steps = [zoom for zoom in _ZOOM_STEPS if ZOOMS.index(zoom) > here]
    else:
        steps = []
    if not steps:
        return chosen
    low, high = sorted((here, ZOOMS.index(steps[0])))
    if current != automatic and low <= ZOOMS.index(automatic) <= high:
        return None
    return steps[0]


def _size(zoom: Zoom, panel: GridPanel) -> tuple[int, int]:
    (width, height), (gutter, header) = zoom.size(*panel.terrain.shape), margins(panel)
    return width + gutter, height + header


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
    panels: Sequence[GridPanel], fit: PanelFit, view: BoardView, room: Room, size: Size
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
