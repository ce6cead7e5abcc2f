"""Painting the grid with the mouse, while the grid editor is open."""

from functools import partial
from typing import Protocol

from engine import layout
from engine.problems.grid.brushes import (
    CLIFF_BRUSH,
    FLOOR_BRUSH,
    PIT_BRUSH,
    WALL_BRUSH,
    Brush,
    goal_brush,
)
from engine.problems.grid.map import Cell, Grid
from tui.actions import Action
from tui.render.debugger.brushes import brush_buttons
from tui.render.debugger.buttons import button_at, button_rows
from tui.render.text import Line
from tui.screens.debugger.edited_grid import EditedGrid
from tui.screens.debugger.feature import MAP_PANES, NOTHING, Feature
from tui.screens.debugger.viewer import Viewer
from tui.screens.host import Host

_COST = Brush("cost", Cell(-10.0))


class Editor(Protocol):
    """What painting needs of the grid editor."""

    active: bool
    last_reward: float

    @property
    def document(self) -> EditedGrid: ...


class Paint(Feature):
    """A stroke lasts from the press of the button to its release, and is undone as a whole."""

    controls_title = "Edit"

    def __init__(self, host: Host, viewer: Viewer, editor: Editor) -> None:
        self._host = host
        self._viewer = viewer
        self._editor = editor
        self._chosen = WALL_BRUSH.name
        self._stroke_brush = WALL_BRUSH
        self._before_stroke: Grid | None = None
        self._last_cell: layout.Cell | None = None

    @property
    def active(self) -> bool:  # type: ignore[override]
        return self._editor.active

    @property
    def _brushes(self) -> list[Brush]:
        reward = Brush("reward", Cell(self._editor.last_reward))
        goal = goal_brush(self._editor.document.grid)
        return [WALL_BRUSH, FLOOR_BRUSH, _COST, reward, goal, PIT_BRUSH, CLIFF_BRUSH]

    def actions(self) -> list[Action]:
        if not self.active:
            return []
        help = "Choose the next brush, which a drag over the map paints with."
        return [Action("tab", "brush", help, self._next_brush, 1)]

    def _next_brush(self) -> None:
        names = [brush.name for brush in self._brushes]
        self._choose((names.index(self._chosen) + 1) % len(names))

    def _choose(self, number: int) -> None:
        self._chosen = self._brushes[number].name

    def _buttons(self) -> list[Line]:
        return brush_buttons(self._brushes, self._chosen, self._host.palette)

    def controls(self, width: int) -> list[Line]:
        return button_rows(self._buttons(), width) if self.active else []

    def clicked(self, pane: str, x: int, y: int) -> Action | None:
        if self.active and pane in MAP_PANES:
            return Action.unbound("paint", partial(self._begin_stroke, x, y))
        if not (self.active and pane == "controls"):
            return None
        if (number := button_at(self._buttons(), self._viewer.state.control_width, x, y)) is None:
            return NOTHING
        return Action.unbound("brush", partial(self._choose, number))

    def dragged(self, pane: str, x: int, y: int) -> Action | None:
        if not (self.active and pane in MAP_PANES and self._before_stroke):
            return None
        if (cell := self._cell_at(x, y)) is None or cell == self._last_cell:
            return None
        return Action.unbound("paint", partial(self._paint_to, cell))

    def _cell_at(self, x: int, y: int) -> layout.Cell | None:
        return self._viewer.board.cell_at(self._viewer.state.board_view, x, y)

    def _begin_stroke(self, x: int, y: int) -> None:
        self._before_stroke = self._last_cell = None
        if (cell := self._cell_at(x, y)) is None:
            return
        self._viewer.change_board(self._viewer.board.click, x, y)
        self._before_stroke = grid = self._editor.document.grid
        brush = next(brush for brush in self._brushes if brush.name == self._chosen)
        self._stroke_brush = brush.starting_at(grid, *cell)
        self._paint_to(cell)

    def _paint_to(self, cell: layout.Cell) -> None:
        document, first = self._editor.document, self._last_cell or cell
        self._last_cell = cell
        painted = self._stroke_brush.stroke(document.grid, first, cell)
        document.apply(painted, amend=document.grid is not self._before_stroke)
