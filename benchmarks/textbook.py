"""Checks the learners against simulations of the book's examples that were written apart from them.

python benchmarks/textbook.py [SECTION]...

A reference is a mean and its standard error over n runs. The mean of m runs here must be within
4 · SE · √(1 + n/m) of it. The exit status is 1 if any is not.
"""

import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import tomli_w
from numpy.random import Generator

import engine
from engine.compiled import call, kernel
from engine.learners import policy_gradient
from engine.learners.agent import Agent
from engine.learners.exploration import softmax
from engine.problems.mountain_car import MountainCar
from engine.runs.wanted import Wanted
from engine.studies import JobResult, finished_runs, read_study
from engine.studies.experiment import END

Reader = Callable[[JobResult], float]


class Reference(NamedTuple):
    name: str
    read: Reader
    mean: float
    error: float


class Case(NamedTuple):
    study: dict[str, object]
    runs: int
    """Of the reference."""
    recorded: list[str]
    references: list[Reference]
    reads_values: bool = False
    clipped: bool = False
    """Whether the probability of going right is kept within 0.05 to 0.95."""


def at(curve: str, episode: int, mean: float, error: float) -> Reference:
    def read(run: JobResult) -> float:
        return float(run.curve[curve][run.curve["round"].tolist().index(episode)])

    return Reference(f"{curve} at {episode}", read, mean, error)


def measure(name: str, mean: float, error: float) -> Reference:
    return Reference(name, lambda run: run.summary[name], mean, error)


def over(curve: str, first: int, last: int, mean: float, error: float) -> Reference:
    """Returns the reference for a curve's mean over some episodes, each of which has a point."""

    def read(run: JobResult) -> float:
        return float(run.curve[curve][first : last + 1].mean())

    return Reference(f"{curve} over {first}..{last}", read, mean, error)


def by_step(run: JobResult, curve: str, step: int) -> float:
    return float(run.curve[curve][run.curve["total_steps"] <= step][-1])


def bandits() -> Iterator[Case]:
    def last_arm(run: JobResult) -> float:
        return float(run.summary["optimal_return"] - np.diff(run.curve["regret"])[-1])

    averages, constant = ({"algo": "q-learning", "alpha": alpha} for alpha in ("1/n", 0.1))
    gradient = {"algo": "reinforce", "set": {"mean": 4}}
    optimistic, ucb = {"initial_q": 5, "epsilon": 0}, {"explore": "ucb", "ucb_c": 2}
    for settings, reward, optimal, overall, *spike in [
        (averages | {"epsilon": 0}, (1.033, 0.004), (0.355, 0.003), (1.024, 0.004)),
        (averages | {"epsilon": 0.01}, (1.320, 0.005), (0.599, 0.003), (1.195, 0.004)),
        (averages | {"epsilon": 0.1}, (1.373, 0.006), (0.799, 0.003), (1.308, 0.004)),
        (
            constant | optimistic,
            (1.505, 0.004),
            (0.857, 0.002),
            (1.300, 0.004),
            at("optimal_share", 11, 0.427, 0.003),
        ),
        (constant | {"epsilon": 0.1}, (1.361, 0.006), (0.761, 0.003), (1.254, 0.004)),
        (
            averages | ucb,
            (1.494, 0.005),
            (0.862, 0.002),
            (1.392, 0.004),
            at("return", 11, 1.090, 0.006),
        ),
        (
            gradient | {"alpha": 0.1, "baseline": True},
            (5.507, 0.004),
            (0.848, 0.003),
            (5.362, 0.004),
        ),
        (
            gradient | {"alpha": 0.4, "baseline": True},
            (5.444, 0.004),
            (0.722, 0.003),
            (5.386, 0.004),
        ),
        (
            gradient | {"alpha": 0.1, "baseline": False},
            (5.217, 0.005),
            (0.497, 0.004),
            (5.091, 0.005),
        ),
        (
            gradient | {"alpha": 0.4, "baseline": False},
            (4.802, 0.006),
            (0.276, 0.003),
            (4.748, 0.005),
        ),
    ]:
        yield Case(
            {"problem": "bandit", "episodes": 1000, "seeds": 2000, **settings},
            20_000,
            ["optimal_return", "regret", "optimal_share", "return"],
            [
                Reference("mean of the last arm", last_arm, *reward),
                at("optimal_share", 1000, *optimal),
                measure("average_return", *overall),
                *spike,
            ],
        )


