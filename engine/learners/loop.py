"""The one loop that every learner runs: choose an action, take it, and learn from the move."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.random import Generator

from engine.arrays import NONE, Floats
from engine.compiled import Record, bind, kernel, never_compiling
from engine.learners.agent import TRAIL, Agent, Move, UpdateRule, scheduled_episode
from engine.learners.exploration import choose, uniform_pair
from engine.learners.history import History, add_point
from engine.learners.linear import calls_python, reads_observations
from engine.learners.record import EXPLORED, SUPPLIED
from engine.learners.schedule import by_episode
from engine.simulator import Seedable, Shared, Simulator

_OUTCOMES_A_MOVE = 12
"""A move takes about as long as visiting so many outcomes of a model."""
_MOVES_BEFORE_RELAY = 20_000
"""A table's first moves in a live simulator are made in Python, as a few repay no compiling."""

Play: TypeAlias = Callable[[int, int], None]


@kernel
def play(
    agent: Agent, rule: UpdateRule, simulator: Simulator, moves: int, until_episode: int
) -> None:
    """Makes a number of moves, or stops sooner once `until_episode` episodes are complete."""
    while moves and _goes_on(agent, until_episode):
        moves -= 1
        _take(agent, rule, simulator, _next_pair(agent, simulator))


@kernel
def _goes_on(agent: Agent, until_episode: int) -> bool:
    return agent.clock.episodes < until_episode and not agent.clock.diverged


@kernel
def _next_pair(agent: Agent, simulator: Simulator) -> int:
    """Begins an episode if none is under way, and chooses the next action."""
    clock = agent.clock
    if clock.length == 0:
        _begin_episode(agent, simulator.reset(agent.rng))
        agent.features.observe(simulator, clock.length)
        if agent.policies.exploring_starts:
            clock.pair = uniform_pair(agent.actions, clock.state, agent.rng.random())
            clock.chosen_by = EXPLORED
    if clock.pair == NONE:
        agent.features.refresh_row(agent.table, agent.actions, clock.state, clock.length)
        agent.policies.actor.refresh_row(agent, clock.state, clock.length)
    return choose(agent, clock.state)


@kernel
def _take(agent: Agent, rule: UpdateRule, simulator: Simulator, pair: int) -> None:
    """Takes an action, and learns from the move."""
    next_state, reward, terminated, truncated = simulator.step(pair, agent.rng)
    agent.features.observe(simulator, agent.clock.length + 1)
    # Adding 0 widens it to 64 bits, so that no kernel is compiled for two kinds of state.
    move = Move(agent.clock.state, pair, reward, next_state + 0, terminated, truncated)
    _learn(agent, rule, move, NONE)


@kernel
def _play_with_history(
    agent: Agent,
    rule: UpdateRule,
    simulator: Simulator,
    history: History,
    moves: int,
    until_episode: int,
) -> None:
    """Makes moves as `play` does, and copies the tables at each point that the history asks for."""
    clock, cursor, last_move = agent.clock, history.cursor, agent.clock.steps + moves
    while clock.steps < last_move and _goes_on(agent, until_episode):
        point = history.points[cursor.next] if cursor.next < cursor.stop else until_episode + 1
        play(agent, rule, simulator, last_move - clock.steps, min(point, until_episode))
        agent.policies.actor.fill(agent)
        if clock.episodes == point:
            add_point(history, agent)
            cursor.next += 1


class _Outcome(Record):
    state: int
    reward: float
    terminated: bool
    truncated: bool


class _Relay(NamedTuple):
    """A simulator that passes on to compiled code what a live one has just done."""

    outcome: _Outcome
    observation: Floats

    @kernel
    def reset(self, rng: Generator) -> int:
        return self.outcome.state

    @kernel
    def step(self, pair: int, rng: Generator) -> tuple[int, float, bool, bool]:
        outcome = self.outcome
        return outcome.state, outcome.reward, outcome.terminated, outcome.truncated


@kernel
def _between_steps(agent: Agent, rule: UpdateRule, relay: _Relay, taken: int, moves: int) -> int:
    """Learns from the pair just taken, if any. Returns the next, or NONE to stop or to reset."""
    if taken != NONE:
        _take(agent, rule, relay, taken)
        if not (moves and agent.clock.length):
            return NONE
    return _next_pair(agent, relay)


@kernel
def _fill_policy(agent: Agent) -> None:
    agent.policies.actor.fill(agent)


