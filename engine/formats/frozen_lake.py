"""FrozenLake maps, with the rules and actions of Gymnasium's `FrozenLake-v1`, but no time limit."""

from engine.files import Source
from engine.formats.ascii_map import is_map, read_map
from engine.formats.format import Format
from engine.problem import ProblemKind
from engine.problems.grid.kind import grid_kind
from engine.problems.grid.map import FLOOR, START, Cell, Grid

_MEANINGS = {"S": START, "F": FLOOR, "H": "H", "G": "G"}
_CELLS = {"G": Cell(1.0, terminal=True), "H": Cell(0.0, terminal=True)}


def read_lake(source: Source) -> Grid:
    rows = read_map(source, _MEANINGS)
    return Grid(
        rows, _CELLS, slip=2 / 3, slip_to="sideways", step_reward=0.0, action_order="frozen-lake"
    )


def _read(source: Source) -> ProblemKind:
    return grid_kind(source.title, "A frozen lake.", read_lake(source))


FORMAT = Format("lake", "A FrozenLake map of S, F, H and G.", lambda s: is_map(s, _MEANINGS), _read)
