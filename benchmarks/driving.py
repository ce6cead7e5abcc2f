"""What the measures of the app do to it, and read off its screen."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from random import Random
from statistics import quantiles
from tempfile import TemporaryDirectory
from unittest.mock import patch

from benchmarks.command import MDP_TUI
from benchmarks.terminal import Terminal

FLAT_OUT = "+" * 12
SIZES = (80, 24), (140, 42)
OPEN, PAUSED, RUNNING = "─ Value", "space run", "space pause"


@contextmanager
def own_data() -> Iterator[None]:
    """Keeps the measuring away from the user's own hands and runs."""
    with TemporaryDirectory() as folder, patch.dict(os.environ, MDP_TUI_DATA=folder):
        yield


def mdp_tui(line: str) -> list[object]:
    return [MDP_TUI, *line.split()]


def ready(terminal: Terminal) -> None:
    """Step or Watch has opened, and has loaded all that running needs."""
    terminal.until(OPEN)
    terminal.ask("n", lambda: rounds(terminal) == 1)
    terminal.settle(1)


def race(terminal: Terminal) -> None:
    ready(terminal)
    terminal.ask(f"{FLAT_OUT} ", RUNNING)


def rounds(terminal: Terminal) -> int:
    found = re.search(r"· (?:sweep|episode) ([\d,]+)", terminal.row(1))
    return int(found[1].replace(",", "")) if found else -1


def cursor(terminal: Terminal) -> str:
    """The state that the inspector names."""
    found = re.search(r"─ (r\d+c\d+|\w+ \d+ v \w+|bin \d+(,\d+)+|capital \d+) ", terminal.text)
    return found[1] if found else ""


def view(terminal: Terminal) -> str:
    return terminal.row(1).partition("·")[0]


def solved_for(terminal: Terminal) -> str:
    """The top line, which has the run's γ, once the run has been made again to its end."""
    return "" if "On the way" in terminal.text else terminal.row(0)


def whole(terminal: Terminal) -> str:
    return terminal.text


LEFT, RIGHT, UP, DOWN, ESCAPE = "\x1b[D", "\x1b[C", "\x1b[A", "\x1b[B", "\x1b[27u"
READINGS: dict[str, Callable[[Terminal], object]] = {
    **dict.fromkeys("hjkl", cursor),
    **dict.fromkeys("nb", rounds),
    "v": view,
}
"""What a key changes. Any other key has answered once anything on the screen has changed."""


def answer_times(
    terminal: Terminal,
    keys: Sequence[str],
    pause: float = 0.1,
    read: Callable[[Terminal], object] | None = None,
) -> list[float]:
    """Seconds until each key shows. The pauses vary, so as to fall on every part of a frame."""
    times, random = [], Random(0)
    for key in keys:
        terminal.watch(pause * random.uniform(0.5, 1.5))
        times.append(answer_time(terminal, key, read or READINGS.get(key, whole)))
    return times


def answer_time(terminal: Terminal, key: str, read: Callable[[Terminal], object]) -> float:
    before = read(terminal)
    return terminal.ask(key, lambda: read(terminal) not in (before, ""))


def percentile_95(seconds: Sequence[float]) -> float:
    """In milliseconds."""
    return 1000 * quantiles(seconds, n=20, method="inclusive")[-1]
