"""The mountain car's estimates as a smooth surface, under the hill that it drives on.

Features give every position and velocity a value, so the surface has a point for each half of a
character. The cursor still moves by bins.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.arrays import NONE, Floats, Ints
from engine.debugger.weights import Weights
from engine.layout import Cell
from engine.problems.discretizer import BinsLayout, Variable
from tui.render.axes import x_axis
from tui.render.boards.board import (
    READABLE,
    BoardKey,
    BoardView,
    DrawContext,
    Legibility,
    Size,
)
from tui.render.boards.canvas import Canvas, Strokes
from tui.render.boards.colours import CLEAR, Ink, fills_of, ramp_of
from tui.render.boards.heatmap import MOVED, Heatmap, Scale
from tui.render.boards.legend import AGENT, LegendEntry, heading_with_scale, legend_rows
from tui.render.boards.scene import MountainCarBoard, draw_hill
from tui.render.boards.strips import sample_of
from tui.render.numbers import format_number
from tui.render.palette import Palette
from tui.render.text import Line, line

_GUTTER = 6
_READABLE_HEIGHT = 20
_MAX_HILL_ROWS = 7
_ONE_LINE_LEGEND = 100
_TILES_BY_ROWS = 7
"""One more tile is outlined for so many rows. All of them would hide the surface."""
_MAX_TILES = 3
_DOTS_A_MOVE = 4


class _Area(NamedTuple):
    """Where the surface is in its pane. The hill is between the heading and `top`."""

    top: int
    columns: int
    rows: int

    @classmethod
    def within(cls, size: Size) -> "_Area":
        hill = min(_MAX_HILL_ROWS, size.height // 5) if size.height >= 15 else 0
        below = 2 if size.width >= _ONE_LINE_LEGEND else 3
        return cls(1 + hill, max(2, size.width - _GUTTER), max(2, size.height - 1 - hill - below))


class SurfaceBoard(MountainCarBoard):
    @cached_property
    def _variables(self) -> tuple[Variable, ...]:
        assert isinstance(self.layout, BinsLayout)
        return self.layout.bins.variables

    @cached_property
    def _ends(self) -> Floats:
        """The lowest and the highest position, and then the same of the velocity."""
        return np.array([variable.edges[[0, -1]] for variable in self._variables])

    def draw(self, context: DrawContext) -> list[Line]:
        heatmap, view, size, palette, _ = context
        area, weights = _Area.within(size), heatmap.run_view.weights
        canvas = Canvas.blank(size.width, area.rows + 1)
        surface = canvas.part(_GUTTER, 0, area.columns, area.rows)
        points = self._points(area)
        smooth = weights.at(points) if weights and weights.reads_observations else None
        entries = self._paint(surface, heatmap, points, smooth, palette)
        if smooth and heatmap.quantity != "spread" and (view.moved or smooth.before is not None):
            entries += _outline_tiles(surface, heatmap, smooth)
        entries += self._draw_path(surface, heatmap, palette)
        entries += self._draw_marks(surface, heatmap, view, palette)
        self._draw_axes(canvas, area)

        observation, action, _ = self._moment(heatmap, view)
        hill_size, ends = Size(area.columns, area.top - 1), tuple(self._ends[0])
        hill = draw_hill(observation[0], action, ends, hill_size, palette) if area.top > 1 else []
        scale = None if heatmap.shows == "policy" else heatmap.scale.legend(palette)
        top, scale_entry = heading_with_scale(heatmap.caption, scale, size.width, palette)
        room = size.height - area.top - area.rows - 1
        return [
            top,
            *(line(" " * _GUTTER) + row for row in hill),
            *canvas.lines(palette),
            *legend_rows(scale_entry + entries, size.width, palette, room),
        ][: size.height]

    def _points(self, area: _Area) -> Floats:
        """Returns the observation in the middle of each half character, row by row from the top."""
        down, across = np.indices((2 * area.rows, area.columns)).reshape(2, -1) + 0.5
        shares = np.column_stack([across / area.columns, 1 - down / (2 * area.rows)])
        low, high = self._ends.T
        return np.asarray(low + shares * (high - low))

    def _bins(self, points: Floats) -> tuple[Ints, ...]:
        held = zip(self._variables, points.T, strict=True)
        return tuple(np.digitize(numbers, v.edges[1:-1]).astype(np.int32) for v, numbers in held)

    def _paint(
        self,
        surface: Canvas,
        heatmap: Heatmap,
        points: Floats,
        smooth: Weights | None,
        palette: Palette,
    ) -> list[LegendEntry]:
        """Colours each point by its own estimate if features give one, and else by its bin's."""
        position, velocity = self._bins(points)
        states = position * self._variables[1].size + velocity
        amounts, actions = heatmap.amounts[states], heatmap.shown_actions[states]
        if smooth:
            amounts, actions = _at_each_point(heatmap, smooth, amounts, actions)
        entries, colours = [], fills_of(palette)
        if heatmap.shows == "policy":
            hues = [palette.hue(n)[-1] if palette.colours else CLEAR for n in (0, 2, 1)]
            signs, levels = "<.>", actions
            entries = list(map(LegendEntry, signs, self.problem.action_names))
            if palette.colours:
                entries = [e._replace(sign=" ", fill=h) for e, h in zip(entries, hues, strict=True)]
                if (actions == NONE).any():
                    entries.append(LegendEntry(" ", "all tie", fill=colours.floor))
        else:
            hues, signs = list(ramp_of(palette, heatmap.scale.signed)), "0123456789"
            shade = heatmap.scale.shades if palette.colours else heatmap.scale.levels
            levels = shade(amounts, len(hues))
        fills = np.array([*hues, colours.floor])[levels]
        if smooth and palette.colours and MOVED in heatmap.marks and heatmap.quantity == "value":
            entries.append(_light_moved(fills, smooth, palette))

        shape = -1, surface.characters.shape[1]
        if not palette.colours:
            surface.characters[:] = np.array([*map(ord, f"{signs} ")])[levels.reshape(shape)[::2]]
        elif palette.ascii:
            surface.fills[:] = fills.reshape(shape)[::2]
        else:
            surface.draw_pixels(fills.reshape(shape))
        return entries

    def _draw_path(self, surface: Canvas, heatmap: Heatmap, palette: Palette) -> list[LegendEntry]:
        """Draws the episode under way, or else one of the learned policy."""
        run_view = heatmap.run_view
        path, name = run_view.route_observations, "route"
        if run_view.weights and heatmap.agent != NONE:
            path, name = run_view.weights.observations, "this episode"
        elif run_view.untrained:
            return []
        if len(path) < 2:
            return []
        moves = np.arange(len(path))
        along = np.linspace(0, moves[-1], _DOTS_A_MOVE * len(path))
        low, high = self._ends.T
        shares = np.clip((path - low) / (high - low), 0, 1)
        across, up = (np.interp(along, moves, each) for each in shares.T)
        surface.draw_dots(across, up, Ink.ROUTE)
        if palette.ascii:
            surface.characters[surface.inks == Ink.ROUTE] = ord("●")
        return [LegendEntry("●" if palette.ascii else "⠒", name, Ink.ROUTE)]

    def _draw_marks(
        self, surface: Canvas, heatmap: Heatmap, view: BoardView, palette: Palette
    ) -> list[LegendEntry]:
        """Draws the cursor, and the agent over it."""
        marks = []
        if view.shows_cursor:
            centre = self._centre(self.state_at_cursor(view, heatmap))
            marks.append((centre, LegendEntry("+", "cursor", Ink.REVERSED)))
        if heatmap.agent != NONE and heatmap.run_view.observation is not None:
            entry = LegendEntry(AGENT, "agent", Ink.STRONG, fills_of(palette).agent)
            marks.append((heatmap.run_view.observation, entry))
        low, high = self._ends.T
        rows, columns = surface.characters.shape
        for observation, entry in marks:
            across, up = np.clip((observation - low) / (high - low), 1e-9, 1 - 1e-9)
            x, y = int(across * columns), int((1 - up) * rows)
            surface.write(x, y, entry.sign, entry.ink, entry.fill)
        return [entry for _, entry in marks]

    def _draw_axes(self, canvas: Canvas, area: _Area) -> None:
        (left, right), (low, high) = self._ends
        across, up = (variable.name for variable in self._variables)
        for y, speed in ((0, high), (area.rows // 2, (low + high) / 2), (area.rows - 1, low)):
            canvas.write(0, y, format_number(speed, 2).rjust(_GUTTER - 1), Ink.SOFT)
        if area.rows > 4:
            canvas.write(0, 1, f"{up[:3]}.".rjust(_GUTTER - 1), Ink.SOFT)
        name_at = _GUTTER + area.columns - len(across)
        for column, label in x_axis(left, right, area.columns, False, False).ticks.items():
            if (x := _GUTTER + column - len(label) // 2) + len(label) < name_at:
                canvas.write(x, area.rows, label, Ink.SOFT)
        canvas.write(name_at, area.rows, across, Ink.SOFT)

    def with_room_for_legend(self, context: DrawContext) -> BoardView:
        return context.view

    def legibility(self, view: BoardView, width: int, height: int) -> Legibility:
        return Legibility(READABLE * min(1, height / _READABLE_HEIGHT), height)

    def move(self, view: BoardView, heatmap: Heatmap, down: int, right: int) -> BoardView:
        return self._with_cursor(view, 0, view.cursor.row + down, view.cursor.column + right)

    def click(self, view: BoardView, heatmap: Heatmap, x: int, y: int) -> BoardView:
        cell = self.cell_at(view, x, y)
        return self._with_cursor(view, 0, *cell) if cell else view

    def cell_at(self, view: BoardView, x: int, y: int) -> Cell | None:
        area = _Area.within(view.size)
        x, y = x - _GUTTER, y - area.top
        if not (0 <= x < area.columns and 0 <= y < area.rows):
            return None
        position, velocity = self._bins(self._points(area)[[2 * y * area.columns + x]])
        return self._variables[1].size - 1 - velocity.item(), position.item()

    def own_keys(self) -> list[BoardKey]:
        return []


def _at_each_point(
    heatmap: Heatmap, smooth: Weights, amounts: Floats, actions: Ints
) -> tuple[Floats, Ints]:
    """Returns the amount and the action at each point, where the weights tell more than its bin."""
    estimates = (smooth.matrix @ smooth.now).reshape(len(amounts), -1).T.copy()
    if smooth.holds_q:
        best = estimates.argmax(axis=0).astype(np.int32)
        actions = np.where(np.ptp(estimates, axis=0) > 0, best, NONE)
    if heatmap.quantity == "value":
        return estimates.max(axis=0), actions
    if heatmap.quantity == "Q":
        return estimates[heatmap.shown_actions.max()], actions
    if heatmap.quantity == "change" and smooth.before is not None:
        return smooth.change, actions
    if heatmap.quantity == "spread":
        shares = smooth.by_state(smooth.spread(heatmap.features))
        return np.where(shares == 0, np.nan, shares), actions
    return amounts, actions


def _light_moved(fills: Ints, smooth: Weights, palette: Palette) -> LegendEntry:
    """Lights the points that the last move changed, more brightly the further they moved.

    If that is most of them, only those that moved by half of the most are lit.
    """
    colours, sizes = fills_of(palette), np.abs(smooth.change)
    ramp = np.array([*colours.trail_line[::-1], colours.lit])
    least = sizes.max() / 2 if smooth.moved.mean() > 1 / 2 else 0.0
    lit = sizes > least
    fills[lit] = ramp[Scale(least, sizes.max() or 1).levels(sizes[lit], len(ramp))]
    return LegendEntry(" ", "moved most" if least else "just moved", fill=int(ramp[-2]))


def _outline_tiles(surface: Canvas, heatmap: Heatmap, smooth: Weights) -> list[LegendEntry]:
    """Outlines a few of the cursor's features, if they are tiles or a group."""
    active, (rows, columns) = list(heatmap.features), surface.characters.shape
    if not active or any(feature.x != 1 for feature in active):
        return []
    shown, strokes = sample_of(active, min(_MAX_TILES, 1 + rows // _TILES_BY_ROWS)), Strokes()
    for feature in shown:
        ys, xs = np.divmod(smooth.states_with(feature.place), columns)
        if len(xs):
            left, right, top, bottom = map(int, (xs.min(), xs.max(), ys.min() / 2, ys.max() / 2))
            strokes.add_box(left, top, right, bottom, Ink.STRONG)
    strokes.draw(surface)
    name = "its group" if len(active) == 1 else f"{len(shown)} of its {len(active)} tiles"
    return [LegendEntry("╭╮", name, Ink.STRONG)]
