"""One-step off-policy evaluation, with and without a true gradient (Sutton and Barto, chapter 11).

Each update is weighted by ρ = π(A | S) / b(A | S).
"""

from copy import deepcopy
from typing import NamedTuple

from engine.compiled import Record, kernel
from engine.dp.approximation import Bootstrapping
from engine.learners.agent import Agent, Move, record_update, step_size
from engine.learners.exploration import importance_ratio
from engine.learners.features import ValueTable
from engine.learners.learner import learner
from engine.learners.policies import GIVEN_OFF_POLICY
from engine.learners.record import Equation, Extra, Wording, one_step_equations
from engine.learners.traits import Traits
from engine.settings import Number, Setting, Values


class OffPolicyTdTerms(Record):
    rho: float
    expected_error: float
    """TDC's v · x."""
    correction: float
    """What TDC added to the next state's estimate."""


class OffPolicyTd(NamedTuple):
    """w ← w + α ρ δ x. With features, it may diverge however small α is (section 11.2)."""

    terms: OffPolicyTdTerms

    @kernel
    def learn(self, agent: Agent, move: Move) -> None:
        table, features, last = agent.table, agent.features, agent.last
        state, t = move.state, agent.clock.length - 1
        self.terms.rho = rho = importance_ratio(agent, move)
        next_value = 0.0 if move.terminated else table.values[move.next_state]
        target, alpha = move.reward + agent.gamma * next_value, step_size(agent, table, state)
        old = features.estimate_of(table, state, state, t)
        new = features.add_to(table, state, state, t, alpha * rho * (target - old))
        record_update(agent, table, state, state, target, alpha, old, new)
        last.target_reward, last.next_value = move.reward, next_value


class Tdc(NamedTuple):
    """w ← w + α ρ (δ x − γ (v · x) x′), where v · x learns to predict δ (section 11.7).

    That follows the gradient of the projected Bellman error (Sutton and others, 2009).
    """

    td: OffPolicyTd
    beta: float
    errors: ValueTable
    """Its weights are v."""
    terms: OffPolicyTdTerms

    @kernel
    def learn(self, agent: Agent, move: Move) -> None:
        table, features, last, terms = agent.table, agent.features, agent.last, self.terms
        state, next_state, t = move.state, move.next_state, agent.clock.length - 1
        self.td.learn(agent, move)
        delta, rho = last.target - last.old, self.td.terms.rho
        expected = features.estimate_of(self.errors, state, state, t)
        features.add_to(self.errors, state, state, t, self.beta * rho * (delta - expected))
        terms.rho, terms.expected_error, terms.correction = rho, expected, 0.0
        if not move.terminated:
            before = features.estimate_of(table, next_state, next_state, t + 1)
            step = -last.alpha * rho * agent.gamma * expected
            terms.correction = features.add_to(table, next_state, next_state, t + 1, step) - before


def _tdc(agent: Agent, settings: Values) -> Tdc:
    errors = deepcopy(agent.table)
    errors.weights[:] = 0
    return Tdc(OffPolicyTd(OffPolicyTdTerms()), settings["beta"], errors, OffPolicyTdTerms())


BETA = Setting(
    "beta",
    Number(0, 1),
    "0.05",
    "The second step size β: of TDC's expected error, or of differential SARSA's mean reward.",
    label="Second step size β",
    symbol="β",
    dial="0 0.001 0.003 0.01 0.02 0.05 0.1 0.2 0.5",
    study_values="0.01 0.05 0.2",
)
_WORDING = Wording(
    "V ← V + α ρ (r + γ V(s′) − V)",
    "the estimate at s′",
    equations=(
        *one_step_equations("V")[:2],
        Equation(
            "V", "{old} + {alpha:3}×{rho:3}×{error}", "new", "w += {alpha:3}×{rho:3}×{error} x"
        ),
    ),
)

OFF_POLICY_TD = learner(
    "off-policy-td",
    "Off-policy TD(0) evaluation",
    "Estimates a given policy's values from another's moves, weighting each by ρ = π / b.",
    _WORDING,
    lambda agent, settings: OffPolicyTd(OffPolicyTdTerms()),
    policies=GIVEN_OFF_POLICY,
    like="td-evaluation",
    traits=Traits(bootstraps_off_policy=True, bootstrapping=lambda settings: Bootstrapping()),
)
TDC = learner(
    "tdc",
    "TDC evaluation",
    "Off-policy TD with a correction that follows a true gradient, so features cannot upset it.",
    _WORDING._replace(
        extras=(
            Extra("expected_error", "The error that it expected here, v·x, was {}."),
            Extra("correction", "So it then moved V(s′) by {}."),
        )
    ),
    _tdc,
    BETA,
    policies=GIVEN_OFF_POLICY,
    needs=lambda problem: {"beta": BETA.default},
    like="td-evaluation",
    traits=Traits(move_cost=1.6, bootstrapping=lambda settings: Bootstrapping(always_stable=True)),
)
