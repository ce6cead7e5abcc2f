"""The one loop that every learner runs, and the few things that a learning rule can do in it."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np
from numpy.random import Generator

from engine.arrays import NONE, Counts, Flags, Floats, Ints
from engine.compiled import Record, bind, kernel
from engine.learners.schedule import Schedule, by_count, by_episode
from engine.simulator import Shared, Simulator, draw


class AgentState(Record):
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


class LastUpdate(Record):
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


class ValueTable(NamedTuple):
    """Estimates by pair, or by state for a learner that evaluates a policy."""

    values: Floats
    updates: Counts


class Agent(NamedTuple):
    first_pair: Ints
    table: ValueTable
    visits: Counts
    change: Floats
    probs: Floats
    """Of each pair, under a policy to follow. Empty for an agent that is ε-greedy."""
    alpha: Schedule
    epsilon: Schedule
    gamma: float
    prior_visits: float
    exploring_starts: bool
    episodes: int
    horizon: int
    rng: Generator
    clock: AgentState
    last: LastUpdate
    forbidden: Flags = np.zeros(0, np.bool_)
    """By pair, as the state's latest action mask has it. Empty if the problem has no masks."""


class Move(NamedTuple):
    state: int
    pair: int
    reward: float
    next_state: int
    terminated: bool
    truncated: bool
    """Cut off by the clock. The next state still has its value."""


class UpdateRule(Protocol):
    def learn(self, agent: Agent, move: Move) -> None: ...


def bind_play(agent: Agent, rule: UpdateRule, simulator: Simulator) -> Callable[[int, int], None]:
    """`play`, ready to be given its `moves` and `until_episode`."""
    run = bind(play, agent, rule, simulator)
    if not isinstance(simulator, Shared):
        return run

    def run_in_turn(moves: int, until_episode: int) -> None:
        with simulator.turn(agent.forbidden):
            run(moves, until_episode)

    return run_in_turn


def without_forbidden(agent: Agent, by_pair: Floats) -> Floats:
    """A copy with −∞ for each forbidden pair, so that no greedy choice falls on one."""
    return np.where(agent.forbidden, -np.inf, by_pair) if len(agent.forbidden) else by_pair.copy()


@kernel
def play(
    agent: Agent, rule: UpdateRule, simulator: Simulator, moves: int, until_episode: int
) -> None:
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
        clock.pair, clock.explores = _any_allowed(agent, state, agent.rng.random()), True


@kernel
def choose(agent: Agent, state: int) -> int:
    """Settle the pair that the next move takes: by the given policy, or else ε-greedily."""
    first, stop = agent.first_pair[state], agent.first_pair[state + 1]
    explores = False
    if len(agent.probs):
        pair = draw(agent.probs, first, stop, agent.rng)
        if not _allowed(agent, pair):
            pair = _redraw(agent, state)
    else:
        # One draw decides whether to explore, and what is left of it decides which action.
        u, epsilon = agent.rng.random(), epsilon_at(agent, state)
        explores = u < epsilon
        if explores:
            pair = _any_allowed(agent, state, u / epsilon)
        else:
            pair = argmax_random_ties(agent, agent.table.values, state)
    agent.clock.pair, agent.clock.explores = pair, explores
    return pair


@kernel
def _allowed(agent: Agent, pair: int) -> bool:
    return len(agent.forbidden) == 0 or not agent.forbidden[pair]


@kernel
def _first_allowed(agent: Agent, state: int) -> int:
    pair: int = agent.first_pair[state]
    while agent.forbidden[pair]:
        pair += 1
    return pair


@kernel
def _any_allowed(agent: Agent, state: int, u: float) -> int:
    """The allowed pair that a uniform number between 0 and 1 picks."""
    first: int = agent.first_pair[state]
    stop: int = agent.first_pair[state + 1]
    if len(agent.forbidden) == 0:
        return first + min(int(u * (stop - first)), stop - first - 1)
    count = 0
    for pair in range(first, stop):
        count += not agent.forbidden[pair]
    picked, to_pass = first, int(u * count)
    for pair in range(first, stop):
        if to_pass >= 0 and not agent.forbidden[pair]:
            picked = pair
            to_pass -= 1
    return picked


@kernel
def _redraw(agent: Agent, state: int) -> int:
    """Draw from the policy's allowed pairs, or from all allowed pairs if it takes none of them."""
    picked, total = NONE, 0.0
    for pair in range(agent.first_pair[state], agent.first_pair[state + 1]):
        if agent.probs[pair] > 0 and not agent.forbidden[pair]:
            total += agent.probs[pair]
            if agent.rng.random() * total < agent.probs[pair]:
                picked = pair
    return _any_allowed(agent, state, agent.rng.random()) if picked == NONE else picked


@kernel
def epsilon_at(agent: Agent, state: int) -> float:
    return by_count(agent.epsilon, agent.clock.epsilon, agent.visits[state])


@kernel
def argmax_random_ties(agent: Agent, q: Floats, state: int) -> int:
    """An allowed pair of highest value, with ties broken at random."""
    masked, stop = len(agent.forbidden) > 0, agent.first_pair[state + 1]
    first = _first_allowed(agent, state) if masked else agent.first_pair[state]
    best: int = first
    highest, ties = q[first], 1
    for pair in range(first + 1, stop):
        if masked and agent.forbidden[pair]:
            continue
        value = q[pair]
        if value > highest:
            best, highest, ties = pair, value, 0
        ties += value == highest
    if ties > 1:
        passed = int(agent.rng.random() * ties)
        for pair in range(best + 1, stop):
            if passed and q[pair] == highest and not (masked and agent.forbidden[pair]):
                best = pair
                passed -= 1
    return best


@kernel
def best_value(agent: Agent, state: int) -> float:
    """max Q(s, ·), over the allowed actions."""
    q, masked = agent.table.values, len(agent.forbidden) > 0
    first = _first_allowed(agent, state) if masked else agent.first_pair[state]
    best: float = q[first]
    for pair in range(first + 1, agent.first_pair[state + 1]):
        if masked and agent.forbidden[pair]:
            continue
        value = q[pair]
        best = value if value > best else best
    return best


@kernel
def mean_value(agent: Agent, state: int) -> float:
    """The mean of Q(s, ·), over the allowed actions."""
    masked, total, count = len(agent.forbidden) > 0, 0.0, 0
    for pair in range(agent.first_pair[state], agent.first_pair[state + 1]):
        if not (masked and agent.forbidden[pair]):
            total += agent.table.values[pair]
            count += 1
    return total / count


@kernel
def step_towards(agent: Agent, table: ValueTable, index: int, target: float) -> float:
    """Q ← Q + α (target − Q). Gives α."""
    alpha = by_count(agent.alpha, agent.clock.alpha, table.updates[index] + agent.prior_visits)
    table.updates[index] += 1
    table.values[index] += alpha * (target - table.values[index])
    return alpha


@kernel
def update(
    agent: Agent, table: ValueTable, state: int, index: int, paid: float, future: float
) -> None:
    """Nudge an estimate towards `paid` + γ `future`, and keep the figures."""
    last, old, target = agent.last, table.values[index], paid + agent.gamma * future
    last.alpha = step_towards(agent, table, index, target)
    new = table.values[index]
    last.updated, last.index, last.paid, last.future = state, index, paid, future
    last.target, last.old, last.new = target, old, new
    agent.change[state] = new - old
