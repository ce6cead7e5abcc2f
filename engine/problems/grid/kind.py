"""Grids as problems: their settings, layout, step cap and defaults, and the generated grid."""

import math
import re
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from engine.layout import MapLayout, Terrain
from engine.model import MAX_STATES
from engine.problem import MAX_EPISODE_STEPS, Defaults, Names, Problem, ProblemKind
from engine.problems.grid.map import ACTION_ORDERS, FLOOR, SLIPS, START, Cell, Grid
from engine.problems.grid.model import (
    ending_cells,
    grid_choices,
    grid_model,
    state_cells,
    terrain_of,
)
from engine.settings import Choice, Integer, Number, Setting, Values, as_text

MAX_SIZE = math.isqrt(MAX_STATES)
_CELL_NAME = re.compile(r"r(\d{1,9})c(\d{1,9})", re.IGNORECASE | re.ASCII)
_ARROWS = {"up": "↑", "right": "→", "down": "↓", "left": "←"}


@dataclass(frozen=True, eq=False, kw_only=True)
class GridLayout(MapLayout):
    grid: Grid
    """The grid with the problem's settings applied."""

    @property
    def reorders_actions(self) -> bool:
        return self.grid.action_order != Grid.action_order

    def names_empty_cell(self, name: str) -> bool:
        if not (cell := _CELL_NAME.fullmatch(name.strip())):
            return False
        row, column = int(cell[1]), int(cell[2])
        return not state_cells(self.terrain[row : row + 1, column : column + 1]).all()


def grid_of(problem: Problem) -> Grid | None:
    """Returns the grid that an editor can change and save, if the problem is a grid world."""
    return problem.layout.grid if isinstance(problem.layout, GridLayout) else None


def grid_kind(
    name: str, summary: str, grid: Grid, defaults: Defaults | None = None, connected: bool = False
) -> ProblemKind:
    """Pass `connected` if the goal is known to be reachable, to skip the search for it."""

    def build(settings: Values) -> Problem:
        return _problem(replace(grid, **settings), defaults or {}, connected)

    return ProblemKind(name, summary, build, grid_settings(grid), grid.time_limit)


def grid_settings(grid: Grid) -> tuple[Setting, ...]:
    return (
        Setting(
            "slip", Number(0, 1), as_text(grid.slip), "The probability of not moving as intended."
        ),
        Setting(
            "slip_to",
            Choice(tuple(SLIPS)),
            grid.slip_to,
            "A slip goes any of the other three ways (others), or to either side (sideways).",
        ),
        Setting(
            "step_reward",
            Number(),
            as_text(grid.step_reward).removesuffix(".0"),
            "The reward of a move that lands on plain floor.",
        ),
    )


def _problem(grid: Grid, defaults: Defaults, connected: bool) -> Problem:
    terrain = terrain_of(grid)
    choices = grid_choices(terrain)
    rows, columns = (axis.astype(np.int32) for axis in np.nonzero(state_cells(terrain)))
    actions = ACTION_ORDERS[grid.action_order]
    glyphs = "".join(_ARROWS[action] for action in actions)
    return Problem(
        choices=choices,
        make_model=partial(grid_model, grid, terrain, choices),
        state_names=Names(choices.states, lambda state: f"r{rows[state]}c{columns[state]}"),
        action_names=actions,
        layout=GridLayout(glyphs=glyphs, terrain=terrain, rows=rows, columns=columns, grid=grid),
        gamma=grid.gamma,
        step_cap=_step_cap(terrain),
        defaults=defaults,
        notes=() if connected else _notes(terrain),
    )


def _step_cap(terrain: NDArray[np.uint8]) -> int:
    """Allows for the longest route, with slips. Each obstacle adds at most four moves to it."""
    free = int(np.count_nonzero(state_cells(terrain) & ~ending_cells(terrain)))
    longest = min(free, sum(terrain.shape) + 4 * (terrain.size - free))
    return min(max(1000, 4 * longest), MAX_EPISODE_STEPS)


def _notes(terrain: NDArray[np.uint8]) -> tuple[str, ...]:
    """Returns a warning if there is a start from which no goal can be reached."""
    from scipy import ndimage

    if not (terrain == Terrain.GOAL).any():
        return ("The map has no goal.",)
    regions, _ = ndimage.label(state_cells(terrain) & ~ending_cells(terrain))
    starts = terrain == Terrain.START

    def starts_that_reach(kind: Terrain) -> np.ndarray:
        return np.isin(regions[starts], regions[ndimage.binary_dilation(terrain == kind)])

    reaching = starts_that_reach(Terrain.GOAL)
    if not reaching.any():
        return ("The goal cannot be reached from the start.",)
    cut_off = np.argwhere(starts)[~(reaching | starts_that_reach(Terrain.CLIFF))]
    return tuple(f"The goal cannot be reached from the start at r{r}c{c}." for r, c in cut_off[:3])


def _open_grid(size: int) -> Grid:
    floor = FLOOR * size
    rows = (floor[1:] + "G", *[floor] * (size - 2), START + floor[1:])
    return Grid(rows, {"G": Cell(100.0, terminal=True)}, slip=0.2)


def _generate(settings: Values) -> Problem:
    others = dict(settings)
    return _problem(replace(_open_grid(others.pop("size")), **others), {}, connected=True)


GENERATED_GRID = ProblemKind(
    "grid",
    "An open, slippery grid of any size, crossed from corner to corner.",
    _generate,
    (
        Setting("size", Integer(2, MAX_SIZE), "10", "The number of rows, and of columns."),
        *grid_settings(_open_grid(2)),
    ),
)
