"""A planner's backup of one state, term by term, for the inspector to show."""

from typing import NamedTuple

import numpy as np

from engine.arrays import NONE, Floats
from engine.dp.bellman import future_value, pair_value, term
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
    gamma: float
    done: bool
    old: float
    new: float

    def value(self, pair: int) -> float:
        with np.errstate(invalid="ignore"):
            return float(pair_value(self.model, pair, self.read, self.gamma))

    def terms(self, pair: int) -> list[OutcomeTerm]:
        model = self.model
        return [
            OutcomeTerm(
                float(model.probability[outcome]),
                float(model.reward[outcome]),
                NONE if model.terminated[outcome] else int(model.next_state[outcome]),
                float(future_value(model, outcome, self.read)),
                float(term(model, outcome, self.read, self.gamma)),
            )
            for outcome in model.outcomes_of(pair)
        ]


def backup_of(model: Model, estimate: PlannerEstimate, state: int) -> ExplainedBackup:
    """Returns a state's backup in the sweep that an estimate was taken from."""
    place = int(np.searchsorted(estimate.order, state))
    done = place < estimate.cursor and estimate.order[place] == state
    read, phase = estimate.read, estimate.status.phase
    if done and phase and phase.reads == "values":
        # An in-place backup read the new values of earlier states, and the old ones of the rest.
        read = np.concatenate((estimate.values[:state], estimate.previous[state:]))
    old, new = float(estimate.previous[state]), float(estimate.values[state])
    return ExplainedBackup(model, state, read, estimate.gamma, bool(done), old, new)
