"""From launch to the first frame, beside an empty Textual app, and keys while it compiles."""

import sys
from collections.abc import Iterator
from functools import partial
from itertools import cycle
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.driving import OPEN, mdp_tui, own_data, percentile_95
from benchmarks.figure import Figure
from benchmarks.terminal import Terminal

EMPTY = """
from textual.app import App
from textual.widgets import Static

class Empty(App):
    def compose(self):
        yield Static("q quit")

Empty().run()
"""
LINES = ("", "play", "step", "watch")
REPEATS = 9


def measure() -> Iterator[Figure]:
    with own_data(), TemporaryDirectory() as cache:
        first_ever = {"XDG_CACHE_HOME": cache}
        launches = {f"mdp-tui {line}".strip(): (mdp_tui(line), {}) for line in LINES}
        launches["mdp-tui watch, first ever"] = mdp_tui("watch"), first_ever
        # Taking turns spreads the machine's moods evenly.
        turns = [([sys.executable, "-c", EMPTY], {}), *launches.values()]
        times = [[_seconds(*turn, "q quit") for turn in turns] for _ in range(REPEATS)]
        empty, *ours = map(median, zip(*times, strict=True))
        for what, seconds in zip(launches, ours, strict=True):
            detail = f"{seconds:.2f} s against {empty:.2f} s"
            yield Figure(what, seconds / empty, "×", detail, at_most=1.5)
        warm = min(_seconds(mdp_tui("watch"), {}, OPEN) for _ in range(3))
        yield Figure("mdp-tui watch, until its map", warm, "s")
        yield _while_compiling(first_ever)


def _seconds(command: list[object], variables: dict[str, str], shown: str) -> float:
    with Terminal(command, variables=variables) as terminal:
        return terminal.until(shown)


def _shows(terminal: Terminal, answer: str) -> bool:
    return answer in terminal.text or OPEN in terminal.text


def _while_compiling(variables: dict[str, str]) -> Figure:
    times = []
    with Terminal(mdp_tui("watch"), variables=variables) as terminal:
        terminal.until("compiles")
        keys = cycle((("+", "Space runs"), ("r", "compiles")))
        while OPEN not in terminal.text:
            key, answer = next(keys)
            times.append(terminal.ask(key, partial(_shows, terminal, answer)))
            terminal.watch(0.2)
    detail = f"95th percentile of {len(times)}; median {1000 * median(times):.0f}"
    return Figure("a key while it compiles", percentile_95(times), "ms", detail, at_most=500)
