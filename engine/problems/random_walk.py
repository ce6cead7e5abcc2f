"""The random walk of Sutton and Barto's Examples 6.2 and 7.1. It has one action."""

import numpy as np

from engine.layout import LineLayout
from engine.problem import MAX_EPISODE_STEPS, Names, Problem, ProblemKind, Topic, tabular
from engine.problems.small_tables import Outcome, model_of, only_at
from engine.settings import Integer, Number, Setting, Values

ACTIONS = ("step",)


def _build(settings: Values) -> Problem:
    inner, left_reward = settings["states"], settings["left_reward"]
    names, rewards = Names(inner + 2), {0: left_reward, inner + 1: 1.0}
    outcomes = [
        Outcome(state, 0, 0.5, next_state, rewards.get(next_state, 0.0))
        for state in range(1, inner + 1)
        for next_state in (state - 1, state + 1)
    ]
    return tabular(
        model_of(names, ACTIONS, outcomes, only_at((inner + 1) // 2, len(names))),
        state_names=names,
        action_names=ACTIONS,
        layout=LineLayout("position", "step", np.ones(1, np.int32)),
        gamma=1.0,
        # A walk from the middle takes about states²/4 moves.
        step_cap=min(max(1000, 10 * inner**2), MAX_EPISODE_STEPS),
        defaults={
            "learner": {
                "episodes": "10000",
                "alpha": "0.1..0.001",
                "initial_q": f"{(left_reward + 1) / 2:g}",
                "exploring_starts": "no",
            }
        },
    )


RANDOM_WALK = ProblemKind(
    "random-walk",
    "Predict where a walk from the middle of a line will end.",
    _build,
    (
        Setting("states", Integer(1, 1000), "5", "The number of states between the two ends."),
        Setting("left_reward", Number(), "0", "The reward at the left end. The right end pays 1."),
    ),
    topic=Topic.SMALL,
)
