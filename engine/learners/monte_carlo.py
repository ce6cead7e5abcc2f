"""Monte Carlo evaluation and on-policy control (Sutton and Barto, chapter 5)."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Counts, Flags, Floats, Ints
from engine.compiled import kernel
from engine.learners.agent import Agent, Move, best_value, update
from engine.learners.estimate import Wording
from engine.learners.learner import learner
from engine.settings import Choice, Setting, Values


class MonteCarlo(NamedTuple):
    """Waits for the episode to end, then moves each estimate towards the return that followed."""

    every_visit: bool
    states: Ints
    indices: Ints
    rewards: Floats
    counted: Flags
    last_seen: Counts
    """By place in the table, the number of the last episode that came there, from 1."""

    @kernel
    def learn(self, agent: Agent, move: Move) -> None:
        evaluates = len(agent.probs) > 0
        now, episode = agent.clock.length - 1, agent.clock.episodes
        index = move.state if evaluates else move.pair
        self.states[now], self.indices[now], self.rewards[now] = move.state, index, move.reward
        self.counted[now] = self.every_visit or self.last_seen[index] <= episode
        self.last_seen[index] = episode + 1
        if not (move.terminated or move.truncated):
            return
        later = 0.0
        if move.truncated:  # The clock is no part of the problem: the estimate stands for the rest.
            following = move.next_state
            later = agent.table.values[following] if evaluates else best_value(agent, following)
        others = -1
        for time in range(now, -1, -1):
            reward = self.rewards[time]
            if self.counted[time]:
                update(agent, agent.table, self.states[time], self.indices[time], reward, later)
                others += 1
            later = reward + agent.gamma * later
        agent.last.aside = others


def _rule(agent: Agent, settings: Values) -> MonteCarlo:
    return MonteCarlo(
        settings["visits"] == "every",
        np.zeros(agent.horizon, np.int32),
        np.zeros(agent.horizon, np.int32),
        np.zeros(agent.horizon),
        np.zeros(agent.horizon, np.bool_),
        np.zeros(len(agent.table.values), np.int64),
    )


_VISITS = Setting(
    "visits", Choice(("first", "every")), "first", "Which of an episode's visits to a state count."
)
_FUTURE, _ASIDE = "the return from the next move on", "Later moves updated too: {:.0f}."

MC_CONTROL = learner(
    "mc-control",
    "Monte Carlo control",
    "Plays whole episodes ε-greedily, and moves each Q towards the return that followed it.",
    Wording("Q ← Q + α (G − Q), G = r + γ G′", _FUTURE, _ASIDE),
    _rule,
    _VISITS,
)
MC_EVALUATION = learner(
    "mc-evaluation",
    "Monte Carlo evaluation",
    "Estimates a given policy's values by averaging the returns that follow each state.",
    Wording("V ← V + α (G − V), G = r + γ G′", _FUTURE, _ASIDE),
    _rule,
    _VISITS,
    evaluates=True,
    needs={"alpha": "1/n"},
)
