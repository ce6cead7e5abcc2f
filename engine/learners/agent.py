"""What every learner holds, and the operations that an update rule is written with."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.random import Generator

from engine.arrays import Counts, Flags, Floats, Ints
from engine.compiled import Record, kernel
from engine.learners.record import LastUpdate
from engine.learners.schedule import Schedule, by_count

EPSILON_GREEDY, FROM_PROBS = range(2)
"""The kinds of behaviour policy, which `exploration.py` carries out."""


class AgentState(Record):
    episodes: int
    steps: int
    length: int
    """The moves so far in this episode: 0 between episodes."""
    state: int
    pair: int
    """The pair chosen for the next move, or NONE."""
    chosen_by: int
    alpha: float
    epsilon: float
    episode_return: float
    total_return: float
    total_squares: float


class ValueTable(NamedTuple):
    """Estimates of Q by pair or of V by state, and how often each has been updated."""

    values: Floats
    updates: Counts


class Behaviour(NamedTuple):
    """The behaviour policy, which chooses the moves.

    Its kind is a number and not a class, so that one compiled loop serves every kind.
    """

    kind: int
    epsilon: Schedule
    probs: Floats
    """The probability of each pair, if the kind is FROM_PROBS."""


class Agent(NamedTuple):
    first_pair: Ints
    table: ValueTable
    visits: Counts
    taken: Counts
    """By pair, how often it has been played."""
    change: Floats
    """By state, what its last update added."""
    behaviour: Behaviour
    target_policy: Floats
    """The probability of each pair under the policy whose V is in the table.

    It is empty if the table holds Q, and then the policy that is learned is the greedy one.
    """
    alpha: Schedule
    gamma: float
    prior_visits: float
    exploring_starts: bool
    episodes: int
    steps: int
    """The move at which the run ends, if its episodes last that long."""
    horizon: int
    rng: Generator
    clock: AgentState
    last: LastUpdate
    forbidden: Flags
    """By pair, from the state's latest action mask. Empty if the problem has no masks."""


class Move(NamedTuple):
    state: int
    pair: int
    reward: float
    next_state: int
    terminated: bool
    truncated: bool
    """Whether a time limit cut the episode off. The next state still has its value."""


class UpdateRule(Protocol):
    def learn(self, agent: Agent, move: Move) -> None:
        """Called after every move."""


def without_forbidden(agent: Agent, by_pair: Floats) -> Floats:
    """Returns a copy with −∞ for each forbidden pair, so that no greedy choice falls on one."""
    return np.where(agent.forbidden, -np.inf, by_pair) if len(agent.forbidden) else by_pair.copy()


@kernel
def has_state_values(agent: Agent) -> bool:
    """Returns whether the table holds V by state, and not Q by pair."""
    return len(agent.target_policy) > 0


@kernel
def first_allowed(agent: Agent, state: int) -> int:
    """Returns the first pair of a state that its action mask allows."""
    pair: int = agent.first_pair[state]
    if len(agent.forbidden):
        while agent.forbidden[pair]:
            pair += 1
    return pair


@kernel
def is_allowed(agent: Agent, pair: int) -> bool:
    return len(agent.forbidden) == 0 or not agent.forbidden[pair]


@kernel
def best_value(agent: Agent, state: int) -> float:
    """Returns max Q(s, ·), over the allowed actions."""
    q, first = agent.table.values, first_allowed(agent, state)
    best: float = q[first]
    for pair in range(first + 1, agent.first_pair[state + 1]):
        if is_allowed(agent, pair):
            value = q[pair]
            best = value if value > best else best
    return best


@kernel
def step_towards(agent: Agent, table: ValueTable, index: int, target: float) -> float:
    """Q ← Q + α (target − Q), with no record for the inspector. Returns α."""
    alpha = by_count(agent.alpha, agent.clock.alpha, table.updates[index] + agent.prior_visits)
    table.updates[index] += 1
    table.values[index] += alpha * (target - table.values[index])
    return alpha


@kernel
def update_towards(agent: Agent, table: ValueTable, state: int, index: int, target: float) -> None:
    """Q ← Q + α (target − Q), recorded for the inspector.

    `index` is the pair in a table of Q, and the state in a table of V.
    """
    last, old = agent.last, table.values[index]
    last.alpha = step_towards(agent, table, index, target)
    new = table.values[index]
    last.updated, last.index = state, index
    last.target, last.old, last.new = target, old, new
    agent.change[state] = new - old


@kernel
def update(
    agent: Agent, table: ValueTable, state: int, index: int, reward: float, next_value: float
) -> None:
    """Q ← Q + α (reward + γ next_value − Q), recorded for the inspector."""
    agent.last.target_reward, agent.last.next_value = reward, next_value
    update_towards(agent, table, state, index, reward + agent.gamma * next_value)
