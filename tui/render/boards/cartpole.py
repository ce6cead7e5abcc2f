"""A cart and its pole, from the side."""

import math

import numpy as np

from engine.arrays import Floats
from engine.problems.cartpole import FALLEN, TRACK_END
from tui.render.chart import Series, sketch
from tui.render.numbers import format_number
from tui.render.palette import Palette
from tui.render.text import Line, fitted, flowed, heading, line

_CART = "▐█████▌"
_WHEELS = "━○━━━○━"


def draw_cart(
    title: str, observation: Floats, push: str, width: int, height: int, palette: Palette
) -> list[Line]:
    position, velocity, angle, spin = observation
    readings = (
        f"push {push:5}",
        f"at {position:+.2f} m",
        f"{velocity:+.2f} m/s",
        f"pole {math.degrees(angle):+5.1f}° of ±{format_number(math.degrees(FALLEN))}°",
        f"{spin:+.2f} rad/s",
    )
    key = flowed((line((text, palette.muted)) for text in readings), width)
    rows = min(height - 3 - len(key), width // 4)
    if rows < 2 or width < 3 * len(_CART):
        return [heading(title, width, palette), *key]
    along = min(max((position + TRACK_END) / (2 * TRACK_END), 0), 1)
    left = round(along * (width - len(_CART)))
    foot = left + len(_CART) / 2
    # A character is about twice as tall as it is wide.
    tip = min(max(foot + 2 * rows * math.sin(angle), 0), width), rows * max(0, math.cos(angle))
    pole = Series("", np.array([foot, tip[0]]), np.array([0, tip[1]]), 1)
    rail = "━" * (width - left - len(_CART))
    return [
        heading(title, width, palette),
        *(line(*row) for row in sketch([pole], (0, width), (0, rows), width, rows, palette)),
        line(" " * left, (_CART, palette.series(0))),
        fitted(
            line(("━" * left, palette.faint), (_WHEELS, palette.series(0)), (rail, palette.faint)),
            width,
        ),
        *key,
    ]
