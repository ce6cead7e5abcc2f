"""Steps a second of a whole default run, beside bettermdptools and a plain Gymnasium loop."""

from collections.abc import Iterator
from itertools import product
from time import thread_time

from benchmarks import by_hand
from benchmarks.figure import Figure
from benchmarks.peers import ask
from engine.files import Source
from engine.problem import Problem
from engine.runs.run import Run
from engine.runs.spec import RunSpec

WORLDS = (
    ("blackjack", "Blackjack-v1", 4000),
    ("gym:FrozenLake8x8-v1", "FrozenLake8x8-v1", 300),
    ("gym:Taxi-v4", "Taxi-v4", 60),
    ("cartpole", "CartPole-v1", 200),
)
"""Our name, Gymnasium's, and enough episodes to time the peer."""


def measure() -> Iterator[Figure]:
    for (name, env, episodes), algo in product(WORLDS, ("q-learning", "sarsa")):
        ours = max(steps_a_second(RunSpec(Source(name), algo)) for _ in range(3))
        method = algo.replace("-", "_")
        peer = ask("bettermdptools", "learn", name=env, method=method, episodes=episodes)
        plain = max(by_hand.steps_a_second(env, algo, 10_000) for _ in range(3))
        for rival, theirs, target in (("bettermdptools", peer, 750), ("a plain loop", plain, 150)):
            what = f"{name.removeprefix('gym:')} {algo}, against {rival}"
            detail = f"ours {ours:,.0f} a second; theirs {theirs:,.0f}"
            yield Figure(what, ours / theirs, "×", detail, at_least=target)


def steps_a_second(spec: RunSpec, problem: Problem | None = None) -> float:
    """Of processor time for the whole run, so that keeping the curves counts too."""
    run = Run(spec, problem=problem)
    began = thread_time()
    run.finish()
    return run.process.ticks / (thread_time() - began)
