"""MountainCar's board: its bins, and the car in its valley."""

import numpy as np

from engine.arrays import Floats
from engine.problems.gym.presets import MountainCarLayout
from tui.render.boards.canvas import Canvas
from tui.render.boards.colours import CLEAR, Ink, fills_of
from tui.render.boards.scene import SceneBoard
from tui.render.boards.view import Size
from tui.render.palette import Palette
from tui.render.text import Line

_CARS = ("◀●", "●", "●▶")
"""The car as it pushes left, coasts and pushes right."""


class MountainCarBoard(SceneBoard):
    def picture(self, observation: Floats, action: int, size: Size, palette: Palette) -> list[Line]:
        width, height = size.width, min(size.height, size.width // 3)
        left, right = MountainCarLayout.ENDS
        # The ground is from one to all but two of the half rows deep.
        depths = 1 + MountainCarLayout.height(np.linspace(left, right, width)) * (2 * height - 3)
        canvas = Canvas.blank(width, height)
        halves = depths.round() - 2 * np.arange(height)[::-1, None]
        canvas.characters[halves == 1], canvas.characters[halves > 1] = ord("▄"), ord("█")
        canvas.inks[:] = Ink.FAINT

        def stand(position: float, text: str, ink: int, fill: int = CLEAR) -> None:
            x = min(max(round((position - left) / (right - left) * (width - 1)), 0), width - 1)
            y = max(0, int((halves[:, x] < 1).sum()) - 1)
            canvas.write(x - text.startswith("◀"), y, text, ink, fill)

        stand(MountainCarLayout.GOAL, "★", Ink.STRONG, fills_of(palette).goal)
        stand(observation[0], _CARS[action] if action >= 0 else "●", Ink.SERIES)
        return canvas.lines(palette)

    def readings(self, observation: Floats) -> list[str]:
        position, velocity = observation
        return [f"at {position:+.2f}", f"velocity {velocity:+.3f}"]
