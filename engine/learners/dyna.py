"""Dyna-Q (Sutton, 1990), with a model that counts outcomes, so that it fits slippery worlds."""

from typing import NamedTuple

import numpy as np

from engine.arrays import NONE, Counts, Floats, Ints
from engine.compiled import Record, kernel
from engine.learners.agent import Agent, Move, best_value, step_towards, update
from engine.learners.estimate import Wording
from engine.learners.learner import learner
from engine.settings import Integer, Setting, Values

_OUTCOMES_A_PAIR, _MIN_OUTCOMES = 8, 20_000


class Used(Record):
    pairs: int
    outcomes: int


class Dyna(NamedTuple):
    """Each pair that has been tried heads a linked list of the next states seen.

    An outcome keeps only its mean reward, so that lists stay short where rewards are continuous.
    """

    replays: int
    tried: Ints
    state: Ints
    tries: Counts
    """By pair. NONE once an outcome found no room: its counts would mislead."""
    newest: Ints
    older: Ints
    next_state: Ints
    """NONE where the episode ended."""
    reward: Floats
    seen: Counts
    used: Used

    @kernel
    def learn(self, agent: Agent, move: Move) -> None:
        future = 0.0 if move.terminated else best_value(agent, move.next_state)
        update(agent, agent.table, move.state, move.pair, move.reward, future)
        _remember(self, move)
        for _ in range(self.replays):
            pair = self.tried[int(agent.rng.random() * self.used.pairs)]
            if self.tries[pair] != NONE:
                _replay(self, agent, pair)
        agent.last.aside = agent.table.values[move.pair] - agent.last.new


@kernel
def _remember(model: Dyna, move: Move) -> None:
    pair, following = move.pair, NONE if move.terminated else move.next_state
    if model.tries[pair] == 0:
        model.tried[model.used.pairs], model.state[pair] = pair, move.state
        model.used.pairs += 1
    if model.tries[pair] == NONE:
        return
    outcome = model.newest[pair]
    while outcome != NONE and model.next_state[outcome] != following:
        outcome = model.older[outcome]
    if outcome == NONE:
        if model.used.outcomes == len(model.seen):
            model.tries[pair] = NONE
            return
        outcome = model.used.outcomes
        model.used.outcomes += 1
        model.next_state[outcome] = following
        model.older[outcome], model.newest[pair] = model.newest[pair], outcome
    model.seen[outcome] += 1
    model.reward[outcome] += (move.reward - model.reward[outcome]) / model.seen[outcome]
    model.tries[pair] += 1


@kernel
def _replay(model: Dyna, agent: Agent, pair: int) -> None:
    outcome, u = model.newest[pair], int(agent.rng.random() * model.tries[pair])
    while u >= model.seen[outcome]:
        u -= model.seen[outcome]
        outcome = model.older[outcome]
    following, old = model.next_state[outcome], agent.table.values[pair]
    future = 0.0 if following == NONE else best_value(agent, following)
    step_towards(agent, agent.table, pair, model.reward[outcome] + agent.gamma * future)
    agent.change[model.state[pair]] = agent.table.values[pair] - old


def _rule(agent: Agent, settings: Values) -> Dyna:
    pairs = len(agent.table.values)
    room = max(_MIN_OUTCOMES, _OUTCOMES_A_PAIR * pairs)
    return Dyna(
        settings["planning_steps"],
        tried=np.zeros(pairs, np.int32),
        state=np.zeros(pairs, np.int32),
        tries=np.zeros(pairs, np.int64),
        newest=np.full(pairs, NONE, np.int32),
        older=np.zeros(room, np.int32),
        next_state=np.zeros(room, np.int32),
        reward=np.zeros(room),
        seen=np.zeros(room, np.int64),
        used=Used(),
    )


DYNA_Q = learner(
    "dyna-q",
    "Dyna-Q",
    "Q-learning that also replays remembered moves, each outcome as often as it was seen.",
    Wording(
        "Q ← Q + α (r + γ max Q(s′) − Q)",
        "the best Q at s′",
        "Replays of remembered moves then added {:.4g}.",
    ),
    _rule,
    Setting(
        "planning_steps", Integer(0, 1000), "5", "Remembered moves replayed after each real one."
    ),
)
