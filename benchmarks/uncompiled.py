"""The time of a step in a live Gymnasium environment, as a multiple of a plain loop's."""

from collections.abc import Iterator
from itertools import product

import gymnasium

import engine
from benchmarks import by_hand
from benchmarks.figure import Figure
from benchmarks.learners import steps_a_second
from engine.files import Source
from engine.runs.spec import RunSpec

EPISODES = {"Blackjack-v1": 30_000, "CartPole-v1": 2000, "MountainCar-v0": 1000}


def measure() -> Iterator[Figure]:
    for (env, episodes), algo in product(EPISODES.items(), ("q-learning", "sarsa")):
        spec = RunSpec(Source(f"gym:{env}"), algo, settings={"episodes": str(episodes)})
        # Without a wrapper, these three would run as their compiled copies.
        in_bins = {"bins": "auto"} if env in by_hand.STATES else {}
        live = engine.load(gymnasium.Wrapper(gymnasium.make(env)), **in_bins)
        rates = [
            (steps_a_second(spec, live), by_hand.steps_a_second(env, algo, 20_000))
            for _ in range(2)
        ]
        ours, plain = map(max, zip(*rates, strict=True))
        detail = f"ours {1e6 / ours:.1f} µs; by hand {1e6 / plain:.1f} µs"
        yield Figure(f"{env} {algo}", plain / ours, "×", detail, at_most=1.3)
