"""Painting a grid: what a brush puts in a cell, and which cells a stroke covers."""

from collections.abc import Iterator
from typing import NamedTuple

from engine import layout
from engine.problems.grid.map import START, WALL, Cell, Grid

DEFAULT_REWARD = 100.0


class Brush(NamedTuple):
    name: str
    cell: Cell | None = None
    """None for a wall, and for plain floor."""

    def put(self, grid: Grid, row: int, column: int) -> Grid:
        if self.cell is not None:
            return grid.with_cell(row, column, self.cell)
        return grid.with_wall(row, column) if self == WALL_BRUSH else grid.with_floor(row, column)

    def starting_at(self, grid: Grid, row: int, column: int) -> "Brush":
        """Returns the brush for a stroke from a cell. From a wall, the wall brush erases."""
        return FLOOR_BRUSH if self == WALL_BRUSH and grid.map[row][column] == WALL else self

    def stroke(self, grid: Grid, first: layout.Cell, last: layout.Cell) -> Grid:
        """Paints a line. It passes over starts, and only the floor brush removes a goal."""
        goal = goal_brush(grid).cell
        for row, column in cells_between(first, last):
            is_goal = grid.cell_at(row, column) == goal
            if grid.map[row][column] != START and (self == FLOOR_BRUSH or not is_goal):
                grid = self.put(grid, row, column)
        return grid


WALL_BRUSH = Brush("wall")
FLOOR_BRUSH = Brush("floor")
PIT_BRUSH = Brush("pit", Cell(-DEFAULT_REWARD, terminal=True))
CLIFF_BRUSH = Brush("cliff", Cell(-DEFAULT_REWARD, restart=True))


def goal_brush(grid: Grid) -> Brush:
    """Returns a brush for the grid's best ending, or for a usual goal if it has no good one."""
    endings = [cell for cell in grid.cells.values() if cell.terminal]
    best = max(endings, key=lambda cell: cell.reward or 0, default=None)
    if best is None or (best.reward or 0) < min(0, grid.step_reward):
        best = Cell(DEFAULT_REWARD, terminal=True)
    return Brush("goal", best)


def cells_between(first: layout.Cell, last: layout.Cell) -> Iterator[layout.Cell]:
    """Yields an unbroken line of cells, since a quick mouse skips some."""
    down, right = last[0] - first[0], last[1] - first[1]
    steps = max(abs(down), abs(right), 1)
    for step in range(steps + 1):
        yield first[0] + round(down * step / steps), first[1] + round(right * step / steps)
