"""The cells of one panel: their colours, and as much text as a zoom has room for."""

import math
from collections.abc import Iterable
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np
from rich.segment import Segment
from rich.style import Style

from engine.arrays import NONE, Ints
from engine.layout import Cell, GridPanel, PanelLayout, Slice, Terrain
from tui.render.boards.grid.viewport import Window
from tui.render.boards.heatmap import Heatmap, scale_over
from tui.render.boards.view import Zoom
from tui.render.chart import MARKERS
from tui.render.numbers import format_number, short
from tui.render.palette import Palette
from tui.render.text import Line

SIGNS = {
    Terrain.WALL: "█",
    Terrain.START: "S",
    Terrain.GOAL: "★",
    Terrain.PIT: "○",
    Terrain.CLIFF: "✕",
    Terrain.PENALTY: "▼",
    Terrain.BONUS: "▲",
}
FOG, TIE, CROSSING, TRAIL = "░", "·", "≡", "•"
_NUMERALS, _SEPARATOR = tuple("0123456789+−"), ":"
"""An action drawn as one of these would be read as part of the number that follows it."""
_SIGN_ONLY = (Terrain.GOAL, Terrain.PIT, Terrain.CLIFF)
"""The agent never acts from these cells, so they show no value."""
_TERRAINS = {terrain.value: terrain for terrain in Terrain}


def states_in(panel: GridPanel, heatmap: Heatmap) -> Ints:
    """Returns the state that each cell of a panel shows, or NONE."""
    if not panel.shared:
        return panel.unshared_cells
    if heatmap.summed:
        return panel.cells(heatmap.amounts)
    return panel.cells(heatmap.run_view.where_known(heatmap.run_view.estimate.values))


