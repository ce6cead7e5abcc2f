"""The cells of one panel: their colours, and as much text as a zoom has room for."""

import math
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import TypeAlias

import numpy as np
from rich.segment import Segment
from rich.style import Style

from engine.arrays import NONE, Ints
from engine.layout import GridPanel, PanelLayout, Terrain
from engine.problems.racetrack.kind import TrackLayout
from tui.render.boards.grid_zoom import Zoom
from tui.render.boards.heatmap import Heatmap, scale_over
from tui.render.chart import MARKERS
from tui.render.numbers import format_number, short
from tui.render.palette import Palette
from tui.render.text import Line

SIGNS = {
    Terrain.WALL: ("█", "wall"),
    Terrain.START: ("S", "start"),
    Terrain.GOAL: ("★", "goal"),
    Terrain.PIT: ("○", "pit"),
    Terrain.CLIFF: ("✕", "cliff"),
    Terrain.PENALTY: ("▼", "costly"),
    Terrain.BONUS: ("▲", "bonus"),
}
FOG, TIE, CROSSING, TRAIL = "░", "·", "≡", "•"
_NUMERALS, _SEPARATOR = tuple("0123456789+−"), ":"
"""An action drawn as one of these would be read as part of the number that follows it."""
_NO_STANDING = (Terrain.GOAL, Terrain.PIT, Terrain.CLIFF)
_TERRAINS = {terrain.value: terrain for terrain in Terrain}


Cell: TypeAlias = tuple[int, int]
"""A row and a column."""


