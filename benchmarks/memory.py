"""The peak memory of a long run with history on, beside one a tenth as long; and a refusal."""

import math
import subprocess
import sys
from collections.abc import Iterator
from time import perf_counter

from benchmarks.command import MDP_TUI, cost_of
from benchmarks.figure import Figure
from engine.files import Source
from engine.runs.keyframes import BUDGET
from engine.runs.run import Run
from engine.runs.spec import RunSpec

RUNS = (
    ("blackjack", "q-learning", "10M", "100M"),
    ("mountain-car", "sarsa", "20k", "200k"),
    ("mountain-car", "n-step-sarsa", "10k", "100k"),
)
"""The mountain car learns with tiles, and n-step SARSA keeps its episode's moves."""
TOO_MANY = (
    "cartpole --features tiles --tiles 10000",
    "cartpole --features fourier --order 1000",
    "mountain-car --tilings 1000 --set bins=1000",
)


def measure() -> Iterator[Figure]:
    for problem, algo, fewer, more in RUNS:
        # The first run compiles, which takes more memory than learning does.
        _, short, long = (
            cost_of(sys.executable, "-m", __name__, problem, algo, n) for n in ("1", fewer, more)
        )
        detail = f"{long.gigabytes * 1000:.0f} MB against {short.gigabytes * 1000:.0f} MB"
        what = f"{problem}, {algo}: {more} episodes against {fewer}"
        yield Figure(what, long.gigabytes / short.gigabytes, "×", detail, at_most=1.2)
    yield from _refusals()


def _refusals() -> Iterator[Figure]:
    unit = min(cost_of(sys.executable, "-c", "import numpy; print(0)").seconds for _ in range(5))
    for features in TOO_MANY:
        began = perf_counter()
        ran = subprocess.run([MDP_TUI, "train", *features.split()], capture_output=True, text=True)
        is_refused = ran.returncode == 2 and "the limit is" in ran.stderr
        seconds = perf_counter() - began if is_refused else math.inf
        yield Figure(f"Refusing {features}", seconds / unit, "u", at_most=10)


if __name__ == "__main__":
    name, learner, episodes = sys.argv[1:]
    spec = RunSpec(Source(name), learner, settings={"episodes": episodes})
    run = Run(spec, keyframe_budget=BUDGET, errors=True)
    run.finish(Run.snapshot)
    print(run.keyframes.size)
