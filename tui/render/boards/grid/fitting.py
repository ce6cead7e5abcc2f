"""How a pane is shared between a grid's cells, its slice axes and its legend."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache

from engine.layout import GridPanel, PanelLayout, Slice
from tui.render.boards.board import READABLE, Legibility
from tui.render.boards.grid.action_labels import action_labels, can_underline, label_keys
from tui.render.boards.grid.legend import axis_keys, slice_lines
from tui.render.boards.grid.viewport import Room, Viewport, viewport_of
from tui.render.boards.grid.zoom import (
    Fit,
    best_fit,
    fit_at,
    has_numbers,
    shows_more,
)
from tui.render.boards.legend import Key, legend_items, legend_rows
from tui.render.boards.view import BoardView, Size, Zoom
from tui.render.palette import Palette
from tui.render.text import width_of

_AGENT_KEYS = (Key("@", "agent"), Key("━", "trail"), Key("blank:", "unvisited"))
_OVERVIEW_KEYS = (Key("+", "cursor"), Key("z Z", "zoom"))
_MAX_LEGEND_ROWS = 3
_CORNER_ROWS = 6
_MIN_LEGEND_WIDTH = 16


class Fitter:
    """Nothing here depends on a run, so a click finds the cell that was drawn."""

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

    def _rooms(self, view: BoardView, size: Size, more: tuple[Key, ...] = ()) -> list[Room]:
        """Returns the room that the panels have with the legend under them, and beside them."""
        if view.medium == "preview":
            return [Room(size.width, size.height - 1, 1)]
        rooms = self._usual_rooms(view.slice, view.medium, self._usual_keys(view) + more, size)
        under = rooms[0]
        if view.legend_apart:
            return [under._replace(height=size.height - under.top, legend="apart")]
        if view.crowding:
            return [under._replace(height=size.height - under.top - view.crowding.rows)]
        return rooms

    def _find_usual_rooms(
        self, chosen: Slice, medium: str, keys: tuple[Key, ...], size: Size
    ) -> list[Room]:
        width, height = size
        top = 1 + len(slice_lines(self._layout, BoardView(slice=chosen), width, Palette()))
        rows = min(_MAX_LEGEND_ROWS, len(legend_rows(keys, width, Palette(), room=1)))
        scene = self._scene_width(medium, width)
        under = Room(width - scene, height - top - rows, top)
        if medium == "print" or scene or len(keys) + 3 > height - top:
            return [under]
        first, *others = (len(panel.terrain) for panel in self._panels(chosen))
        if others and first - others[-1] >= _CORNER_ROWS:
            return [under, Room(width, height - top, top, "corner")]
        legend = max(_MIN_LEGEND_WIDTH, *map(width_of, legend_items(keys, Palette())))
        return [under, Room(width - legend - 3, height - top, top, "beside")]

    def _usual_keys(self, view: BoardView) -> tuple[Key, ...]:
        """Returns the legend that room is kept for. The map stays put as marks come and go."""
        layout, names, panel = self._layout, self._action_names, self._panels(view.slice)[0]
        return (
            *view.terrain_keys,
            *axis_keys(panel),
            *label_keys(action_labels(layout.glyphs, names, Zoom(2, 1)), names),
            *(Key(*key) for key in layout.letter_meanings(view.slice)),
            Key("━", "route") if layout.shows_paths else Key("·", "all tie"),
            *(_AGENT_KEYS if view.has_agent else ()),
        )

    def automatic_fit(self, view: BoardView, size: Size) -> tuple[Fit, Room]:
        fit, room = self._best_of(self._rooms(view, size), view)
        if fit.zoom.block:
            return self._best_of(self._rooms(view, size, _OVERVIEW_KEYS), view)
        return fit, room

    def _best_of(self, rooms: list[Room], view: BoardView) -> tuple[Fit, Room]:
        """The legend goes under the map, unless the map gains much by its going elsewhere."""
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
        """It is that of the first slice's ordinary cells, so that the panes stay put."""
        usual = replace(
            view,
            by_action=False,
            slice=self._layout.default_slice,
            legend_apart=False,
            crowding=None,
        )
        fit, room = self.automatic_fit(usual, Size(width, height))
        zoom = fit.zoom
        if zoom.block:
            detail = 1 / (1 + zoom.block)
        else:
            numbered = has_numbers(zoom) or can_underline(self._layout.glyphs, zoom)
            detail = READABLE if numbered else min(READABLE - 1, zoom.width)
        # The extra row is the gap above the legend.
        needed = height if view.zoom else min(height, fit.height + height - room.height + 1)
        crowds = room.legend == "under" and height - room.top - fit.height < _MAX_LEGEND_ROWS
        detail -= (1 - max(0, fit.seen)) / 2
        return Legibility(detail, needed, zoom.width * zoom.height, fit.seen, crowds)