class Cells:
    def __init__(self, panel: GridPanel, states: Ints, paint: Heatmap, palette: Palette) -> None:
        self.panel, self.states, self.paint, self.palette = panel, states, paint, palette
        self.scale = paint.scale
        self.shown: dict[str, str] = {}
        """The signs drawn so far, and their meanings."""
        self.graded = bool(palette.colours)
        """Whether anything drawn needs the scale's legend."""
        self._totals = None
        self._precisions: dict[int, tuple[int, int] | None] = {}
        if paint.summed and panel.shared:
            totals = panel.totals(np.nan_to_num(paint.amounts))
            self._totals = np.where(totals > 0, totals, np.nan)
            self.scale = scale_over(self._totals.ravel(), log=True)
        self.fills = palette.ramp(self.scale.signed)
        self.lit: set[Cell] = set()
        self.agent: Cell | None = None
        self.trodden: dict[Cell, dict[int, int]] = {}
        """By cell: the colour of each path through it, and the state that it was in."""
        self.passed: dict[Cell, int] = {}
        """The cells that a car flew over, with the colour of its path."""
        self._rows: dict[object, list[Line]] = {}
        """As drawn so far, so that moving the cursor costs only the rows that it touches."""

    def amounts(self, rows: slice, columns: slice) -> np.ndarray:
        if self._totals is not None:
            return self._totals[rows, columns]
        states = self.states[rows, columns]
        return np.where(states == NONE, np.nan, self.paint.amounts[states])

    @cached_property
    def _factor(self) -> float:
        """Numbers too small to write are shown times this."""
        size = max(abs(self.scale.low), abs(self.scale.high))
        return 10.0 ** (2 - math.ceil(math.log10(size))) if size < 0.05 else 1.0

    def draw(self, rows: range, columns: range, zoom: Zoom, cursor: Cell | None) -> list[Line]:
        amounts = self.amounts(slice(rows.start, rows.stop), slice(columns.start, columns.stop))
        levels = self.scale.levels(
            amounts, len(self.fills) if self.palette.colours else 10
        ).tolist()
        lines: list[Line] = []
        for row, row_amounts, row_levels in zip(rows, amounts.tolist(), levels, strict=True):
            lit = frozenset(cell for cell in self.lit if cell[0] == row)
            key = row, columns, zoom, lit, cursor if cursor and cursor[0] == row else None
            if key not in self._rows:
                cells = zip(columns, row_amounts, row_levels, strict=True)
                self._rows[key] = self._row(row, cells, zoom, cursor)
            lines += self._rows[key]
        return lines

    def _row(
        self,
        row: int,
        cells: Iterable[tuple[int, float, int]],
        zoom: Zoom,
        cursor: Cell | None,
    ) -> list[Line]:
        block: list[Line] = [[] for _ in range(zoom.height)]
        fences = self.panel.fences if zoom.width > 1 else None
        for column, amount, level in cells:
            texts, style = self._cell((row, column), amount, level, zoom)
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
                    self.sign(*SIGNS[Terrain.WALL])
        return [list(Segment.simplify(part)) for part in block]

    def _cell(self, cell: Cell, amount: float, level: int, zoom: Zoom) -> tuple[list[str], Style]:
        palette, paint = self.palette, self.paint
        terrain, state = _TERRAINS[self.panel.terrain.item(cell)], self.states.item(cell)
        sign = self.sign(*SIGNS[terrain]) if terrain else ""
        if terrain == Terrain.WALL:
            return [sign * zoom.width] * zoom.height, palette.faint
        if cell == self.agent:
            sign, style = self.sign("@", "agent"), palette.agent
        elif cell in self.lit:
            style = palette.lit
        elif terrain in _NO_STANDING:
            style = palette.good if terrain == Terrain.GOAL else palette.warning
        else:
            style = (
                palette.faint
                if level == NONE or paint.paths
                else self.fills[level % len(self.fills)]
            )
        if terrain in _NO_STANDING:
            return _laid_out(sign, "", zoom, centred=True), style
        if cell != self.agent:
            sign = self._mark(state) or self.panel.letters.get(cell) or sign
        if paint.paths:
            return self._on_path(cell, sign, style, zoom)
        if level == NONE:
            if state == NONE:
                return _laid_out(sign or ".", "", zoom, centred=True), style
            texts = _laid_out(sign, "", zoom, centred=True)
            return [text.replace(" ", self.sign(FOG, paint.blank)) for text in texts], (
                palette.muted if sign and style is palette.faint else style
            )
        return self._figures(state, sign, amount, level, zoom), style

    def sign(self, sign: str, meaning: str) -> str:
        self.shown[sign] = meaning
        return sign

    def _mark(self, state: int) -> str:
        for mark, (meaning, states) in self.paint.marks.items():
            if state != NONE and states[state]:
                return self.sign(mark, meaning)
        return ""

    def _figures(self, state: int, sign: str, amount: float, level: int, zoom: Zoom) -> list[str]:
        paint, layout = self.paint, self.paint.run_view.problem.layout
        assert isinstance(layout, PanelLayout)
        arrow = paint.shown_actions.item(state)
        glyphs = layout.glyphs[arrow] if arrow != NONE else ""
        if not glyphs and paint.run_view.estimate.known[state]:
            glyphs = self.sign(
                TIE, "all tie" if paint.run_view.target_policy is None else "at random"
            )
        elif glyphs and not paint.numbers:
            choices = paint.run_view.problem.choices
            tied = [pair for pair in choices.pairs_of(state) if paint.run_view.tied[pair]]
            glyphs += "".join(layout.glyphs[a] for a in choices.action[tied] if a != arrow)
        head = (sign + glyphs)[: zoom.width - 1]
        if zoom.width <= 2:
            head = (glyphs[:1] + sign + glyphs[1:])[:2] if zoom.width == 2 else sign or glyphs[:1]
        # A fence takes the last column.
        width = zoom.width - (zoom.width > 4 or self.panel.fences is not None)
        room, usual_room, separator = width, width, ""
        if zoom.height == 1:
            separator = _SEPARATOR if head.endswith(_NUMERALS) else ""
            room -= len(head + separator)
            usual_room -= 2 if layout.glyphs[0] in _NUMERALS else 1
        number = self._number(amount, room, usual_room) if paint.numbers else ""
        if not (number or self.palette.colours or zoom.width > 3) and room > 0:
            number, self.graded = str(level), True
        if number:
            head += separator
        return _laid_out(head, number, zoom, centred=not number, gap=zoom.width - width)

    def _decimals(self, usual_room: int) -> tuple[int, int] | None:
        """The digits before and after the point. All of a panel's numbers have the same."""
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
        layout, passing = self.paint.run_view.problem.layout, self.trodden.get(cell)
        assert isinstance(layout, PanelLayout)
        if not passing and cell in self.passed:
            return _laid_out(TRAIL, "", zoom, centred=True), self.palette.series(self.passed[cell])
        if not passing:
            return _laid_out(
                sign or ".", "", zoom, centred=True
            ), self.palette.muted if sign else style
        colour, state = next(iter(passing.items()))
        if len(self.paint.paths) > 1:
            text = "".join(MARKERS[each % len(MARKERS)] for each in passing)
            text = text if len(text) <= zoom.width else self.sign(CROSSING, "several")
        elif isinstance(layout, TrackLayout) and zoom.width > 1:
            text = "".join(str(min(9, abs(speed))) for speed in layout.speed(state))
            self.sign("21", "speed 2 vertical, 1 across")
        else:
            taken = self.paint.run_view.problem.choices.actions_of(
                self.paint.run_view.policy[[state]]
            )[0]
            text = layout.glyphs[taken] if taken != NONE else TIE
        if cell != self.agent:
            alone = self.palette.series(colour) + Style(bold=True, reverse=True)
            style = alone if len(passing) == 1 else self.palette.strong
        return _laid_out((sign + text)[-zoom.width :], "", zoom, centred=True), style


def _bracketed(text: str) -> str:
    """If there is room, so that colour is not all that marks the cursor."""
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
