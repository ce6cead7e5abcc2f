"""Keys over a link of 30 kB/s to a real OpenSSH server, with tmux and without."""

import shutil
import subprocess
from collections.abc import Iterator
from itertools import product

from benchmarks.driving import PAUSED, SIZES, answer_times, mdp_tui, own_data, race, ready, rounds
from benchmarks.figure import Figure
from benchmarks.sshd import ABSENT, Server, serving
from benchmarks.terminal import Terminal

RATE = 30_000
"""Bytes a second."""
NOISY = "watch grid-hard --episodes 1000M --alpha 0.9"
HELD = "step grid-hard"
WAYS = ("answering", "silent", *["tmux"] * bool(shutil.which("tmux")))
"""A silent terminal never says where its cursor is."""


def measure() -> Iterator[Figure]:
    if ABSENT:
        print(f"  Skipped: {ABSENT}.")
        return
    with own_data(), serving() as server:
        for size, way in product(SIZES, WAYS):
            for what, seconds in _waits(server, size, way):
                yield Figure(f"{size[0]}×{size[1]}, {way}: {what}", seconds, "s", at_most=0.5)


def _waits(server: Server, size: tuple[int, int], way: str) -> Iterator[tuple[str, float]]:
    tmux = ["tmux", "-u", "-f", "/dev/null", "-S", str(server.folder / "tmux")] * (way == "tmux")

    def connect(line: str) -> Terminal:
        command = [*tmux, *["new-session"] * bool(tmux), *mdp_tui(line)]
        return Terminal(server.ssh(command, rate=RATE), size, answers=way != "silent")

    try:
        with connect(HELD) as terminal:
            ready(terminal)
            for _ in range(90):
                terminal.press("n")
                terminal.watch(1 / 30)
            yield "last of a held key", terminal.ask("n", lambda: rounds(terminal) == 92)
        with connect(NOISY) as terminal:
            race(terminal)
            terminal.watch(5)
            yield "slowest key, flat out", max(answer_times(terminal, "kjvkj" * 6, 0.3))
            yield "pausing", terminal.ask(" ", PAUSED)
    finally:
        if tmux:
            subprocess.run([*tmux, "kill-server"], check=False)
