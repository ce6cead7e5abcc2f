"""A grid's states and outcomes. Whole arrays at a time, since a grid may have ten million cells."""

from collections.abc import Mapping
from itertools import product

import numpy as np
from numpy.typing import DTypeLike, NDArray

from engine.arrays import NONE, Flags, Floats, Ints
from engine.dp.threads import in_threads
from engine.layout import Terrain
from engine.model import Model, StateActions, check_size, offsets
from engine.problems.grid.map import ACTION_ORDERS, DIRECTIONS, SLIPS, START, WALL, Cell, Grid

_CELLS_AT_ONCE = 2048
"""So few that the arrays in between stay in the processor's cache."""


def terrain_of(grid: Grid) -> NDArray[np.uint8]:
    kinds = {symbol: _terrain(grid, cell) for symbol, cell in grid.cells.items()}
    return by_cell(grid, {**kinds, WALL: Terrain.WALL, START: Terrain.START}, 0, np.uint8)


def state_cells(terrain: NDArray[np.uint8]) -> Flags:
    """Returns which cells are states. The agent is never in a wall or on a cliff."""
    is_state: Flags = (terrain != Terrain.WALL) & (terrain != Terrain.CLIFF)
    return is_state


def ending_cells(terrain: NDArray[np.uint8]) -> Flags:
    ends: Flags = (terrain == Terrain.GOAL) | (terrain == Terrain.PIT)
    return ends


def grid_choices(terrain: NDArray[np.uint8]) -> StateActions:
    nonterminal = ~ending_cells(terrain)[state_cells(terrain)]
    first_pair = offsets(nonterminal * np.int32(len(DIRECTIONS)))
    return StateActions(
        first_pair, np.tile(np.arange(len(DIRECTIONS), dtype=np.int32), nonterminal.sum())
    )


def grid_model(grid: Grid, terrain: NDArray[np.uint8], choices: StateActions) -> Model:
    is_state, ends = state_cells(terrain), ending_cells(terrain)
    blocked, neighbours = _surroundings(terrain, is_state & ~ends)
    probs = _move_probabilities(grid)
    sizes = (probs > 0).sum(axis=2, dtype=np.int32)
    first_outcome = offsets(sizes.take(blocked, axis=0).ravel())
    outcomes, directions = int(first_outcome[-1]), _directions(grid)

    state_at = np.where(is_state.ravel(), np.cumsum(is_state, dtype=np.int32) - 1, np.int32(NONE))
    rewards = {symbol: reward_of(grid, cell) for symbol, cell in grid.cells.items()}
    by_landing = state_at, by_cell(grid, rewards, grid.step_reward, np.float64), ends
    columns: list[np.ndarray] = [np.empty(outcomes, table.dtype) for table in by_landing]
    probability = np.empty(outcomes)

    def fill(first: int, stop: int) -> None:
        for begin in range(first, stop, _CELLS_AT_ONCE):
            end = min(begin + _CELLS_AT_ONCE, stop)
            own = slice(*first_outcome[[len(DIRECTIONS) * begin, len(DIRECTIONS) * end]])
            by_way = probs.take(blocked[begin:end], axis=0).ravel()
            possible = slice(None) if by_way.all() else np.flatnonzero(by_way)
            probability[own] = by_way[possible]
            landing = neighbours[begin:end, directions.ravel()].ravel()[possible].astype(np.intp)
            for table, column in zip(by_landing, columns, strict=True):
                table.take(landing, out=column[own], mode="clip")

    in_threads(fill, 0, len(blocked), outcomes)
    starts = terrain[is_state] == Terrain.START
    next_state, reward, terminated = columns
    model = Model(
        choices, first_outcome, probability, next_state, reward, terminated, starts / starts.sum()
    )
    return with_restarts(model) if (terrain == Terrain.CLIFF).any() else model


def reward_of(grid: Grid, cell: Cell) -> float:
    return grid.step_reward if cell.reward is None else cell.reward


