"""Dyna-Q+ (Sutton, 1990; Sutton and Barto, section 8.3)."""

import math
from typing import NamedTuple

import numpy as np

from engine.arrays import Counts
from engine.compiled import Record, kernel
from engine.learners.agent import Agent, Move, update
from engine.learners.dyna import PLANNING_STEPS, planning_update
from engine.learners.exploration import uniform_pair
from engine.learners.learned_model import (
    MODEL,
    LearnedModel,
    can_sample,
    empty_model,
    random_visited_state,
    remember,
    sample_move,
)
from engine.learners.learner import learner
from engine.learners.record import Extra
from engine.learners.temporal_difference import Q_LEARNING_WORDING, greedy_next_value
from engine.settings import Number, Setting, Values


class DynaPlusTerms(Record):
    planning_change: float
    """What planning added to the Q of the real move."""
    largest_bonus: float


class DynaQPlus(NamedTuple):
    """Dyna-Q whose simulated moves earn κ √τ more, for an action last tried τ moves ago."""

    planning_steps: int
    kappa: float
    model: LearnedModel
    last_tried: Counts
    """By pair, the move at which it was last taken."""
    terms: DynaPlusTerms

    @kernel
    def learn(self, agent: Agent, move: Move) -> None:
        next_value = greedy_next_value(agent, move)
        update(agent, agent.table, move.state, move.pair, move.reward, next_value)
        remember(self.model, agent, move)
        self.last_tried[move.pair] = now = agent.clock.steps
        self.terms.largest_bonus = 0.0
        for _ in range(self.planning_steps):
            state = random_visited_state(self.model, agent.rng)
            pair = uniform_pair(agent, state, agent.rng.random())
            if can_sample(self.model, pair):
                _, _, reward, next_state, terminated, _ = sample_move(self.model, pair, agent.rng)
            elif agent.taken[pair] == 0:
                reward, next_state, terminated = 0.0, state, False  # As if it stayed put.
            else:
                continue
            bonus = self.kappa * math.sqrt(now - self.last_tried[pair])
            self.terms.largest_bonus = max(self.terms.largest_bonus, bonus)
            planning_update(agent, Move(state, pair, reward + bonus, next_state, terminated, False))
        self.terms.planning_change = agent.table.values[move.pair] - agent.last.new


def _rule(agent: Agent, settings: Values) -> DynaQPlus:
    return DynaQPlus(
        settings["planning_steps"],
        settings["kappa"],
        empty_model(agent, settings),
        np.zeros(len(agent.taken), np.int64),
        DynaPlusTerms(),
    )


DYNA_Q_PLUS = learner(
    "dyna-q-plus",
    "Dyna-Q+",
    "Dyna-Q with a bonus for actions that it has not tried for long, so that it notices a change.",
    Q_LEARNING_WORDING._replace(
        extras=(
            Extra("planning_change", "Replays of remembered moves then added {}."),
            Extra("largest_bonus", "The largest bonus κ√τ in a replay was {}."),
        )
    ),
    _rule,
    PLANNING_STEPS,
    MODEL,
    Setting("kappa", Number(0), "0.001", "The κ in a replay's bonus κ √(moves since last tried)."),
    like="dyna-q",
)
