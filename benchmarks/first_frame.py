"""From the first launch ever to a frame and to a step, beside an empty Textual app's frame."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.driving import OPEN, answer_times, mdp_tui, own_data, percentile_95, race, rounds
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
STEPPED = ("step", "watch", "step grid-hard", "watch blackjack")
FIRST_STEP = "until its first step"
REPEATS = 7


def measure() -> Iterator[Figure]:
    waits: dict[str, Callable[[], float]] = {
        "empty": partial(_first_frame, [sys.executable, "-c", EMPTY]),
        **{f"mdp-tui {line}".strip(): partial(_first_frame, mdp_tui(line)) for line in LINES},
        **{f"{line}, {FIRST_STEP}": partial(_first_step, line) for line in STEPPED},
    }
    with own_data():
        # Taking turns spreads the machine's moods evenly.
        times = [[wait() for wait in waits.values()] for _ in range(REPEATS)]
        medians = dict(zip(waits, map(median, zip(*times, strict=True)), strict=True))
        empty = medians.pop("empty")
        for what, seconds in medians.items():
            detail = f"{seconds:.2f} s against {empty:.2f} s"
            yield Figure(what, seconds / empty, "×", detail, at_most=3 if "," in what else 1.5)
        yield _while_compiling()


@contextmanager
def _first_ever(command: list[object]) -> Iterator[Terminal]:
    """Launches with an empty cache of kernels."""
    with (
        TemporaryDirectory(ignore_cleanup_errors=True) as cache,
        Terminal(command, variables={"XDG_CACHE_HOME": cache}) as terminal,
    ):
        yield terminal


def _first_frame(command: list[object]) -> float:
    with _first_ever(command) as terminal:
        return terminal.until("q quit")


def _first_step(line: str) -> float:
    with _first_ever(mdp_tui(line)) as terminal:
        return terminal.until(OPEN) + terminal.ask("n", lambda: rounds(terminal) == 1)


def _while_compiling() -> Figure:
    with _first_ever(mdp_tui("watch grid-hard")) as terminal:
        race(terminal)
        times = answer_times(terminal, "lh" * 10)
    detail = f"95th percentile of {len(times)}; median {1000 * median(times):.0f}"
    return Figure("a key while it compiles", percentile_95(times), "ms", detail, at_most=500)
