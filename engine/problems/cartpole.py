"""CartPole (Barto, Sutton and Anderson, 1983), with the physics of Gymnasium's CartPole-v1."""

import math
from dataclasses import dataclass
from functools import partial, reduce
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from engine.arrays import Floats, Ints
from engine.compiled import bind, kernel
from engine.model import Model, build_model, check_size, every_action
from engine.problem import Problem, ProblemKind, Topic
from engine.problems.discretizer import (
    SPELLING,
    Binning,
    Bins,
    BinsLayout,
    Edges,
    Variable,
    read_cut,
)
from engine.settings import Integer, Setting, Values

ACTIONS = ("left", "right")
GRAVITY = 9.8  # m/s²
CART_MASS, POLE_MASS = 1.0, 0.1  # kg
HALF_POLE = 0.5  # m
PUSH = 10.0  # N
TICK = 0.02  # s
TRACK_END = 2.4  # m from the middle
FALLEN = math.radians(12)
START_SPREAD = 0.05

VARIABLES = (
    ("position", Binning(4, (-TRACK_END, TRACK_END)), "m"),
    ("velocity", Binning(4, (-0.5, 0.5)), "m/s"),
    ("angle", Binning(6, (-FALLEN, FALLEN)), "rad"),
    ("angular velocity", Binning(15, (-2.0, 2.0)), "rad/s"),
)
"""The name, default bins and unit of each variable, in the order of an observation."""

DEFAULTS = {
    "learner": {
        "episodes": "5000",
        "gamma": "1",
        "alpha": "0.5..0.01:linear:50%",
        "epsilon": "0.3..0.01:linear:90%",
        "temperature": "5..0.5",
        "ucb_c": "100",
    },
    # Replays multiply the updates, so each must be smaller.
    "dyna-q": {"alpha": "0.1..0.01:linear:50%"},
    "off-policy-mc": {"episodes": "50000", "alpha": "0.05", "epsilon": "0.1..0.001"},
}

_SAMPLES_AT_ONCE = 1 << 20


@dataclass(frozen=True, eq=False, kw_only=True)
class CartPoleLayout(BinsLayout):
    """Bins of an observation that can be drawn as a cart. An angle is clockwise from upright."""

    @staticmethod
    def pose(observation: Floats) -> tuple[float, float]:
        """Returns the cart's position, from 0 to 1 along the track, and the pole's angle."""
        position, _, angle, _ = observation
        return min(max((position + TRACK_END) / (2 * TRACK_END), 0), 1), angle

    @staticmethod
    def readings(observation: Floats, action: int) -> tuple[str, ...]:
        """Returns the action and each variable in words, with their units."""
        position, velocity, angle, angular_velocity = observation
        return (
            f"push {ACTIONS[action]:5}",
            f"at {position:+.2f} m",
            f"{velocity:+.2f} m/s",
            f"pole {math.degrees(angle):+5.1f}° of ±{math.degrees(FALLEN):g}°",
            f"{angular_velocity:+.2f} rad/s",
        )


def cartpole_layout(bins: Bins) -> CartPoleLayout:
    return CartPoleLayout.showing(bins, "←→", across=2, up=3)


class CartPole(NamedTuple):
    edges: Edges
    observation: Floats

    @kernel
    def reset(self, rng: Generator) -> int:
        for variable in range(len(self.observation)):
            self.observation[variable] = START_SPREAD * (2 * rng.random() - 1)
        return self.edges.state_of(self.observation)

    @kernel
    def step(self, pair: int, rng: Generator) -> tuple[int, float, bool, bool]:
        now = self.observation
        acceleration, angular = _accelerations(now[2], now[3], PUSH if pair % 2 else -PUSH)
        now[0] += TICK * now[1]
        now[1] += TICK * acceleration
        now[2] += TICK * now[3]
        now[3] += TICK * angular
        return self.edges.state_of(now), 1.0, abs(now[0]) > TRACK_END or abs(now[2]) > FALLEN, False


