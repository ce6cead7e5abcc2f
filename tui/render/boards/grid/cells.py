"""The visible cells of one panel: what each holds, its colour, and its text."""

from functools import cached_property

import numpy as np
from rich.cells import cell_len

from engine.arrays import NONE, Flags, Floats, Ints
from engine.layout import Cell, GridPanel, PanelLayout, Slice, Terrain
from tui.render.boards.canvas import BLANK, Canvas, codes
from tui.render.boards.colours import CLEAR, Ink, fills_of, ramp_of, tinted
from tui.render.boards.grid.arrows import SOLID_FROM, STEPS
from tui.render.boards.grid.cell_text import cell_text, number_room, spots_in
from tui.render.boards.grid.legend import SIGNS, terrain_key
from tui.render.boards.grid.viewport import Window
from tui.render.boards.grid.zoom import holds_four_values
from tui.render.boards.heatmap import Heatmap, Scale, scale_over
from tui.render.boards.legend import Key
from tui.render.boards.number_style import NumberStyle
from tui.render.boards.view import Zoom
from tui.render.numbers import format_number
from tui.render.palette import Colour, Palette

FOG, TIE, FENCE = "░", "·", "▐"
_NEVER_LEFT = (Terrain.WALL, Terrain.GOAL, Terrain.PIT, Terrain.CLIFF)
"""The agent does not act from these cells, so they show no value."""
_NUMERALS = "0123456789+−"
"""On one row, an action drawn as one of these would be read as part of the number."""
_MAX_HUES = 6
_COOL_HUES = (0, 2, 3, 4, 1, 5)
"""The order of hues on a map, where warm colours stand for goals and costs."""


