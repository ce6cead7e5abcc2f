"""Mazes of digits. Moves are certain and cost 1, so a value is minus the shortest path."""

from engine.formats import table
from engine.formats.format import Format
from engine.formats.picture import is_picture, read_picture
from engine.problem import ProblemKind
from engine.problems.grid import FLOOR, START, WALL, Cell, Grid
from engine.problems.grid_world import grid_kind
from engine.spec import Source

_MEANINGS = {"0": FLOOR, "1": WALL, "2": START, "3": "G"}


def read_maze(source: Source) -> Grid:
    return Grid(read_picture(source, _MEANINGS), {"G": Cell(terminal=True)}, gamma=1.0)


def _recognises(source: Source) -> bool:
    """A small transition table is all zeros and ones too, below its header."""
    return is_picture(source, _MEANINGS) and not table.FORMAT.recognises(source)


def _read(source: Source) -> ProblemKind:
    return grid_kind(source.title, "A maze.", read_maze(source))


FORMAT = Format("maze", "A maze of digits: 0 free, 1 wall, 2 start, 3 goal.", _recognises, _read)