def _bind_relayed(agent: Agent, rule: UpdateRule, live: Any) -> Play:
    """Returns `play` for a live simulator, with only the simulator's own steps left to Python.

    A move's arithmetic takes far longer in Python than a call to compiled code.
    """
    observes, clock = reads_observations(agent.features), agent.clock
    relay = _Relay(_Outcome(), live.observation if observes else np.zeros(0))
    work = _OUTCOMES_A_MOVE * agent.features.max_active
    between_steps = bind(_between_steps, agent, rule, relay, work=lambda taken, moves: work)
    fill_policy = bind(_fill_policy, agent, work=len(agent.policies.target) * work)
    (outcome, observation), step, rng = relay, live.step, agent.rng

    def run(moves: int, until_episode: int) -> None:
        while moves and _goes_on(agent, until_episode):
            if clock.length == 0:
                outcome.state = live.reset(rng)
                if observes:
                    observation[:] = live.observation
            pair = between_steps(NONE, moves)
            while pair != NONE:
                moves -= 1
                stepped = step(pair, rng)
                outcome.state, outcome.reward, outcome.terminated, outcome.truncated = stepped
                if observes:
                    observation[:] = live.observation
                pair = between_steps(pair, moves)
        fill_policy()

    return run


def _one_then_other(agent: Agent, first_moves: int, first: Play, then: Play) -> Play:
    def run(moves: int, until_episode: int) -> None:
        if (early := min(moves, first_moves - agent.clock.steps)) > 0:
            first(early, until_episode)
            moves -= early
        if moves and _goes_on(agent, until_episode):
            then(moves, until_episode)

    return run


def bind_play(
    agent: Agent, rule: UpdateRule, simulator: Simulator, history: History | None = None
) -> Play:
    """Returns `play`, ready to be given its `moves` and `until_episode`."""
    loop, kept = (_play_with_history, [history]) if history else (play, [])
    outcomes = _OUTCOMES_A_MOVE * (1 + agent.features.max_active // 2)
    with never_compiling() if (in_python := calls_python(agent.features)) else nullcontext():
        run = bind(loop, agent, rule, simulator, *kept, work=lambda moves, _: outcomes * moves)
    if isinstance(simulator, tuple):
        return run
    # A learner in a live simulator pauses at each point, so its loop needs no history.
    if isinstance(simulator, Seedable) and isinstance(rule, tuple) and not in_python:
        first_moves = _MOVES_BEFORE_RELAY // agent.features.max_active**2
        run = _one_then_other(agent, first_moves, run, _bind_relayed(agent, rule, simulator))
    if not isinstance(simulator, Shared):
        return run

    def run_in_turn(moves: int, until_episode: int) -> None:
        with simulator.turn(agent.actions.forbidden):
            run(moves, until_episode)

    return run_in_turn


def learn_from(agent: Agent, rule: UpdateRule, move: Move, next_pair: int = NONE) -> None:
    """Learns from a move that someone else made, exactly as from one of the agent's own.

    `next_pair` is the pair that they take next, which SARSA's target needs. Without it the
    behaviour policy chooses one. This runs as Python, so nothing is compiled for it. Whoever
    made the move has already had `agent.features` observe the simulator, before it and after.
    """
    if agent.clock.length == 0:
        _begin_episode(agent, move.state)
    agent.clock.chosen_by = SUPPLIED
    _learn(agent, rule, move, next_pair)
    agent.features.fill(agent.table)
    agent.policies.actor.fill(agent)


@kernel
def _begin_episode(agent: Agent, state: int) -> None:
    clock = agent.clock
    clock.state, clock.pair = state, NONE
    clock.began_at, clock.episode_return = clock.steps, 0.0
    clock.alpha = by_episode(
        agent.step_sizes.schedule, scheduled_episode(agent), agent.limits.episodes
    )
    clock.epsilon = by_episode(
        agent.policies.behaviour.epsilon, scheduled_episode(agent), agent.limits.episodes
    )


@kernel
def _learn(agent: Agent, rule: UpdateRule, move: Move, next_pair: int) -> None:
    """Counts a move, records it, and has the rule learn from it."""
    clock, last = agent.clock, agent.last
    state, pair, reward, next_state, terminated, truncated = move
    agent.experience.visits[state] += 1
    agent.experience.taken[pair] += 1
    agent.highlights.trail[clock.steps % TRAIL] = state
    clock.steps += 1
    clock.length += 1
    clock.episode_return += reward
    clock.scale += abs(reward)
    clock.state, clock.pair = next_state, next_pair
    out_of_moves = clock.length >= agent.limits.horizon or clock.steps >= agent.limits.steps
    truncated = (truncated or out_of_moves) and not terminated

    last.state, last.pair, last.reward, last.next_state = state, pair, reward, next_state
    last.terminated, last.truncated = terminated, truncated
    last.chosen_by = clock.chosen_by
    last.updated = NONE
    if not terminated:
        agent.features.refresh_row(agent.table, agent.actions, next_state, clock.length)
    rule.learn(agent, Move(state, pair, reward, next_state, terminated, truncated))

    if terminated or truncated or clock.diverged:
        clock.episodes += 1
        clock.length = 0
        clock.total_return += clock.episode_return
        clock.total_squares += clock.episode_return * clock.episode_return
