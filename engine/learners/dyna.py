"""Dyna-Q (Sutton, 1990; Sutton and Barto, section 8.2)."""

from typing import NamedTuple

from engine.compiled import Record, kernel
from engine.learners.agent import Agent, Move, step_size, step_towards, update
from engine.learners.learned_model import (
    MODEL,
    LearnedModel,
    can_sample,
    empty_model,
    random_tried_pair,
    remember,
    sample_move,
)
from engine.learners.learner import learner
from engine.learners.record import Extra
from engine.learners.temporal_difference import Q_LEARNING_WORDING, greedy_next_value
from engine.settings import Integer, Setting, Values

PLANNING_STEPS = Setting(
    "planning_steps", Integer(0, 1000), "5", "Updates from the learned model after each real move."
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
        next_value = greedy_next_value(agent, move)
        update(agent, agent.table, move.state, move.pair, move.reward, next_value)
        remember(self.model, agent, move)
        for _ in range(self.planning_steps):
            pair = random_tried_pair(self.model, agent.rng)
            if can_sample(self.model, pair):
                planning_update(agent, sample_move(self.model, pair, agent.rng))
        self.terms.planning_change = agent.table.values[move.pair] - agent.last.new


@kernel
def planning_update(agent: Agent, move: Move) -> None:
    """Q-learning's update on a simulated move. The inspector goes on showing the real one."""
    old = agent.table.values[move.pair]
    next_value = greedy_next_value(agent, move)
    target = move.reward + agent.gamma * next_value
    step_towards(agent.table, move.pair, target, step_size(agent, agent.table, move.pair))
    agent.change[move.state] = agent.table.values[move.pair] - old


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
)