def _terrain(grid: Grid, cell: Cell) -> Terrain:
    reward = reward_of(grid, cell)
    if cell.restart:
        return Terrain.CLIFF
    if cell.pays_on_leaving:
        return Terrain.PENALTY if reward < 0 else Terrain.BONUS
    if not cell.terminal:
        penalty = Terrain.PENALTY if reward < grid.step_reward else Terrain.BONUS
        return Terrain.FLOOR if reward == grid.step_reward else penalty
    if any(other.terminal and reward_of(grid, other) > 0 for other in grid.cells.values()):
        return Terrain.GOAL if reward > 0 else Terrain.PIT
    # If no terminal cell has a positive reward, the goal is to end the cost of stepping.
    way_out = cell.reward is None or (grid.step_reward < 0 and reward >= grid.step_reward)
    return Terrain.GOAL if way_out else Terrain.PIT


def by_cell(
    grid: Grid, by_symbol: Mapping[str, float], otherwise: float, dtype: DTypeLike
) -> np.ndarray:
    codes = np.frombuffer("".join(grid.map).encode("utf-32-le"), "<u4").reshape(grid.shape)
    table = np.full(max([codes.max(), *map(ord, by_symbol)]) + 1, otherwise, dtype)
    table[[ord(symbol) for symbol in by_symbol]] = list(by_symbol.values())
    return np.asarray(table[codes])


def _surroundings(terrain: NDArray[np.uint8], nonterminal: Flags) -> tuple[NDArray[np.uint8], Ints]:
    """Returns each nonterminal cell's blocked directions (one bit each) and its neighbours."""
    walls = np.pad(terrain == Terrain.WALL, 1, constant_values=True)
    beside = (walls[:-2, 1:-1], walls[1:-1, 2:], walls[2:, 1:-1], walls[1:-1, :-2])
    blocked = np.column_stack([wall[nonterminal] for wall in beside])
    width = terrain.shape[1]
    steps = np.array([-width, 1, width, -1], np.int32)
    here = np.flatnonzero(nonterminal).astype(np.int32)
    return blocked @ np.array([1, 2, 4, 8], np.uint8), here[:, None] + steps * ~blocked


def _directions(grid: Grid) -> Ints:
    """Returns the directions that each action may take: as intended, to either side, and back."""
    meant = np.array([DIRECTIONS.index(action) for action in ACTION_ORDERS[grid.action_order]])
    ways: Ints = (meant[:, None] + (0, 1, 3, 2)) % 4
    return ways


def _move_probabilities(grid: Grid) -> Floats:
    """Returns probabilities indexed by blocked directions, action and place in `_directions`.

    The directions that leave the agent where it is are merged into one outcome.
    """
    slips, ways = SLIPS[grid.slip_to], _directions(grid)
    probs = np.zeros((16, *ways.shape))
    probs[..., 0] = 1 - grid.slip
    probs[..., 1 : 1 + slips] = grid.slip / slips
    for blocked, action in product(range(16), range(len(DIRECTIONS))):
        if len(stays := np.flatnonzero(blocked >> ways[action] & 1)):
            row = probs[blocked, action]
            row[stays[0]], row[stays[1:]] = row[stays].sum(), 0
    return probs


def with_restarts(model: Model) -> Model:
    """Each outcome that leads to no state becomes one outcome for each start."""
    starts = np.flatnonzero(model.start)
    restarts = model.next_state == NONE
    copies = np.where(restarts, len(starts), 1)
    check_size(model.choices.states, int(copies.sum()))
    next_state = np.repeat(model.next_state, copies)
    next_state[next_state == NONE] = np.tile(starts, restarts.sum())
    return model._replace(
        first_outcome=np.append(0, np.cumsum(copies))[model.first_outcome].astype(np.int32),
        probability=np.repeat(model.probability / copies, copies),
        next_state=next_state,
        reward=np.repeat(model.reward, copies),
        terminated=np.repeat(model.terminated, copies),
    )
