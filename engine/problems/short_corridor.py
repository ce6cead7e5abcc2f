"""The short corridor of Sutton and Barto's Example 13.1, where the best policy is a random one."""

import math

import numpy as np

from engine.arrays import Floats
from engine.layout import Layout
from engine.problem import FeatureMatrix, Problem, ProblemKind, Topic, tabular
from engine.problems.small_tables import Outcome, model_of, only_at
from engine.settings import Values

STATES = ("start", "swapped", "last", "goal")
START, SWAPPED, LAST, GOAL = range(4)
ACTIONS = ("left", "right")
_NEXT_STATES = {START: (START, SWAPPED), SWAPPED: (LAST, START), LAST: (SWAPPED, GOAL)}
"""By state, where left and right lead."""
BEST_PROBABILITY = 2 - math.sqrt(2)
"""The probability of going right that earns most, among policies that treat all states alike."""


def return_for(right: Floats) -> Floats:
    """Returns what a policy earns if it goes right with the same probability in every state."""
    return -2 * (2 - right) / (right * (1 - right))


class CorridorLayout(Layout):
    """Three states in a row, then the goal."""


def _alike() -> FeatureMatrix:
    best = return_for(np.array(BEST_PROBABILITY)).item()
    return FeatureMatrix(np.ones((len(STATES), 1)), names=["any state"], best_return=best)


def _build(settings: Values) -> Problem:
    outcomes = [
        Outcome(state, action, 1, next_state, -1)
        for state, next_states in _NEXT_STATES.items()
        for action, next_state in enumerate(next_states)
    ]
    steps = {"alpha": str(2**-9), "baseline_alpha": str(2**-6)}
    return tabular(
        model_of(STATES, ACTIONS, outcomes, only_at(START, len(STATES))),
        state_names=STATES,
        action_names=ACTIONS,
        layout=CorridorLayout(),
        gamma=1.0,
        learner="reinforce",
        policies={"initial": lambda: np.tile([0.95, 0.05], GOAL)},
        features={"alike": _alike},
        defaults={
            "learner": {
                "features": "alike",
                "episodes": "1000",
                "alpha": "0.01",
                "epsilon": "0.1",
                "exploring_starts": "no",
            },
            "reinforce": steps,
            # With one weight, a critic's error is −1 on every move but the last, which goes right.
            "actor-critic": {**steps, "critic": "table"},
        },
    )


SHORT_CORRIDOR = ProblemKind(
    "short-corridor",
    "Three states look alike and one swaps left with right, so it is best to act at random.",
    _build,
    topic=Topic.SMALL,
)
