"""Draws a grid: a heading, the slice axes, the visible cells of each panel, and a legend."""

from collections.abc import Sequence

from tui.render.boards.grid.cells import Cells
from tui.render.boards.grid.legend import legend_items, slice_lines, with_labels
from tui.render.boards.grid.overview import draw_overview
from tui.render.boards.grid.viewport import Viewport
from tui.render.boards.grid.zoom import GAP
from tui.render.boards.view import BoardView, Size
from tui.render.text import Line, beside, flowed, heading, width_of


def draw_grid(
    panel_cells: Sequence[Cells],
    viewport: Viewport,
    view: BoardView,
    size: Size,
    lit: frozenset[int],
) -> list[Line]:
    """Returns the lines of a grid. `panel_cells` has the cells of each window of the viewport."""
    last = panel_cells[-1]
    layout, heatmap, palette = last.layout, last.heatmap, last.palette
    blocks: list[list[Line]] = []
    signs: dict[str, str] = {}
    for cells in panel_cells:
        has_cursor = view.shows_cursor and view.cursor.panel == cells.window.number
        cursor = view.cursor.cell if has_cursor else None
        body = draw_overview(cells, cursor) if viewport.zoom.block else cells.draw(cursor, lit)
        blocks.append(with_labels(cells.window, body, viewport.zoom, palette))
        signs |= cells.signs

    scale = last.scale.legend(palette) if last.uses_scale and not heatmap.paths else None
    top = heading(heatmap.heading or heatmap.title, size.width, palette, scale)
    legend = legend_items(
        layout, heatmap.run_view.problem.action_names, signs, viewport, view, palette
    )
    if scale and top[-1] != scale[-1]:  # The heading had no room for it.
        legend.insert(0, scale)
    arrange = _stacked if viewport.stacked else _side_by_side
    slice_axes = slice_lines(layout, view, size.width, palette)
    return [top, *slice_axes, *arrange(blocks, legend, size.width)][: size.height]


def _stacked(blocks: list[list[Line]], legend: list[Line], width: int) -> list[Line]:
    body = [row for block in blocks for row in (*block, [])][:-1]
    return [*body, *flowed(legend, width)]


def _side_by_side(blocks: list[list[Line]], legend: list[Line], width: int) -> list[Line]:
    """The legend goes under the last panel if that is short enough, and otherwise under all."""
    *others, last = blocks
    last_width = width_of(last[-1])
    under_last = flowed(legend, last_width)
    narrow = all(width_of(row) <= last_width for row in under_last)
    if narrow and len(last) + len(under_last) <= len(blocks[0]):
        return beside([*others, [*last, [], *under_last]], GAP)
    return [*beside(blocks, GAP), *flowed(legend, width)]
