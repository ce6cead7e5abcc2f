"""From a hang-up, a signal or q until the process has gone."""

from collections.abc import Callable, Iterator
from tempfile import TemporaryDirectory
from time import perf_counter, sleep

from benchmarks.driving import mdp_tui, own_data, race
from benchmarks.figure import Figure
from benchmarks.terminal import PATIENCE, Terminal
from tui.store.last_run import last_run

UNLIMITED = "watch blackjack --episodes 1000M"


def _quit(terminal: Terminal) -> None:
    terminal.press("q")
    terminal.end()


def _terminate(terminal: Terminal) -> None:
    terminal.process.terminate()
    terminal.end()


WAYS: dict[str, Callable[[Terminal], None]] = {
    "q": _quit,
    "SIGTERM": _terminate,
    "hang-up": Terminal.vanish,
    "terminal gone without a signal": Terminal.vanish,
    "SIGTERM with output blocked": lambda terminal: terminal.process.terminate(),
}


def measure() -> Iterator[Figure]:
    for name, leave in WAYS.items():
        with (
            own_data(),
            Terminal(mdp_tui(UNLIMITED), controlling="without" not in name) as terminal,
        ):
            race(terminal)
            terminal.watch(0.5)
            if "blocked" in name:
                terminal.block()
                sleep(3)
            seconds = _until_gone(terminal, leave)
            saved = last_run()
        detail = f"saved {saved and saved.description}"
        yield Figure(f"{name}, flat out", seconds, "s", detail, at_most=1)
    for name in ("q", "SIGTERM", "hang-up"):
        with own_data(), TemporaryDirectory() as cache:
            with Terminal(mdp_tui(UNLIMITED), variables={"XDG_CACHE_HOME": cache}) as terminal:
                terminal.until("compiles")
                terminal.watch(1.5)
                seconds = _until_gone(terminal, WAYS[name])
            yield Figure(f"{name}, while compiling", seconds, "s", at_most=1)


def _until_gone(terminal: Terminal, leave: Callable[[Terminal], None]) -> float:
    began = perf_counter()
    leave(terminal)
    terminal.process.wait(PATIENCE)
    return perf_counter() - began
