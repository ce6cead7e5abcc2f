"""The one loop that every learner runs, and the few things that a learning rule can do in it."""

from typing import NamedTuple, Protocol

from numpy.random import Generator

from engine.arrays import NONE, Counts, Floats, Ints
from engine.compiled import Record, kernel
from engine.learners.schedule import Schedule, by_count, by_episode
from engine.simulator import Simulator, draw


class Clock(Record):
    episodes: int
    steps: int
    length: int
    """Moves so far in this episode: 0 between episodes."""
    state: int
    pair: int
    """Chosen for the next move, or NONE."""
    explores: bool
    alpha: float
    epsilon: float
    episode_return: float
    total_return: float
    total_squares: float


class Last(Record):
    """The last move and the last update, in the very numbers that were used."""

    state: int
    pair: int
    explored: bool
    reward: float
    next_state: int
    terminated: bool
    truncated: bool
    updated: int
    """The state whose estimate changed, or NONE."""
    index: int
    """Its place in the table."""
    paid: float
    future: float
    target: float
    alpha: float
    old: float
    new: float
    aside: float
    """One more figure, for a rule that has more to tell."""


class Table(NamedTuple):
    """Estimates by pair, or by state for a learner that evaluates a policy."""

    values: Floats
    updates: Counts


class Agent(NamedTuple):
    first_pair: Ints
    table: Table
    visits: Counts
    change: Floats
    chances: Floats
    """Of each pair, under a policy to follow. Empty for an agent that is ε-greedy."""
    alpha: Schedule
    epsilon: Schedule
    gamma: float
    prior_visits: float
    exploring_starts: bool
    episodes: int
    horizon: int
    rng: Generator
    clock: Clock
    last: Last


class Move(NamedTuple):
    state: int
    pair: int
    reward: float
    next_state: int
    terminated: bool
    truncated: bool
    """Cut off by the clock. The next state still has its value."""


class Rule(Protocol):
    def learn(self, agent: Agent, move: Move) -> None: ...


@kernel
def play(agent: Agent, rule: Rule, simulator: Simulator, moves: int, until_episode: int) -> None:
    """Make some moves, or stop sooner once so many episodes are complete."""
    clock, last, rng = agent.clock, agent.last, agent.rng
    while moves and clock.episodes < until_episode:
        moves -= 1
        if clock.length == 0:
            _begin(agent, simulator.reset(rng))
        if clock.pair == NONE:
            choose(agent, clock.state)
        state, pair, last.explored = clock.state, clock.pair, clock.explores
        next_state, reward, terminated, truncated = simulator.step(pair, rng)
        agent.visits[state] += 1
        clock.steps += 1
        clock.length += 1
        clock.episode_return += reward
        truncated = (truncated or clock.length >= agent.horizon) and not terminated
        clock.state, clock.pair = next_state, NONE
        last.state, last.pair, last.reward, last.next_state = state, pair, reward, next_state
        last.terminated, last.truncated, last.updated = terminated, truncated, NONE
        rule.learn(agent, Move(state, pair, reward, next_state, terminated, truncated))
        if terminated or truncated:
            clock.episodes += 1
            clock.length = 0
            clock.total_return += clock.episode_return
            clock.total_squares += clock.episode_return * clock.episode_return


@kernel
def _begin(agent: Agent, state: int) -> None:
    clock = agent.clock
    clock.state, clock.pair, clock.episode_return = state, NONE, 0.0
    clock.alpha = by_episode(agent.alpha, clock.episodes, agent.episodes)
    clock.epsilon = by_episode(agent.epsilon, clock.episodes, agent.episodes)
    if agent.exploring_starts:
        first, stop = agent.first_pair[state], agent.first_pair[state + 1]
        clock.pair, clock.explores = first + int(agent.rng.random() * (stop - first)), True


@kernel
def choose(agent: Agent, state: int) -> int:
    """Settle the pair that the next move takes: by the given policy, or else ε-greedily."""
    first, stop = agent.first_pair[state], agent.first_pair[state + 1]
    explores = False
    if len(agent.chances):
        pair = draw(agent.chances, first, stop, agent.rng)
    else:
        # One draw decides whether to explore, and what is left of it decides which action.
        luck, epsilon = agent.rng.random(), exploration(agent, state)
        explores = luck < epsilon
        if explores:
            pair = first + min(int(luck / epsilon * (stop - first)), stop - first - 1)
        else:
            pair = any_best(agent, agent.table.values, state)
    agent.clock.pair, agent.clock.explores = pair, explores
    return pair


@kernel
def exploration(agent: Agent, state: int) -> float:
    return by_count(agent.epsilon, agent.clock.epsilon, agent.visits[state])


@kernel
def any_best(agent: Agent, q: Floats, state: int) -> int:
    """A pair of highest value, with ties broken at random."""
    first, stop = agent.first_pair[state], agent.first_pair[state + 1]
    best: int = first
    highest, ties = q[first], 1
    for pair in range(first + 1, stop):
        value = q[pair]
        if value > highest:
            best, highest, ties = pair, value, 0
        ties += value == highest
    if ties > 1:
        passed = int(agent.rng.random() * ties)
        for pair in range(best + 1, stop):
            if passed and q[pair] == highest:
                best = pair
                passed -= 1
    return best


@kernel
def best_value(agent: Agent, state: int) -> float:
    """max Q(s, ·)"""
    q, first = agent.table.values, agent.first_pair[state]
    best: float = q[first]
    for pair in range(first + 1, agent.first_pair[state + 1]):
        value = q[pair]
        best = value if value > best else best
    return best


@kernel
def nudge(agent: Agent, table: Table, index: int, target: float) -> float:
    """Q ← Q + α (target − Q). Gives α."""
    alpha = by_count(agent.alpha, agent.clock.alpha, table.updates[index] + agent.prior_visits)
    table.updates[index] += 1
    table.values[index] += alpha * (target - table.values[index])
    return alpha


@kernel
def update(agent: Agent, table: Table, state: int, index: int, paid: float, future: float) -> None:
    """Nudge an estimate towards `paid` + γ `future`, and keep the figures."""
    last, old, target = agent.last, table.values[index], paid + agent.gamma * future
    last.alpha = nudge(agent, table, index, target)
    new = table.values[index]
    last.updated, last.index, last.paid, last.future = state, index, paid, future
    last.target, last.old, last.new = target, old, new
    agent.change[state] = new - old
