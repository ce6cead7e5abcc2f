"""Draws a grid: the visible cells of each panel with what lies over them, and a legend."""

from collections.abc import Sequence
from typing import NamedTuple

from engine.arrays import NONE
from engine.layout import PanelLayout, Slice
from tui.render.boards.canvas import Canvas
from tui.render.boards.colours import Ink, fills_of
from tui.render.boards.grid.action_values import draw_action_values
from tui.render.boards.grid.cells import Cells
from tui.render.boards.grid.legend import draw_labels
from tui.render.boards.grid.outline import draw_outline
from tui.render.boards.grid.overlays import draw_overlays, highlight
from tui.render.boards.grid.overview import draw_overview
from tui.render.boards.grid.painting import draw_cells
from tui.render.boards.grid.viewport import Viewport
from tui.render.boards.heatmap import Heatmap
from tui.render.boards.legend import Key
from tui.render.boards.view import BoardView
from tui.render.palette import Palette


class Picture(NamedTuple):
    """All of a grid that stays the same while the cursor moves."""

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


def with_cursor(picture: Picture, view: BoardView, lit: frozenset[int]) -> tuple[Canvas, list[Key]]:
    """Returns the picture with the cursor and the lit states, and what they add to the legend."""
    canvas, keys = picture.canvas.copy(), []
    for cells in picture.panels:
        window, (width, height, block) = cells.window, cells.zoom
        cursor = view.cursor.cell if view.cursor.panel == window.number else None
        colour = fills_of(cells.palette).lit
        for cell in set() if block else set(map(cells.cell_of, lit - {cells.heatmap.agent})):
            if not (cell and cells.shows(cell)) or cell == cursor:
                continue
            x, y = cells.corner_of(cell)
            if height >= 3:
                draw_outline(canvas, window.x + x, window.y + y, width, height, Ink.LIT)
                keys.append(Key("╭╮", "leads to", Ink.LIT))
            else:
                ink = Ink.TEXT if cells.palette.colours else Ink.LIT
                highlight(cells, _part(canvas, cells), cell, colour, ink)
                keys.append(Key(" ", "leads to", fill=colour))
        agent = cells.heatmap.agent
        covers = cells.bare or (agent != NONE and cells.cell_of(agent) == cursor)
        if cursor and cells.shows(cursor) and (view.moved or not covers):
            x, y = cells.corner_of(cursor)
            if block:
                canvas.write(window.x + x, window.y + y, "+", Ink.STRONG)
                keys.append(Key("+", "cursor", Ink.STRONG))
            else:
                draw_outline(canvas, window.x + x, window.y + y, width, height, Ink.STRONG)
    return canvas, keys
