"""Double Q-learning (van Hasselt, 2010)."""

from copy import deepcopy
from typing import NamedTuple

from engine.compiled import kernel
from engine.learners.agent import Agent, Move, ValueTable, argmax_random_ties, update
from engine.learners.estimate import Wording
from engine.learners.learner import learner


class DoubleQ(NamedTuple):
    """A coin picks one table to choose the next action, and the other says what that is worth."""

    q1: ValueTable
    q2: ValueTable

    @kernel
    def learn(self, agent: Agent, move: Move) -> None:
        q1 = agent.rng.random() < 0.5
        own, other = (self.q1, self.q2) if q1 else (self.q2, self.q1)
        future = 0.0
        if not move.terminated:
            future = other.values[argmax_random_ties(agent, own.values, move.next_state)]
        update(agent, own, move.state, move.pair, move.reward, future)
        agent.last.aside = other.values[move.pair]
        agent.table.values[move.pair] = (own.values[move.pair] + other.values[move.pair]) / 2
        agent.table.updates[move.pair] += 1


DOUBLE_Q = learner(
    "double-q",
    "Double Q-learning",
    "Keeps two tables, one to choose and one to judge, so that lucky actions are not overrated.",
    Wording(
        "Q₁ ← Q₁ + α (r + γ Q₂(s′,a*) − Q₁)",
        "the other table's Q of this one's best action",
        "The other table holds {:.4g}; Q is their mean.",
    ),
    lambda agent, settings: DoubleQ(deepcopy(agent.table), deepcopy(agent.table)),
)
