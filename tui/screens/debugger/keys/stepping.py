"""Keys that move a run on or back, and set its speed."""

from functools import partial
from typing import TYPE_CHECKING

from engine.debugger.position import END, Position, read_position
from engine.debugger.session import Unit
from tui.actions import Action
from tui.widgets.dialogs import Question
from tui.workers.speeds import WORDS, shifted

if TYPE_CHECKING:
    from tui.screens.debugger.screen import DebuggerScreen


def running_actions(lab: "DebuggerScreen") -> list[Action]:
    runner, words = lab.runner, WORDS[lab.family]
    busy = runner.running or bool(lab.frame and lab.frame.travelling)

    over = bool(lab.frame and lab.frame.finished)

    def run() -> None:
        if over and runner.idle:
            lab.tell("The run is over. Press r to start it again, or b to go back.")
        else:
            runner.play()

    def step(unit: Unit, number: int) -> None:
        lab.unit = unit
        runner.step(unit, number)

    def go_to(position: Position) -> None:
        lab.unit = "round"
        runner.do(lambda session: session.go_to(position))

    def ask_where() -> None:
        hint = f"The number of {words['round']}s to have done, or end."
        lab.ask(Question(f"Go to {words['round']}", hint, read_position), go_to)

    def shift(by: int) -> None:
        snapshot = lab.frame and lab.run_view.snapshot
        done = (snapshot.ticks, snapshot.rounds) if snapshot else (0, 0)
        runner.speed = shifted(runner.speed, by, lab.family, *done)
        if not runner.running:
            lab.tell(f"Speed: {runner.speed.name(lab.family)}. Space runs.")

    return [
        Action("space", "pause", "Pause.", runner.pause, 0)
        if busy
        else Action("space", "run", "Run, or pause.", run, 6 * over),
        Action(
            "n",
            "step",
            f"Step on by one {words['round']}.",
            partial(step, "round", 1),
            1 + 3 * busy + 5 * over,
        ),
        Action(
            "m",
            words["tick"],
            f"Step on by one {words['tick']}, and open it.",
            partial(step, "tick", 1),
            4 + 3 * over,
        ),
        Action(
            "b",
            "back",
            f"Step back by one {words['round']} or, after m, one {words['tick']}.",
            lambda: step(lab.unit, -1),
            1 + 3 * busy,
        ),
        Action(
            "plus equals_sign",
            "faster",
            "Run faster, up to flat out.",
            partial(shift, 1),
            6 - 5 * busy,
        ),
        Action(
            "minus",
            "slower",
            f"Run slower, down to single {words['tick']}s.",
            partial(shift, -1),
            7 - 6 * busy,
        ),
        Action("r", "reset", "Go back to the start.", partial(go_to, Position()), 6),
        Action("g", "go to", f"Jump back or on to any {words['round']}.", ask_where, 7),
        Action("G end", "finish", "Jump to the end of the run.", partial(go_to, END)),
    ]
