"""Whole commands, in units of u: the time of `python -c "import numpy"` on the same machine."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import repeat

import numpy as np

import engine
from benchmarks import models
from benchmarks.command import mdp_tui, numpy_seconds
from benchmarks.figure import Figure
from engine.compiled import compiling_at_once


def measure() -> Iterator[Figure]:
    unit = numpy_seconds()
    yield Figure("u", unit, "s")

    def timed(what: str, arguments: list[str], target: float | None, first: bool = False) -> Figure:
        """Takes the best of three. A first run ever starts with an empty cache of kernels."""
        times = []
        for _ in range(3):
            with TemporaryDirectory() as empty:
                variables = {"XDG_CACHE_HOME": empty} if first else {}
                words = [word.replace("OUT", f"{empty}/out") for word in arguments]
                times.append(mdp_tui(*words, environment=variables).seconds)
        return Figure(what, min(times) / unit, "u", f"{min(times):.3g} s", at_most=target)

    for name in ("grid-easy", "blackjack", "gambler"):
        yield timed(f"solve {name}, the first ever", ["solve", name], 6, first=True)
        for algo in ("vi", "pi"):
            words = ["solve", name, "--algo", algo]
            yield timed(f"solve {name} by {algo}, the first ever", words, 8, first=True)
    for name in ("cliff", "blackjack", "mountain-car"):
        yield timed(f"train {name}, the first ever", ["train", name], 40, first=True)
    yield timed("train blackjack", ["train", "blackjack"], None)
    fair_gambler = ["solve", "gambler", "--set", "goal=1024", "--set", "p=0.5"]
    yield timed("solve a fair gambler to 1,024", fair_gambler, 20)
    for states in (3000, 10_000):
        river = ["solve", "river-swim", "--set", f"states={states}"]
        yield timed(f"solve a river of {states:,}", river, 20)
    growth = _river_seconds(10_000) / _river_seconds(1000)
    yield Figure("A river ten times as long, solved and evaluated", growth, "×", at_most=10)
    for name in ("Blackjack-v1", "CartPole-v1", "MountainCar-v0"):
        yield timed(f"train gym:{name}", ["train", f"gym:{name}"], 20)
    with TemporaryDirectory() as folder:
        lake = models.write_lake(Path(folder, "lake.txt"), 120)
        yield timed("solve a random 120×120 lake", ["solve", str(lake)], 20)
        manual = (Path(__file__).parents[1] / "docs" / "check.md").read_text("utf-8")
        program = manual.split("```python")[1].partition("```")[0]
        right = program.replace("Q[s2].max()", "Q[s2].max() * (not terminated)")
        (agent := Path(folder, "agent.py")).write_text(right)
        yield timed("check the manual's Q-learning", ["check", str(agent)], None, first=True)
        table = _write_table(Path(folder, "table.csv"))
        yield timed("solve a random CSV table of 20,000 states", ["solve", str(table)], 20)


def _river_seconds(states: int) -> float:
    def report() -> object:
        return engine.solve(engine.load("river-swim", states=states)).summary

    with compiling_at_once():
        return min(repeat(report, number=1, repeat=5))


def _write_table(path: Path) -> Path:
    model = models.random_problem(20_000, 4, 3).model
    pairs = model.outcome_pairs()
    states, actions = model.choices.state_of_pair()[pairs], model.choices.action[pairs]
    rows = np.column_stack([states, actions, model.next_state, model.probability, model.reward])
    header = "state,action,next_state,probability,reward"
    np.savetxt(path, rows, "%.12g", ",", header=header, comments="")
    return path
