"""From a key to its answer on the screen, at rest and while training flat out."""

import sys
from collections.abc import Iterator
from statistics import median

import numpy as np

from benchmarks.driving import (
    DOWN,
    ESCAPE,
    LEFT,
    RIGHT,
    SIZES,
    UP,
    answer_times,
    mdp_tui,
    own_data,
    percentile_95,
    race,
    ready,
    solved_for,
)
from benchmarks.figure import Figure
from benchmarks.terminal import Terminal

WALK = "watch random-walk --set states=1000 --set jump=100"
AT_REST = (
    ("step grid-easy", "cursor", "lh" * 40),
    ("step grid-easy", "a sweep", "n" * 60),
    ("step grid-hard", "next view", "v" * 60),
    ("watch blackjack", "cursor", "lh" * 40),
    ("step gambler", "cursor", "lh" * 20),
    ("step grid-hard", "a sweep and back", "nnb" * 15),
    ("step grid-hard", "zoom, action, layout and present", "zZ\tffffFF" * 5),
    ("watch cliff", "a move, and the curves", "mc" * 20),
    ("watch cliff", "driving", ["D", *[UP, DOWN] * 20]),
    (WALK, "a move", "m" * 40),
    (WALK, "cursor", [LEFT, RIGHT] * 20),
    ("watch mountain-car", "a move", "m" * 40),
    ("watch mountain-car", "cursor", [LEFT, RIGHT] * 20),
    ("watch grid-easy --features tiles", "a move", "m" * 40),
    ("watch baird", "a move", "m" * 40),
    ("watch short-corridor", "an episode", "n" * 40),
)
DIALOGS = {"?": "help", "/": "find", "p": "problems", "a": "algorithms", "s": "settings"}
EMPTY_DIALOG = """
from textual.app import App
from textual.screen import ModalScreen
from textual.widgets import Static

class Dialog(ModalScreen):
    BINDINGS = [("escape", "dismiss")]
    DEFAULT_CSS = "Dialog { align: center middle; Static { width: 40; border: round white; } }"

    def compose(self):
        yield Static("esc close")

class Empty(App):
    def compose(self):
        yield Static("q quit")

    def key_d(self):
        self.push_screen(Dialog())

Empty().run()
"""
SAME_CLOCK = {"TEXTUAL_FPS": "250"}
"""The app's own, so that the empty dialog waits no longer for its frame than ours do."""
TRAINING = ("blackjack", "cliff", "cartpole")


def measure() -> Iterator[Figure]:
    with own_data():
        for size in SIZES:
            for line, name, keys in AT_REST:
                with Terminal(mdp_tui(line), size) as terminal:
                    ready(terminal)
                    yield _figure(f"{line}, {name}", size, answer_times(terminal, keys, 0.15), 16)
            yield from dialog_figures(size)
            with Terminal(mdp_tui("step grid-hard"), size) as terminal:
                ready(terminal)
                terminal.ask("G", "Converged")
                terminal.ask("o", "esc done")
                terminal.settle(1)
                times = answer_times(terminal, ([LEFT] * 5 + [RIGHT] * 5) * 4, 0.3, solved_for)
                yield _figure("step grid-hard, a turn of γ, solved again", size, times, 50)
            for problem in TRAINING:
                with Terminal(mdp_tui(f"watch {problem} --episodes 1000M"), size) as terminal:
                    race(terminal)
                    times = answer_times(terminal, "kj" * 50)
                    yield _figure(f"{problem} flat out, cursor", size, times, 50)


def dialog_figures(size: tuple[int, int], repeats: int = 9) -> Iterator[Figure]:
    """Opens and closes each dialog, taking turns with the empty one. The times are medians."""
    with (
        Terminal(mdp_tui("step grid-easy"), size) as ours,
        Terminal([sys.executable, "-c", EMPTY_DIALOG], size, SAME_CLOCK) as empty,
    ):
        ready(ours)
        empty.until("q quit")
        turns = [(empty, "d"), *((ours, key) for key in DIALOGS)]
        times = [[_open_and_close(*turn) for turn in turns] for _ in range(repeats)]
    openings, closings = 1000 * np.median(times, axis=0).T
    rows = [
        *(
            (f"opening {name}", openings[n], openings[0])
            for n, name in enumerate(DIALOGS.values(), 1)
        ),
        ("closing a dialog", closings[1:].max(), closings[0]),
    ]
    for what, own, bare in rows:
        detail = f"{own:.1f} ms against {bare:.1f} ms for an empty Textual dialog"
        yield Figure(f"{what}, {size[0]}×{size[1]}", own / bare, "×", detail, at_most=1.3)


def _open_and_close(terminal: Terminal, key: str) -> tuple[float, float]:
    terminal.settle(0.1)
    opening = terminal.ask(key, "esc c")
    terminal.settle(0.1)
    return opening, terminal.ask(ESCAPE, lambda: "esc c" not in terminal.text)


def _figure(what: str, size: tuple[int, int], times: list[float], target: float) -> Figure:
    detail = f"95th percentile; median {1000 * median(times):.1f}, worst {1000 * max(times):.1f}"
    return Figure(
        f"{what}, {size[0]}×{size[1]}", percentile_95(times), "ms", detail, at_most=target
    )
