"""The interface of a board, and what the user has chosen to see of one.

A board keeps nothing about how it is being viewed. `draw` is a pure function of a `DrawContext`,
and each event is a method that returns the next `BoardView`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from engine.arrays import Floats
from engine.layout import Cell, Place, Slice
from engine.problem import Problem
from tui.render.boards.heatmap import Heatmap
from tui.render.boards.legend import LegendEntry
from tui.render.palette import Palette
from tui.render.text import Line

READABLE = 4
"""The detail at which each state shows its number."""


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
    terrain_entries: tuple[LegendEntry, ...] = ()
    """The map's own entries in the legend. Edits keep them, so that the map stays put."""
    legend_apart: bool = False
    """Whether the legend has a pane of its own."""
    crowding: Crowding | None = None
    medium: Literal["screen", "print", "preview"] = "screen"
    """In print the board is compact and at the left. A preview is the picture alone."""

    @property
    def shows_cursor(self) -> bool:
        return self.medium == "screen"


class Legibility(NamedTuple):
    """How well a board would fit a pane of some size."""

    detail: float
    """Roughly the width of a cell, up to the width that its number needs."""
    height: int
    """The rows that the board would use."""
    cell: int = 0
    """The characters in one cell, or 0 for a board that stretches."""
    seen: float = 1
    """The share of a grid that would be in view."""
    crowds_legend: bool = False
    """Whether the board leaves its legend so few rows that it would be better off elsewhere."""


class BoardKey(NamedTuple):
    """A key that only some boards have. All but `change` are as in `tui.actions.Action`."""

    keys: str
    name: str
    help: str
    change: Callable[[BoardView, Heatmap], BoardView]
    rank: int | None = None


class DrawContext(NamedTuple):
    """The arguments from which a board is drawn."""

    heatmap: Heatmap
    view: BoardView
    size: Size
    palette: Palette
    lit: frozenset[int] = frozenset()
    """The states to highlight."""


class Board:
    printed_height = 22
    """The rows that show it well."""
    animates = False
    """Whether a rollout is shown as a moving picture, by `draw_move`, in place of a path."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    def draw(self, context: DrawContext) -> list[Line]:
        raise NotImplementedError

    def legend_apart(self, context: DrawContext, width: int) -> list[Line]:
        """Returns the legend for a pane of its own, if the board ever `crowds_legend`."""
        raise NotImplementedError

    def with_room_for_legend(self, context: DrawContext) -> BoardView:
        """Returns a view in which `draw` has room for every entry of the legend."""
        return context.view

    def draw_move(
        self, title: str, observation: Floats, action: int, size: Size, palette: Palette
    ) -> list[Line]:
        """Returns a picture of one move of a rollout, if the board `animates`."""
        raise NotImplementedError

    def printed(self, heatmap: Heatmap, width: int, palette: Palette) -> list[Line]:
        """Returns the board as a command prints it, with no cursor."""
        view = replace(self.first_view(), medium="print")
        return self.draw(
            DrawContext(replace(heatmap, route=()), view, Size(width, self.printed_height), palette)
        )

    def preview(self, heatmap: Heatmap, size: Size, palette: Palette) -> list[Line]:
        """Returns the picture alone, with no heading or cursor."""
        view = replace(self.first_view(), medium="preview")
        return self.draw(DrawContext(heatmap, view, Size(size.width, size.height + 1), palette))[1:]

    def legibility(self, view: BoardView, width: int, height: int) -> Legibility:
        return Legibility(READABLE * min(1, height / self.printed_height), height)

    def state_at_cursor(self, view: BoardView, heatmap: Heatmap) -> int:
        """Returns the state under the cursor, or NONE."""
        return view.cursor.row

    def first_view(self) -> BoardView:
        return self.follow(BoardView(), int(self.problem.choices.nonterminal().argmax()))

    def carry_over(self, other: "Board", view: BoardView) -> BoardView:
        """Returns the first view, with what still applies of the previous problem's view."""
        return self.first_view()

    def scrolled(self, view: BoardView, heatmap: Heatmap, size: Size) -> BoardView:
        """Returns the view with the size and the scroll position that `draw` uses at this size."""
        return replace(view, size=size)

    def follow(self, view: BoardView, state: int) -> BoardView:
        """Puts the cursor on a state."""
        return replace(view, cursor=Place(0, state, 0))

    def move_to(self, view: BoardView, state: int) -> BoardView:
        """Puts the cursor on the state with the nearest number, as the user's own move."""
        nearest = min(max(state, 0), self.problem.choices.states - 1)
        return replace(self.follow(view, nearest), moved=True)

    def reveal(self, view: BoardView, state: int) -> BoardView:
        """Scrolls to a state, if the board can do that without moving the cursor."""
        return view

    def move(self, view: BoardView, heatmap: Heatmap, down: int, right: int) -> BoardView:
        raise NotImplementedError

    def click(self, view: BoardView, heatmap: Heatmap, x: int, y: int) -> BoardView:
        raise NotImplementedError

    def cell_at(self, view: BoardView, x: int, y: int) -> Cell | None:
        """Returns the row and column of the cell at a position in the pane, if there is one."""
        return None

    def own_keys(self) -> list[BoardKey]:
        return []
