"""From a key to its answer on the screen, at rest and while training flat out."""

from collections.abc import Iterator
from statistics import median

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
    ("step grid-easy", "dialogs", [key for opens in "?/pas" * 4 for key in (opens, ESCAPE)]),
)
TRAINING = ("blackjack", "cliff", "cartpole")


def measure() -> Iterator[Figure]:
    with own_data():
        for size in SIZES:
            for line, name, keys in AT_REST:
                with Terminal(mdp_tui(line), size) as terminal:
                    ready(terminal)
                    yield _figure(f"{line}, {name}", size, answer_times(terminal, keys, 0.15), 16)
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


def _figure(what: str, size: tuple[int, int], times: list[float], target: float) -> Figure:
    detail = f"95th percentile; median {1000 * median(times):.1f}, worst {1000 * max(times):.1f}"
    return Figure(
        f"{what}, {size[0]}×{size[1]}", percentile_95(times), "ms", detail, at_most=target
    )
