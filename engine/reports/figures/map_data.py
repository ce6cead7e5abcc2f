"""What a map needs of a run at one moment, small enough to keep and to send."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.dp.bellman import one_hot
from engine.problem import Problem
from engine.runs.run import Run


class MapData(NamedTuple):
    values: Floats
    """NaN in a state that has not been visited."""
    policy: Ints
    """The pair of each state."""
    lead: Floats
    """By state, how far its action's value is ahead of the next best. NaN for a given policy."""
    best: Flags
    """By pair, whether it ties for the best. For a given policy, whether it is ever taken."""
    probs: Floats
    """By pair, of a given policy. Otherwise empty."""

    def policy_probs(self, problem: Problem) -> Floats:
        """Returns the probability of every pair."""
        return self.probs if len(self.probs) else one_hot(problem.choices, self.policy)


class RunMap(NamedTuple):
    """One run's values and policy, to be drawn beside those of other runs."""

    title: str
    problem: Problem
    data: MapData
    sets_scale: bool = True
    """Whether its values count towards the colour scale. Early values can be extreme."""


def map_data_of(run: Run) -> MapData:
    estimate, choices = run.process.estimate(), run.problem.choices
    values, policy = np.where(estimate.known, estimate.values, np.nan), estimate.policy
    best = estimate.tied(choices, run.probs)
    if run.probs is not None:
        return MapData(values, policy, np.full(choices.states, np.nan), best, run.probs)
    return MapData(values, policy, estimate.confidence(choices), best, np.zeros(0))
