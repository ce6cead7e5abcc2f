"""Where a car ends up. Each function moves a car from every cell of the track at once."""

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.arrays import NONE, Flags, Ints
from engine.layout import Terrain
from engine.model import check_size
from engine.problems.racetrack.rules import TrackRules

FINISH, RESTART = -2, -3
"""Codes in place of a car, for a move that ends the race or sends the car back to a start."""
UP, RIGHT = (-1, 0), (0, 1)
GUSTS = ((0, 0), UP, RIGHT)
"""What noise may add to a move."""


class Landings(NamedTuple):
    """A *car* is a cell and a speed, numbered `cell * len(speeds) + speed`."""

    cells: Ints
    """Row and column of each cell that a car can stand on, in reading order."""
    speeds: Ints
    """Rows down and columns right in one move."""
    car: Ints
    """By cell, new speed and gust: the car after the move, or FINISH or RESTART."""
    crashed: Flags

    @property
    def at_rest(self) -> int:
        return _at_rest(self.speeds)


def path(rows: int, columns: int) -> Iterator[tuple[int, int]]:
    """Returns the offsets of the cells that a move crosses. At a corner it goes diagonally."""
    row = column = 0
    while (row, column) != (abs(rows), abs(columns)):
        # The line leaves a cell after (row + ½) / rows or (column + ½) / columns of its length.
        lead = (2 * row + 1) * abs(columns) - (2 * column + 1) * abs(rows)
        row, column = row + (lead <= 0), column + (lead >= 0)
        yield row if rows > 0 else -row, column if columns > 0 else -column


def landings(terrain: NDArray[np.uint8], rules: TrackRules) -> Landings:
    drivable = (terrain != Terrain.WALL) & (terrain != Terrain.GOAL)
    cells, speeds = np.argwhere(drivable).astype(np.int32), _speeds(terrain, rules)
    check_size(len(cells) * len(speeds), 0)
    course = _Course(terrain, drivable)
    gusts = GUSTS if rules.noise else GUSTS[:1]
    car = np.empty((len(cells), len(speeds), len(gusts)), np.int32)
    crashed = np.empty(car.shape, np.bool_)
    at_rest = _at_rest(speeds)
    for (speed, (down, right)), (gust, extra) in product(enumerate(speeds), enumerate(gusts)):
        cell, crash = course.drive(int(down) + extra[0], int(right) + extra[1])
        kept = np.where(crash, at_rest, speed) if rules.crash == "stop" else speed
        if rules.crash == "slide":
            cell = np.where(crash & (cell == course.here), course.nudged, cell)
        elif rules.crash == "restart":
            cell[crash] = RESTART
        car[:, speed, gust] = np.where(cell >= 0, cell * len(speeds) + kept, cell)
        crashed[:, speed, gust] = crash
    return Landings(cells, speeds, car, crashed)


def _at_rest(speeds: Ints) -> int:
    return int(np.flatnonzero(~speeds.any(axis=1))[0])


def _speeds(terrain: NDArray[np.uint8], rules: TrackRules) -> Ints:
    down, right = (_top_speed(length, rules) for length in terrain.shape)
    forward = rules.speeds == "forward"
    ranges = range(-down, 1 if forward else down + 1), range(0 if forward else -right, right + 1)
    return np.array(list(product(*ranges)), np.int32)


def _top_speed(length: int, rules: TrackRules) -> int:
    """Returns the speed limit, or the speed that must crash on an axis this long if lower."""
    # Reaching v takes v(v + 1)/2 cells. Noise that holds the car back allows one more.
    fatal = math.isqrt(2 * length) + 2
    if rules.speed_limit is None:
        return fatal
    return rules.speed_limit if rules.crash == "slide" else min(rules.speed_limit, fatal)


class _Course:
    """The track inside a border of wall, flattened, so that a step is one addition."""

    def __init__(self, terrain: NDArray[np.uint8], drivable: Flags) -> None:
        self.here = np.arange(np.count_nonzero(drivable), dtype=np.int32)
        held = np.where(terrain == Terrain.GOAL, FINISH, NONE).astype(np.int32)
        held[drivable] = self.here
        self._held = np.pad(held, 1, constant_values=NONE).ravel()
        self._width = terrain.shape[1] + 2
        self._places = np.flatnonzero(self._held >= 0)
        above, blocked = self.drive(*UP)
        self.nudged = np.where(blocked, self.drive(*RIGHT)[0], above)
        """Moves each car one cell up, or else one cell right, if there is track there."""

    def drive(self, rows: int, columns: int) -> tuple[Ints, Flags]:
        """Returns the last cell before any wall, or FINISH, and whether the car hit a wall."""
        last, crashed = self.here.copy(), np.zeros(len(self.here), np.bool_)
        moving = self.here
        for row, column in path(rows, columns):
            met = self._held[self._places[moving] + row * self._width + column]
            wall = met == NONE
            crashed[moving[wall]] = True
            last[moving[~wall]] = met[~wall]
            moving = moving[met >= 0]
        return last, crashed
