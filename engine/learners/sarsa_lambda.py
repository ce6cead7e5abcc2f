"""SARSA(λ) with replacing traces (Singh and Sutton, 1996)."""

import math
from typing import NamedTuple

import numpy as np

from engine.arrays import Counts, Floats
from engine.compiled import Record, kernel
from engine.learners.agent import Agent, Move, update
from engine.learners.exploration import choose
from engine.learners.learner import learner
from engine.learners.record import Extra, Wording
from engine.settings import Number, Setting, Values

MIN_TRACE = 1e-3
"""A trace below this is dropped, so that a move costs the same however large the problem is."""


class TraceCount(Record):
    pairs: int


class SarsaLambdaTerms(Record):
    earlier_updates: int


class SarsaLambda(NamedTuple):
    """SARSA's error δ also updates each recent pair by α δ e, where its trace e decays by γλ.

    The four arrays are one list of the pairs that have a trace.
    """

    gamma_lambda: float
    states: Counts
    pairs: Counts
    traces: Floats
    alphas: Floats
    traced: TraceCount
    terms: SarsaLambdaTerms

    @kernel
    def learn(self, agent: Agent, move: Move) -> None:
        q, last = agent.table.values, agent.last
        next_value = 0.0 if move.terminated else q[choose(agent, move.next_state)]
        update(agent, agent.table, move.state, move.pair, move.reward, next_value)
        delta = last.target - last.old
        kept = 0
        for place in range(self.traced.pairs):
            state, pair, alpha = self.states[place], self.pairs[place], self.alphas[place]
            trace = self.traces[place] * self.gamma_lambda
            if pair != move.pair and trace >= MIN_TRACE:
                agent.change[state] = alpha * trace * delta
                q[pair] += agent.change[state]
                _store(self, kept, state, pair, trace, alpha)
                kept += 1
        self.terms.earlier_updates = kept
        _store(self, kept, move.state, move.pair, 1.0, last.alpha)
        self.traced.pairs = 0 if move.terminated or move.truncated else kept + 1


@kernel
def _store(
    rule: SarsaLambda, place: int, state: int, pair: int, trace: float, alpha: float
) -> None:
    rule.states[place], rule.pairs[place] = state, pair
    rule.traces[place], rule.alphas[place] = trace, alpha


def _rule(agent: Agent, settings: Values) -> SarsaLambda:
    gamma_lambda = agent.gamma * settings["lambda"]
    max_traces = min(len(agent.table.values), agent.horizon)
    if gamma_lambda < 1:
        lifetime = int(math.log(MIN_TRACE, max(gamma_lambda, MIN_TRACE)))
        max_traces = min(max_traces, lifetime + 2)
    return SarsaLambda(
        gamma_lambda,
        states=np.zeros(max_traces, np.int64),
        pairs=np.zeros(max_traces, np.int64),
        traces=np.zeros(max_traces),
        alphas=np.zeros(max_traces),
        traced=TraceCount(),
        terms=SarsaLambdaTerms(),
    )


SARSA_LAMBDA = learner(
    "sarsa-lambda",
    "SARSA(λ)",
    "SARSA that passes each error back along the path that led to it, decaying as it goes.",
    Wording(
        "Q ← Q + α e (r + γ Q(s′,a′) − Q)",
        "Q of the action it plays next",
        (Extra("earlier_updates", "Earlier pairs updated too: {}."),),
    ),
    _rule,
    Setting("lambda", Number(0, 1), "0.5", "The trace decay λ: 0 is SARSA, 1 nearly Monte Carlo."),
)
