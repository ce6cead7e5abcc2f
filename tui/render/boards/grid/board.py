"""The board of a grid: how it shares its pane with its legend, and what its keys do."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from engine.layout import Cell, GridPanel, PanelLayout, Place, Slice, Terrain
from engine.problem import Problem
from tui.render.boards.board import (
    READABLE,
    Board,
    BoardKey,
    BoardView,
    Crowding,
    DrawContext,
    Legibility,
    Size,
    Zoom,
)
from tui.render.boards.canvas import Canvas
from tui.render.boards.grid.cells import (
    action_labels,
    label_entries,
    number_stands_alone,
    states_in,
)
from tui.render.boards.grid.drawing import draw_picture, with_cursor
from tui.render.boards.grid.legend import (
    axis_entries,
    placed_legend,
    scrolling_entries,
    slice_lines,
    terrain_entries,
    with_start_value,
)
from tui.render.boards.grid.viewport import (
    PanelFit,
    Room,
    Viewport,
    Window,
    best_fit,
    fit_at,
    has_numbers,
    margins,
    next_zoom,
    shows_more,
    viewport_of,
)
from tui.render.boards.heatmap import Heatmap
from tui.render.boards.legend import LegendEntry, heading_with_scale, legend_items, legend_rows
from tui.render.palette import Palette
from tui.render.text import Line, centred, flowed, heading, width_of

_AGENT_ENTRIES = (
    LegendEntry("@", "agent"),
    LegendEntry("━", "trail"),
    LegendEntry("blank:", "unvisited"),
)
_OVERVIEW_ENTRIES = (LegendEntry("+", "cursor"), LegendEntry("z Z", "zoom"))
_MAX_LEGEND_ROWS = 3
_CORNER_ROWS = 6
_MIN_LEGEND_WIDTH = 16


class _Drawing(NamedTuple):
    viewport: Viewport
    canvas: Canvas
    entries: list[LegendEntry]
    heading: Line


class GridBoard(Board):
    printed_height = 36

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        assert isinstance(problem.layout, PanelLayout)
        self.layout = problem.layout
        # These depend only on their arguments. Caching them keeps a move of the cursor cheap.
        self._panels = lru_cache(1)(self.layout.panels)
        self._fitter = Fitter(self.layout, self._panels, problem.action_names, self.scene_width)
        self._picture = lru_cache(2)(draw_picture)
        self._drawing = lru_cache(2)(self._draw_cells)

    def draw(self, context: DrawContext) -> list[Line]:
        _, view, size, palette, _ = context
        viewport, canvas, entries, title = self._drawing(context)
        lines = canvas.lines(palette)
        if view.medium == "preview":
            return lines[: size.height]
        lines[0] = title
        axes, first = slice_lines(self.layout, view, size.width, palette), viewport.windows[0]
        top = max(1, first.y - margins(first.panel)[1] - len(axes) - 1)
        for y, row in enumerate(axes, 1 if self.scene_width(view.medium, size.width) else top):
            lines[y : y + 1] = [row] if view.medium == "print" else centred([row], size.width)
        if view.medium == "print":
            return [*lines, *flowed(legend_items(entries, palette), size.width)]
        lines = self.with_scene(lines, context, viewport)
        lines = placed_legend(entries, viewport, palette).added_to(lines)
        return lines[: size.height]

    def _draw_cells(self, context: DrawContext) -> _Drawing:
        heatmap, view, size, palette, lit = context
        viewport = self._fitter.viewport(_suited_to(view, heatmap), size)
        picture = self._picture(self.layout, view.slice, viewport, heatmap, palette)
        canvas, cursor_entries = picture.canvas, list[LegendEntry]()
        if view.shows_cursor:
            canvas, cursor_entries = with_cursor(picture, view, lit if view.moved else frozenset())
        last = picture.panels[-1]
        entries = [
            *axis_entries(self.layout, last.window.panel),
            *(entry for cells in picture.panels for entry in cells.entries),
            *cursor_entries,
            *scrolling_entries(viewport, view),
        ]
        if view.medium == "print":
            entries = with_start_value(entries, last)
        scale = last.scale.legend(palette) if last.uses_scale else None
        top, scale_entry = heading_with_scale(heatmap.caption, scale, size.width, palette)
        return _Drawing(viewport, canvas, scale_entry + entries, top)

    def legend_apart(self, context: DrawContext, width: int) -> list[Line]:
        entries, palette = self._drawing(context).entries, context.palette
        rows = flowed(legend_items(entries, palette, compact=True), width)
        return [heading("Legend", width, palette), *rows]

    def with_room_for_legend(self, context: DrawContext) -> BoardView:
        """Returns a view that keeps enough rows for the whole legend.

        The map does not take rows back, so that it stays put as marks come and go.
        """
        heatmap, view, _, palette, _ = context
        if view.crowding and view.crowding[:2] != (heatmap.title, view.size):
            view = replace(view, crowding=None)
        # Smaller cells may need other entries, such as one for scrolling.
        while True:
            viewport, _, entries, _ = self._drawing(context._replace(view=view))
            if placed_legend(entries, viewport, palette).fits(*view.size):
                return view
            rows = min(len(legend_rows(entries, view.size.width, palette)), view.size.height // 2)
            if view.crowding and rows <= view.crowding.rows:
                return view
            view = replace(view, crowding=Crowding(heatmap.title, view.size, rows))

    def scene_width(self, medium: str, width: int) -> int:
        """Returns the columns that are kept for a picture of the world, right of the cells."""
        return 0

    def with_scene(self, lines: list[Line], context: DrawContext, viewport: Viewport) -> list[Line]:
        """Adds that picture."""
        return lines

    def legibility(self, view: BoardView, width: int, height: int) -> Legibility:
        return self._fitter.legibility(view, width, height)

    def state_at_cursor(self, view: BoardView, heatmap: Heatmap) -> int:
        panel = self._panels(view.slice)[view.cursor.panel]
        return int(states_in(panel, heatmap)[view.cursor.cell])

    def first_view(self) -> BoardView:
        """Returns a view with a goal in it, and the cursor on a start or else in the middle."""
        view = BoardView(slice=self.layout.default_slice)
        terrain = self._panels(view.slice)[0].terrain
        starts = np.argwhere(terrain == Terrain.START)
        row, column = starts[0] if len(starts) else np.array(terrain.shape) // 2
        cursor = Place(0, int(row), int(column))
        entries = terrain_entries(self.layout, self._panels(view.slice)[0])
        return replace(view, cursor=cursor, focus=self._goal or cursor, terrain_entries=entries)

    @cached_property
    def _goal(self) -> Place | None:
        terrain = self._panels(self.layout.default_slice)[0].terrain
        goals = np.argwhere(terrain == Terrain.GOAL).tolist()
        return Place(0, *goals[0]) if goals else None

    def carry_over(self, other: Board, view: BoardView) -> BoardView:
        """Returns the first view, or the old cursor, zoom and scroll if the shape is the same."""
        first = self.first_view()
        if isinstance(other, GridBoard) and other._shapes(view) == self._shapes(first):
            return replace(view, slice=first.slice, slice_axis=0)
        return first

    def _shapes(self, view: BoardView) -> list[tuple[int, ...]]:
        return [panel.terrain.shape for panel in self._panels(view.slice)]

    def scrolled(self, view: BoardView, heatmap: Heatmap, size: Size) -> BoardView:
        """Returns the view with its scroll position at this size.

        An untouched cursor goes beside the goal, if the start and the goal do not both fit.
        """
        view = _suited_to(view, heatmap)
        windows = self._fitter.viewport(view, size).windows
        window = next(window for window in windows if window.number == view.focus.panel)
        hidden = view.cursor.row not in window.rows or view.cursor.column not in window.columns
        if hidden and view.focus == self._goal and not view.moved:
            view = replace(view, cursor=self._nearest_floor(window, view.focus))
        return replace(view, size=size, corner=(window.rows.start, window.columns.start))

    def _nearest_floor(self, window: Window, place: Place) -> Place:
        corner = np.array([window.rows.start, window.columns.start])
        floors = np.argwhere(window.terrain == Terrain.FLOOR) + corner
        if not len(floors):
            return place
        return Place(
            place.panel, *floors[np.abs(floors - place.cell).sum(axis=1).argmin()].tolist()
        )

    def follow(self, view: BoardView, state: int) -> BoardView:
        view = self.reveal(view, state)
        return replace(view, cursor=view.focus)

    def reveal(self, view: BoardView, state: int) -> BoardView:
        chosen = self.layout.slice_showing(state, view.slice)
        place = self.layout.place(state, chosen)
        # In another slice, the cursor's cell holds an unrelated state, or does not exist.
        cursor = view.cursor if chosen == view.slice else place
        return replace(view, slice=chosen, focus=place, cursor=cursor)

    def move(self, view: BoardView, heatmap: Heatmap, down: int, right: int) -> BoardView:
        """Moves by cells, or by characters in an overview. Past an edge lies the next panel."""
        shapes = self._shapes(view)
        number, row, column = view.cursor
        if block := self._fitter.viewport(view, view.size).zoom.block:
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
        return replace(view, cursor=cursor, focus=cursor, moved=True)

    def click(self, view: BoardView, heatmap: Heatmap, x: int, y: int) -> BoardView:
        place = self._place_at(view, x, y)
        return self._with_cursor(view, *place) if place else view

    def cell_at(self, view: BoardView, x: int, y: int) -> Cell | None:
        place = self._place_at(view, x, y)
        return place.cell if place else None

    def _place_at(self, view: BoardView, x: int, y: int) -> Place | None:
        viewport = self._fitter.viewport(view, view.size)
        for number, _, rows, columns, left, top in viewport.windows:
            down, right = viewport.zoom.cells(x - left, y - top)
            if 0 <= down < len(rows) and 0 <= right < len(columns):
                return Place(number, rows[down], columns[right])
        return None

    def zoom(self, view: BoardView, closer: bool) -> BoardView:
        automatic = self._fitter.automatic_fit(view, view.size)[0].zoom
        panel = self._panels(view.slice)[0]
        zoom = next_zoom(view.zoom, automatic, panel, closer)
        return replace(view, zoom=zoom, focus=view.cursor, crowding=None)

    def next_slice(self, view: BoardView, by: int) -> BoardView:
        chosen = self.layout.next_slice(view.slice, view.slice_axis, by)
        return replace(
            self._with_cursor(replace(view, slice=chosen), *view.cursor), moved=view.moved
        )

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


def _suited_to(view: BoardView, heatmap: Heatmap) -> BoardView:
    by_action = heatmap.shows == "action values"
    return view if view.by_action == by_action else replace(view, by_action=by_action)


class Fitter:
    """Chooses the zoom, and shares a pane between the cells, the slice axes and the legend.

    Nothing here depends on a run, so a click finds the cell that was drawn.
    """

    def __init__(
        self,
        layout: PanelLayout,
        panels: Callable[[Slice], tuple[GridPanel, ...]],
        action_names: Sequence[str],
        scene_width: Callable[[str, int], int],
    ) -> None:
        self._layout, self._panels = layout, panels
        self._action_names, self._scene_width = action_names, scene_width
        self._best_fit = lru_cache(64)(best_fit)
        self._usual_rooms = lru_cache(64)(self._find_usual_rooms)
        self._legibility = lru_cache(64)(self._find_legibility)

    def _rooms(self, view: BoardView, size: Size, more: tuple[LegendEntry, ...] = ()) -> list[Room]:
        """Returns the room that the panels have with the legend under them, and beside them."""
        if view.medium == "preview":
            return [Room(size.width, size.height - 1, 1)]
        rooms = self._usual_rooms(view.slice, view.medium, self._usual_entries(view) + more, size)
        under = rooms[0]
        if view.legend_apart:
            return [under._replace(height=size.height - under.top, legend="apart")]
        if view.crowding:
            return [under._replace(height=size.height - under.top - view.crowding.rows)]
        return rooms

    def _find_usual_rooms(
        self, chosen: Slice, medium: str, entries: tuple[LegendEntry, ...], size: Size
    ) -> list[Room]:
        width, height = size
        top = 1 + len(slice_lines(self._layout, BoardView(slice=chosen), width, Palette()))
        rows = min(_MAX_LEGEND_ROWS, len(legend_rows(entries, width, Palette(), room=1)))
        scene = self._scene_width(medium, width)
        under = Room(width - scene, height - top - rows, top)
        if medium == "print" or scene or len(entries) + 3 > height - top:
            return [under]
        first, *others = (len(panel.terrain) for panel in self._panels(chosen))
        if others and first - others[-1] >= _CORNER_ROWS:
            return [under, Room(width, height - top, top, "corner")]
        legend = max(_MIN_LEGEND_WIDTH, *map(width_of, legend_items(entries, Palette())))
        return [under, Room(width - legend - 3, height - top, top, "beside")]

    def _usual_entries(self, view: BoardView) -> tuple[LegendEntry, ...]:
        """Returns the legend that room is kept for. The map stays put as marks come and go."""
        layout, names, panel = self._layout, self._action_names, self._panels(view.slice)[0]
        return (
            *view.terrain_entries,
            *axis_entries(layout, panel),
            *label_entries(action_labels(layout.glyphs, names, Zoom(2, 1)), names),
            *(LegendEntry(*entry) for entry in layout.letter_meanings(view.slice)),
            LegendEntry("━", "route") if layout.shows_paths else LegendEntry("·", "all tie"),
            *(_AGENT_ENTRIES if view.has_agent else ()),
        )

    def automatic_fit(self, view: BoardView, size: Size) -> tuple[PanelFit, Room]:
        fit, room = self._best_of(self._rooms(view, size), view)
        if fit.zoom.block:
            return self._best_of(self._rooms(view, size, _OVERVIEW_ENTRIES), view)
        return fit, room

    def _best_of(self, rooms: list[Room], view: BoardView) -> tuple[PanelFit, Room]:
        """Returns the best fit and its room. The legend leaves its place only for a large gain."""
        panels = self._panels(view.slice)
        fits = [
            self._best_fit(panels, room.width, room.height, view.medium, view.by_action)
            for room in rooms
        ]
        if rooms[-1].legend == "corner":
            elsewhere = fits[-1].seen == 1 and not fits[-1].stacked
        else:
            elsewhere = shows_more(fits[-1], fits[0])
        return (fits[-1], rooms[-1]) if elsewhere else (fits[0], rooms[0])

    def viewport(self, view: BoardView, size: Size) -> Viewport:
        panels = self._panels(view.slice)
        fit, room = self.automatic_fit(view, size)
        if view.zoom:
            room = self._rooms(view, size)[0]
            fit = fit_at(view.zoom, panels, room.width, room.height)
        return viewport_of(panels, fit, view, room, size)

    def legibility(self, view: BoardView, width: int, height: int) -> Legibility:
        """Returns the legibility of the first slice's ordinary cells, so that panes stay put."""
        usual = BoardView(
            slice=self._layout.default_slice,
            zoom=view.zoom,
            has_agent=view.has_agent,
            terrain_entries=view.terrain_entries,
        )
        return self._legibility(usual, width, height)

    def _find_legibility(self, view: BoardView, width: int, height: int) -> Legibility:
        fit, room = self.automatic_fit(view, Size(width, height))
        zoom = fit.zoom
        if zoom.block:
            detail = 1 / (1 + zoom.block)
        else:
            numbered = has_numbers(zoom) or number_stands_alone(self._layout.glyphs, zoom)
            detail = READABLE if numbered else min(READABLE - 1, zoom.width)
        # The extra row is the gap above the legend.
        needed = height if view.zoom else min(height, fit.height + height - room.height + 1)
        crowds = room.legend == "under" and height - room.top - fit.height < _MAX_LEGEND_ROWS
        detail -= (1 - max(0, fit.seen)) / 2
        return Legibility(detail, needed, zoom.width * zoom.height, fit.seen, crowds)
