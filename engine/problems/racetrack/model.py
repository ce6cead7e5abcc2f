"""The model of a race, over the cars that can be reached from the start line."""

from itertools import combinations, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.arrays import NONE, Floats, Ints
from engine.layout import Terrain
from engine.model import Model, StateActions, check_size, offsets
from engine.problems.racetrack.dynamics import FINISH, RESTART, Landings, landings
from engine.problems.racetrack.rules import TrackRules

ACCELERATIONS = tuple(product((-1, 0, 1), repeat=2))
"""The acceleration of each action, as rows down and columns right."""


class Race(NamedTuple):
    model: Model
    cells: Ints
    """The row and column of each state."""
    speeds: Ints
    """The speed of each state, in rows down and columns right."""
    crash_probability: Floats
    """The probability that each pair crashes."""


def race(terrain: NDArray[np.uint8], rules: TrackRules) -> Race:
    """No state stands for the finish: a move across it ends the episode where it began."""
    moves = landings(terrain, rules)
    changes, branches = _speed_changes(moves.speeds, rules), _branches(rules)
    start_cells = np.flatnonzero(terrain[tuple(moves.cells.T)] == Terrain.START)
    starts = start_cells * len(moves.speeds) + moves.at_rest
    cars = _reachable(moves, changes, branches, starts)
    cell, speed = np.divmod(cars, len(moves.speeds))
    offered = changes[speed] != NONE
    check_size(len(cars), int(offered.sum()) * len(branches))
    state, action = np.nonzero(offered)
    choices = StateActions(offsets(offered.sum(axis=1)), action.astype(np.int32))

    where = _destinations(changes, branches, cell[state], speed[state], action)
    car, crashed = moves.car[where], moves.crashed[where]
    probability = np.tile([branch.probability for branch in branches], (choices.pairs, 1))
    crash_probability = np.sum(probability * crashed, axis=1)
    for kept, other in combinations(range(len(branches)), 2):
        same = (car[:, kept] == car[:, other]) & (crashed[:, kept] == crashed[:, other])
        probability[same, kept] += probability[same, other]
        probability[same, other] = 0

    copies = np.where(car == RESTART, len(starts), 1) * (probability > 0)
    check_size(len(cars), int(copies.sum()))
    sizes, copies = copies.sum(axis=1), copies.ravel()
    following = np.repeat(car, copies)
    finished, restarted = following == FINISH, following == RESTART
    following[restarted] = np.tile(starts, int(restarted.sum()) // len(starts))
    following[finished] = np.repeat(cars[state], sizes)[finished]
    state_of = np.zeros(cars[-1] + 1, np.int32)
    state_of[cars] = np.arange(len(cars))
    model = Model(
        choices,
        offsets(sizes),
        np.repeat(probability.ravel() / np.maximum(copies, 1), copies),
        state_of[following],
        np.where(np.repeat(crashed, copies), -rules.crash_cost, -1.0),
        finished,
        np.isin(cars, starts) / len(starts),
    )
    return Race(model, moves.cells[cell], moves.speeds[speed], crash_probability)


class _Branch(NamedTuple):
    """One random outcome of a move: whether the acceleration fails, and the noise."""

    fails: bool
    gust: int
    probability: float


def _branches(rules: TrackRules) -> list[_Branch]:
    return [
        _Branch(fails, gust, p * q)
        for fails, p in ((False, 1 - rules.failure), (True, rules.failure))
        for gust, q in enumerate((1 - rules.noise, rules.noise / 2, rules.noise / 2))
        if p * q > 0
    ]


def _speed_changes(speeds: Ints, rules: TrackRules) -> Ints:
    """Returns the new speed for each speed and action, or NONE if the action is not offered."""
    low, high = speeds[0], speeds[-1]
    wanted = speeds[:, None] + np.array(ACCELERATIONS)
    held = np.clip(wanted, low, high)
    changes: Ints = ((held - low) @ np.array([high[1] - low[1] + 1, 1])).astype(np.int32)
    if rules.speeds == "forward":
        changes[(wanted != held).any(axis=2) | ~wanted.any(axis=2)] = NONE
    return changes


def _destinations(
    changes: Ints, branches: list[_Branch], cell: np.ndarray, speed: np.ndarray, action: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Returns an index into the landings, for each move and branch."""
    fails, gusts, _ = map(np.array, zip(*branches, strict=True))
    return cell[:, None], np.where(fails, speed[:, None], changes[speed, action, None]), gusts


def _reachable(
    moves: Landings, changes: Ints, branches: list[_Branch], starts: np.ndarray
) -> np.ndarray:
    seen = np.zeros(len(moves.cells) * len(moves.speeds), np.bool_)
    fresh = starts
    while len(fresh):
        seen[fresh] = True
        cell, speed = np.divmod(fresh, len(moves.speeds))
        state, action = np.nonzero(changes[speed] != NONE)
        met = moves.car[_destinations(changes, branches, cell[state], speed[state], action)]
        met = met[met >= 0]
        fresh = np.unique(met[~seen[met]])
    return np.flatnonzero(seen)
