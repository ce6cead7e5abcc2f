"""Steps a second in Watch, flat out on a terminal, beside the same run without a screen."""

from collections.abc import Iterator
from itertools import product

from benchmarks import command
from benchmarks.driving import FLAT_OUT, RUNNING, mdp_tui, own_data, ready
from benchmarks.figure import Figure
from benchmarks.learners import WORLDS
from benchmarks.terminal import Terminal

SECONDS = 4
"""About how long each run is made to last."""


def measure() -> Iterator[Figure]:
    with own_data():
        for (name, *_), algo in product(WORLDS, ("q-learning", "sarsa")):
            usual = command.mdp_tui("train", name, "--algo", algo).printed
            episodes = round(usual["episodes"] * SECONDS / usual["seconds"])
            line = f"{name} --algo {algo} --episodes {episodes}"
            turns = [(_headless(line), _watched(line)) for _ in range(2)]
            headless, watched = map(min, zip(*turns, strict=True))
            detail = f"{watched:.2f} s against {headless:.2f} s"
            what = f"{name.removeprefix('gym:')} {algo}"
            yield Figure(what, 100 * headless / watched, "%", detail, at_least=80)


def _headless(line: str) -> float:
    """The algorithm alone."""
    return command.mdp_tui("train", *line.split()).printed["seconds"]


def _watched(line: str) -> float:
    """All the time from the key to the last frame."""
    with Terminal(mdp_tui(f"watch {line}")) as terminal:
        ready(terminal)
        terminal.press(FLAT_OUT)
        terminal.settle()
        terminal.ask(" ", RUNNING)
        return terminal.until("Finished")