class Cells:
    """The visible cells of one panel. Only the cursor and the lit states vary between draws."""

    def __init__(
        self,
        layout: PanelLayout,
        chosen: Slice,
        window: Window,
        zoom: Zoom,
        heatmap: Heatmap,
        palette: Palette,
    ) -> None:
        self.layout = layout
        self._slice = chosen
        self.window = window
        self.panel = panel = window.panel
        self.zoom = zoom
        self.heatmap = heatmap
        self.palette = palette
        self.states = states_in(panel, heatmap)
        self.scale = heatmap.scale
        self.signs: dict[str, str] = {}
        """The signs that the cells use, with their meanings. They are collected while drawing."""
        self.uses_scale = bool(palette.colours)
        """Whether anything drawn needs the scale's legend."""
        self._totals = None
        self._precisions: dict[int, tuple[int, int] | None] = {}
        if heatmap.summed and panel.shared:
            totals = panel.totals(np.nan_to_num(heatmap.amounts))
            self._totals = np.where(totals > 0, totals, np.nan)
            self.scale = scale_over(self._totals.ravel(), log=True)
        self.fills = palette.ramp(self.scale.signed)
        self.agent = None if heatmap.agent == NONE else self._cell_of(heatmap.agent)
        self.visited: dict[Cell, dict[int, int]] = {}
        """For each cell, the colour of each path that stops there, and the path's state."""
        self.crossed: dict[Cell, int] = {}
        """The cells that a long move passes through, with the colour of its path."""
        for path in heatmap.paths:
            for state in path.states:
                if cell := self._cell_of(state):
                    self.visited.setdefault(cell, {})[path.colour] = state
            for move in pairwise(path.states):
                self.crossed |= dict.fromkeys(layout.cells_crossed(*move), path.colour)
        self._rows: dict[tuple[int, frozenset[Cell], Cell | None], list[Line]] = {}
        """A cache, so that moving the cursor redraws only the rows that change."""

    def _cell_of(self, state: int) -> Cell | None:
        place = self.layout.place(state, self._slice)
        return place.cell if place.panel == self.window.number else None

    def amounts(self, rows: slice, columns: slice) -> np.ndarray:
        if self._totals is not None:
            return self._totals[rows, columns]
        states = self.states[rows, columns]
        return np.where(states == NONE, np.nan, self.heatmap.amounts[states])

    @cached_property
    def _factor(self) -> float:
        """The factor by which numbers are multiplied if they are too small to write."""
        size = max(abs(self.scale.low), abs(self.scale.high))
        return 10.0 ** (2 - math.ceil(math.log10(size))) if size < 0.05 else 1.0

    def draw(self, cursor: Cell | None, lit_states: frozenset[int]) -> list[Line]:
        rows, columns = self.window.rows, self.window.columns
        amounts = self.amounts(slice(rows.start, rows.stop), slice(columns.start, columns.stop))
        steps = len(self.fills) if self.palette.colours else 10
        levels = self.scale.levels(amounts, steps).tolist()
        lit_cells = {cell for state in lit_states if (cell := self._cell_of(state))}
        lines: list[Line] = []
        for row, row_amounts, row_levels in zip(rows, amounts.tolist(), levels, strict=True):
            lit = frozenset(cell for cell in lit_cells if cell[0] == row)
            key = row, lit, cursor if cursor and cursor[0] == row else None
            if key not in self._rows:
                cells = zip(columns, row_amounts, row_levels, strict=True)
                self._rows[key] = self._row(row, cells, cursor, lit)
            lines += self._rows[key]
        return lines

    def _row(
        self,
        row: int,
        cells: Iterable[tuple[int, float, int]],
        cursor: Cell | None,
        lit: frozenset[Cell],
    ) -> list[Line]:
        zoom = self.zoom
        block: list[Line] = [[] for _ in range(zoom.height)]
        fences = self.panel.fences if zoom.width > 1 else None
        for column, amount, level in cells:
            texts, style = self._cell((row, column), amount, level, (row, column) in lit)
            if (row, column) == cursor:
                texts = [_bracketed(text.replace("█", "#")) for text in texts]
                style = self.palette.cursor
            for part, text in zip(block, texts, strict=True):
                inner = part is not block[-1] and style.underline
                part.append(Segment(text, style + Style(underline=False) if inner else style))
                if fences is not None and fences[row, column]:
                    part[-1:] = [
                        part[-1]._replace(text=text[:-1]),
                        Segment("█", self.palette.faint),
                    ]
                    self.terrain_sign(Terrain.WALL)
        return [list(Segment.simplify(part)) for part in block]

    def _cell(self, cell: Cell, amount: float, level: int, lit: bool) -> tuple[list[str], Style]:
        """Returns a cell's text, as one string for each of its lines, and its style."""
        palette, heatmap, zoom = self.palette, self.heatmap, self.zoom
        terrain, state = _TERRAINS[self.panel.terrain.item(cell)], self.states.item(cell)
        sign = self.terrain_sign(terrain) if terrain else ""
        if terrain == Terrain.WALL:
            return [sign * zoom.width] * zoom.height, palette.faint
        if cell == self.agent:
            sign, style = self.sign("@", "agent"), palette.agent
        elif lit:
            style = palette.lit
        elif terrain in _SIGN_ONLY:
            style = palette.good if terrain == Terrain.GOAL else palette.warning
        elif level == NONE or heatmap.paths:
            style = palette.faint
        else:
            style = self.fills[level % len(self.fills)]
        if terrain in _SIGN_ONLY:
            return _laid_out(sign, "", zoom, centred=True), style
        if cell != self.agent:
            sign = self._mark(state) or self.panel.letters.get(cell) or sign
        if heatmap.paths:
            return self._on_path(cell, sign, style, zoom)
        if level == NONE:
            if state == NONE:
                return _laid_out(sign or ".", "", zoom, centred=True), style
            texts = _laid_out(sign, "", zoom, centred=True)
            return [text.replace(" ", self.sign(FOG, heatmap.blank)) for text in texts], (
                palette.muted if sign and style is palette.faint else style
            )
        return self._action_and_number(state, sign, amount, level, zoom), style

    def sign(self, sign: str, meaning: str) -> str:
        """Returns a sign, after adding it to the legend."""
        self.signs[sign] = meaning
        return sign

    def terrain_sign(self, terrain: Terrain) -> str:
        return self.sign(SIGNS[terrain], self.layout.terrain_name(terrain))

    def _mark(self, state: int) -> str:
        for mark, (meaning, states) in self.heatmap.marks.items():
            if state != NONE and states[state]:
                return self.sign(mark, meaning)
        return ""

    def _action_and_number(
        self, state: int, sign: str, amount: float, level: int, zoom: Zoom
    ) -> list[str]:
        heatmap, layout = self.heatmap, self.layout
        arrow = heatmap.shown_actions.item(state)
        glyphs = layout.glyphs[arrow] if arrow != NONE else ""
        if not glyphs and heatmap.run_view.estimate.known[state]:
            glyphs = self.sign(
                TIE, "all tie" if heatmap.run_view.target_policy is None else "at random"
            )
        elif glyphs and not heatmap.numbers:
            choices = heatmap.run_view.problem.choices
            tied = [pair for pair in choices.pairs_of(state) if heatmap.run_view.tied[pair]]
            glyphs += "".join(layout.glyphs[a] for a in choices.action[tied] if a != arrow)
        head = (sign + glyphs)[: zoom.width - 1]
        if zoom.width <= 2:
            head = (glyphs[:1] + sign + glyphs[1:])[:2] if zoom.width == 2 else sign or glyphs[:1]
        # A fence takes the last column.
        width = zoom.width - 1 if zoom.width > 4 or self.panel.fences is not None else zoom.width
        room = usual_room = width
        separator = ""
        if zoom.height == 1:
            separator = _SEPARATOR if head.endswith(_NUMERALS) else ""
            room -= len(head + separator)
            usual_room -= 2 if layout.glyphs[0] in _NUMERALS else 1
        number = self._number(amount, room, usual_room) if heatmap.numbers else ""
        if not (number or self.palette.colours or zoom.width > 3) and room > 0:
            number, self.uses_scale = str(level), True
        if number:
            head += separator
        return _laid_out(head, number, zoom, centred=not number, gap=zoom.width - width)

    def _decimals(self, usual_room: int) -> tuple[int, int] | None:
        """Returns the digits before and after the point, which all of a panel's numbers share."""
        low, high = self.scale.low * self._factor, self.scale.high * self._factor
        size = max(abs(low), abs(high))
        digits = len(f"{size * 0.999:.0f}") if size > 2 else 0
        if usual_room < 2 or (usual_room == 2 and (low < 0 or digits != 2)):
            return None
        decimals = max(0, usual_room - digits - 1 - (low < 0)) if not self.scale.log else 2
        if self._factor != 1:
            self.sign("numbers", f"×{format_number(1 / self._factor)}")
        return digits, min(decimals, 3 - min(digits, 3))

    def _number(self, amount: float, room: int, usual_room: int) -> str:
        if usual_room not in self._precisions:
            self._precisions[usual_room] = self._decimals(usual_room)
        if not (precision := self._precisions[usual_room]):
            return ""
        digits, decimals = precision
        value = round(amount * self._factor, decimals) + 0.0
        text = f"{value:.{decimals}f}".replace("-", "−")
        text = text.replace("0.", ".") if abs(value) < 1 and not digits else text
        return (
            text
            if len(text) <= room and math.isfinite(value) and not self.scale.log
            else short(value, room)
        )

    def _on_path(self, cell: Cell, sign: str, style: Style, zoom: Zoom) -> tuple[list[str], Style]:
        layout, passing = self.layout, self.visited.get(cell)
        if not passing and cell in self.crossed:
            return _laid_out(TRAIL, "", zoom, centred=True), self.palette.series(self.crossed[cell])
        if not passing:
            return _laid_out(
                sign or ".", "", zoom, centred=True
            ), self.palette.muted if sign else style
        colour, state = next(iter(passing.items()))
        if len(self.heatmap.paths) > 1:
            text = "".join(MARKERS[each % len(MARKERS)] for each in passing)
            text = text if len(text) <= zoom.width else self.sign(CROSSING, "several")
        elif layout.path_label_key and zoom.width > 1:
            text = layout.path_label(state)
            self.sign(*layout.path_label_key)
        else:
            taken = self.heatmap.run_view.problem.choices.actions_of(
                self.heatmap.run_view.policy[[state]]
            )[0]
            text = layout.glyphs[taken] if taken != NONE else TIE
        if cell != self.agent:
            alone = self.palette.series(colour) + Style(bold=True, reverse=True)
            style = alone if len(passing) == 1 else self.palette.strong
        return _laid_out((sign + text)[-zoom.width :], "", zoom, centred=True), style


def _bracketed(text: str) -> str:
    """Adds brackets if there is room, so that the cursor is not marked by colour alone."""
    return (
        f"[{text[1:-1]}]" if len(text) > 2 and text[0] + text[-1] in ("  ", "##", FOG * 2) else text
    )


@lru_cache(maxsize=4096)
def _laid_out(head: str, number: str, zoom: Zoom, centred: bool, gap: int = 0) -> list[str]:
    width = zoom.width
    if zoom.height == 1:
        text = head + number
        return [
            (" " * ((width - len(text)) // 2) + text if centred else text.rjust(width - gap)).ljust(
                width
            )
        ]
    texts = [head, number] if number else [head]
    texts = [""] * ((zoom.height - len(texts)) // 2) + texts + [""] * zoom.height
    return [(" " * ((width - len(text)) // 2) + text).ljust(width) for text in texts[: zoom.height]]
