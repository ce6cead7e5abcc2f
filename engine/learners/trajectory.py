"""The moves of the current episode, for rules that update a state some time after leaving it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.compiled import kernel
from engine.learners.agent import Agent, Move, best_value


class Trajectory(NamedTuple):
    """By time step t, from 0: the state, the pair that was taken, and the reward that followed.

    The agent's features keep the observations, by the same time steps.
    """

    states: Ints
    pairs: Ints
    rewards: Floats

    def __reduce__(self) -> tuple[Callable[[int], "Trajectory"], tuple[int]]:
        """Keyframes are saved between episodes, so they need only its length."""
        return _of_length, (len(self.states),)


def empty_trajectory(agent: Agent) -> Trajectory:
    return _of_length(agent.limits.horizon)


def _of_length(steps: int) -> Trajectory:
    return Trajectory(np.zeros(steps, np.int32), np.zeros(steps, np.int32), np.zeros(steps))


@kernel
def append_move(trajectory: Trajectory, agent: Agent, move: Move) -> int:
    """Stores the move that was just made, and returns its time step."""
    t = agent.clock.length - 1
    trajectory.states[t] = move.state
    trajectory.pairs[t] = move.pair
    trajectory.rewards[t] = move.reward
    return t


@kernel
def return_after(agent: Agent, move: Move) -> float:
    """Returns 0 if the episode terminated. After a time limit, an estimate stands for the rest."""
    if move.terminated:
        return 0.0
    if agent.table.holds_q:
        return best_value(agent, move.next_state)
    value: float = agent.table.values[move.next_state]
    return value
