"""Keys that move a run on or back, and set its speed."""

from dataclasses import dataclass
from functools import partial

from engine.algorithm import UNITS
from engine.debugger.position import END, Position, read_position
from tui.actions import Action
from tui.screens.debugger.feature import Feature
from tui.screens.debugger.live_run import LiveRun
from tui.screens.host import Host
from tui.widgets.dialogs import Question
from tui.workers.speeds import shifted


@dataclass
class Stepping(Feature):
    host: Host
    run: LiveRun

    group = "Run"
    # The runner queues orders, so these keys work before the run has opened.
    needs_frame = False

    def actions(self) -> list[Action]:
        run, frame = self.run, self.run.frame
        tick, round_ = UNITS[run.family].tick, UNITS[run.family].round
        busy = run.runner.running or bool(frame and frame.travelling)
        finished = bool(frame and frame.finished)
        if busy:
            space = Action("space", "pause", "Pause.", run.runner.pause, 0)
        else:
            space = Action("space", "run", "Run, or pause.", self._play, None if finished else 0)
        # The footer favours the speed keys while running, and drops the steps at the end.
        back_rank = 4 if busy else 1
        step_rank = back_rank + 5 if finished else back_rank
        if not (frame and run.view.snapshot.ticks):
            back_rank = 5
        return [
            space,
            Action(
                "n", "step", f"Step on by one {round_}.", partial(run.step, "round", 1), step_rank
            ),
            Action(
                "m",
                tick,
                f"Step on by one {tick}, and open it.",
                partial(run.step, "tick", 1),
                7 if finished else 4,
            ),
            Action(
                "b",
                "back",
                f"Step back by one {round_} or, after m, one {tick}.",
                lambda: run.step(run.unit, -1),
                back_rank,
                synonyms="undo rewind",
            ),
            Action(
                "plus equals_sign",
                "faster",
                "Run faster, up to flat out.",
                partial(self._shift_speed, 1),
                1 if busy else 6,
            ),
            Action(
                "minus",
                "slower",
                f"Run slower, down to single {tick}s.",
                partial(self._shift_speed, -1),
                1 if busy else 7,
            ),
            Action(
                "r",
                "restart",
                "Go back to the start.",
                partial(run.go_to, Position()),
                0 if finished else 6,
                synonyms="reset again rewind",
            ),
            Action("g", "go to", f"Jump back or on to any {round_}.", self._ask_position, 7),
            Action(
                "G end",
                "finish",
                "Jump to the end of the run.",
                partial(run.go_to, END),
                synonyms="solve train converge",
            ),
        ]

    def _play(self) -> None:
        frame, runner = self.run.frame, self.run.runner
        if frame and frame.finished and runner.idle:
            self.host.tell("The run is over. Press r to start it again, or b to go back.")
        else:
            runner.play()

    def _ask_position(self) -> None:
        unit = UNITS[self.run.family].round
        hint = f"The number of {unit}s to have done, or end."
        self.host.ask(Question(f"Go to {unit}", hint, read_position), self.run.go_to)

    def _shift_speed(self, by: int) -> None:
        run, runner = self.run, self.run.runner
        done = (run.view.snapshot.ticks, run.view.snapshot.rounds) if run.frame else (0, 0)
        runner.speed = shifted(runner.speed, by, run.family, *done)
        if not runner.running:
            self.host.tell(f"Speed: {runner.speed.name(run.family)}. Space runs.")
