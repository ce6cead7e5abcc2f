"""CartPole's board: a grid of bins, and for a rollout the cart and its pole from the side."""

import math

import numpy as np

from engine.arrays import Floats
from engine.problems.cartpole import CartPoleLayout
from tui.render.boards.grid.board import GridBoard
from tui.render.boards.view import Size
from tui.render.chart import Series, sketch
from tui.render.palette import Palette
from tui.render.text import Line, fitted, flowed, heading, line

_CART = "▐█████▌"
_WHEELS = "━○━━━○━"


class CartPoleBoard(GridBoard):
    animates = True

    def draw_move(
        self, title: str, observation: Floats, action: int, size: Size, palette: Palette
    ) -> list[Line]:
        width, height = size
        texts = CartPoleLayout.readings(observation, action)
        readings = flowed((line((text, palette.muted)) for text in texts), width)
        rows = min(height - 3 - len(readings), width // 4)
        if rows < 2 or width < 3 * len(_CART):
            return [heading(title, width, palette), *readings]
        cart = _draw_cart(*CartPoleLayout.pose(observation), width, rows, palette)
        return [heading(title, width, palette), *cart, *readings]


def _draw_cart(along: float, angle: float, width: int, rows: int, palette: Palette) -> list[Line]:
    """Returns `rows` lines for the pole, one for the cart and one for the rail."""
    left = round(along * (width - len(_CART)))
    foot = left + len(_CART) / 2
    # A character is about twice as tall as it is wide.
    tip_x = min(max(foot + 2 * rows * math.sin(angle), 0), width)
    tip_y = rows * max(0, math.cos(angle))
    pole = Series("", np.array([foot, tip_x]), np.array([0, tip_y]), 1)
    rail = line(
        ("━" * left, palette.faint),
        (_WHEELS, palette.series(0)),
        ("━" * (width - left - len(_CART)), palette.faint),
    )
    return [
        *(line(*row) for row in sketch([pole], (0, width), (0, rows), width, rows, palette)),
        line(" " * left, (_CART, palette.series(0))),
        fitted(rail, width),
    ]
