"""How the cursor, the zoom and the slice of a grid respond to keys and clicks."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from engine.layout import Cell, PanelLayout, Place, Terrain
from engine.problem import Problem
from tui.render.boards.board import READABLE, Board, BoardKey, Legibility
from tui.render.boards.grid.cells import Cells, states_in
from tui.render.boards.grid.drawing import draw_grid
from tui.render.boards.grid.legend import slice_lines
from tui.render.boards.grid.viewport import Viewport, viewport_of
from tui.render.boards.grid.zoom import Fit, best_fit, fit_at, next_zoom
from tui.render.boards.heatmap import Heatmap
from tui.render.boards.view import BoardView, Size
from tui.render.palette import Palette
from tui.render.text import Line


class GridBoard(Board):
    printed_height = 36

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        assert isinstance(problem.layout, PanelLayout)
        self.layout = problem.layout
        # These depend only on their arguments. Caching them keeps a move of the cursor cheap.
        self._panels = lru_cache(1)(self.layout.panels)
        self._best_fit = lru_cache(32)(best_fit)
        self._cells = lru_cache(2 * len(self._panels(self.layout.default_slice)))(Cells)

    def draw(
        self,
        heatmap: Heatmap,
        view: BoardView,
        size: Size,
        palette: Palette,
        lit: frozenset[int] = frozenset(),
    ) -> list[Line]:
        viewport = self._viewport(view, size)
        cells = [
            self._cells(self.layout, view.slice, window, viewport.zoom, heatmap, palette)
            for window in viewport.windows
        ]
        return draw_grid(cells, viewport, view, size, lit)

    def _room(self, view: BoardView, size: Size) -> Size:
        """Returns the size that is left after the heading, the slice axes and the legend."""
        slice_rows = len(slice_lines(self.layout, view, size.width, Palette()))
        return Size(size.width, size.height - 2 - slice_rows)

    def _automatic_fit(self, view: BoardView, room: Size) -> Fit:
        return self._best_fit(self._panels(view.slice), *room, view.shows_cursor)

    def _viewport(self, view: BoardView, size: Size) -> Viewport:
        panels, room = self._panels(view.slice), self._room(view, size)
        fit = fit_at(view.zoom, panels, *room) if view.zoom else self._automatic_fit(view, room)
        return viewport_of(panels, fit, view, room, top=size.height - room.height - 1)

    def legibility(self, view: BoardView, width: int, height: int) -> Legibility:
        room = self._room(view, Size(width, height))
        fit = self._automatic_fit(view, room)
        # Values within ±1 need room for their decimals.
        enough = READABLE + 2 if self.layout.value_range else READABLE
        detail = 1 / (1 + fit.zoom.block) if fit.zoom.block else min(enough, fit.zoom.width)
        # The extra row is for a legend that takes two.
        needed = height if view.zoom else min(height, fit.height + height - room.height + 1)
        cell = fit.zoom.width * fit.zoom.height
        return Legibility(detail - (1 - max(0, fit.seen)) / 2, needed, cell, fit.seen)

    def state_at_cursor(self, view: BoardView, heatmap: Heatmap) -> int:
        panel = self._panels(view.slice)[view.cursor.panel]
        return int(states_in(panel, heatmap)[view.cursor.cell])

    def first_view(self) -> BoardView:
        """The cursor begins on a start, or else in the middle."""
        view = BoardView(slice=self.layout.default_slice)
        terrain = self._panels(view.slice)[0].terrain
        starts = np.argwhere(terrain == Terrain.START)
        row, column = starts[0] if len(starts) else np.array(terrain.shape) // 2
        return self._with_cursor(view, 0, int(row), int(column))

    def carry_over(self, other: Board, view: BoardView) -> BoardView:
        """A map of the same shape keeps the cursor, the zoom and the scroll position."""
        first = self.first_view()
        if isinstance(other, GridBoard) and other._shapes(view) == self._shapes(first):
            return replace(view, focus=view.cursor, slice=first.slice, slice_axis=0)
        return first

    def _shapes(self, view: BoardView) -> list[tuple[int, ...]]:
        return [panel.terrain.shape for panel in self._panels(view.slice)]

    def scrolled(self, view: BoardView, heatmap: Heatmap, size: Size) -> BoardView:
        windows = self._viewport(view, size).windows
        window = next(window for window in windows if window.number == view.focus.panel)
        return replace(view, size=size, corner=(window.rows.start, window.columns.start))

    def follow(self, view: BoardView, state: int) -> BoardView:
        view = self.reveal(view, state)
        return replace(view, cursor=view.focus)

    def reveal(self, view: BoardView, state: int) -> BoardView:
        chosen = self.layout.slice_showing(state, view.slice)
        return replace(view, slice=chosen, focus=self.layout.place(state, chosen))

    def move(self, view: BoardView, heatmap: Heatmap, down: int, right: int) -> BoardView:
        """Moves by cells, or by characters in an overview. Past an edge lies the next panel."""
        shapes = self._shapes(view)
        number, row, column = view.cursor
        if block := self._viewport(view, view.size).zoom.block:
            down, right = 2 * block * down, block * right
        row, column = row + down, column + right
        rows, columns = shapes[number]
        if (row >= rows or column >= columns) and number + 1 < len(shapes):
            return self._with_cursor(view, number + 1, 0 if down else row, 0 if right else column)
        if (row < 0 or column < 0) and number > 0:
            rows, columns = shapes[number - 1]
            row, column = rows - 1 if down else row, columns - 1 if right else column
            return self._with_cursor(view, number - 1, row, column)
        return self._with_cursor(view, number, row, column)

    def _with_cursor(self, view: BoardView, number: int, row: int, column: int) -> BoardView:
        """Puts the cursor on the nearest cell of a panel."""
        rows, columns = self._shapes(view)[number]
        cursor = Place(number, min(max(row, 0), rows - 1), min(max(column, 0), columns - 1))
        return replace(view, cursor=cursor, focus=cursor)

    def click(self, view: BoardView, heatmap: Heatmap, x: int, y: int) -> BoardView:
        place = self._place_at(view, x, y)
        return self._with_cursor(view, *place) if place else view

    def cell_at(self, view: BoardView, x: int, y: int) -> Cell | None:
        place = self._place_at(view, x, y)
        return place.cell if place else None

    def _place_at(self, view: BoardView, x: int, y: int) -> Place | None:
        viewport = self._viewport(view, view.size)
        for number, _, rows, columns, left, top in viewport.windows:
            down, right = viewport.zoom.cells(x - left, y - top)
            if 0 <= down < len(rows) and 0 <= right < len(columns):
                return Place(number, rows[down], columns[right])
        return None

    def zoom(self, view: BoardView, closer: bool) -> BoardView:
        automatic = self._automatic_fit(view, self._room(view, view.size)).zoom
        panel = self._panels(view.slice)[0]
        return replace(view, zoom=next_zoom(view.zoom, automatic, panel, closer))

    def next_slice(self, view: BoardView, by: int) -> BoardView:
        chosen = self.layout.next_slice(view.slice, view.slice_axis, by)
        return self._with_cursor(replace(view, slice=chosen), *view.cursor)

    def next_slice_axis(self, view: BoardView) -> BoardView:
        later = (axis for axis in self.layout.active_axes(view.slice) if axis > view.slice_axis)
        return replace(view, slice_axis=next(later, 0))

    def own_keys(self) -> list[BoardKey]:
        zoom_keys = [
            BoardKey(
                "z",
                "zoom in",
                "Zoom in on the map. It scrolls with the cursor.",
                lambda view, _: self.zoom(view, closer=True),
            ),
            BoardKey("Z", "zoom out", "Zoom out.", lambda view, _: self.zoom(view, closer=False)),
        ]
        if not self.layout.slice_axes:
            return zoom_keys
        return [
            *zoom_keys,
            BoardKey(
                "right_square_bracket",
                "slice",
                "Show the next slice along the axis that is in brackets above the map.",
                lambda view, _: self.next_slice(view, 1),
                4,
            ),
            BoardKey(
                "left_square_bracket",
                "slice back",
                "Show the previous slice.",
                lambda view, _: self.next_slice(view, -1),
            ),
            BoardKey(
                "d",
                "axis",
                "Choose the next slice axis.",
                lambda view, _: self.next_slice_axis(view),
                4,
            ),
        ]
