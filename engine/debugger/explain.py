"""A planner's backup of one state, term by term, for the inspector to show."""

from typing import NamedTuple

import numpy as np

from engine.arrays import NONE, Floats
from engine.dp.bellman import Bellman, pair_value
from engine.model import Model
from engine.planners.estimate import PlannerEstimate


class OutcomeTerm(NamedTuple):
    """One outcome's part of an action value: probability × (reward + γ × future value)."""

    probability: float
    reward: float
    next_state: int
    """The state that follows, or NONE where the episode ends."""
    future: float
    amount: float


class ExplainedBackup(NamedTuple):
    """One state's backup in the current sweep: the values that it reads, and its result.

    It is `done` once the sweep has passed the state.
    """

    model: Model
    state: int
    read: Floats
    bellman: Bellman
    done: bool
    old: float
    new: float

    @property
    def gamma(self) -> float:
        return self.bellman.gamma

    def value(self, pair: int) -> float:
        with np.errstate(invalid="ignore"):
            return float(pair_value(self.bellman, pair, self.read))

    def terms(self, pair: int) -> list[OutcomeTerm]:
        return [*map(self._term, self.model.outcomes_of(pair))]

    def _term(self, outcome: int) -> OutcomeTerm:
        model, ends = self.model, self.model.terminated[outcome]
        probability, reward = float(model.probability[outcome]), float(model.reward[outcome])
        following = NONE if ends else int(model.next_state[outcome])
        future = 0.0 if ends else float(self.read[following])
        amount = probability * (reward + self.gamma * future)
        return OutcomeTerm(probability, reward, following, future, amount)


def backup_of(model: Model, estimate: PlannerEstimate, state: int) -> ExplainedBackup:
    """Returns a state's backup in the sweep that an estimate was taken from."""
    place = int(np.searchsorted(estimate.order, state))
    done = place < estimate.cursor and estimate.order[place] == state
    read, phase = estimate.read, estimate.status.phase
    if done and phase and phase.reads == "values":
        # An in-place backup read the new values of earlier states, and the old ones of the rest.
        read = np.concatenate((estimate.values[:state], estimate.previous[state:]))
    old, new = float(estimate.previous[state]), float(estimate.values[state])
    return ExplainedBackup(model, state, read, estimate.bellman, bool(done), old, new)