def blackjack() -> Iterator[Case]:
    for sampling, errors in {
        "ordinary": [(10.1, 0.6), (1.05, 0.03), (0.101, 0.002), (0.01008, 14e-5), (102e-5, 1e-5)],
        "weighted": [
            (0.198, 0.004),
            (0.516, 0.005),
            (0.089, 0.001),
            (946e-5, 13e-5),
            (96e-5, 1e-5),
        ],
    }.items():
        study = {"problem": "blackjack", "set": {"start": "soft 13 v 2"}, "policy": "stick-on-20"}
        study |= {"algo": "off-policy-mc-evaluation", "sampling": sampling, "behaviour_epsilon": 1}
        references = [at("squared_error", 10**n, *error) for n, error in enumerate(errors)]
        study |= {"episodes": 10_000, "seeds": 1000}
        yield Case(study, 10_000, ["squared_error"], references)


def walks() -> Iterator[Case]:
    walk = {"problem": "random-walk", "policy": "random", "seeds": 1000}
    td, mc = {"algo": "td-evaluation"}, {"algo": "mc-evaluation", "visits": "every"}
    for method, alpha, *errors in [
        (td, 0.05, 0.1098, 0.0533, 0.0354),
        (td, 0.1, 0.0566, 0.0503, 0.0554),
        (td, 0.15, 0.0577, 0.0686, 0.0702),
        (mc, 0.01, 0.1826, 0.1443, 0.0968),
        (mc, 0.02, 0.1536, 0.1109, 0.0817),
        (mc, 0.03, 0.1389, 0.1049, 0.0937),
        (mc, 0.04, 0.1336, 0.1107, 0.1075),
    ]:
        references = [at("error", n, e, 0.0006) for n, e in zip((25, 50, 100), errors, strict=True)]
        yield Case(walk | method | {"alpha": alpha, "episodes": 100}, 10_000, ["error"], references)
    walk |= {"algo": "n-step-td", "set": {"states": 19, "left_reward": -1}, "episodes": 10}
    for n, best_alpha, there, at_four_tenths in [
        (1, 0.81, 0.3457, 0.4124),
        (2, 0.58, 0.2778, 0.3116),
        (4, 0.38, 0.2643, 0.2650),
        (8, 0.23, 0.2769, 0.3177),
        (16, 0.14, 0.3122, 0.4183),
        (32, 0.08, 0.3619, 0.5350),
        (64, 0.05, 0.4162, 0.6412),
        (128, 0.03, 0.4602, 0.7011),
        (256, 0.02, 0.4836, 0.7172),
        (512, 0.02, 0.4884, 0.7188),
    ]:
        for alpha, error in ((best_alpha, there), (0.4, at_four_tenths)):
            references = [measure("mean_error", error, 0.0012)]
            yield Case(walk | {"n": n, "alpha": alpha}, 5000, ["mean_error"], references)


def windy() -> Iterator[Case]:
    study = {"problem": "windy", "algo": "sarsa", "alpha": 0.5, "epsilon": 0.1, "initial_q": 0}
    references = [
        Reference("episodes by step 8000", lambda run: by_step(run, "round", 8000), 160, 0.3),
        Reference("late steps", lambda run: run.curve["steps"][401:].mean(), 20.39, 0.05),
    ]
    yield Case(study | {"episodes": 500, "seeds": 500}, 1000, ["steps", "total_steps"], references)


