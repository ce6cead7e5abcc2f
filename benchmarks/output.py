"""What goes to an 80×24 terminal while running, and that an idle app does nothing at all."""

from collections.abc import Iterator

from benchmarks.driving import FLAT_OUT, OPEN, RUNNING, mdp_tui, own_data
from benchmarks.figure import Figure
from benchmarks.terminal import Terminal

RUNS = (
    ("step grid-hard", " "),
    ("watch grid --set size=100 --episodes 1000M", f"{FLAT_OUT} "),
    ("watch cliff", " "),
    ("watch blackjack --episodes 1000M --alpha 0.5", f"{FLAT_OUT} "),
    ("watch grid-hard --episodes 1000M --alpha 0.9 --versus sarsa", f"{FLAT_OUT} "),
    ("watch cartpole --episodes 1000M --view rollout", f"{FLAT_OUT} "),
)
IDLE = (
    ("Home", "0"),
    ("Play", "1"),
    ("Study", "4"),
    ("Watch", "3n"),
    ("Step", "2n"),
    ("the help", "?"),
    ("the palette", "\x10"),
    ("the settings", "s"),
    ("a question", "g"),
)
SECONDS = 5


def measure() -> Iterator[Figure]:
    with own_data():
        for line, keys in RUNS:
            with Terminal(mdp_tui(line)) as terminal:
                terminal.until(" v view ")
                terminal.ask(keys, RUNNING)
                terminal.watch(1)
                sent, _ = _spent(terminal)
            yield Figure(line.partition(" --e")[0], sent / 1000, "kB/s", at_most=25)
        with Terminal(mdp_tui("step")) as terminal:
            terminal.until(OPEN)
            for name, keys in IDLE:
                terminal.press(keys)
                terminal.settle(3)
                sent, cpu = _spent(terminal)
                yield Figure(f"idle in {name}, output", sent, "B/s", at_most=0)
                yield Figure(f"idle in {name}, processor", 100 * cpu, "%", at_most=0)
                terminal.press("\x1b")
                terminal.settle()


def _spent(terminal: Terminal) -> tuple[float, float]:
    """Bytes, and seconds of processor time, in each second."""
    received, cpu = terminal.received, terminal.cpu_seconds
    terminal.watch(SECONDS)
    return (terminal.received - received) / SECONDS, (terminal.cpu_seconds - cpu) / SECONDS
