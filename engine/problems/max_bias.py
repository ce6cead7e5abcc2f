"""Maximization bias, as in Sutton and Barto's Example 6.7."""

import numpy as np

from engine.problem import Problem, ProblemKind, Topic, tabular
from engine.problems.small_tables import Outcome, model_of, only_at
from engine.settings import Integer, Number, Setting, Values

STATES = ("A", "B", "end")
A, B, END = range(3)
LEFT, RIGHT, FIRST_BET = range(3)


def _build(settings: Values) -> Problem:
    bets = range(settings["actions"])
    actions = ["left", "right", *(f"bet-{bet + 1}" for bet in bets)]
    outcomes = [Outcome(A, LEFT, 1, B), Outcome(A, RIGHT, 1, END)]
    outcomes += [Outcome(B, FIRST_BET + bet, 1, END, settings["mean"]) for bet in bets]
    model = model_of(STATES, actions, outcomes, only_at(A, len(STATES)))
    return tabular(
        model,
        state_names=STATES,
        action_names=actions,
        gamma=1.0,
        step_cap=2,
        reward_noise=np.where(model.choices.state_of_pair() == B, settings["noise"], 0.0),
        defaults={"learner": {"episodes": "10000", "alpha": "0.1..0.01", "epsilon": "0.1"}},
    )


MAX_BIAS = ProblemKind(
    "max-bias",
    "Noisy bets that lose on average lure Q-learning, but not Double Q-learning.",
    _build,
    (
        Setting("actions", Integer(1, 1000), "10", "The number of bets in state B."),
        Setting("mean", Number(), "-0.1", "The mean reward of each bet."),
        Setting("noise", Number(0, 1e9), "1", "The standard deviation of a bet's reward."),
    ),
    topic=Topic.SMALL,
)
