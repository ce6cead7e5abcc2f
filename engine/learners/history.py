"""Copies of an agent's tables, taken at the points of its curves while the loop goes on.

Leaving compiled code after every episode would cost a short run a hundred times its own time.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from engine.arrays import NONE, Counts, Flags, Floats
from engine.compiled import Record, kernel
from engine.learners.agent import Agent, Clock, policy_weights
from engine.learners.linear import reads_observations

EVERY_EPISODE_UP_TO = 1000
"""A run of up to so many episodes has a point at each."""
_EVEN_CHECKPOINTS = 400
"""About how many evenly spaced checkpoints a run has, besides the closer ones at its start."""
_MAX_COPIED, _MAX_ENTRIES = 1 << 14, 1 << 17
"""The largest table that is copied, and the size of all its copies, which stay in the cache."""

EPISODES, STEPS, TOTAL_RETURN, ALPHA, EPSILON = range(5)
"""The columns of `Tables.clock`."""


class Tables(NamedTuple):
    """Copies of an agent's clock, table and policy, with a row for each point of the curves."""

    clock: Floats
    values: Floats
    updates: Counts
    taken: Counts
    target_policy: Floats
    forbidden: Flags
    policy_weights: Floats
    """Empty, unless the policy acts on real observations."""


class Cursor(Record):
    rows: int
    """How many rows of the tables are filled."""
    next: int
    stop: int
    """The loop copies the tables at the points from `next` up to `stop`."""


class History(NamedTuple):
    points: Counts
    """The numbers of episodes after which the curves have a point."""
    tables: Tables
    cursor: Cursor

    @property
    def free_rows(self) -> int:
        return len(self.tables.clock) - self.cursor.rows

    def add(self, agent: Agent) -> None:
        """Copies the agent's tables into the next row, as `add_point` does, but by whole arrays."""
        row = self.cursor.rows
        _copy_clock(self.tables.clock, row, agent.clock)
        for table, array in zip(self.tables[1:], _arrays_of(agent), strict=True):
            table[row] = array
        self.cursor.rows += 1

    def take(self) -> Tables:
        """Returns the rows that are filled, which the next ones will overwrite."""
        rows, self.cursor.rows = self.cursor.rows, 0
        return Tables._make(table[:rows] for table in self.tables)


def new_history(agent: Agent) -> History:
    points = points_of(agent.limits.episodes)
    entries = max(map(len, _arrays_of(agent)))
    rows = min(len(points), _MAX_ENTRIES // entries) if entries <= _MAX_COPIED else 1
    copies = (np.empty((rows, len(array)), array.dtype) for array in _arrays_of(agent))
    return History(points, Tables(np.empty((rows, EPSILON + 1)), *copies), Cursor())


def view_of(agent: Agent) -> Tables:
    """Returns the agent's own arrays as one row, for tables that are too large to copy."""
    clock = np.empty((1, EPSILON + 1))
    _copy_clock(clock, 0, agent.clock)
    return Tables(clock, *(array[None] for array in _arrays_of(agent)))


def _arrays_of(agent: Agent) -> tuple[np.ndarray, ...]:
    table, taken = agent.table, agent.experience.taken
    weights = policy_weights(agent) if reads_observations(agent.features) else np.zeros(0)
    target, forbidden = agent.policies.target, agent.actions.forbidden
    return table.values, table.updates, taken, target, forbidden, weights


def checkpoint_after(done: int, episodes: int) -> int:
    """Returns the next episode at which a run of so many may be saved, or give up."""
    return done + max(1, min(done // 8, episodes // _EVEN_CHECKPOINTS + 1))


@lru_cache(maxsize=16)
def checkpoints_of(episodes: int) -> frozenset[int]:
    found = [0]
    while found[-1] < episodes:
        found.append(checkpoint_after(found[-1], episodes))
    return frozenset(found)


@lru_cache(maxsize=16)
def points_of(episodes: int) -> Counts:
    """Returns every episode of a short run. Of a long one, its checkpoints and powers of ten."""
    if episodes <= EVERY_EPISODE_UP_TO:
        return np.arange(episodes + 1, dtype=np.int64)
    powers = (10**power for power in range(len(str(episodes))))
    points = {min(point, episodes) for point in (*checkpoints_of(episodes), *powers)}
    return np.array(sorted(points), np.int64)


@kernel
def add_point(history: History, agent: Agent) -> None:
    """Brings the agent's table up to date, and copies its tables into the next row."""
    tables, row = history.tables, history.cursor.rows
    for state in range(len(agent.experience.visits)):
        agent.features.refresh_row(agent.table, agent.actions, state, NONE)
    _copy_clock(tables.clock, row, agent.clock)
    _copy_row(tables.values, row, agent.table.values)
    _copy_row(tables.updates, row, agent.table.updates)
    _copy_row(tables.taken, row, agent.experience.taken)
    _copy_row(tables.target_policy, row, agent.policies.target)
    _copy_row(tables.forbidden, row, agent.actions.forbidden)
    weights = agent.table.weights if agent.table.holds_q else agent.policies.preferences
    _copy_row(tables.policy_weights, row, weights)
    history.cursor.rows += 1


@kernel
def _copy_clock(table: Floats, row: int, clock: Clock) -> None:
    table[row, EPISODES], table[row, STEPS] = float(clock.episodes), float(clock.steps)
    table[row, TOTAL_RETURN] = clock.total_return
    table[row, ALPHA], table[row, EPSILON] = clock.alpha, clock.epsilon


@kernel
def _copy_row(table: np.ndarray, row: int, array: np.ndarray) -> None:
    for column in range(table.shape[1]):
        table[row, column] = array[column]
