"""CartPole's board: a grid of bins, beside the cart and its pole as seen from the side."""

import math
from dataclasses import replace
from itertools import zip_longest

import numpy as np

from engine.arrays import NONE, Floats
from engine.problems.cartpole import CartPoleLayout
from tui.render.boards.grid.board import GridBoard
from tui.render.boards.grid.viewport import Viewport
from tui.render.boards.heatmap import Heatmap
from tui.render.boards.view import BoardView, Size
from tui.render.chart import Series, sketch
from tui.render.palette import Palette
from tui.render.text import Line, centred, fitted, flowed, heading, line

_CART = "▐█████▌"
_WHEELS = "━●━━━●━"
_PUSHES = ("◀", "▶")
_MIN_WIDTH = 20
_MIN_TABLE_WIDTH = 18
_MAX_POLE_ROWS = 14


class CartPoleBoard(GridBoard):
    animates = True

    def scene_width(self, medium: str, width: int) -> int:
        """The cart takes a third of the width, if the table can spare it."""
        cart = max(_MIN_WIDTH, width // 3)
        return 0 if medium == "print" or width - cart < _MIN_TABLE_WIDTH else cart

    def with_scene(
        self,
        lines: list[Line],
        heatmap: Heatmap,
        view: BoardView,
        viewport: Viewport,
        palette: Palette,
    ) -> list[Line]:
        """The cart is the agent's. Where there is none, it shows the state under the cursor."""
        width, height, top, _ = viewport.room
        if width == viewport.size.width:
            return lines
        size = Size(viewport.size.width - width - 1, height)
        scene = _draw_scene(*self._pose(heatmap, view), size, palette)
        table = [fitted(row, width + 1) for row in lines[top:]]
        blank = line(" " * (width + 1))
        rows = zip_longest(table, scene)
        return [*lines[:top], *((cells or blank) + (cart or []) for cells, cart in rows)]

    def preview(self, heatmap: Heatmap, size: Size, palette: Palette) -> list[Line]:
        observation, action, _ = self._pose(heatmap, replace(self.first_view(), medium="preview"))
        return _draw_scene(observation, action, None, size, palette)

    def _pose(self, heatmap: Heatmap, view: BoardView) -> tuple[Floats, int, str]:
        """Returns an observation, the action that is taken there, and whose they are."""
        run_view, layout = heatmap.run_view, self.layout
        assert isinstance(layout, CartPoleLayout)
        if run_view.observation is not None and run_view.agent_state != NONE:
            return run_view.observation, heatmap.shown_actions.item(run_view.agent_state), "Agent"
        state = self.state_at_cursor(view, heatmap)
        edges = (variable.edges for variable in layout.bins.variables)
        centres = [e[n : n + 2].mean() for e, n in zip(edges, layout.bins.of(state), strict=True)]
        return np.array(centres), heatmap.shown_actions.item(state), "At the cursor"

    def draw_move(
        self, title: str, observation: Floats, action: int, size: Size, palette: Palette
    ) -> list[Line]:
        scene = _draw_scene(observation, action, "", Size(size.width, size.height - 1), palette)
        return [heading(title, size.width, palette), *scene]


def _draw_scene(
    observation: Floats, action: int, caption: str | None, size: Size, palette: Palette
) -> list[Line]:
    """Returns the cart over its caption and readings. With a caption of None it is alone."""
    width, height = size
    texts = [] if caption is None else CartPoleLayout.readings(observation, action)[1:]
    words = flowed((line((text.replace("-", "−"), palette.muted)) for text in texts), width)
    words = [line((caption, palette.strong)), *words] if caption else words
    words = [centred([row], width)[0] for row in words]
    rows = min(height - 3 - len(words), width // 3, _MAX_POLE_ROWS)
    if rows < 2 or width < 2 * len(_CART):
        return words
    cart = _draw_cart(*CartPoleLayout.pose(observation), action, width, rows, palette)
    return [*[[]] * ((height - len(cart) - 1 - len(words)) // 2), *cart, [], *words]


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
