"""The built-in grids and mazes, which are ordinary grid files."""

from pathlib import Path

from engine.files import Source
from engine.formats.grid_toml import read_grid
from engine.problem import Defaults, ProblemKind
from engine.problems.grid.kind import grid_kind

MAPS = Path(__file__).parent.parent / "problems" / "grid" / "maps"


def _shipped(name: str, summary: str, defaults: Defaults | None = None) -> ProblemKind:
    grid = read_grid(Source.read(MAPS / f"{name}.toml"))
    return grid_kind(name, summary, grid, defaults, connected=True)


SHIPPED_GRIDS = (
    _shipped("grid-easy", "A slippery 10×10 grid with a few walls and costly cells."),
    _shipped("grid-hard", "A slippery 20×20 grid of rooms, narrow doors and costly cells."),
    _shipped("maze-small", "A slippery 5×5 maze."),
    _shipped("maze-large", "A slippery 23×23 maze."),
    _shipped(
        "cliff",
        "Sutton and Barto's cliff: Q-learning walks the edge, and SARSA keeps away.",
        # The two learners differ as in the book only if ε stays fixed.
        {
            "learner": {"episodes": "5000", "alpha": "0.1", "epsilon": "0.1"},
            "mc-control": {"episodes": "100000", "alpha": "0.02..0.002", "epsilon": "0.3..0.05"},
        },
    ),
)
