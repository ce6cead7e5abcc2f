"""A board draws a problem's states, and keeps a cursor among them."""

from engine.layout import LineLayout, PanelLayout
from engine.problem import Problem
from tui.render.boards.board import Board
from tui.render.boards.grid import GridBoard
from tui.render.boards.line import CurveBoard
from tui.render.boards.table import TableBoard


def board_for(problem: Problem, before: Board | None = None, cursor: bool = True) -> Board:
    layout = problem.layout
    plain = CurveBoard if isinstance(layout, LineLayout) else TableBoard
    board = GridBoard(problem) if isinstance(layout, PanelLayout) else plain(problem)
    board.shows_cursor = cursor
    if before:
        board.take_over(before)
    return board
