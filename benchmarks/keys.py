"""From a key to its answer on the screen, at rest and while training flat out."""

from collections.abc import Iterator
from statistics import median

from benchmarks.driving import (
    SIZES,
    answer_times,
    mdp_tui,
    own_data,
    percentile_95,
    race,
    ready,
)
from benchmarks.figure import Figure
from benchmarks.terminal import Terminal

AT_REST = (
    ("step grid-easy", "cursor", "lh" * 40),
    ("step grid-easy", "a sweep", "n" * 60),
    ("step grid-hard", "next view", "v" * 60),
    ("watch blackjack", "cursor", "lh" * 40),
)
TRAINING = ("blackjack", "cliff", "cartpole")


def measure() -> Iterator[Figure]:
    with own_data():
        for size in SIZES:
            for line, name, keys in AT_REST:
                with Terminal(mdp_tui(line), size) as terminal:
                    ready(terminal)
                    yield _figure(f"{line}, {name}", size, answer_times(terminal, keys, 0.15), 16)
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
