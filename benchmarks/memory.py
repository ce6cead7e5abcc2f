"""The peak memory of a long run with history on, beside that of one a tenth as long."""

import sys
from collections.abc import Iterator

from benchmarks.command import cost_of
from benchmarks.figure import Figure
from engine.files import Source
from engine.runs.keyframes import BUDGET
from engine.runs.run import Run
from engine.runs.spec import RunSpec


def measure() -> Iterator[Figure]:
    # The first run compiles, which takes more memory than learning does.
    _, short, long = (cost_of(sys.executable, "-m", __name__, n) for n in ("1", "10M", "100M"))
    detail = f"{long.gigabytes * 1000:.0f} MB against {short.gigabytes * 1000:.0f} MB"
    ratio = long.gigabytes / short.gigabytes
    yield Figure("100 million blackjack episodes against 10", ratio, "×", detail, at_most=1.2)


if __name__ == "__main__":
    spec = RunSpec(Source("blackjack"), "q-learning", settings={"episodes": sys.argv[1]})
    run = Run(spec, keyframe_budget=BUDGET, errors=True)
    run.finish(Run.snapshot)
    print(run.keyframes.size)
