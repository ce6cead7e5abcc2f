"""Many hands of a policy, played by the engine's own agent loop and simulator."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from engine.algorithm import UNLIMITED
from engine.arrays import Counts, Floats
from engine.casino.deal import Decision
from engine.casino.players import Player
from engine.casino.statistics import HandStats
from engine.compiled import kernel
from engine.learners.agent import Agent, Move
from engine.learners.learner import agent_following
from engine.learners.loop import bind_play

SIMULATED_HANDS = 100_000


class _Recorder(NamedTuple):
    """An update rule that learns nothing, and records each hand's return and each decision."""

    returns: Floats
    counts: Counts
    """How often each pair was taken."""

    @kernel
    def learn(self, agent: Agent, move: Move) -> None:
        self.returns[agent.clock.episodes] += move.reward
        self.counts[move.pair] += 1


def simulate(player: Player, hands: int = SIMULATED_HANDS, seed: int = 0) -> HandStats:
    """Returns the statistics of the hands. This loads the compiler, so a screen must not wait."""
    problem = player.coach.problem
    returns, counts = np.zeros(hands), np.zeros(problem.choices.pairs, np.int64)
    agent = agent_following(problem, player.policy, seed)
    bind_play(agent, _Recorder(returns, counts), problem.simulator())(UNLIMITED, hands)
    states, actions = problem.choices.state_of_pair(), problem.choices.action
    had_choice = np.diff(problem.choices.first_pair)[states] > 1
    made = np.column_stack([states, actions, counts])[had_choice & (counts > 0)].tolist()
    times = Counter({Decision(state, action): count for state, action, count in made})
    return HandStats(player.coach, returns, np.ones(hands), times, times)