def bias() -> Iterator[Case]:
    study = {"problem": "max-bias", "alpha": 0.1, "epsilon": 0.1, "state": "A", "action": "left"}
    for algo, shares in {
        "q-learning": (0.501, 0.873, 0.933, 0.821, 0.459, 0.118),
        "double-q": (0.504, 0.450, 0.236, 0.142, 0.093, 0.068),
    }.items():
        points = zip((1, 10, 25, 50, 100, 300), shares, strict=True)
        references = [at("action_share", *point, 0.003) for point in points]
        study |= {"algo": algo, "episodes": 300, "seeds": 10_000}
        yield Case(dict(study), 40_000, ["action_share"], references)


MAZE = {"gamma": 0.95, "epsilon": 0.1, "initial_q": 0}


def dyna() -> Iterator[Case]:
    study = MAZE | {"problem": "dyna-maze", "algo": "dyna-q", "alpha": 0.1, "episodes": 50}
    for planning, steps in {
        0: [(685, 19), (508, 14), (259, 7), (132, 3), (25.2, 0.5), (17.7, 0.1)],
        5: [(151, 2), (61.5, 1.2), (23.3, 0.4), (17.1, 0.1), (16.9, 0.1), (16.9, 0.1)],
        50: [(39.2, 0.3), (17.8, 0.1), (17.2, 0.1), (17.1, 0.1), (17.0, 0.1), (16.8, 0.1)],
    }.items():
        points = zip((2, 3, 5, 10, 25, 50), steps, strict=True)
        references = [at("steps", episode, *each) for episode, each in points]
        yield Case(study | {"planning_steps": planning, "seeds": 500}, 1000, ["steps"], references)


def changing_mazes() -> Iterator[Case]:
    def goals(after: int, until: int) -> Reader:
        return lambda run: by_step(run, "total_return", until) - by_step(run, "total_return", after)

    blocking = {"problem": "blocking-maze", "planning_steps": 10, "kappa": 1e-4}, 1000, 3000
    shortcut = {"problem": "shortcut-maze", "planning_steps": 50, "kappa": 1e-3}, 3000, 6000
    for (maze, change, end), algo, early, in_all, late in [
        (blocking, "dyna-q", (42.0, 1.1), (75.0, 1.8), (21.8, 1.1)),
        (blocking, "dyna-q-plus", (60.6, 0.5), (134.3, 0.6), (52.6, 0.2)),
        (shortcut, "dyna-q", (122.5, 1.4), (287.1, 1.3), (55.1, 0.1)),
        (shortcut, "dyna-q-plus", (136.1, 0.2), (363.9, 0.4), (80.7, 0.1)),
    ]:
        own = {key: maze[key] for key in maze if key != "kappa" or algo == "dyna-q-plus"}
        yield Case(
            MAZE | own | {"algo": algo, "alpha": 1, "steps": end, "episodes": 1000, "seeds": 200},
            500,
            ["total_return", "total_steps"],
            [
                Reference("goals by the change", goals(0, change), *early),
                Reference("goals in all", goals(0, end), *in_all),
                Reference("goals in the last 1,000 steps", goals(end - 1000, end), *late),
            ],
        )


def sweeping() -> Iterator[Case]:
    """A run that is never solved counts as it stands at its end."""

    def updates(run: JobResult) -> float:
        return float(run.summary["updates_to_solve"] or run.summary["total_updates"])

    def moves(run: JobResult) -> float:
        return float(run.summary["moves_to_solve"] or run.summary["steps"])

    study = MAZE | {"problem": "dyna-maze", "alpha": 0.5, "planning_steps": 5, "seeds": 60}
    dyna_q = {"algo": "dyna-q", "episodes": 100}
    prioritized = {"algo": "prioritized-sweeping", "theta": 1e-4, "episodes": 1000}
    for method, scale, made, moved in [
        (dyna_q, 1, (7405, 344), (1234, 57)),
        (dyna_q, 2, (34_551, 1915), (5758, 319)),
        (dyna_q, 3, (76_493, 2191), (12_749, 365)),
        (prioritized, 1, (1089, 87), (1170, 106)),
        (prioritized, 2, (10_277, 740), (6075, 531)),
        (prioritized, 3, (26_793, 1356), (17_132, 2511)),
    ]:
        references = [Reference("updates", updates, *made), Reference("moves", moves, *moved)]
        recorded = ["updates_to_solve", "moves_to_solve", "total_updates"]
        yield Case(study | method | {"set": {"scale": scale}}, 200, recorded, references)


