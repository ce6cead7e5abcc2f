"""The k-armed testbed of Sutton and Barto's Section 2.3. Each pull is an episode."""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from engine.arrays import Counts, Floats
from engine.compiled import kernel
from engine.layout import Layout
from engine.model import Model, every_action
from engine.problem import Problem, ProblemKind, Topic, tabular
from engine.settings import Condition, Integer, Number, OrAuto, Setting, Values

_TESTBED_STREAM = 1
"""Keeps the arms' means independent of the random numbers of a learner with the same seed."""


class BanditLayout(Layout):
    """One state, drawn as its arms."""

    action_axis = "arm"


def _testbed(settings: Values) -> Problem:
    arms = settings["arms"]

    def means(seed: int) -> Floats:
        rng = np.random.default_rng([seed, _TESTBED_STREAM])
        return np.asarray(settings["mean"] + rng.standard_normal(arms))

    model = Model(
        every_action(1, arms),
        first_outcome=np.arange(arms + 1, dtype=np.int32),
        probability=np.ones(arms),
        next_state=np.zeros(arms, np.int32),
        reward=means(settings["testbed"] or 0),
        terminated=np.ones(arms, np.bool_),
        start=np.ones(1),
    )

    def draw(seed: int) -> Model:
        return model._replace(reward=means(seed))

    return tabular(
        model,
        reward_noise=np.full(arms, settings["noise"]),
        draw=draw if settings["testbed"] is None else None,
        **_details(arms, episodes=100 * arms, alpha="1/n"),
    )


class DriftingArms(NamedTuple):
    """Arms whose means take a random walk, with a step after every pull (Exercise 2.5)."""

    means: Floats
    noise: float
    drift: float
    optimal_moves: Counts

    @kernel
    def reset(self, rng: Generator) -> int:
        return 0

    @kernel
    def step(self, pair: int, rng: Generator) -> tuple[int, float, bool, bool]:
        mean, is_best = self.means[pair], True
        for arm in range(len(self.means)):
            is_best = is_best and self.means[arm] <= mean
            self.means[arm] += self.drift * rng.standard_normal()
        self.optimal_moves[0] += int(is_best)
        return 0, mean + self.noise * rng.standard_normal(), True, False


def _drifting(settings: Values) -> Problem:
    arms, noise, drift = settings["arms"], float(settings["noise"]), float(settings["drift"])

    def simulator() -> DriftingArms:
        means = np.full(arms, settings["mean"], np.float64)
        return DriftingArms(means, noise, drift, np.zeros(1, np.int64))

    details = _details(arms, episodes=10_000, alpha="0.1")
    return Problem(choices=every_action(1, arms), make_simulator=simulator, drifts=True, **details)


def _details(arms: int, episodes: int, alpha: str) -> dict[str, Any]:
    """Returns the fields of a `Problem` that both kinds of bandit share."""
    learner = {
        "episodes": str(episodes),
        "alpha": alpha,
        "epsilon": "0.1",
        "ucb_c": "2",
        "temperature": "1..0.1",
    }
    return {
        "state_names": ("bandit",),
        "action_names": [str(arm + 1) for arm in range(arms)],
        "layout": BanditLayout(),
        "gamma": 1.0,
        "step_cap": 1,
        "defaults": {"learner": learner, "reinforce": {"alpha": "0.1", "baseline_alpha": alpha}},
    }


def _build(settings: Values) -> Problem:
    return _drifting(settings) if settings["drift"] else _testbed(settings)


BANDIT = ProblemKind(
    "bandit",
    "Find the best of ten arms with noisy rewards. Each seed has arms of its own.",
    _build,
    (
        Setting("arms", Integer(2, 10_000), "10", "The number of arms."),
        Setting("mean", Number(-1e9, 1e9), "0", "The arms' means are drawn from N(mean, 1)."),
        Setting("noise", Number(0, 1e9), "1", "The standard deviation of a pull's reward."),
        Setting(
            "drift",
            Number(0, 1e9),
            "0",
            "If not 0, all means start at mean, and move by N(0, drift²) after each pull.",
            study_values="0.001 0.01 0.1",
        ),
        Setting(
            "testbed",
            OrAuto(Integer(0, 2**32)),
            "auto",
            "The seed that draws the arms' means. auto is the learner's seed.",
            Condition(lambda settings: not settings["drift"], "where the arms drift"),
            study_values="0 1 2",
        ),
    ),
    topic=Topic.SMALL,
)
