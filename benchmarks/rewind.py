"""The slowest step back in a default run, on every built-in problem."""

from collections.abc import Iterator
from time import perf_counter

from benchmarks.figure import Figure
from engine import catalog
from engine.files import Source
from engine.runs.keyframes import BUDGET
from engine.runs.run import Run
from engine.runs.spec import RunSpec

ALGORITHMS = ("vi", "pi", "fastest", "q-learning", "dyna-q", "mc-control")
"""The usual ones, and those that do the most work in one tick."""
PLACES = 8


def measure() -> Iterator[Figure]:
    for name in catalog.PROBLEMS:
        seconds, algo = max((_slowest(name, algo), algo) for algo in ALGORITHMS)
        yield Figure(name, seconds * 1000, "ms", f"with {algo}", at_most=100)


def _slowest(name: str, algo: str) -> float:
    """Stepping back from a keyframe replays all the way from the one before, so try the widest."""
    run = Run(RunSpec(Source(name), algo), keyframe_budget=BUDGET)
    run.finish()
    times = []
    for ticks in _after_widest_gaps(run):
        run.seek(ticks)
        began = perf_counter()
        run.seek(ticks - 1)
        run.snapshot()
        times.append(perf_counter() - began)
    return max(times)


def _after_widest_gaps(run: Run) -> list[int]:
    gaps, ticks = {}, run.process.ticks
    while ticks and (keyframe := run.keyframes.latest(ticks - 1, run.process.rounds)):
        gaps[ticks], ticks = ticks - keyframe.ticks, keyframe.ticks
    return sorted(gaps, key=gaps.__getitem__)[-PLACES:]
