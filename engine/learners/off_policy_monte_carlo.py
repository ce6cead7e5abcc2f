"""Off-policy Monte Carlo, by importance sampling (Sutton and Barto, sections 5.5 to 5.7)."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.compiled import Record, kernel
from engine.learners.agent import Agent, Move, has_state_values, step_size, update_towards
from engine.learners.exploration import (
    allowed_probability,
    behaviour_probability,
    greedy_probability,
)
from engine.learners.learner import learner
from engine.learners.policies import GIVEN_OFF_POLICY
from engine.learners.record import Equation, Extra, Wording, step_equations
from engine.learners.trajectory import Trajectory, append_move, empty_trajectory, return_after
from engine.settings import Choice, Setting, Values


class OffPolicyTerms(Record):
    g: float
    scale: float
    """What multiplies G in the target: W in ordinary sampling, and 1 in weighted sampling."""
    weight: float
    """W in weighted sampling, and otherwise 0."""
    later_updates: int


class OffPolicyMonteCarlo(NamedTuple):
    """Each return G has a weight W = Π π / b: how much likelier the target policy makes it."""

    weighted: bool
    trajectory: Trajectory
    behaviour_probs: Floats
    """By time step, b(A | S)."""
    mean_weights: Floats
    """By place in the table. With α = 1/n it is C / n, so that α W / mean is the book's W / C."""
    terms: OffPolicyTerms

    @kernel
    def learn(self, agent: Agent, move: Move) -> None:
        now = append_move(self.trajectory, agent, move)
        self.behaviour_probs[now] = behaviour_probability(agent, move)
        if not (move.terminated or move.truncated):
            return
        states, pairs, rewards = self.trajectory
        g, w = return_after(agent, move), 1.0
        for t in range(now, -1, -1):
            state, pair, b = states[t], pairs[t], self.behaviour_probs[t]
            g = rewards[t] + agent.gamma * g
            # V depends on the action taken in its state. Q is given that action.
            if has_state_values(agent):
                w *= _ratio(allowed_probability(agent, agent.target_policy, state, pair), b)
            if self.weighted and w == 0:
                break
            _update(self, agent, state, state if has_state_values(agent) else pair, g, w)
            self.terms.later_updates = now - t
            if not has_state_values(agent):
                w *= _ratio(greedy_probability(agent, state, pair), b)


@kernel
def _ratio(pi: float, b: float) -> float:
    """Returns π / b. Only a move that the user made can have b = 0, and it has no weight."""
    return pi / b if b else 0.0


@kernel
def _update(
    rule: OffPolicyMonteCarlo, agent: Agent, state: int, index: int, g: float, w: float
) -> None:
    """Ordinary sampling averages W G. Weighted sampling averages G, with the weights W."""
    alpha, terms = step_size(agent, agent.table, index), rule.terms
    terms.g, terms.scale, terms.weight = g, w, 0.0
    if rule.weighted:
        rule.mean_weights[index] = (1 - alpha) * rule.mean_weights[index] + alpha * w
        alpha *= w / rule.mean_weights[index]
        terms.scale, terms.weight = 1.0, w
    update_towards(agent, agent.table, state, index, terms.scale * g, alpha)


def _rule(agent: Agent, settings: Values) -> OffPolicyMonteCarlo:
    return OffPolicyMonteCarlo(
        weighted=settings["sampling"] == "weighted",
        trajectory=empty_trajectory(agent),
        behaviour_probs=np.zeros(agent.horizon),
        mean_weights=np.ones(len(agent.table.values)),
        terms=OffPolicyTerms(),
    )


def _wording(letter: str) -> Wording:
    return Wording(
        f"{letter} ← {letter} + (W/C) (G − {letter}), or + α (W G − {letter}) if ordinary",
        extras=(
            Extra("weight", "This return has weight W = {}."),
            Extra("later_updates", "Later moves updated too: {}."),
        ),
        equations=(Equation("target", "{scale}×{g}", "target"), *step_equations(letter)),
        no_update="No update until an episode ends in moves that the target policy might make.",
    )


_SAMPLING = Setting(
    "sampling",
    Choice(("weighted", "ordinary")),
    "weighted",
    "Importance sampling: ordinary has no bias, and weighted has far less variance.",
)

OFF_POLICY_MC = learner(
    "off-policy-mc",
    "Off-policy Monte Carlo control",
    "Learns the greedy policy from the ends of exploring episodes, by importance sampling.",
    _wording("Q"),
    _rule,
    _SAMPLING,
    like="mc-control",
)
OFF_POLICY_MC_EVALUATION = learner(
    "off-policy-mc-evaluation",
    "Off-policy Monte Carlo evaluation",
    "Estimates a given policy's values from episodes of a more random one.",
    _wording("V"),
    _rule,
    _SAMPLING,
    policies=GIVEN_OFF_POLICY,
    needs=lambda problem: {"alpha": "1/n"},
    like="mc-evaluation",
)
