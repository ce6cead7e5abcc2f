"""What every board can do."""

from typing import NamedTuple

from engine.problem import Problem
from tui.render.boards.heatmap import Heatmap
from tui.render.palette import Palette
from tui.render.text import Line

READABLE = 4
"""The detail at which each state shows its number."""


class Showing(NamedTuple):
    """How a board would do in some room."""

    detail: float
    """About the width of a cell, up to what its number needs."""
    height: int
    """What it would use."""


class Board:
    printed_height = 22
    shows_cursor = True

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self._state = int(problem.choices.nonterminal().argmax())

    def take_over(self, other: "Board") -> None:
        """Keep the cursor and the zoom of the board before, if it was of the same shape."""

    def state(self, paint: Heatmap) -> int:
        """The one under the cursor, or NONE."""
        return self._state

    def follow(self, state: int) -> None:
        """Put the cursor on a state."""
        self._state = state

    def reveal(self, state: int) -> None:
        """Bring a state into view, and leave the cursor if that can be done."""

    def move(self, down: int, right: int) -> None:
        raise NotImplementedError

    def click(self, x: int, y: int) -> None:
        """Where it was last drawn."""
        raise NotImplementedError

    def showing(self, width: int, height: int) -> Showing:
        raise NotImplementedError

    def draw(self, paint: Heatmap, width: int, height: int, palette: Palette) -> list[Line]:
        raise NotImplementedError