def easy21() -> Iterator[Case]:
    study = {"problem": "easy21", "algo": "mc-evaluation", "policy": "optimal", "seeds": 10}
    yield Case(study | {"episodes": 10**6}, 20, [], [measure("average_return", 0.0633, 0.0002)])


LONG_WALK = {"problem": "random-walk", "set": {"states": 1000, "jump": 100, "left_reward": -1}}


def groups() -> Iterator[Case]:
    def group(number: int, mean: float, error: float) -> Reference:
        return Reference(f"group {number}", lambda r: r.maps[END].values[100 * number], mean, error)

    means = (-0.823, -0.652, -0.468, -0.282, -0.089, 0.088, 0.277, 0.462, 0.648, 0.822)
    errors = (0.001, 0.002, 0.002, 0.003, 0.004, 0.003, 0.003, 0.002, 0.002, 0.001)
    study = {"algo": "mc-evaluation", "visits": "every", "alpha": 2e-5, "episodes": 100_000}
    references = [*map(group, range(1, 11), means, errors)]
    yield Case(LONG_WALK | study | {"seeds": 10}, 30, [], references, reads_values=True)
    lstd = [(100, 0.141, 0.002), (1000, 0.1201, 0.0007), (10_000, 0.1169, 0.0002)]
    study = {"algo": "lstd", "ridge": 0.01, "episodes": 10_000, "seeds": 30}
    yield Case(LONG_WALK | study, 400, ["value_error"], [at("value_error", *each) for each in lstd])
    study = {"algo": "n-step-td", "groups": 20, "episodes": 10, "seeds": 300}
    for n, best_alpha, there, at_four_tenths in [
        (1, 0.8, 0.3523, 0.4146),
        (2, 0.62, 0.3044, 0.3364),
        (4, 0.4, 0.2880, 0.2880),
        (8, 0.24, 0.2979, 0.3291),
        (16, 0.14, 0.3306, 0.4259),
    ]:
        for alpha, error in {best_alpha: there, 0.4: at_four_tenths}.items():
            settings = LONG_WALK | study | {"n": n, "alpha": alpha}
            yield Case(settings, 5000, ["mean_error"], [measure("mean_error", error, 0.0008)])


def other_features() -> Iterator[Case]:
    study = LONG_WALK | {"algo": "mc-evaluation", "visits": "every", "episodes": 5000, "seeds": 20}
    powers = {"features": "polynomial", "alpha": 1e-4}
    cosines, tiles = {"features": "fourier", "alpha": 5e-5}, {"features": "tiles", "tiles": 5}
    for settings, early, late in [
        (powers | {"order": 5}, (0.197, 0.002), (0.121, 0.003)),
        (powers | {"order": 10}, (0.206, 0.003), (0.122, 0.003)),
        (powers | {"order": 20}, (0.213, 0.002), (0.119, 0.004)),
        (cosines | {"order": 5}, (0.144, 0.001), (0.051, 0.003)),
        (cosines | {"order": 10}, (0.147, 0.002), (0.058, 0.003)),
        (cosines | {"order": 20}, (0.142, 0.001), (0.061, 0.003)),
        (tiles | {"tilings": 1, "alpha": 1e-4}, (0.185, 0.001), (0.114, 0.001)),
        (tiles | {"tilings": 50, "alpha": 2e-6}, (0.180, 0.001), (0.069, 0.001)),
    ]:
        references = [at("value_error", 1000, *early), at("value_error", 5000, *late)]
        yield Case(study | settings, 100, ["value_error"], references)


