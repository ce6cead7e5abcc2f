"""A rule from outside the engine that owns a stochastic policy and has arithmetic of its own."""

from dataclasses import dataclass

import numpy as np

from engine.compiled import Record
from engine.learners.learner import learner
from engine.learners.policies import OWN_POLICY
from engine.learners.record import Equation, Extra, Wording


class Terms(Record):
    probability: float
    preference: float
    new_preference: float


@dataclass
class GradientBandit:
    """Sutton and Barto's equation 2.12, with no baseline, for a problem with one state."""

    preferences: np.ndarray
    terms: Terms

    def learn(self, agent, move):
        probs, terms = np.asarray(agent.target_policy), self.terms
        terms.probability, terms.preference = probs[move.pair], self.preferences[move.pair]
        taken = np.arange(len(probs)) == move.pair
        self.preferences += agent.clock.alpha * move.reward * (taken - probs)
        probs[:] = np.exp(self.preferences) / np.exp(self.preferences).sum()
        terms.new_preference = self.preferences[move.pair]
        agent.last.updated, agent.last.alpha = move.state, agent.clock.alpha


GRADIENT_BANDIT = learner(
    "gradient-bandit",
    "Gradient bandit",
    "Follows the gradient of the expected reward.",
    Wording(
        "H ← H + α r (1 − π)",
        equations=(
            Equation("H", "{preference} + {alpha}×{reward}×(1 − {probability})", "new_preference"),
        ),
        extras=(Extra("probability", "The action had probability {:.0%}."),),
    ),
    lambda agent, settings: GradientBandit(np.zeros(len(agent.target_policy)), Terms()),
    policies=OWN_POLICY,
)
