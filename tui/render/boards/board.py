"""The interface of a board.

A board keeps nothing about how it is being viewed. `draw` is a pure function of a `Heatmap` and
a `BoardView`, and each event is a method that returns the next `BoardView`.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from engine.arrays import Floats
from engine.layout import Cell, Place
from engine.problem import Problem
from tui.render.boards.heatmap import Heatmap
from tui.render.boards.view import BoardView, Size
from tui.render.palette import Palette
from tui.render.text import Line

READABLE = 4
"""The detail at which each state shows its number."""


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


class Board:
    printed_height = 22
    animates = False
    """Whether a rollout is shown as a moving picture, by `draw_move`, in place of a path."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    def draw(
        self,
        heatmap: Heatmap,
        view: BoardView,
        size: Size,
        palette: Palette,
        lit: frozenset[int] = frozenset(),
    ) -> list[Line]:
        """Returns the board's lines, with the states in `lit` highlighted."""
        raise NotImplementedError

    def legend_apart(
        self, heatmap: Heatmap, view: BoardView, width: int, palette: Palette, lit: frozenset[int]
    ) -> list[Line]:
        """Returns the legend for a pane of its own, if the board ever `crowds_legend`."""
        raise NotImplementedError

    def with_room_for_legend(
        self, heatmap: Heatmap, view: BoardView, palette: Palette, lit: frozenset[int]
    ) -> BoardView:
        """Returns a view in which `draw` has room for every entry of the legend."""
        return view

    def draw_move(
        self, title: str, observation: Floats, action: int, size: Size, palette: Palette
    ) -> list[Line]:
        """Returns a picture of one move of a rollout, if the board `animates`."""
        raise NotImplementedError

    def printed(self, heatmap: Heatmap, width: int, palette: Palette) -> list[Line]:
        """Returns the board as a command prints it, with no cursor."""
        view = replace(self.first_view(), medium="print")
        return self.draw(
            replace(heatmap, route=()), view, Size(width, self.printed_height), palette
        )

    def preview(self, heatmap: Heatmap, size: Size, palette: Palette) -> list[Line]:
        """Returns the picture alone, with no heading or cursor."""
        view = replace(self.first_view(), medium="preview")
        return self.draw(heatmap, view, Size(size.width, size.height + 1), palette)[1:]

    def legibility(self, view: BoardView, width: int, height: int) -> Legibility:
        raise NotImplementedError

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