def traces() -> Iterator[Case]:
    study = {"problem": "random-walk", "set": {"states": 19, "left_reward": -1}, "seeds": 1000}
    study |= {"algo": "td-lambda", "episodes": 10}
    for kind, alphas, errors in [
        ("accumulating", (0.82, 0.7, 0.32, 0.2, 0.4), (0.3452, 0.2733, 0.2619, 0.2902, 0.3973)),
        ("true-online", (0.82, 0.72, 0.4, 0.26, 0.4), (0.3452, 0.2733, 0.2547, 0.2763, 0.2916)),
    ]:
        for lambda_, alpha, error in zip((0, 0.4, 0.8, 0.9, 0.9), alphas, errors, strict=True):
            settings = study | {"traces": kind, "lambda": lambda_, "alpha": alpha}
            yield Case(settings, 4000, ["mean_error"], [measure("mean_error", error, 0.0011)])


def mountain_car() -> Iterator[Case]:
    study = {"problem": "mountain-car", "epsilon": 0, "gamma": 1, "initial_q": 0, "seeds": 30}
    spans = ((1, 1), (1, 50), (91, 100), (401, 500))
    for n, alpha, runs, *steps in [
        (1, "0.1/8", 100, (3351, 117), (566.8, 0.9), (208.3, 1.0), (136.8, 0.4)),
        (1, "0.2/8", 100, (2290, 86), (406.2, 0.6), (173.1, 0.9), (127.8, 0.6)),
        (1, "0.5/8", 100, (1591, 57), (283.6, 0.5), (141.8, 0.8), (118.8, 0.4)),
        (8, "0.3/8", 500, (1384, 29), (240.5, 0.8), (118.6, 0.9), (111.3, 0.4)),
    ]:
        method = {"algo": "sarsa"} if n == 1 else {"algo": "n-step-sarsa", "n": n}
        references = [over("steps", *span, *each) for span, each in zip(spans, steps, strict=True)]
        yield Case(study | method | {"alpha": alpha, "episodes": 500}, runs, ["steps"], references)
    study |= {"algo": "sarsa-lambda", "episodes": 50, "set": {"time_limit": 5000}}
    for kind, lambda_, in_50, in_20 in [
        ("replacing", 0, (283.9, 235.9, 230.3, 0.2), (427.0, 340.8, 324.3, 0.6)),
        ("replacing", 0.68, (250.3, 210.6, 204.3, 0.3), (394.9, 307.6, 285.8, 0.6)),
        ("replacing", 0.9, (212.6, 186.1, 187.7, 0.5), (340.0, 275.2, 262.5, 0.8)),
        ("replacing", 0.96, (194.5, 178.8, 183.1, 0.8), (300.0, 254.4, 248.9, 1.2)),
        ("true-online", 0.9, (187.7, 179.5, 184.5, 0.7), (284.5, 259.9, 262.6, 1.1)),
    ]:
        for place, alpha in enumerate(("0.5/8", "1/8", "1.5/8")):
            references = [
                over("steps", 1, last, means[place], means[-1])
                for last, means in ((50, in_50), (20, in_20))
            ]
            settings = {"traces": kind, "lambda": lambda_, "alpha": alpha}
            yield Case(study | settings, 500, ["steps"], references)
    settings = {"traces": "accumulating", "lambda": 0.9, "alpha": "0.2/8"}
    yield Case(study | settings, 500, ["steps"], [over("steps", 1, 20, 387.0, 1.3)])
    settings |= {"alpha": "1/8", "episodes": 20}
    yield Case(study | settings, 100, [], [measure("diverged", 1, 0)])
    settings = {"algo": "n-step-sarsa", "n": 4, "alpha": "0.75/8"}
    yield Case(study | settings, 500, ["steps"], [over("steps", 1, 50, 223.2, 0.4)])


def fewest_moves(position: float) -> int:
    """Returns the mountain car's shortest way, among plans of full throttle and two reversals."""
    car = engine.load("mountain-car", bins=1).simulator()
    return call(_search_plans, car, position, np.random.default_rng(0))


