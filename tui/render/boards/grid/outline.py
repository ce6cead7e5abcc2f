"""The outline that marks the cursor's cell, and those that it leads to."""

import numpy as np

from tui.render.boards.canvas import Canvas, codes
from tui.render.boards.colours import Ink
from tui.render.boards.grid.cells import FOG
from tui.render.boards.strokes import THICK, THIN


def draw_outline(canvas: Canvas, x: int, y: int, width: int, height: int, ink: int) -> None:
    """Outlines a cell, and keeps its colour and its text. One row gets brackets.

    Where a small cell's text reaches its edge, that side goes on the next cell's blank margin.
    If that is taken too, the cell is drawn in reverse.
    """
    text = ~np.isin(canvas.characters[y : y + height], codes(f" █{FOG}{THICK}{THIN}"))
    left = x - 1 if text[:, x].any() or width <= 2 else x
    right = x + width if text[:, x + width - 1].any() or width == 1 else x + width - 1
    if height == 1 and any(text[0, side] for side in (left, right) if canvas.holds(side, y)):
        canvas.inks[y, x : x + width] = Ink.REVERSED
        return
    sides = ["[]"] if height == 1 else ["╭╮", *["││"] * (height - 2), "╰╯"]
    for row, pair in enumerate(sides, y):
        canvas.write(left, row, pair[0], ink)
        canvas.write(right, row, pair[1], ink)
    if height == 1:
        return
    for row in (0, height - 1):
        for column in range(left + 1, right):
            if not text[row, max(left + 1, column - 1) : min(right, column + 2)].any():
                canvas.write(column, y + row, "─", ink)
