"""The visible cells of one panel: what each holds, and where that goes within the cell."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from engine.arrays import NONE, Flags, Floats, Ints
from engine.directions import BY_ARROW
from engine.layout import Cell, GridPanel, PanelLayout, Slice, Terrain
from engine.typed_text import with_minus
from tui.render.boards.board import Zoom
from tui.render.boards.canvas import among
from tui.render.boards.grid.viewport import Window, holds_four_values
from tui.render.boards.heatmap import Heatmap, NumberStyle, scale_over
from tui.render.boards.legend import LegendEntry
from tui.render.palette import Palette

TRIANGLES = {"↑": "▲", "→": "▶", "↓": "▼", "←": "◀"}
LARGE_FROM = 6
"""The height of cell from which an arrow has three rows, or five columns."""
_MEDIUM = {"↑": ("▲", "┃"), "→": ("", "━━▶"), "↓": ("┃", "▼"), "←": ("", "◀━━")}
_LARGE = {"↑": ("▲", "┃", "┃"), "→": ("━━━━▶",), "↓": ("┃", "┃", "▼"), "←": ("◀━━━━",)}

TIE = "·"
_NO_CHANGE = "◦"
"""For an action such as coasting, whose own glyph is the dot that marks a tie."""
_NUMBER_ALONE_FROM = 5
BOUNDARY = "▕"
"""Parts a cell from the next, where two actions share a map between them."""

_MAX_NUMBER = 6
_PADDED_FROM = 8
"""The width from which a cell of one row begins with a blank."""

FOG = "░"
NEVER_LEFT = (Terrain.WALL, Terrain.GOAL, Terrain.PIT, Terrain.CLIFF)
"""The agent does not act from these cells, so they show no value."""


def arrow(label: str, height: int) -> tuple[str, ...]:
    """Returns the rows of an action's picture, for a cell of this height."""
    if label not in TRIANGLES or height < 3:
        return (label,)
    if height == 3:
        return (TRIANGLES[label],)
    return (_LARGE if height >= LARGE_FROM else _MEDIUM)[label]


def action_labels(glyphs: Sequence[str], names: Sequence[str], zoom: Zoom) -> list[str]:
    """Returns each action's label. Names take the place of letters if they all fit."""
    longest = max(
        (len(name) for glyph, name in zip(glyphs, names, strict=False) if glyph not in BY_ARROW),
        default=0,
    )
    if are_amounts(names) and longest <= zoom.width and not set(glyphs) & set(BY_ARROW):
        return [with_minus(name).rjust(longest) for name in names]
    margins = 2 if zoom.height >= 5 else 8  # In a lower cell, a mark is on the name's row.
    spelled = zoom.height >= 3 and longest + margins <= zoom.width and "".join(names).isascii()
    return [
        name if spelled and glyph not in BY_ARROW else glyph.replace(TIE, _NO_CHANGE)
        for glyph, name in zip(glyphs, names, strict=False)
    ]


def are_amounts(names: Sequence[str]) -> bool:
    return all(name.removeprefix("-").isdecimal() for name in names)


def label_entries(labels: Sequence[str], names: Sequence[str]) -> list[LegendEntry]:
    """Returns the legend's entries for the labels that do not explain themselves."""
    entries = [
        LegendEntry(label, name)
        for label, name in zip(labels, names, strict=False)
        if label not in BY_ARROW and label.strip() not in (name, with_minus(name))
    ]
    if are_amounts(names) and any(label.strip().isdecimal() for label in labels):
        entries.append(LegendEntry(f"{labels[0].strip()}…{labels[-1].strip()}", "the action"))
    return entries


def are_two_letters(glyphs: Sequence[str]) -> bool:
    """Returns whether there are two actions with no arrows, such as stick and hit."""
    return len(glyphs) == 2 and all(map(str.isalpha, glyphs))


def number_stands_alone(glyphs: Sequence[str], zoom: Zoom) -> bool:
    """Returns whether a cell's number takes the place of its letter, and its style says which."""
    return zoom.height == 1 and zoom.width >= _NUMBER_ALONE_FROM and are_two_letters(glyphs)


class Spots(NamedTuple):
    """Places within a cell, in characters from its top left corner."""

    x: int
    """With `y`, the centre of the action, through which lines pass."""
    y: int
    mark_x: int
    mark_y: int
    number_y: int


