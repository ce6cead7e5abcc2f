"""Draws a grid's panels, cell by cell or as an overview, and puts the cursor on them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.arrays import NONE
from engine.layout import Cell, PanelLayout, Slice, Terrain
from tui.render.boards.board import BoardView
from tui.render.boards.canvas import BLANK, DOTS, NO_DOTS, Canvas, among
from tui.render.boards.colours import CLEAR, Ink, fills_of, route_colour
from tui.render.boards.grid.cells import Cells, walls_in
from tui.render.boards.grid.legend import SIGNS, draw_labels, terrain_entry
from tui.render.boards.grid.overlays import draw_outline, draw_overlays, highlight, legs
from tui.render.boards.grid.painting import cell_fills, draw_action_values, draw_cells
from tui.render.boards.grid.viewport import Viewport
from tui.render.boards.heatmap import Heatmap
from tui.render.boards.legend import AGENT, LegendEntry
from tui.render.chart import MARKERS
from tui.render.palette import Palette

_MAX_LANDMARKS = 50


class Picture(NamedTuple):
    """A drawn grid without its cursor, which is kept while the cursor moves."""

    canvas: Canvas
    panels: Sequence[Cells]


def draw_picture(
    layout: PanelLayout, chosen: Slice, viewport: Viewport, heatmap: Heatmap, palette: Palette
) -> Picture:
    zoom, canvas, panels = viewport.zoom, Canvas.blank(*viewport.extent), []
    for window in viewport.windows:
        cells = Cells(layout, chosen, window, zoom, heatmap, palette)
        part = _part(canvas, cells)
        if zoom.block:
            draw_overview(cells, part)
        else:
            draw_cells(cells, part)
            if cells.shows_action_values:
                draw_action_values(cells, part)
            draw_overlays(cells, part)
        draw_labels(canvas, window, zoom)
        panels.append(cells)
    return Picture(canvas, panels)


def _part(canvas: Canvas, cells: Cells) -> Canvas:
    window = cells.window
    return canvas.part(window.x, window.y, *cells.zoom.size(len(window.rows), len(window.columns)))


def with_cursor(
    picture: Picture, view: BoardView, lit: frozenset[int]
) -> tuple[Canvas, list[LegendEntry]]:
    """Returns the picture with the cursor and the lit states, and what they add to the legend."""
    canvas, entries = picture.canvas.copy(), []
    for cells in picture.panels:
        window, (width, height, block) = cells.window, cells.zoom
        cursor = view.cursor.cell if view.cursor.panel == window.number else None
        colour = fills_of(cells.palette).lit
        meaning = "shares a feature" if cells.heatmap.run_view.algorithm.learns else "leads to"
        for cell in set() if block else set(map(cells.cell_of, lit - {cells.heatmap.agent})):
            if not (cell and cells.shows(cell)) or cell == cursor:
                continue
            x, y = cells.corner_of(cell)
            if height >= 3:
                draw_outline(canvas, window.x + x, window.y + y, width, height, Ink.LIT)
                entries.append(LegendEntry("╭╮", meaning, Ink.LIT))
            else:
                ink = Ink.TEXT if cells.palette.colours else Ink.LIT
                highlight(cells, _part(canvas, cells), cell, colour, ink)
                entries.append(LegendEntry(" ", meaning, fill=colour))
        agent = cells.heatmap.agent
        covers = cells.bare or (agent != NONE and cells.cell_of(agent) == cursor)
        if cursor and cells.shows(cursor) and (view.moved or not covers):
            x, y = cells.corner_of(cursor)
            if block:
                canvas.write(window.x + x, window.y + y, "+", Ink.STRONG)
                entries.append(LegendEntry("+", "cursor", Ink.STRONG))
            else:
                draw_outline(canvas, window.x + x, window.y + y, width, height, Ink.STRONG)
    return canvas, entries


def draw_overview(cells: Cells, canvas: Canvas) -> None:
    """Draws each block of cells in the colour of one of them, with dots for the walls within."""
    heatmap, palette = cells.heatmap, cells.palette
    fills = cell_fills(cells).repeat(cells.zoom.width, axis=1)
    if palette.colours and not palette.ascii:
        pixels = np.pad(fills, ((0, len(fills) % 2), (0, 0)), constant_values=CLEAR)
        _add_route(cells, pixels)
        canvas.draw_pixels(pixels)
        if cells.zoom.block > 1:
            _dot_thin_walls(cells, canvas, pixels)
    else:
        digits = np.where(cells.valued, ord("0") + cells.scale.levels(cells.amounts, 10), BLANK)
        characters = np.where(
            cells.terrain == Terrain.WALL,
            ord(SIGNS[Terrain.WALL]),
            BLANK if palette.colours else digits,
        )
        canvas.characters[:] = characters[::2].repeat(cells.zoom.width, axis=1)
        canvas.fills[:] = fills[::2]

    if (block := cells.zoom.block) > 1:
        cells.entries.append(LegendEntry(f"{block}×{2 * block}", "cells each"))
    for path in heatmap.paths:
        marker, ink = MARKERS[path.colour % len(MARKERS)], Ink.SERIES - path.colour
        for leg in legs(cells, path.states):
            for cell in leg:
                _mark(cells, canvas, cell, LegendEntry(marker, path.name, ink))
    terrain = cells.window.panel.terrain
    for kind in (Terrain.START, Terrain.GOAL):
        entry = terrain_entry(cells.layout, kind, palette)
        for place in np.flatnonzero(terrain == kind)[:_MAX_LANDMARKS].tolist():
            _mark(cells, canvas, divmod(place, terrain.shape[1]), entry)
    if heatmap.agent != NONE and (here := cells.cell_of(heatmap.agent)):
        ink = Ink.STRONG if palette.colours else Ink.REVERSED
        _mark(cells, canvas, here, LegendEntry(AGENT, "agent", ink, fills_of(palette).agent))


def _dot_thin_walls(cells: Cells, canvas: Canvas, pixels: np.ndarray) -> None:
    """Puts a dot on each quarter of a block that has a wall, unless the route needs the room."""
    block, palette = cells.zoom.block, cells.palette
    walls = walls_in(cells.window, block)
    for axis in (2, 3):
        walls = np.logical_or.reduceat(walls, [0, block // 2], axis)
    walls = np.pad(walls, ((0, len(walls) % 2), (0, 0), (0, 0), (0, 0)))
    dots = (np.concatenate([walls[::2], walls[1::2]], axis=2) * DOTS).sum(axis=(2, 3))
    upper, lower, wall = pixels[::2], pixels[1::2], fills_of(palette).wall
    solid = among(pixels, (wall, CLEAR))
    on_route = pixels == route_colour(palette)
    dotted = (dots > 0) & ~(solid[::2] & solid[1::2]) & ~(on_route[::2] | on_route[1::2])
    if dotted.any():
        ink = palette.background if palette.dark and palette.colours == 256 else wall
        canvas.characters[dotted], canvas.inks[dotted] = NO_DOTS + dots[dotted], ink
        canvas.fills[dotted] = np.where(solid[::2], lower, upper)[dotted]
        cells.entries.append(LegendEntry("⡏", "thin walls", Ink.SOFT))


def _add_route(cells: Cells, pixels: np.ndarray) -> None:
    window, (width, _, block) = cells.window, cells.zoom
    colour = route_colour(cells.palette)
    on_route = {cell for leg in legs(cells, cells.heatmap.route) for cell in leg}
    for row, column in filter(cells.shows, on_route):
        x = (column - window.columns.start) // block * width
        pixels[(row - window.rows.start) // block, x : x + width] = colour
    if on_route:
        cells.entries.append(LegendEntry("━", "route", colour))


def _mark(cells: Cells, canvas: Canvas, cell: Cell, entry: LegendEntry) -> None:
    if cells.shows(cell):
        canvas.write(
            *cells.corner_of(cell),
            entry.sign,
            entry.ink,
            None if entry.fill == CLEAR else entry.fill,
        )
        cells.entries.append(entry)
