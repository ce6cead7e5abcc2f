"""Monte Carlo evaluation and on-policy control (Sutton and Barto, chapter 5)."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Counts, Flags
from engine.compiled import Record, kernel
from engine.learners.agent import Agent, Move, has_state_values, update
from engine.learners.learner import learner
from engine.learners.policies import GIVEN_POLICY
from engine.learners.record import Extra, Wording
from engine.learners.trajectory import Trajectory, append_move, empty_trajectory, return_after
from engine.settings import Choice, Setting, Values


class MonteCarloTerms(Record):
    later_updates: int


class MonteCarlo(NamedTuple):
    """Waits for the episode to end, then moves each estimate towards the return G that followed."""

    every_visit: bool
    trajectory: Trajectory
    first_visit: Flags
    """By time step, whether the episode had not been there before."""
    last_episode: Counts
    """By place in the table, the last episode that visited it."""
    terms: MonteCarloTerms

    @kernel
    def learn(self, agent: Agent, move: Move) -> None:
        now = append_move(self.trajectory, agent, move)
        visited = move.state if has_state_values(agent) else move.pair
        self.first_visit[now] = self.last_episode[visited] != agent.clock.episodes
        self.last_episode[visited] = agent.clock.episodes
        if move.terminated or move.truncated:
            _update_episode(self, agent, now, return_after(agent, move))


@kernel
def _update_episode(rule: MonteCarlo, agent: Agent, last_step: int, g: float) -> None:
    states, pairs, rewards = rule.trajectory
    updates = 0
    for t in range(last_step, -1, -1):
        if rule.every_visit or rule.first_visit[t]:
            index = states[t] if has_state_values(agent) else pairs[t]
            update(agent, agent.table, states[t], index, rewards[t], g)
            updates += 1
        g = rewards[t] + agent.gamma * g
    rule.terms.later_updates = updates - 1


def _rule(agent: Agent, settings: Values) -> MonteCarlo:
    return MonteCarlo(
        every_visit=settings["visits"] == "every",
        trajectory=empty_trajectory(agent),
        first_visit=np.zeros(agent.horizon, np.bool_),
        last_episode=np.full(len(agent.table.values), -1, np.int64),
        terms=MonteCarloTerms(),
    )


def _wording(letter: str) -> Wording:
    return Wording(
        f"{letter} ← {letter} + α (G − {letter}), G = r + γ G′",
        "the return from the next move on",
        (Extra("later_updates", "Later moves updated too: {}."),),
    )


_VISITS = Setting(
    "visits", Choice(("first", "every")), "first", "Which of an episode's visits to a state count."
)

MC_CONTROL = learner(
    "mc-control",
    "Monte Carlo control",
    "Plays whole episodes, and moves each Q towards the return that followed it.",
    _wording("Q"),
    _rule,
    _VISITS,
)
MC_EVALUATION = learner(
    "mc-evaluation",
    "Monte Carlo evaluation",
    "Estimates a given policy's values by averaging the returns that follow each state.",
    _wording("V"),
    _rule,
    _VISITS,
    policies=GIVEN_POLICY,
    needs=lambda problem: {"alpha": "1/n"},
)
