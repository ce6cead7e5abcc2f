"""Differential SARSA, for the average reward (Sutton and Barto, section 10.3)."""

from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from engine.algorithm import GAMMA
from engine.arrays import NONE, Counts
from engine.compiled import Record, kernel
from engine.dp.reachability import graph_of
from engine.learners.agent import Agent, Move, update
from engine.learners.exploration import choose
from engine.learners.learner import Learner, learner
from engine.learners.off_policy_td import BETA
from engine.learners.record import Equation, Extra, Wording, step_equations
from engine.learners.traits import Target, Traits
from engine.problem import Problem
from engine.settings import Number
from engine.simulator import Simulator


class DifferentialTerms(Record):
    old_mean_reward: float
    mean_reward: float
    """R̄, the estimate of the average reward."""
    restarts: bool
    """Whether the last move ended an episode."""


class DifferentialSarsa(NamedTuple):
    """δ = R − R̄ + Q(S′, A′) − Q(S, A) moves Q by α δ, and R̄ by β δ.

    An episode that ends counts as starting again. The end is worth 0, so the step from there to the
    start has the error Q(S₀, A₀), which moves R̄ too.
    """

    beta: float
    terms: DifferentialTerms
    reached: Counts
    """Its one entry is the state that the last move led to, or NONE."""

    @kernel
    def learn(self, agent: Agent, move: Move) -> None:
        terms, last, q = self.terms, agent.last, agent.table.values
        next_value = 0.0 if move.terminated else q[choose(agent, move.next_state)]
        terms.old_mean_reward = mean = terms.mean_reward
        update(agent, agent.table, move.state, move.pair, move.reward - mean, next_value)
        restart_error = last.old if terms.restarts else 0.0
        terms.mean_reward += self.beta * (last.target - last.old + restart_error)
        terms.restarts, self.reached[0] = move.terminated, move.next_state


class _Unbroken(NamedTuple):
    """A simulator in which each episode begins where the last was cut off."""

    simulator: Simulator
    reached: Counts

    @kernel
    def reset(self, rng: Generator) -> int:
        return self.simulator.reset(rng) if self.reached[0] == NONE else self.reached[0]

    @kernel
    def step(self, pair: int, rng: Generator) -> tuple[int, float, bool, bool]:
        return self.simulator.step(pair, rng)


class _ContinuingLearner(Learner):
    """A learner whose moves are one stream if the problem never ends, as in the book.

    Going back to the start at each step cap would add the start's advantage to the average reward.
    """

    rule: DifferentialSarsa

    def _face(self, problem: Problem) -> None:
        super()._face(problem)
        if not self._starts_anywhere and _needs_no_restarts(problem):
            self._before = self._after = _Unbroken(self._after, self.rule.reached)

    def _restore(self, agent: Agent, rule: Any) -> None:
        super()._restore(agent, rule)
        if isinstance(self._after, _Unbroken):
            self._face(self._problem)


@lru_cache(maxsize=1)
def _needs_no_restarts(problem: Problem) -> bool:
    """Whether the problem never ends, and has no part that a learner could never leave."""
    if problem.make_simulator or problem.time_limit or problem.model.terminated.any():
        return False
    labels = graph_of(problem.model).end_components(np.ones(problem.choices.pairs, np.bool_))[1]
    return bool((labels == labels[0]).all())


DIFFERENTIAL_SARSA = replace(
    learner(
        "differential-sarsa",
        "Differential SARSA",
        "SARSA for a problem that never ends: it compares each reward with their average.",
        Wording(
            "Q ← Q + α (r − R̄ + Q(s′,a′) − Q)",
            "Q of the action it plays next",
            (Extra("mean_reward", "The average reward R̄ is now put at {}."),),
            (
                Equation("target", "{reward} − {old_mean_reward} + {next_value}", "target"),
                *step_equations("Q"),
            ),
        ),
        lambda agent, settings: DifferentialSarsa(
            settings["beta"], DifferentialTerms(), np.full(1, NONE, np.int64)
        ),
        replace(
            GAMMA, parse=Number(1, 1), help="Always 1: the average reward has no discount.", dial=""
        ),
        replace(BETA, default="0.001"),
        needs=lambda problem: {"gamma": "1"},
        like="sarsa",
        traits=Traits(Target.OWN_ACTION),
        process=_ContinuingLearner,
    ),
    criterion="average reward",
)