@lru_cache(maxsize=64)
def spots_in(zoom: Zoom, numbered: bool) -> Spots:
    width, height, _ = zoom
    x, y = (width - 1) // 2, (height - 1) // 2
    if height == 1:
        x = int(width >= _PADDED_FROM) if numbered else x
        return Spots(x, 0, min(x + 1, width - 1), 0, 0)
    if height == 2:
        return Spots(x, 0, x + 1, 0, 1)
    # A mark stays off the cell's edge, where the cursor's outline runs.
    mark = (1, 0) if (width, height) == (6, 4) else (1 + (width >= 11), 1)
    return Spots(x, y, *mark, y + 1 + (numbered and height >= LARGE_FROM))


def number_room(zoom: Zoom) -> int:
    """Returns the characters that a cell has for its number."""
    if zoom.height == 1:
        return zoom.width - 3 - (zoom.width >= _PADDED_FROM)
    taken = 1 if zoom.width < 6 else 2
    return min(_MAX_NUMBER, zoom.width - taken)


@lru_cache(maxsize=8192)
def cell_text(action: str, mark: str, number: str, zoom: Zoom, spots: Spots) -> str:
    """Returns a cell's rows, joined end to end. `action` may be several glyphs that tie."""
    width, height, _ = zoom
    if height == 1:
        return _one_row(action, mark, number, width, spots.x)
    if height == 2:
        return _one_row(action, mark, "", width, spots.x) + _centred(number, width)
    rows = [" " * width] * height
    shown = action if len(action) <= width - 2 else action.split()[0][: width - 2]
    picture = arrow(shown, height)
    for y, text in enumerate(picture, spots.y - len(picture) // 2):
        rows[y] = _centred(text, width)
    if mark:
        row = rows[spots.mark_y]
        rows[spots.mark_y] = row[: spots.mark_x] + mark + row[spots.mark_x + 1 :]
    if number:
        rows[spots.number_y] = _centred(number, width)
    return "".join(rows)


def _one_row(action: str, mark: str, number: str, width: int, x: int) -> str:
    if width == 1:
        return mark or action[:1] or " "
    head = action if action[-1:].isdigit() else action[: 1 if mark else width - 1]
    if mark:
        head = head.strip() or " "
        head = head + mark if len(head) < width else mark
    wanted = x if mark or not head else x - (len(head) - 1) // 2
    head = " " * min(wanted, width - 1 - len(head)) + head
    # A marked cell may be filled to its end, if the next one begins with a blank.
    margin = 0 if mark and width >= _PADDED_FROM else 1
    if number and len(head) + 1 + len(number) + margin <= width:
        # The spare columns follow the number, so that it is nearest to its own action.
        return f"{head} {number}".ljust(width) if head else f"{number} ".rjust(width)
    return head.ljust(width)


def _centred(text: str, width: int) -> str:
    return (" " * ((width - len(text)) // 2) + text).ljust(width)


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
        self.entries: list[LegendEntry] = []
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
        self.acts = (self.states != NONE) & ~among(self.terrain, NEVER_LEFT)
        """The cells from which the agent acts."""
        self.bare = heatmap.shows == "world"
        """Whether the cells show only the problem itself."""
        self.shows_action_values = heatmap.shows == "action values" and holds_four_values(zoom)
        self.valued = self.acts & ~np.isnan(self.amounts) & (not self.bare)
        self.actions = np.where(self.valued, heatmap.shown_actions[self.states], NONE)
        self.action_names = heatmap.run_view.problem.action_names
        self.labels = action_labels(layout.glyphs, self.action_names, zoom)
        self.number_style = self._number_style()
        self.numbers_alone = bool(self.number_style) and number_stands_alone(layout.glyphs, zoom)
        self.spots = spots_in(zoom, bool(self.number_style))

    def _number_style(self) -> NumberStyle | None:
        heatmap, zoom = self.heatmap, self.zoom
        if heatmap.shows == "policy" or self.bare or zoom.block:
            return None
        if zoom.height == 1 and are_amounts(self.action_names):
            return None  # Two numbers on one row would be read as one.
        room = number_room(zoom)
        if number_stands_alone(self.layout.glyphs, zoom):
            room = max(room, min(4, zoom.width - 2))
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
        """The pair by row, column and action, or NONE where the cell does not show that action."""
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