@kernel
def _search_plans(car: MountainCar, position: float, rng: Generator) -> int:
    """The last stretch of a plan goes right, so the one before goes left. Either may be empty."""
    fewest, now = 120, car.observation
    now[0], now[1] = position, 0.0
    for right in range(fewest):
        after_right = now[0], now[1]
        for left in range(fewest - right):
            after_left = now[0], now[1]
            for moves in range(right + left + 1, fewest):
                if car.step(2, rng)[2]:
                    fewest = moves
                    break
            now[0], now[1] = after_left
            car.step(0, rng)
        now[0], now[1] = after_right
        car.step(2, rng)
    return fewest


def best_car_holds() -> bool:
    ours = np.mean([fewest_moves(-0.6 + (n + 0.5) / 5000) for n in range(1000)])
    return _verdict("the mountain car's fewest moves, over even starts", float(ours), 97.66, 0.01)


def access_control() -> Iterator[Case]:
    def late_reward(run: JobResult) -> float:
        at_half, at_end = (by_step(run, "total_return", step) for step in (10**6, 2 * 10**6))
        return (at_end - at_half) / 10**6

    engine.register(queue_tiles)
    study = {"problem": "access-control", "algo": "differential-sarsa", "seeds": 20}
    study |= {"beta": 0.01, "epsilon": 0.1, "initial_q": 0, "episodes": 2000}
    study |= {"exploring_starts": False}
    for settings, runs, earned, evaluated in [
        ({"alpha": 0.01}, 100, (2.6395, 0.0003), (2.7394, 0.0006)),
        ({"alpha": "0.01/8", "features": "queue-tiles"}, 40, (2.6395, 0.0005), (2.7407, 0.0008)),
    ]:
        references = [
            Reference("earned in the second million", late_reward, *earned),
            measure("average_reward", *evaluated),
        ]
        recorded = ["total_return", "total_steps", "average_reward"]
        yield Case(study | settings, runs, recorded, references)


def queue_tiles(state: str) -> dict[tuple[str, int, int], float]:
    """Eight tilings of the free servers, for each offer."""
    _, offer, _, free = state.split()
    return {(offer, k, int(0.8 * int(free) + k / 8)): 1.0 for k in range(8)}


def baird() -> Iterator[Case]:
    study = {"problem": "baird", "set": {"time_limit": 1000}, "episodes": 1, "seeds": 2000}
    above = Reference("runs above 200", lambda run: run.summary["value_error"] > 200, 1, 0)
    tdc = [measure("value_error", 1.9375, 0.0001), measure("projected_error", 0.0813, 0.0004)]
    for settings, references in [
        ({"algo": "off-policy-td", "alpha": 0.01}, [measure("value_error", 577.5, 1.2), above]),
        ({"algo": "tdc", "alpha": 0.005, "beta": 0.05}, tdc),
    ]:
        yield Case(study | settings, 10_000, ["value_error", "projected_error"], references)


class _ClippedActor(policy_gradient.SoftmaxActor):
    @kernel
    def refresh_row(self, agent: Agent, state: int, t: int) -> None:
        self.features.refresh_row(self.preferences, agent.actions, state, t)
        probs = agent.policies.target
        softmax(agent, self.preferences.values, state, 1.0, probs)
        for pair in range(agent.actions.first_pair[state], agent.actions.first_pair[state + 1]):
            probs[pair] = min(max(probs[pair], 0.05), 0.95)