@kernel
def _accelerations(angle: float, spin: float, force: float) -> tuple[float, float]:
    """Returns the accelerations of the cart and of the pole, without friction."""
    sin, cos, mass = math.sin(angle), math.cos(angle), CART_MASS + POLE_MASS
    drive = (force + POLE_MASS * HALF_POLE * spin * spin * sin) / mass
    angular = (GRAVITY * sin - cos * drive) / (HALF_POLE * (4 / 3 - POLE_MASS * cos * cos / mass))
    return drive - POLE_MASS * HALF_POLE * angular * cos / mass, angular


def _simulator(bins: Bins) -> CartPole:
    return CartPole(bins.edges, np.zeros(len(VARIABLES)))


@kernel
def _sample(
    cart: CartPole, lows: Floats, highs: Floats, landed: Ints, rng: Generator, first: int, stop: int
) -> None:
    """Samples moves from random points in each pair's cell.

    Each result goes into `landed` as twice the next state, plus 1 if the move terminates.
    """
    for pair in range(first, stop):
        for sample in range(landed.shape[1]):
            for variable in range(len(cart.observation)):
                low, high = lows[pair // 2, variable], highs[pair // 2, variable]
                cart.observation[variable] = low + (high - low) * rng.random()
            following, _, terminated, _ = cart.step(pair, rng)
            landed[pair - first, sample] = 2 * following + terminated


def _estimate(bins: Bins, samples: int) -> Model:
    pairs = bins.states * len(ACTIONS)
    check_size(bins.states, pairs * samples)
    held = list(
        zip(bins.variables, np.indices(bins.shape).reshape(len(VARIABLES), -1), strict=True)
    )
    lows, highs = (np.column_stack([v.edges[own + end] for v, own in held]) for end in (0, 1))
    landed = np.empty((_SAMPLES_AT_ONCE // samples, samples), np.int32)
    # The seed is fixed, so that the same settings always give the same model.
    sample = bind(_sample, _simulator(bins), lows, highs, landed, np.random.default_rng(0))
    tallies = []
    for first in range(0, pairs, len(landed)):
        stop = min(first + len(landed), pairs)
        sample(first, stop)
        keys = np.arange(first, stop)[:, None] * 2 * bins.states + landed[: stop - first]
        tallies.append(np.unique(keys, return_counts=True))
    keys, counts = np.concatenate(tallies, axis=1)
    state, action, next_state, terminated = np.unravel_index(
        keys, (bins.states, len(ACTIONS), bins.states, 2)
    )
    return build_model(
        bins.names,
        ACTIONS,
        state=state,
        action=action,
        probability=counts / samples,
        next_state=next_state,
        reward=1.0,
        terminated=terminated,
        start=reduce(np.multiply.outer, map(_start_weights, bins.variables)).ravel(),
    )


def _start_weights(variable: Variable) -> Floats:
    inner = np.clip(variable.edges[1:-1], -START_SPREAD, START_SPREAD)
    return np.diff(inner, prepend=-START_SPREAD, append=START_SPREAD)


def _setting_name(variable: str) -> str:
    return f"{variable.replace(' ', '_')}_bins"


def _build(settings: Values) -> Problem:
    bins = Bins(
        tuple(
            Variable.binned(name, settings[_setting_name(name)], *usual.edges)
            for name, usual, _ in VARIABLES
        )
    )
    samples = settings["samples"]
    return Problem(
        choices=every_action(bins.states, len(ACTIONS)),
        state_names=bins.names,
        action_names=ACTIONS,
        make_model=partial(_estimate, bins, samples),
        make_simulator=partial(_simulator, bins),
        exact=False,
        model_note=f"The model is an estimate, from {samples:,} samples of each cell and action.",
        layout=cartpole_layout(bins),
        defaults=DEFAULTS,
    )


CARTPOLE = ProblemKind(
    "cartpole",
    "Balance a pole on a cart, seen through bins.",
    _build,
    (
        *(
            Setting(
                _setting_name(name),
                read_cut,
                str(usual.size),
                f"Bins over ±{usual.edges[1]:.3g} {unit}: {SPELLING}.",
                study_values="3 6 12",
            )
            for name, usual, unit in VARIABLES
        ),
        Setting(
            "samples",
            Integer(1, 100_000),
            "1024",
            "Moves sampled from each cell and action, to estimate the planners' model.",
        ),
    ),
    time_limit=500,
    topic=Topic.CONTROL,
)
