"""CartPole's board: a grid of bins, beside the cart and its pole as seen from the side."""

import math

import numpy as np

from engine.arrays import Floats
from engine.problems.cartpole import CartPoleLayout
from tui.render.boards.scene import SceneBoard
from tui.render.boards.view import Size
from tui.render.palette import Palette
from tui.render.sketch import Series, sketch
from tui.render.text import Line, fitted, line

_CART = "▐█████▌"
_WHEELS = "━●━━━●━"
_PUSHES = ("◀", "▶")
_MAX_POLE_ROWS = 14


class CartPoleBoard(SceneBoard):
    def picture(self, observation: Floats, action: int, size: Size, palette: Palette) -> list[Line]:
        rows = min(size.height - 2, size.width // 3, _MAX_POLE_ROWS)
        return _draw_cart(*CartPoleLayout.pose(observation), action, size.width, rows, palette)

    def readings(self, observation: Floats) -> list[str]:
        return list(CartPoleLayout.readings(observation, 0)[1:])


def _draw_cart(
    along: float, angle: float, action: int, width: int, rows: int, palette: Palette
) -> list[Line]:
    """Returns `rows` lines for the pole, one for the cart and its push, and one for the rail."""
    left = 1 + round(along * (width - 2 - len(_CART)))
    foot = left + len(_CART) / 2
    # A character is about twice as tall as it is wide, and has two dots across.
    x = np.array([foot, foot + 2 * rows * math.sin(angle)])
    y = np.array([0, rows * max(0, math.cos(angle))])
    pole = [Series("", np.clip(x + dot, 0, width), y, 1) for dot in (-0.25, 0.25)]
    before, after = (push if action == side else " " for side, push in enumerate(_PUSHES))
    body = (before, palette.strong), (_CART, palette.series(0)), (after, palette.strong)
    rail = line(
        ("┣" + "━" * (left - 1), palette.faint),
        (_WHEELS, palette.muted),
        ("━" * (width - left - len(_CART) - 1) + "┫", palette.faint),
    )
    return [
        *(line(*row) for row in sketch(pole, (0, width), (0, rows), width, rows, palette)),
        line(" " * (left - 1), *body),
        fitted(rail, width),
    ]
