"""Cells that hold the value of each of four moves, on the side that the move goes to."""

import math
from typing import NamedTuple

import numpy as np

from engine.arrays import NONE, Flags, Floats, Ints
from engine.layout import Layout, PanelLayout
from tui.render.boards.canvas import BLANK, Canvas, codes
from tui.render.boards.colours import CLEAR, Ink, fills_of, ramp_of
from tui.render.boards.grid.arrows import STEPS, TRIANGLES
from tui.render.boards.grid.cells import Cells
from tui.render.boards.grid.painting import action_glyphs
from tui.render.boards.grid.zoom import TRIANGLES_FROM
from tui.render.boards.legend import Key
from tui.render.boards.number_style import NumberStyle
from tui.render.numbers import format_number

_MOVES = "↑→↓←"
_MAX_NUMBER = 5


def has_four_moves(layout: Layout) -> bool:
    if not (isinstance(layout, PanelLayout) and layout.is_map):
        return False
    return set(layout.glyphs) & set(STEPS) == set(_MOVES)


def draw_action_values(cells: Cells, canvas: Canvas) -> None:
    """Draws over the ordinary cells: in triangles if they are wide enough, or else as a list."""
    q, glyphs = cells.heatmap.run_view.estimate.q, list(cells.layout.glyphs)
    assert q is not None
    pairs = cells.pairs[..., [glyphs.index(move) for move in _MOVES]]
    values = np.where(pairs == NONE, np.nan, q[pairs])
    where = cells.valued & ~np.isnan(values).all(axis=-1)
    ramp = np.array([*ramp_of(cells.palette, cells.scale.signed), fills_of(cells.palette).floor])
    fills = ramp[cells.scale.shades(values, len(ramp) - 1)]
    best = action_glyphs(cells)[..., None] == np.array(list(_MOVES), object)

    blocks = canvas.in_cells(cells.zoom.width, cells.zoom.height)
    mark = np.s_[:, :, cells.spots.mark_y, cells.spots.mark_x]
    marked = where & (blocks.characters[mark] != BLANK)
    marks, mark_fills = blocks.characters[mark][marked], blocks.fills[mark][marked]
    draw = _draw_triangles if cells.zoom.width >= TRIANGLES_FROM else _draw_lists
    draw(cells, blocks, where, _Moves(values, fills, best))
    blocks.characters[marked, 0, 0], blocks.fills[marked, 0, 0] = marks, mark_fills
    blocks.inks[marked, 0, 0] = Ink.STRONG
    cells.keys.append(Key("bold:", "the best", Ink.STRONG))


class _Moves(NamedTuple):
    """Arrays by row, column and move."""

    values: Floats
    fills: Ints
    best: Flags


def _numbers(cells: Cells, values: Floats, room: int) -> list[str]:
    style = NumberStyle.of(cells.scale, room) or NumberStyle(room, None)
    if style.factor != 1:
        cells.keys.append(Key("numbers", f"×{format_number(1 / style.factor)}"))
    return ["" if math.isnan(value) else style.write(value) for value in values.tolist()]


def _draw_lists(cells: Cells, blocks: Canvas, where: Flags, moves: _Moves) -> None:
    """Gives each move a row in its own colour. A gap and a rule part one cell from the next."""
    width, height = cells.zoom.width - 1, cells.zoom.height
    blocks.characters[where], blocks.fills[where] = BLANK, CLEAR
    for row, move in enumerate(_MOVES):
        numbers = _numbers(cells, moves.values[where, row], min(_MAX_NUMBER, width - 2))
        texts = "".join(move + number.rjust(width - 1) for number in numbers)
        strong, soft = (
            (Ink.STRONG_RULED, Ink.SOFT_RULED) if row == height - 1 else (Ink.STRONG, Ink.SOFT)
        )
        blocks.characters[where, row, :width] = codes(texts).reshape(-1, width)
        blocks.inks[where, row, :width] = np.where(moves.best[where, row, None], strong, soft)
        blocks.fills[where, row, :width] = moves.fills[where, row, None]


def _draw_triangles(cells: Cells, blocks: Canvas, where: Flags, moves: _Moves) -> None:
    """The last column and the last half row of each cell are left as a gap."""
    width, height = cells.zoom.width - 1, cells.zoom.height
    pixels = np.full((*where.shape, 2 * height, width + 1), CLEAR)
    pixels[..., :-1, :-1] = moves.fills[..., _nearest_sides(width, 2 * height - 1)]
    if cells.palette.ascii:
        pixels[..., 1::2, :] = pixels[..., ::2, :]
    blocks.draw_pixels(pixels, where[..., None, None])

    middle, margin = (height - 1) // 2, " " if width >= 15 else ""
    rows = (0, middle, height - 2, middle)
    for side, (row, align) in enumerate(zip(rows, "^>^<", strict=True)):
        numbers = _numbers(cells, moves.values[where, side], min(_MAX_NUMBER, (width - 3) // 2))
        texts = "".join(f"{margin + number + margin:{align}{width}}" for number in numbers)
        written = codes(texts).reshape(-1, width)
        inks = np.where(moves.best[where, side], Ink.STRONG, Ink.SOFT)
        drawn = written, inks[:, None], moves.fills[where, side, None]
        for layer, new in zip(blocks, drawn, strict=True):
            layer[where, row, :width] = np.where(written == BLANK, layer[where, row, :width], new)
    chosen = where & (cells.actions != NONE)
    arrows = (TRIANGLES.get(glyph, glyph) for glyph in action_glyphs(cells)[chosen])
    blocks.characters[chosen, middle, width // 2] = codes("".join(arrows))
    blocks.inks[chosen, middle, width // 2] = Ink.STRONG


def _nearest_sides(width: int, height: int) -> Ints:
    """Returns, for each pixel of a cell, the number of the side that is nearest."""
    y, x = np.indices((height, width)) + 0.5
    y, x = y / height, x / width
    return np.asarray(np.argmin([y, 1 - x, 1 - y, x], axis=0))
