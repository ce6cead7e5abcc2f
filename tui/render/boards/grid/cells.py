"""The visible cells of one panel: what each holds, and where it is."""

from functools import cached_property

import numpy as np

from engine.arrays import NONE, Flags, Floats, Ints
from engine.layout import Cell, GridPanel, PanelLayout, Slice, Terrain
from tui.render.boards.grid.action_labels import action_labels, are_amounts, can_underline
from tui.render.boards.grid.cell_text import number_room, spots_in
from tui.render.boards.grid.viewport import Window
from tui.render.boards.grid.zoom import holds_four_values
from tui.render.boards.heatmap import Heatmap, scale_over
from tui.render.boards.legend import Key
from tui.render.boards.number_style import NumberStyle
from tui.render.boards.view import Zoom
from tui.render.palette import Palette

FOG = "░"
NEVER_LEFT = (Terrain.WALL, Terrain.GOAL, Terrain.PIT, Terrain.CLIFF)
"""The agent does not act from these cells, so they show no value."""


def states_in(panel: GridPanel, heatmap: Heatmap) -> Ints:
    """Returns the state that each cell of a panel shows, or NONE."""
    if not panel.shared:
        return panel.unshared_cells
    if heatmap.summed:
        return panel.cells(heatmap.amounts)
    return panel.cells(heatmap.run_view.where_known(heatmap.run_view.estimate.values))


def walls_in(window: Window, side: int) -> Flags:
    """Returns the visible walls in squares: by a square's row and column, then by its cells."""
    padding = (0, -len(window.rows) % side), (0, -len(window.columns) % side)
    walls = np.pad(window.terrain == Terrain.WALL, padding, "edge")
    return walls.reshape(len(walls) // side, side, -1, side).swapaxes(1, 2)


def _cells_shown(window: Window, block: int) -> tuple[slice, slice] | tuple[Ints, Ints]:
    """Returns an index to the visible cells. A block shows its first cell that is not a wall."""
    rows, columns = window.rows, window.columns
    if block < 2:
        return np.s_[rows.start : rows.stop, columns.start : columns.stop]
    walls = walls_in(window, block)
    down, right = np.divmod(walls.reshape(*walls.shape[:2], -1).argmin(axis=-1), block)
    return down + np.array(rows[::block])[:, None], right + np.array(columns[::block])


class Cells:
    """Arrays by visible row and column. An overview has one entry for each block of cells."""

    def __init__(
        self,
        layout: PanelLayout,
        chosen: Slice,
        window: Window,
        zoom: Zoom,
        heatmap: Heatmap,
        palette: Palette,
    ) -> None:
        self.layout, self.chosen, self.window = layout, chosen, window
        self.zoom, self.heatmap, self.palette = zoom, heatmap, palette
        self.keys: list[Key] = []
        """What the legend must explain. They are collected while drawing."""
        panel = window.panel
        self.area = _cells_shown(window, zoom.block)
        self.terrain = panel.terrain[self.area]
        self.states = states_in(panel, heatmap)[self.area]
        self.amounts: Floats = np.where(self.states == NONE, np.nan, heatmap.amounts[self.states])
        self.scale = heatmap.scale
        if heatmap.summed and panel.shared:
            totals = panel.totals(np.nan_to_num(heatmap.amounts))
            totals[totals <= 0] = np.nan
            self.amounts, self.scale = totals[self.area], scale_over(totals.ravel(), log=True)
        self.acts = (self.states != NONE) & ~np.isin(self.terrain, NEVER_LEFT)
        """The cells from which the agent acts."""
        self.bare = heatmap.shows == "world"
        """Whether the cells show only the problem itself."""
        self.shows_action_values = heatmap.shows == "action values" and holds_four_values(zoom)
        self.valued = self.acts & ~np.isnan(self.amounts) & (not self.bare)
        self.actions = np.where(self.valued, heatmap.shown_actions[self.states], NONE)
        self.action_names = heatmap.run_view.problem.action_names
        self.labels = action_labels(layout.glyphs, self.action_names, zoom)
        self.number_style = self._number_style()
        self.underlines = bool(self.number_style) and can_underline(layout.glyphs, zoom)
        """Whether an underline tells the two actions apart, in place of their letters."""
        self.spots = spots_in(zoom, bool(self.number_style))

    def _number_style(self) -> NumberStyle | None:
        heatmap, zoom = self.heatmap, self.zoom
        if heatmap.shows == "policy" or self.bare or zoom.block:
            return None
        if zoom.height == 1 and are_amounts(self.action_names):
            return None  # Two numbers on one row would be read as one.
        room = zoom.width - 2 if can_underline(self.layout.glyphs, zoom) else number_room(zoom)
        style = NumberStyle.of(self.scale, room)
        if style is None and room > 0 and not self.palette.colours:
            return NumberStyle(1, 0)
        return style

    @property
    def uses_scale(self) -> bool:
        """Whether a cell's colour, or a digit in its place, stands for its amount."""
        if self.bare or self.heatmap.shows == "policy":
            return False
        digits = self.zoom.block or (self.number_style and self.number_style.room == 1)
        return bool(self.palette.colours or digits)

    def cell_of(self, state: int) -> Cell | None:
        """Returns a state's row and column, if it belongs to this panel."""
        place = self.layout.place(state, self.chosen)
        return place.cell if place.panel == self.window.number else None

    def corner_of(self, cell: Cell) -> tuple[int, int]:
        """Returns a cell's top left character, counted from that of the first visible cell."""
        row, column = cell[0] - self.window.rows.start, cell[1] - self.window.columns.start
        if block := self.zoom.block:
            return column // block * self.zoom.width, row // block // 2
        return column * self.zoom.width, row * self.zoom.height

    def shows(self, cell: Cell) -> bool:
        return cell[0] in self.window.rows and cell[1] in self.window.columns

    @cached_property
    def muted(self) -> Flags:
        agreed = self.heatmap.muted
        muted: Flags = self.valued & (False if agreed is None else agreed[self.states])
        return muted

    @cached_property
    def pairs(self) -> Ints:
        """By row, column and action: the pair, or NONE if the cell does not show that action."""
        choices, actions = self.heatmap.run_view.problem.choices, len(self.layout.glyphs)
        first, stop = (choices.first_pair[self.states + n][..., None] for n in (0, 1))
        offered = first + np.arange(actions)
        rows, columns, places = np.nonzero((offered < stop) & self.valued[..., None])
        pairs, found = np.full(offered.shape, NONE, np.int32), offered[rows, columns, places]
        pairs[rows, columns, choices.action[found]] = found
        return pairs

    def rewards(self, where: Flags) -> list[float]:
        """Returns the reward of each of some cells, or nothing if the layout does not know them."""
        rewards = self.layout.rewards
        return [] if rewards is None else rewards[self.area][where].tolist()

    @property
    def foggy(self) -> bool:
        """Whether cells with no value are hatched, for want of a colour to tell them apart."""
        return self.palette.colours < 256 and not self.bare
