"""Repeats a training over many seeds on the engine, and changes one setting at a time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.checking.learning.progress.exact import Exact
from engine.checking.learning.progress.training import TrainingSettings
from engine.compiled import kernel
from engine.learners.agent import Agent, Policies, best_value
from engine.learners.exploration import argmax_random_ties, uniform_pair
from engine.learners.learner import new_agent
from engine.learners.loop import bind_play
from engine.learners.record import EXPLORED, GREEDY
from engine.learners.schedule import FIXED, ZERO, Schedule
from engine.learners.temporal_difference import QLearning, Sarsa
from engine.model import build_model
from engine.problem import Names, Problem, tabular

SEEDS = 20
_MAX_MOVES = 2_000_000
"""In one run. Settings that need more are not reported."""
_MANY_EPISODES = 10_000
_CLEAR = 5
"""So many runs make a difference that is worth telling."""


class ListedEpsilons(NamedTuple):
    """ε-greedy choices, with a list of ε by episode or by move, and either way to break ties."""

    epsilons: Floats
    by_move: bool
    ties_go_first: bool
    epsilon: Schedule = ZERO

    @kernel
    def pick(self, agent: Agent, state: int, visits: int) -> tuple[int, int]:
        now = agent.clock.steps if self.by_move else agent.clock.episodes
        if agent.rng.random() < self.epsilons[min(now, len(self.epsilons) - 1)]:
            return uniform_pair(agent.actions, state, agent.rng.random()), EXPLORED
        if not self.ties_go_first:
            return argmax_random_ties(agent, agent.table.values, state), GREEDY
        pair, best = agent.actions.first_pair[state] + 0, best_value(agent, state)
        while agent.table.values[pair] < best:
            pair += 1
        return pair, GREEDY


class Failures(NamedTuple):
    """The numbers of runs that ended with a poor policy, and that found no reward."""

    poor: int
    unrewarded: int


def notes_on_seeds(settings: TrainingSettings, exact: Exact) -> Iterator[str]:
    problem = _problem(exact, settings.horizon)
    if not (own := _failures(settings, problem, exact)):
        return
    ran = f"On our engine, with the settings seen here and {settings.episodes:,} episodes,"
    if own.unrewarded == own.poor > 0:
        yield f"{ran} {own.poor} of {SEEDS} runs never get a reward."
    else:
        yield f"{ran} {own.poor or 'none'} of {SEEDS} runs end with a poor policy."
    if own.poor >= _CLEAR:
        tried = {text: _failures(other, problem, exact) for text, other in _changes(settings)}
        counts = {text: found.poor for text, found in tried.items() if found}
        helpful = sorted(
            (t for t in counts if counts[t] <= own.poor - _CLEAR), key=counts.__getitem__
        )
        if told := [f"{counts[text] or 'none'} with {text}" for text in helpful]:
            yield f"With one change, fewer fail: {'; '.join(told)}."
        elif counts:
            yield f"None of these helps much by itself: {'; '.join(counts)}."


def _changes(own: TrainingSettings) -> Iterator[tuple[str, TrainingSettings]]:
    if own.by_move:
        yield "ε falling by episode, not at every move", own._replace(by_move=False)
    else:
        falling = np.linspace(1, 0.1, own.episodes)
        yield "ε falling from 1 to 0.1 over all episodes", own._replace(epsilons=falling)
    if own.ties_go_first:
        yield "ties broken at random", own._replace(ties_go_first=False)
    alpha = 0.5 if own.alpha < 0.2 else 0.05
    yield f"α = {alpha}", own._replace(alpha=alpha)
    if own.episodes <= _MANY_EPISODES:
        yield "5 times the episodes", own._replace(episodes=5 * own.episodes)


def _failures(settings: TrainingSettings, problem: Problem, exact: Exact) -> Failures | None:
    behaviour = ListedEpsilons(settings.epsilons, settings.by_move, settings.ties_go_first)
    policies = Policies(behaviour, np.zeros(0))  # type: ignore[arg-type]
    rule = Sarsa() if settings.algo == "sarsa" else QLearning()
    given = {
        "gamma": float(settings.gamma),
        "alpha": Schedule(FIXED, settings.alpha),
        "initial_q": float(settings.initial),
        "episodes": settings.episodes,
    }
    poor = unrewarded = 0
    for seed in range(SEEDS):
        agent = new_agent(problem, {**given, "seed": seed}, policies, estimates_q=True)
        bind_play(agent, rule, problem.simulator())(_MAX_MOVES, settings.episodes)
        if agent.clock.episodes < settings.episodes:
            return None
        rows = np.split(agent.table.values, problem.choices.first_pair[1:-1])
        poor += exact.is_poor(exact.greedy_value({s: row.tolist() for s, row in enumerate(rows)}))
        unrewarded += agent.clock.total_squares == 0
    return Failures(poor, unrewarded)


def _problem(exact: Exact, horizon: int) -> Problem:
    table = exact.table
    rows = [(s, a, *outcome) for s, row in table.items() for a in row for outcome in row[a]]
    fields = "state", "action", "probability", "next_state", "reward", "terminated"
    columns = dict(zip(fields, zip(*rows, strict=True), strict=True))
    states, actions = Names(max(table) + 1), Names(max(columns["action"]) + 1)
    start = [exact.starts[state] for state in range(len(states))]
    model = build_model(states, actions, start=start, **columns)
    return tabular(model, state_names=states, action_names=actions, time_limit=horizon)
