"""Forest management, with the rules of pymdptoolbox's `example.forest`. A state is an age."""

import numpy as np

from engine.layout import LineLayout
from engine.model import Model, build_model
from engine.problem import Names, Problem, ProblemKind, Topic, tabular
from engine.problems.small_tables import only_at
from engine.settings import Integer, Number, Setting, Values

ACTIONS = ("wait", "cut")
WAIT, CUT = range(2)


def _model(ages: Names, settings: Values) -> Model:
    age, action, burns = np.indices((len(ages), 2, 2))
    oldest, fire = age == len(ages) - 1, np.where(action == CUT, 1, settings["fire"])
    cutting = np.where(oldest, settings["cut_reward"], np.minimum(age, 1))
    return build_model(
        ages,
        ACTIONS,
        state=age,
        action=action,
        probability=np.where(burns, fire, 1 - fire),
        next_state=np.where(burns, 0, age + ~oldest),
        reward=np.where(action == CUT, cutting, np.where(oldest, settings["wait_reward"], 0)),
        start=only_at(0, len(ages)),
    )


def _build(settings: Values) -> Problem:
    ages = Names(settings["states"])
    return tabular(
        _model(ages, settings),
        state_names=ages,
        action_names=ACTIONS,
        layout=LineLayout("age", "cut", np.array([WAIT, CUT], np.int32)),
        gamma=0.9,
    )


FOREST = ProblemKind(
    "forest",
    "Cut the forest for its wood, or let it grow old and risk a fire.",
    _build,
    (
        Setting("states", Integer(2, 1_000_000), "3", "The number of ages."),
        Setting(
            "fire",
            Number(0, 1),
            "0.1",
            "The probability of a fire in each year of waiting.",
            label="Probability of fire",
        ),
        Setting("wait_reward", Number(), "4", "The reward for waiting at the oldest age."),
        Setting("cut_reward", Number(), "2", "The reward for cutting at the oldest age."),
    ),
    topic=Topic.OPERATIONS,
)
