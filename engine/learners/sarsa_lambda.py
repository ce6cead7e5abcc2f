"""SARSA(λ) with replacing traces (Singh and Sutton, 1996)."""

import math
from typing import NamedTuple

import numpy as np

from engine.arrays import Counts, Floats
from engine.compiled import Record, kernel
from engine.learners.agent import Agent, Move, choose, update
from engine.learners.estimate import Wording
from engine.learners.learner import learner
from engine.settings import Number, Setting, Values

MIN_TRACE = 1e-3
"""A trace below this is dropped, so that a move costs the same however large the problem is."""


class Traced(Record):
    pairs: int


class SarsaLambda(NamedTuple):
    """SARSA's error goes to every recent pair too, fading by γλ with each move since."""

    gamma_lambda: float
    states: Counts
    pairs: Counts
    traces: Floats
    alphas: Floats
    traced: Traced

    @kernel
    def learn(self, agent: Agent, move: Move) -> None:
        q, last = agent.table.values, agent.last
        future = 0.0 if move.terminated else q[choose(agent, move.next_state)]
        update(agent, agent.table, move.state, move.pair, move.reward, future)
        error, kept = last.target - last.old, 0
        for place in range(self.traced.pairs):
            state, pair, alpha = self.states[place], self.pairs[place], self.alphas[place]
            trace = self.traces[place] * self.gamma_lambda
            if pair != move.pair and trace >= MIN_TRACE:
                agent.change[state] = alpha * trace * error
                q[pair] += agent.change[state]
                _keep(self, kept, state, pair, trace, alpha)
                kept += 1
        last.aside = kept
        _keep(self, kept, move.state, move.pair, 1.0, last.alpha)
        self.traced.pairs = 0 if move.terminated or move.truncated else kept + 1


@kernel
def _keep(rule: SarsaLambda, place: int, state: int, pair: int, trace: float, alpha: float) -> None:
    rule.states[place], rule.pairs[place] = state, pair
    rule.traces[place], rule.alphas[place] = trace, alpha


def _rule(agent: Agent, settings: Values) -> SarsaLambda:
    gamma_lambda, room = (
        agent.gamma * settings["lambda"],
        min(len(agent.table.values), agent.horizon),
    )
    if gamma_lambda < 1:
        room = min(room, 2 + int(math.log(MIN_TRACE, max(gamma_lambda, MIN_TRACE))))
    states, pairs = np.zeros(room, np.int64), np.zeros(room, np.int64)
    return SarsaLambda(gamma_lambda, states, pairs, np.zeros(room), np.zeros(room), Traced())


SARSA_LAMBDA = learner(
    "sarsa-lambda",
    "SARSA(λ)",
    "SARSA that passes each surprise back along the path that led to it, fading as it goes.",
    Wording(
        "Q ← Q + α e (r + γ Q(s′,a′) − Q)",
        "Q of the action it plays next",
        "Earlier pairs updated too: {:.0f}.",
    ),
    _rule,
    Setting("lambda", Number(0, 1), "0.5", "The trace decay λ: 0 is SARSA, 1 nearly Monte Carlo."),
)
