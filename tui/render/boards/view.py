"""What the user has chosen to see of a board. Only keys and other events make a new one."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

from engine.layout import Cell, Place, Slice
from tui.render.boards.legend import Key


class Size(NamedTuple):
    width: int
    height: int


class Zoom(NamedTuple):
    """A cell's size in characters.

    In an overview, a square of `block` by `block` cells is drawn as half a character's height.
    """

    width: int
    height: int
    block: int = 0

    @property
    def scale(self) -> float:
        """The characters that one cell takes, by which zooms are ordered."""
        return self.width * (0.5 / self.block**2 if self.block else self.height)

    def size(self, rows: int, columns: int) -> tuple[int, int]:
        """Returns the width and height in characters of so many cells."""
        if self.block:
            return math.ceil(columns / self.block) * self.width, math.ceil(rows / self.block / 2)
        return columns * self.width, rows * self.height

    def cells(self, width: int, height: int) -> tuple[int, int]:
        """Returns the rows and columns of cells that fit in so many characters."""
        if self.block:
            return height * 2 * self.block, width // self.width * self.block
        return height // self.height, width // self.width


class Crowding(NamedTuple):
    """The rows that a legend has needed, since it outgrew its usual room in this view and size."""

    title: str
    size: Size
    rows: int


_ORIGIN = Place(0, 0, 0)
_USUAL_SIZE = Size(80, 24)


@dataclass(frozen=True)
class BoardView:
    cursor: Place = _ORIGIN
    """On a board that has no cells, the row is the number of the state."""
    focus: Place = _ORIGIN
    """The cell that is kept in view: the goal at first, then the cursor's or the agent's."""
    corner: Cell = (0, 0)
    """The first row and column in view."""
    size: Size = _USUAL_SIZE
    """The size of the board's pane, which decides what a click or a zoom does."""
    zoom: Zoom | None = None
    """None stands for the zoom that best fits the pane."""
    slice: Slice = ()
    slice_axis: int = 0
    """The axis that the slice keys change."""
    sorted_by: int = 0
    """The number of a table's column."""
    descending: bool = False
    action: int | None = None
    """The action whose outcomes a graph shows, or None for the policy's."""
    moved: bool = False
    """Whether the user has moved the cursor. Until then, what it draws on is not lit."""
    by_action: bool = False
    """Whether each cell holds a value for each action, and so needs more room."""
    has_agent: bool = False
    """Whether the run is a learner's, whose marks need more room in the legend."""
    terrain_keys: tuple[Key, ...] = ()
    """The map's own entries in the legend. Edits keep them, so that the map stays put."""
    legend_apart: bool = False
    """Whether the legend has a pane of its own."""
    crowding: Crowding | None = None
    medium: Literal["screen", "print", "preview"] = "screen"
    """In print the board is compact and at the left. A preview is the picture alone."""

    @property
    def shows_cursor(self) -> bool:
        return self.medium == "screen"
