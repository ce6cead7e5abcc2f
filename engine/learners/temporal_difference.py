"""One-step temporal-difference rules (Sutton and Barto, chapter 6).

Each rule is a named tuple, so that compiled code can tell them apart. One with nothing to
remember has an unused field, since compiled code cannot take an empty tuple.
"""

from typing import NamedTuple

from engine.compiled import kernel
from engine.learners.agent import Agent, Move, best_value, choose, epsilon_at, mean_value, update
from engine.learners.estimate import Wording
from engine.learners.learner import learner


class QLearning(NamedTuple):
    """R + γ max Q(S′, ·): learn the greedy policy while following another (Watkins, 1989)."""

    unused: bool = False

    @kernel
    def learn(self, agent: Agent, move: Move) -> None:
        future = 0.0 if move.terminated else best_value(agent, move.next_state)
        update(agent, agent.table, move.state, move.pair, move.reward, future)


class Sarsa(NamedTuple):
    """R + γ Q(S′, A′), where A′ is the action played next (Rummery and Niranjan, 1994)."""

    unused: bool = False

    @kernel
    def learn(self, agent: Agent, move: Move) -> None:
        future = 0.0 if move.terminated else agent.table.values[choose(agent, move.next_state)]
        update(agent, agent.table, move.state, move.pair, move.reward, future)


class ExpectedSarsa(NamedTuple):
    """R + γ Σ π(a | S′) Q(S′, a), for the ε-greedy π (van Seijen and others, 2009)."""

    unused: bool = False

    @kernel
    def learn(self, agent: Agent, move: Move) -> None:
        future = 0.0 if move.terminated else _expected_value(agent, move.next_state)
        update(agent, agent.table, move.state, move.pair, move.reward, future)


class TemporalDifference(NamedTuple):
    """R + γ V(S′), under a given policy (Sutton, 1988)."""

    unused: bool = False

    @kernel
    def learn(self, agent: Agent, move: Move) -> None:
        future = 0.0 if move.terminated else agent.table.values[move.next_state]
        update(agent, agent.table, move.state, move.state, move.reward, future)


@kernel
def _expected_value(agent: Agent, state: int) -> float:
    epsilon = epsilon_at(agent, state)
    return epsilon * mean_value(agent, state) + (1 - epsilon) * best_value(agent, state)


Q_LEARNING = learner(
    "q-learning",
    "Q-learning",
    "Learns the value of acting greedily from the next state on, whatever it really does there.",
    Wording("Q ← Q + α (r + γ max Q(s′) − Q)", "the best Q at s′"),
    lambda agent, settings: QLearning(),
)
SARSA = learner(
    "sarsa",
    "SARSA",
    "Learns the value of what it really does next, exploring and all, so it keeps clear of risks.",
    Wording("Q ← Q + α (r + γ Q(s′,a′) − Q)", "Q of the action it plays next"),
    lambda agent, settings: Sarsa(),
)
EXPECTED_SARSA = learner(
    "expected-sarsa",
    "Expected SARSA",
    "SARSA that averages over what it might do next, which takes the noise out of its target.",
    Wording("Q ← Q + α (r + γ E[Q(s′)] − Q)", "the ε-greedy mean of Q at s′"),
    lambda agent, settings: ExpectedSarsa(),
)
TD_EVALUATION = learner(
    "td-evaluation",
    "TD(0) evaluation",
    "Estimates a given policy's values, moving each towards the reward plus the next estimate.",
    Wording("V ← V + α (r + γ V(s′) − V)", "the estimate at s′"),
    lambda agent, settings: TemporalDifference(),
    evaluates=True,
)
