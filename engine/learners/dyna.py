"""Dyna-Q and Dyna-Q+ (Sutton, 1990; Sutton and Barto, sections 8.2 and 8.3)."""

import math
from typing import NamedTuple

import numpy as np

from engine.arrays import Counts
from engine.compiled import Record, kernel
from engine.learners.agent import Agent, Move, step_size, update
from engine.learners.exploration import uniform_pair
from engine.learners.learned_model import (
    MODEL,
    LearnedModel,
    can_sample,
    empty_model,
    random_tried_pair,
    random_visited_state,
    remember,
    sample_move,
)
from engine.learners.learner import learner
from engine.learners.record import Extra
from engine.learners.temporal_difference import Q_LEARNING_WORDING, greedy_next_value
from engine.learners.traits import Traits
from engine.settings import Integer, Number, Setting, Values

PLANNING_STEPS = Setting(
    "planning_steps",
    Integer(0, 1000),
    "5",
    "Updates from the learned model after each real move.",
    study_values="0 5 20",
)
_TRAITS = Traits(
    move_cost=4,
    episodes=0.25,
    episodes_if_large=0.35,
    replays=True,
    needs_table="its model is a table of states and actions",
)


class DynaTerms(Record):
    planning_change: float
    """What planning added to the Q of the real move."""


class DynaQ(NamedTuple):
    """Q-learning on each real move, and then on moves that a learned model simulates."""

    planning_steps: int
    model: LearnedModel
    terms: DynaTerms

    @kernel
    def learn(self, agent: Agent, move: Move) -> None:
        learn_from_real_move(agent, self.model, move)
        for _ in range(self.planning_steps):
            pair = random_tried_pair(self.model, agent.rng)
            if can_sample(self.model, pair):
                planning_update(agent, sample_move(self.model, pair, agent.rng))
        self.terms.planning_change = agent.table.values[move.pair] - agent.last.new


@kernel
def learn_from_real_move(agent: Agent, model: LearnedModel, move: Move) -> None:
    """Q-learning's update on a real move, which the model also remembers."""
    update(agent, agent.table, move.state, move.pair, move.reward, greedy_next_value(agent, move))
    remember(model, agent, move)


@kernel
def planning_update(agent: Agent, move: Move) -> None:
    """Q-learning's update on a simulated move. The inspector goes on showing the real one."""
    table, state, pair = agent.table, move.state, move.pair
    old, target = table.values[pair], move.reward + agent.gamma * greedy_next_value(agent, move)
    table.values[pair] += step_size(agent, table, pair) * (target - old)
    table.updates[pair] += 1
    agent.highlights.change[state] = table.values[pair] - old


def _rule(agent: Agent, settings: Values) -> DynaQ:
    return DynaQ(settings["planning_steps"], empty_model(agent, settings), DynaTerms())


DYNA_Q = learner(
    "dyna-q",
    "Dyna-Q",
    "Q-learning that also replays remembered moves, from a model that it learns.",
    Q_LEARNING_WORDING._replace(
        extras=(Extra("planning_change", "Replays of remembered moves then added {}."),)
    ),
    _rule,
    PLANNING_STEPS,
    MODEL,
    traits=_TRAITS,
)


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
        learn_from_real_move(agent, self.model, move)
        self.last_tried[move.pair] = now = agent.clock.steps
        self.terms.largest_bonus = 0.0
        for _ in range(self.planning_steps):
            state = random_visited_state(self.model, agent.rng)
            pair = uniform_pair(agent.actions, state, agent.rng.random())
            if can_sample(self.model, pair):
                _, _, reward, next_state, terminated, _ = sample_move(self.model, pair, agent.rng)
            elif agent.experience.taken[pair] == 0:
                reward, next_state, terminated = 0.0, state, False  # As if it stayed put.
            else:
                continue
            bonus = self.kappa * math.sqrt(now - self.last_tried[pair])
            self.terms.largest_bonus = max(self.terms.largest_bonus, bonus)
            planning_update(agent, Move(state, pair, reward + bonus, next_state, terminated, False))
        self.terms.planning_change = agent.table.values[move.pair] - agent.last.new


def _plus_rule(agent: Agent, settings: Values) -> DynaQPlus:
    return DynaQPlus(
        settings["planning_steps"],
        settings["kappa"],
        empty_model(agent, settings),
        np.zeros(len(agent.experience.taken), np.int64),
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
    _plus_rule,
    PLANNING_STEPS,
    MODEL,
    Setting(
        "kappa",
        Number(0),
        "0.001",
        "The κ in a replay's bonus κ √(moves since last tried).",
        label="Bonus weight κ",
    ),
    like="dyna-q",
    traits=_TRAITS._replace(bonus="kappa"),
)