def corridor() -> Iterator[Case]:
    study = {"problem": "short-corridor", "algo": "reinforce", "episodes": 1000, "seeds": 300}
    plain, both = {"baseline": False}, {"alpha": 2**-9, "baseline_alpha": 2**-6}
    critic = both | {"algo": "actor-critic", "critic": "table"}
    for settings, runs, late, *clipped in [
        (plain | {"alpha": 2**-12}, 3000, (-46, 3), (-36.25, 0.13), (-12.10, 0.06)),
        (plain | {"alpha": 2**-13}, 3000, (-14.5, 0.8), (-47.53, 0.12), (-12.46, 0.03)),
        (plain | {"alpha": 2**-14}, 3000, (-14.92, 0.03), (-59.36, 0.10), (-14.87, 0.02)),
        (both | {"baseline": True}, 3000, (-13.0, 0.6), (-19.81, 0.07), (-12.05, 0.02)),
        (critic, 3000, (-11.70, 0.02), (-32.87, 0.04), (-11.74, 0.02)),
        (
            critic | {"critic": "features", "seeds": 30},
            300,
            (-646, 2),
            (-26.22, 0.09),
            (-44.3, 0.2),
        ),
    ]:
        yield Case(study | settings, runs, ["return"], [over("return", 901, 1000, *late)])
        references = [over("return", 1, 100, *clipped[0]), over("return", 901, 1000, *clipped[1])]
        yield Case(study | settings, runs, ["return"], references, clipped=True)


def coarse_coding() -> Iterator[Case]:
    study = {"problem": "easy21", "algo": "sarsa-lambda", "features": "coarse", "seeds": 200}
    study |= {"traces": "accumulating", "epsilon": 0.05, "alpha": 0.01}
    for episodes, runs, lambda_, mse, earned in [
        (1000, 1000, 0, (0.0776, 0.0002), (0.0368, 0.0008)),
        (1000, 1000, 0.5, (0.0772, 0.0002), (0.0375, 0.0007)),
        (1000, 1000, 1, (0.0820, 0.0003), (0.0381, 0.0006)),
        (10_000, 300, 0, (0.0578, 0.0004), (0.0494, 0.0006)),
        (10_000, 300, 0.5, (0.0571, 0.0004), (0.0487, 0.0006)),
        (10_000, 300, 1, (0.0659, 0.0005), (0.0486, 0.0005)),
    ]:
        references = [measure("mse", *mse), measure("policy_return", *earned)]
        settings = study | {"episodes": episodes, "lambda": lambda_}
        yield Case(settings, runs, ["mse", "policy_return"], references)


SECTIONS = (
    *(bandits, blackjack, walks, windy, bias, dyna, changing_mazes, sweeping, easy21),
    *(groups, other_features, traces, mountain_car, access_control, baird, corridor, coarse_coding),
)


def holds(case: Case) -> Iterator[bool]:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "study.toml")).write_text(tomli_w.dumps(case.study), "utf-8")
        jobs = read_study(path).jobs
    wanted = Wanted(frozenset(case.recorded), frozenset(case.recorded))
    moments = frozenset([END] if case.reads_values else [])
    jobs = tuple(job._replace(wanted=wanted, moments=moments) for job in jobs)
    with (
        patch.object(policy_gradient, "SoftmaxActor", _ClippedActor)
        if case.clipped
        else nullcontext()
    ):
        runs = list(finished_runs(jobs, workers=1))
    print(case.study, *(["clipped"] if case.clipped else []))
    if failures := {run.failure for run in runs if run.failure}:
        print("  FAILS ", *failures)
        yield False
        return
    for name, read, mean, error in case.references:
        allowed = 4 * error * (1 + case.runs / len(runs)) ** 0.5
        yield _verdict(name, float(np.mean([*map(read, runs)])), mean, allowed)


def _verdict(name: str, ours: float, expected: float, allowed: float) -> bool:
    near = bool(abs(ours - expected) <= allowed)
    print(f"  {'holds' if near else 'FAILS'}  {name}: {ours:.5g}, for {expected} ± {allowed:.2g}")
    return near


if __name__ == "__main__":
    chosen = [each for each in SECTIONS if each.__name__ in sys.argv or len(sys.argv) == 1]
    verdicts = [near for section in chosen for case in section() for near in holds(case)]
    if mountain_car in chosen:
        verdicts.append(best_car_holds())
    print(f"{sum(verdicts)} of {len(verdicts)} hold.")
    sys.exit(not (verdicts and all(verdicts)))
