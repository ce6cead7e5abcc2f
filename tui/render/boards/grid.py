"""Maps and card tables: which zoom fits, where each panel goes, and what scrolls into view."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from engine.arrays import Ints
from engine.layout import GridPanel, PanelLayout, Place, Slice, Terrain
from engine.problem import Problem
from engine.problems.discretizer import BinsLayout
from engine.problems.racetrack.kind import TrackLayout
from tui.render.boards.board import READABLE, Board, Showing
from tui.render.boards.grid_cells import FOG, Cells
from tui.render.boards.grid_overview import draw_blocks
from tui.render.boards.grid_zoom import GAP, STEPS, ZOOMS, Fit, Zoom, best_fit, fit_at, margins
from tui.render.boards.heatmap import Heatmap
from tui.render.palette import Palette
from tui.render.text import Line, beside, fitted, flowed, heading, line, width_of

_TINY = 24
"""Characters across: there is no use in zooming out further."""


class _Drawn(NamedTuple):
    """Where a panel's first visible cell went."""

    panel: int
    x: int
    y: int
    rows: range
    columns: range


class GridBoard(Board):
    printed_height = 36

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        assert isinstance(problem.layout, PanelLayout)
        self.layout: PanelLayout = problem.layout
        self.dial = 0
        self._turn_to(self.layout.default_slice)
        first = self._panels[0].terrain
        starts = np.argwhere(first == Terrain.START)
        self.cursor = Place(0, *map(int, starts[0] if len(starts) else np.array(first.shape) // 2))
        self._chosen_zoom: Zoom | None = None
        self._zoom, self._corner, self._focus = ZOOMS[0], (0, 0), self.cursor
        self._suited = self._zoom
        self._drawn: list[_Drawn] = []
        self._kept: dict[object, Cells] = {}

    def take_over(self, other: Board) -> None:
        if isinstance(other, GridBoard) and other._shapes() == self._shapes():
            self.cursor = self._focus = other.cursor
            self._chosen_zoom, self._corner = other._chosen_zoom, other._corner

    def _shapes(self) -> list[tuple[int, ...]]:
        return [panel.terrain.shape for panel in self._panels]

    def _turn_to(self, chosen: Slice) -> None:
        self.slice, self._panels = chosen, self.layout.panels(chosen)
        self._fixed: dict[int, Ints] = {}
        self._best_fit = lru_cache(32)(
            lambda width, height: best_fit(self._panels, width, height, self.shows_cursor)
        )

    def _states(self, panel: int, paint: Heatmap) -> Ints:
        if self._panels[panel].shared or panel not in self._fixed:
            run_view = paint.run_view
            rank = paint.amounts if paint.summed else run_view.where_known(run_view.estimate.values)
            self._fixed[panel] = self._panels[panel].cells(rank)
        return self._fixed[panel]

    def state(self, paint: Heatmap) -> int:
        return int(self._states(self.cursor.panel, paint)[self.cursor[1:]])

    def follow(self, state: int) -> None:
        self.reveal(state)
        self.cursor = self._focus

    def reveal(self, state: int) -> None:
        if (chosen := self.layout.slice_showing(state, self.slice)) != self.slice:
            self._turn_to(chosen)
        self._focus = self.layout.place(state, self.slice)

    def move(self, down: int, right: int) -> None:
        stride = max(1, self._zoom.block)
        panel, row, column = self.cursor
        rows, columns = self._panels[panel].terrain.shape
        row, column = row + down * stride * (1 + (self._zoom.block > 0)), column + right * stride
        beyond = (row >= rows or column >= columns) - (row < 0 or column < 0)
        if beyond and 0 <= panel + beyond < len(self._panels):
            panel, edge = panel + beyond, 0 if beyond > 0 else 1 << 30
            row, column = edge if down else row, edge if right else column
        self._put(panel, row, column)

    def _put(self, panel: int, row: int, column: int) -> None:
        rows, columns = self._panels[panel].terrain.shape
        self._focus = self.cursor = Place(
            panel, min(max(row, 0), rows - 1), min(max(column, 0), columns - 1)
        )

    def click(self, x: int, y: int) -> None:
        for panel, left, top, rows, columns in self._drawn:
            down, right = self._zoom.cells(x - left, y - top)
            if 0 <= down < len(rows) and 0 <= right < len(columns):
                self._put(panel, rows[down], columns[right])

    def zoom_by(self, closer: bool) -> None:
        place = ZOOMS.index(self._zoom)
        if closer:
            further = [zoom for zoom in STEPS if ZOOMS.index(zoom) < place][-1:]
        else:
            tiny = max(self._zoom.size(*self._panels[0].terrain.shape)) <= _TINY
            further = [zoom for zoom in STEPS if ZOOMS.index(zoom) > place and not tiny]
        # The zoom that suited the room is a stop too.
        passed = sorted(map(ZOOMS.index, [self._zoom, *further[:1]]))
        if (
            self._chosen_zoom
            and passed[0] <= ZOOMS.index(self._suited) <= passed[-1]
            and self._zoom != self._suited
        ):
            self._chosen_zoom, self._zoom = None, self._suited
        elif further:
            self._chosen_zoom = self._zoom = further[0]

    @property
    def slice_axes(self) -> list[int]:
        """Those that have an effect."""
        layout = self.layout
        shown = layout.shown(self.slice) if isinstance(layout, BinsLayout) else ()
        return [number for number in range(len(layout.slice_axes)) if number - 2 not in shown]

    def next_dial(self) -> None:
        self.dial = next((number for number in self.slice_axes if number > self.dial), 0)

    def turn_dial(self, by: int) -> None:
        chosen = list(self.slice)
        chosen[self.dial] = (chosen[self.dial] + by) % len(
            self.layout.slice_axes[self.dial].options
        )
        if isinstance(self.layout, BinsLayout) and chosen[0] == chosen[1]:
            chosen[self.dial] = (chosen[self.dial] + by) % len(
                self.layout.slice_axes[self.dial].options
            )
        self._turn_to(tuple(chosen))
        self._put(*self.cursor)

    def _dial_lines(self, width: int, palette: Palette) -> list[Line]:
        items = []
        for number in self.slice_axes:
            dial = self.layout.slice_axes[number]
            text, turning = (
                dial.options[self.slice[number]],
                number == self.dial and self.shows_cursor,
            )
            value = (f"[{text}]", palette.accent) if turning else (f" {text} ", palette.strong)
            items.append(line((f"{dial.name}:", palette.muted), value))
        return flowed(items, width, 1)

    def _fit(self, width: int, height: int) -> Fit:
        if self._chosen_zoom:
            return fit_at(self._chosen_zoom, self._panels, width, height)
        return self._best_fit(width, height)

    def showing(self, width: int, height: int) -> Showing:
        trim = 2 + len(self._dial_lines(width, Palette()))
        zoom, _, seen, _, rows = self._best_fit(width, height - trim)
        # Values within ±1 need room for their decimals.
        enough = READABLE + 2 * bool(self.layout.value_range)
        detail = 1 / (1 + zoom.block) if zoom.block else min(enough, zoom.width)
        # One more row is for a key that takes two.
        needed = height if self._chosen_zoom else min(height, rows + trim + 1)
        return Showing(detail - (1 - max(0, seen)) / 2, needed)

    def draw(self, paint: Heatmap, width: int, height: int, palette: Palette) -> list[Line]:
        slice_axes = self._dial_lines(width, palette)
        room = height - 2 - len(slice_axes)
        self._zoom, stacked, _, together, _ = self._fit(width, room)
        self._suited = self._suited if self._chosen_zoom else self._zoom
        self._drawn, blocks = [], []
        signs: dict[str, str] = {}
        x, y = 0, 1 + len(slice_axes)
        for number in range(len(self._panels)) if together else [self._focus.panel]:
            panel = self._panels[number]
            gutter, header = margins(panel)
            rows, columns = self._window(number, width - gutter, room - header)
            cells = self._cells(number, paint, palette, (rows, columns, self._zoom, self.slice))
            cursor = self.cursor[1:] if self.cursor.panel == number and self.shows_cursor else None
            body = (draw_blocks if self._zoom.block else Cells.draw)(
                cells, rows, columns, self._zoom, cursor
            )
            blocks.append(_labelled(panel, body, rows, columns, self._zoom, palette))
            self._drawn.append(_Drawn(number, x + gutter, y + header, rows, columns))
            x, y = (
                (x, y + len(blocks[-1]) + 1) if stacked else (x + width_of(blocks[-1][-1]) + GAP, y)
            )
            signs |= cells.shown
        legend = cells.scale.legend(palette) if cells.graded and not paint.paths else None
        top = heading(paint.heading or paint.title, width, palette, legend)
        key = [legend] if legend and top[-1] != legend[-1] else []
        key += self._key(signs, palette)
        if stacked:
            body = [row for block in blocks for row in (*block, [])][:-1]
            return [top, *slice_axes, *body, *flowed(key, width)][:height]
        nook = flowed(key, width_of(blocks[-1][-1]))
        narrow = all(width_of(row) <= width_of(blocks[-1][-1]) for row in nook)
        if narrow and len(blocks[-1]) + len(nook) <= len(blocks[0]):
            blocks[-1], key = [*blocks[-1], [], *nook], []
        return [top, *slice_axes, *beside(blocks, GAP), *flowed(key, width)][:height]

    def _cells(self, number: int, paint: Heatmap, palette: Palette, window: object) -> Cells:
        """Those of the last frame, if only the cursor has moved."""
        key = number, paint.run_view, id(paint.amounts), paint.title, paint.agent, palette, window
        cells = self._kept.pop(key, None)
        if paint.paths or not cells:
            cells = Cells(self._panels[number], self._states(number, paint), paint, palette)
        if not paint.paths:
            self._kept = dict([*self._kept.items()][1 - 2 * len(self._panels) :]) | {key: cells}

        def cell_of(state: int) -> tuple[int, int] | None:
            place = self.layout.place(state, self.slice)
            return place[1:] if place.panel == number else None

        cells.lit = {cell for state in paint.lit if (cell := cell_of(state))}
        cells.agent = cell_of(paint.agent) if paint.agent >= 0 else None
        for path in paint.paths:
            for state in path.states:
                if cell := cell_of(state):
                    cells.trodden.setdefault(cell, {})[path.colour] = state
            if isinstance(self.layout, TrackLayout):
                for move in pairwise(path.states):
                    cells.passed |= dict.fromkeys(self.layout.cells_crossed(*move), path.colour)
        return cells

    def _window(self, panel: int, width: int, height: int) -> tuple[range, range]:
        """It scrolls by half its size at a time, since every scroll repaints it all."""
        spans = []
        for size, room, first, wanted in zip(
            self._panels[panel].terrain.shape,
            (max(1, room) for room in self._zoom.cells(width, height)),
            self._corner,
            self._focus[1:],
            strict=True,
        ):
            if panel == self._focus.panel and not first <= wanted < first + room:
                first = wanted - room // 2
            first = max(0, min(first, size - room))
            spans.append(range(first, min(size, first + room)))
        if panel == self._focus.panel:
            self._corner = spans[0].start, spans[1].start
        return spans[0], spans[1]

    def _key(self, signs: dict[str, str], palette: Palette) -> list[Line]:
        _, _, _, rows, columns = self._drawn[0]
        panel = self._panels[self._drawn[0].panel]
        height, width = panel.terrain.shape
        more = "↑" * (rows.start > 0) + "↓" * (rows.stop < height)
        more += "←" * (columns.start > 0) + "→" * (
            columns.stop < width or len(self._drawn) < len(self._panels)
        )
        names = dict(zip(self.layout.glyphs, self.problem.action_names, strict=False))
        items = [
            *([(more, "more")] if more else []),
            *([("z Z", "zoom")] if (self._zoom.block or more) and self.shows_cursor else []),
            *sorted(signs.items(), key=lambda item: item[0] not in ("numbers", "≠", "!", FOG)),
            *(
                item
                for item in (("rows:", panel.row_axis), ("columns:", panel.column_axis))
                if item[1]
            ),
            *((glyph, name) for glyph, name in names.items() if glyph not in "↑→↓←↖↗↙↘·" + name),
            *([("d [ ]", "change the slice")] if self.slice_axes and self.shows_cursor else []),
        ]
        inks = {
            "█": palette.faint,
            FOG: palette.faint,
            "★": palette.good,
            "○": palette.warning,
            "✕": palette.warning,
        }
        return [
            line((sign, inks.get(sign)), (f" {meaning}", palette.muted)) for sign, meaning in items
        ]


def _labelled(
    panel: GridPanel, body: list[Line], rows: range, columns: range, zoom: Zoom, palette: Palette
) -> list[Line]:
    gutter, _ = margins(panel)
    if gutter:
        labels: Sequence[str] = [""] * len(body)
        if not zoom.block:
            middle = (zoom.height - 1) // 2
            labels = [panel.row_labels[r] * (y == middle) for r in rows for y in range(zoom.height)]
        body = [
            line((label.rjust(gutter - 1) + " ", palette.muted)) + row
            for label, row in zip(labels, body, strict=True)
        ]
    across = ""
    for place, column in enumerate(columns if panel.column_labels and not zoom.block else ()):
        label = panel.column_labels[column]
        x = gutter + place * zoom.width + max(0, zoom.width - len(label)) // 2
        if x > len(across) - (not across) and x + len(label) <= width_of(body[0]):
            across = across.ljust(x) + label
    title = (" " * gutter + panel.title)[-max(len(panel.title), width_of(body[0])) :]
    top = [line((title, palette.strong))] * bool(panel.title)
    top += [line((across, palette.muted))] * bool(panel.column_labels)
    return [fitted(row, width_of(body[0])) for row in top] + body
