"""A map too large for text in its cells: two rows of colour to a character, with landmarks."""

import numpy as np
from rich.segment import Segment
from rich.style import Style

from engine.arrays import NONE
from engine.layout import Cell, Terrain
from tui.render.boards.grid.cells import TRAIL, Cells
from tui.render.chart import MARKERS
from tui.render.text import Line, line

_MAX_LANDMARKS = 50


def draw_overview(cells: Cells, cursor: Cell | None) -> list[Line]:
    """Draws each block of cells in the colour of its top left cell."""
    rows, columns, zoom = cells.window.rows, cells.window.columns, cells.zoom
    window = tuple(slice(span.start, span.stop, zoom.block) for span in (rows, columns))
    grid = [
        [character for character in row for _ in range(zoom.width)]
        for row in _colours(cells, window[0], window[1])
    ]
    taken: set[tuple[int, int]] = set()
    for (row, column), mark in _landmarks(cells, cursor):
        if row in rows and column in columns:
            y = (row - rows.start) // zoom.block // 2
            first = (column - columns.start) // zoom.block * zoom.width
            if free := [x for x in range(first, first + zoom.width) if (y, x) not in taken]:
                grid[y][free[0]] = mark
                taken.add((y, free[0]))
    return [list(Segment.simplify(line(*row))) for row in grid]


def _colours(cells: Cells, rows: slice, columns: slice) -> list[list[tuple[str, Style]]]:
    palette, amounts = cells.palette, cells.amounts(rows, columns)
    styles = [*cells.fills, Style(), Style(bgcolor=palette.faint.color)]
    empty, wall = len(styles) - 2, len(styles) - 1
    levels = cells.scale.levels(amounts, empty)
    levels[(levels == NONE) | bool(cells.heatmap.paths)] = empty
    levels[cells.panel.terrain[rows, columns] == Terrain.WALL] = wall
    if (levels == wall).any():
        cells.terrain_sign(Terrain.WALL)
    levels = np.pad(levels, ((0, len(levels) % 2), (0, 0)), constant_values=empty)
    uppers, lowers = levels[::2].tolist(), levels[1::2].tolist()
    if palette.colours and not palette.ascii:
        return [
            [_halves(styles[top], styles[bottom]) for top, bottom in zip(*pair, strict=True)]
            for pair in zip(uppers, lowers, strict=True)
        ]
    cells.uses_scale = True
    signs = {wall: "█", empty: " "}
    return [
        [
            (signs.get(level, " " if palette.colours else str(digit)), styles[level])
            for level, digit in zip(*pair, strict=True)
        ]
        for pair in zip(uppers, cells.scale.levels(amounts, 10)[::2].tolist(), strict=True)
    ]


def _halves(top: Style, bottom: Style) -> tuple[str, Style]:
    if top.bgcolor == bottom.bgcolor:
        return " ", Style.from_color(None, top.bgcolor)
    if top.bgcolor is None:
        return "▄", Style.from_color(bottom.bgcolor)
    return "▀", Style.from_color(top.bgcolor, bottom.bgcolor)


def _landmarks(cells: Cells, cursor: Cell | None) -> list[tuple[Cell, tuple[str, Style]]]:
    """Returns the marks to draw over the colours, the most important first."""
    palette, terrain = cells.palette, cells.panel.terrain
    marks = []
    if cells.agent:
        marks.append((cells.agent, (cells.sign("@", "agent"), palette.agent)))
    if cursor:
        marks.append((cursor, ("+", palette.cursor)))
    for kind in (Terrain.START, Terrain.GOAL):
        for place in np.flatnonzero(terrain == kind)[:_MAX_LANDMARKS].tolist():
            marks.append(
                (divmod(place, terrain.shape[1]), (cells.terrain_sign(kind), palette.good))
            )
    for cell, passing in cells.visited.items():
        marks += [(cell, (MARKERS[colour], palette.series(colour))) for colour in passing]
    return marks + [
        (cell, (TRAIL, palette.series(colour))) for cell, colour in cells.crossed.items()
    ]