def states_in(panel: GridPanel, heatmap: Heatmap) -> Ints:
    """Returns the state that each cell of a panel shows, or NONE."""
    if not panel.shared:
        return panel.unshared_cells
    if heatmap.summed:
        return panel.cells(heatmap.amounts)
    return panel.cells(heatmap.run_view.where_known(heatmap.run_view.estimate.values))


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
        self._area = tuple(
            slice(span.start, span.stop, zoom.block or 1) for span in (window.rows, window.columns)
        )
        self.terrain = panel.terrain[self._area]
        self.states = states_in(panel, heatmap)[self._area]
        self.amounts: Floats = np.where(self.states == NONE, np.nan, heatmap.amounts[self.states])
        self.scale = heatmap.scale
        if heatmap.summed and panel.shared:
            totals = panel.totals(np.nan_to_num(heatmap.amounts))
            totals[totals <= 0] = np.nan
            self.amounts, self.scale = totals[self._area], scale_over(totals.ravel(), log=True)
        self.acts = (self.states != NONE) & ~np.isin(self.terrain, _NEVER_LEFT)
        """The cells from which the agent acts."""
        self.bare = heatmap.shows == "world"
        """Whether the cells show only the problem itself."""
        self.shows_action_values = heatmap.shows == "action values" and holds_four_values(zoom)
        self.valued = self.acts & ~np.isnan(self.amounts) & (not self.bare)
        self.actions = np.where(self.valued, heatmap.shown_actions[self.states], NONE)
        self._numbers = self._number_style()
        self.spots = spots_in(zoom, bool(self._numbers))

    def _number_style(self) -> NumberStyle | None:
        heatmap, zoom = self.heatmap, self.zoom
        numerals = zoom.height == 1 and set(self.layout.glyphs) <= set(_NUMERALS + TIE)
        if heatmap.shows == "policy" or self.bare or zoom.block or numerals:
            return None
        room = number_room(zoom)
        style = NumberStyle.of(self.scale, room)
        if style is None and room > 0 and not self.palette.colours:
            return NumberStyle(1, 0)
        return style

    @property
    def uses_scale(self) -> bool:
        """Whether a cell's colour, or a digit in its place, stands for its amount."""
        if self.bare or self.heatmap.shows == "policy":
            return False
        digits = self.zoom.block or (self._numbers and self._numbers.room == 1)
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
    def _muted(self) -> Flags:
        muted = self.heatmap.muted
        return np.logical_and(self.valued, False if muted is None else muted[self.states])

    def fills(self) -> Ints:
        """Returns the colour of each cell."""
        heatmap, palette, colours = self.heatmap, self.palette, fills_of(self.palette)
        shaded = self._by_action() if heatmap.shows == "policy" else self._by_amount()
        fills = np.where(self.valued, shaded, colours.floor)
        if self._muted.any():
            greys = self._by_amount(muted=True) if self.uses_scale else colours.muted[-1]
            fills = np.where(self._muted, greys, fills)
            self.keys.append(Key(" ", "they agree", fill=ramp_of(palette, False, True)[-1]))
        if (self.acts & ~self.valued).any() and not self.bare:
            self.keys.append(Key(self._fog, heatmap.blank, Ink.FAINT, colours.floor))
        for kind in map(Terrain, np.unique(self.terrain[self.terrain != Terrain.FLOOR])):
            if kind == Terrain.START and self.zoom.block:
                continue
            here = self.terrain == kind
            rewards = [] if kind in (Terrain.WALL, Terrain.START) else self._rewards(here)
            self.keys.append(terrain_key(self.layout, kind, palette, rewards))
            if kind == Terrain.PENALTY and rewards:
                levels = Scale(0, max(map(abs, rewards)) or 1).levels(
                    np.abs(rewards), len(colours.costs)
                )
                fills[here] = np.array(colours.costs)[levels]
            elif kind != Terrain.START:
                fills[here] = colours.tile(kind)
        return fills

    def _rewards(self, where: Flags) -> list[float]:
        """Returns the reward of each of some cells, or nothing if the layout does not know them."""
        rewards = self.layout.rewards
        return [] if rewards is None else rewards[self._area][where].tolist()

    @property
    def _fog(self) -> str:
        return FOG if self.palette.colours < 256 else " "

    def _by_amount(self, muted: bool = False) -> Ints:
        ramp = ramp_of(self.palette, self.scale.signed, muted)
        return np.array(ramp)[self.scale.levels(self.amounts, len(ramp))]

    def _by_action(self) -> Ints:
        """Each action has a hue, which is stronger the further it leads. Many share a ramp."""
        palette, glyphs = self.palette, self.layout.glyphs
        if not palette.colours:
            return np.full(self.states.shape, CLEAR)
        if len(glyphs) > _MAX_HUES:
            ramp = palette.ramp_colours(signed=True)
            places = np.linspace(0, len(ramp) - 1, len(glyphs)).round().astype(int)
            hues: list[tuple[Colour, ...]] = [(ramp[place],) for place in places]
        else:
            order = _COOL_HUES if self.layout.is_map else range(_MAX_HUES)
            hues = [palette.hue(number) for number in order[: len(glyphs)]]
        names = self.heatmap.run_view.problem.action_names
        for action in np.unique(self.actions[self.actions != NONE]):
            meaning = "" if glyphs[action] in STEPS else names[action]
            self.keys.append(Key(glyphs[action], meaning, fill=hues[action][-1]))
        shades = len(hues[0])
        levels = self.scale.levels(self.amounts, shades)
        if self.heatmap.run_view.estimate.q is None:
            levels[:] = shades - 1
        elif shades > 1 and (self.actions != NONE).any():
            self.keys.append(Key("paler:" if not palette.dark else "dimmer:", "a close call"))
        chosen = np.array(hues)[self.actions, levels]
        return np.where(self.actions == NONE, fills_of(palette).muted[-1], chosen)

    def draw(self, canvas: Canvas) -> None:
        """Draws on a canvas of exactly the visible cells' size."""
        zoom, spots = self.zoom, self.spots
        cells = canvas.in_cells(zoom.width, zoom.height)
        cells.fills[:] = self.chequered(self.fills())[..., None, None]
        marks, backings = self._marks()
        cells.characters[:] = codes("".join(self._texts(marks))).reshape(cells.characters.shape)

        if zoom.height > 1:
            cells.inks[:] = Ink.SOFT if zoom.height >= SOLID_FROM else Ink.TEXT
            cells.inks[:, :, spots.number_y] = Ink.SOFT
        cells.inks[self._muted | ~self.valued & (marks == "")] = Ink.SOFT
        cells.inks[np.isin(self.terrain, _NEVER_LEFT)] = Ink.STRONG
        backed = backings != CLEAR
        cells.inks[backed, spots.mark_y, spots.mark_x] = Ink.STRONG
        cells.fills[backed, spots.mark_y, spots.mark_x] = backings[backed]
        if self._fog != " " and not self.bare:
            foggy = (self.acts & ~self.valued)[..., None, None] & (cells.characters == BLANK)
            cells.characters[foggy], cells.inks[foggy] = ord(FOG), Ink.FAINT
        self._draw_walls(cells)

    def chequered(self, fills: Ints) -> Ints:
        """Tints every other cell a little, so that cells of one colour can be told apart."""
        rows, columns = np.indices(fills.shape)
        odd = (rows + columns + self.window.rows.start + self.window.columns.start) % 2 == 1
        odd &= (self.terrain != Terrain.WALL) & (
            (~self.valued & self.layout.is_map) | (self.zoom.height > 1)
        )
        fills[odd] = [tinted(self.palette, fill) for fill in fills[odd].tolist()]
        return fills

    def _draw_walls(self, cells: Canvas) -> None:
        zoom, palette = self.zoom, self.palette
        walls = self.terrain == Terrain.WALL
        cells.characters[walls] = ord(SIGNS[Terrain.WALL])
        cells.inks[walls] = fills_of(palette).wall
        if (fences := self.window.panel.fences) is not None and zoom.width > 1:
            fenced = fences[self._area]
            cells.characters[fenced, :, -1], cells.inks[fenced, :, -1] = ord(FENCE), Ink.TEXT
            self.keys.append(Key(FENCE, "wall"))

    def _marks(self) -> tuple[np.ndarray, Ints]:
        """Returns each cell's mark or an empty string, and the colour behind that mark."""
        signs, colours = np.array([SIGNS.get(kind, "") for kind in Terrain]), fills_of(self.palette)
        marks, backings = signs[self.terrain], np.full(self.states.shape, CLEAR)
        meanings = dict(self.layout.letter_meanings(self.chosen))
        for letters, meaning in meanings.items():
            self.keys.append(
                Key(letters, meaning, Ink.STRONG, colours.goal if len(letters) == 1 else CLEAR)
            )
        for (row, column), letter in self.window.panel.letters.items():
            if self.shows((row, column)):
                place = row - self.window.rows.start, column - self.window.columns.start
                marks[place] = letter if cell_len(letter) == 1 else "?"
                backings[place] = colours.goal if letter in meanings else CLEAR
        for mark, (meaning, states) in reversed(list(self.heatmap.marks.items())):
            if (marked := self.acts & states[self.states]).any():
                # Where compared runs differ, the muted cells around are contrast enough.
                backing = CLEAR if mark == "≠" else colours.warning
                marks[marked], backings[marked] = mark, backing
                self.keys.append(Key(mark, meaning, Ink.STRONG, backing))
        return marks, backings

    def _texts(self, marks: np.ndarray) -> list[str]:
        zoom, spots = self.zoom, self.spots
        glyphs, numbers = self.glyphs(), self._written()
        # A cell with no action has its mark in the middle, and its reward below.
        ended = np.isin(self.terrain, _NEVER_LEFT)
        alone = ended | ~self.valued & self.bare & (self.terrain != Terrain.FLOOR)
        glyphs[alone], marks = marks[alone], np.where(alone, "", marks)
        paid = (ended | self.bare) & (self.terrain > Terrain.START)
        if zoom.height > 1 and self.layout.rewards is not None:
            # A goal that pays only the last step's cost needs no number.
            paid &= (self.terrain != Terrain.GOAL) | (self.layout.rewards[self._area] > 0)
            numbers[paid] = [_reward(reward, number_room(zoom)) for reward in self._rewards(paid)]
        if self.bare and self.palette.colours < 256:
            glyphs[self.acts & (glyphs == "")] = TIE
        parts = glyphs.ravel().tolist(), marks.ravel().tolist(), numbers.ravel().tolist()
        return [cell_text(*texts, zoom, spots) for texts in zip(*parts, strict=True)]

    def glyphs(self) -> np.ndarray:
        """Returns each cell's action. The policy view adds those that tie with it."""
        layout, run_view = self.layout, self.heatmap.run_view
        glyphs: np.ndarray = np.array([*layout.glyphs, ""], object)[self.actions]
        all_tie = self.valued & (self.actions == NONE) & run_view.estimate.known[self.states]
        if all_tie.any():
            glyphs[all_tie] = TIE
            self.keys.append(Key(TIE, "all tie" if run_view.target_policy is None else "at random"))
        if self.heatmap.shows == "policy":
            choices = run_view.problem.choices
            chosen = np.argwhere(self.actions != NONE)
            states = self.states[self.actions != NONE]
            tied_before = np.append(0, np.cumsum(run_view.tied))
            ties = (
                tied_before[choices.first_pair[states + 1]]
                - tied_before[choices.first_pair[states]]
            )
            for (row, column), state in zip(
                chosen[ties > 1].tolist(), states[ties > 1], strict=True
            ):
                tied = [choices.action[k] for k in choices.pairs_of(state) if run_view.tied[k]]
                others = (action for action in tied if action != self.actions[row, column])
                glyphs[row, column] += "".join(layout.glyphs[action] for action in others)
        return glyphs

    def _written(self) -> np.ndarray:
        """Returns each cell's number, or an empty string."""
        numbers = np.full(self.states.shape, "", object)
        if not (style := self._numbers):
            return numbers
        amounts = self.amounts if style.room > 1 else self.scale.levels(self.amounts, 10)
        numbers[self.valued] = list(map(style.write, amounts[self.valued].tolist()))
        if style.factor != 1:
            self.keys.append(Key("numbers", f"×{format_number(1 / style.factor)}"))
        if self.zoom.height == 1:
            numerals = np.array([glyph in _NUMERALS for glyph in self.layout.glyphs] + [False])
            numbers[numerals[self.actions]] = ""
        return numbers


def _reward(reward: float, room: int) -> str:
    """Returns a reward with its sign, or nothing if it does not fit exactly."""
    text = ("+" if reward > 0 else "") + format_number(reward, 3)
    return text if len(text) <= room else ""
