"""Mountain car (Moore, 1990; Sutton and Barto, Example 10.1). Gymnasium's moves in the same way."""

import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.random import Generator

from engine.arrays import Floats
from engine.compiled import kernel
from engine.model import check_size, every_action
from engine.problem import Problem, ProblemKind, Topic
from engine.problems.discretizer import MAX_BINS, Binning, Bins, BinsLayout, Edges, Variable
from engine.settings import Integer, Setting, Values

ACTIONS = ("left", "coast", "right")
LEFT_END, RIGHT_END, FLAG = -1.2, 0.6, 0.5
TOP_SPEED, FORCE, GRAVITY = 0.07, 0.001, 0.0025

# Every move costs 1, so a Q of 0 is optimistic and does most of the exploring.
DEFAULTS_IN_BINS = {
    "learner": {"episodes": "5000", "alpha": "0.25..0:linear", "epsilon": "0.1..0:linear:50%"}
}


@dataclass(frozen=True, eq=False, kw_only=True)
class MountainCarLayout(BinsLayout):
    ENDS: ClassVar[tuple[float, float]] = (LEFT_END, RIGHT_END)
    GOAL: ClassVar[float] = FLAG
    has_surface: ClassVar[bool] = True

    @staticmethod
    def height(positions: Floats) -> Floats:
        """Returns the height of the ground, from 0 to 1."""
        heights: Floats = (np.sin(3 * positions) + 1) / 2
        return heights


def mountain_car_layout(bins: Bins) -> MountainCarLayout:
    return MountainCarLayout.showing(bins, "←·→")


class MountainCar(NamedTuple):
    """Its observation is the position and the velocity."""

    edges: Edges
    observation: Floats
    goal_velocity: float = 0.0

    @kernel
    def reset(self, rng: Generator) -> int:
        self.observation[0], self.observation[1] = -0.6 + 0.2 * rng.random(), 0.0
        return self.edges.state_of(self.observation)

    @kernel
    def step(self, pair: int, rng: Generator) -> tuple[int, float, bool, bool]:
        position, velocity = self.observation[0], self.observation[1]
        velocity += (pair % 3 - 1) * FORCE - GRAVITY * math.cos(3 * position)
        velocity = min(max(velocity, -TOP_SPEED), TOP_SPEED)
        position = min(max(position + velocity, LEFT_END), RIGHT_END)
        if position == LEFT_END and velocity < 0:
            velocity = 0.0
        self.observation[0], self.observation[1] = position, velocity
        arrived = position >= FLAG and velocity >= self.goal_velocity
        return self.edges.state_of(self.observation), -1.0, arrived, False


def _build(settings: Values) -> Problem:
    cut = Binning(settings["bins"])
    check_size(cut.size**2, 0)
    position = Variable.binned("position", cut, LEFT_END, FLAG)
    bins = Bins((position, Variable.binned("velocity", cut, -TOP_SPEED, TOP_SPEED)))
    return Problem(
        choices=every_action(bins.states, len(ACTIONS)),
        state_names=bins.names,
        action_names=ACTIONS,
        make_simulator=lambda: MountainCar(bins.edges, np.zeros(2)),
        layout=mountain_car_layout(bins),
        gamma=1.0,
        learner="sarsa",
        step_cap=10_000,
        defaults={
            "learner": {**DEFAULTS_IN_BINS["learner"], "features": "tiles"},
            "tiles": {"tilings": "8", "tiles": "8", "alpha": "0.5/8", "episodes": "500"},
        },
    )


MOUNTAIN_CAR = ProblemKind(
    "mountain-car",
    "Rock a weak car out of a valley, learning with tile coding.",
    _build,
    (
        Setting(
            "bins",
            Integer(1, MAX_BINS),
            "20",
            "Bins of position and of velocity: the states of a table, and the cells of the map.",
            study_values="10 20 40",
        ),
    ),
    topic=Topic.CONTROL,
)
