"""Comparing the run with others: one beside it, or several pinned under its curves."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from engine.debugger.position import END
from engine.debugger.run_view import RunView
from engine.debugger.session import Session, Setup, Task
from engine.runs.spec import RunSpec
from tui.actions import Action
from tui.render.debugger.body import MAX_PINS
from tui.screens.debugger.choices import Choice, algorithm_choices, pick
from tui.screens.debugger.feature import Feature
from tui.screens.debugger.live_run import LiveRun
from tui.screens.host import Host
from tui.widgets.dialogs import Option
from tui.widgets.settings_form import Done, rival_form

_FOUR_PATHS = ("mc-control", "vi", "sarsa", "q-learning")


@dataclass
class Comparing(Feature):
    host: Host
    run: LiveRun
    pins: list[RunView]
    show_view: Callable[[str], object]

    group = "Choose and compare"

    def actions(self) -> list[Action]:
        compare = "Compare with another algorithm, setting or moment, side by side."
        pin = "Pin this run, to draw the next one's curves and path over it."
        return [
            Action("x", "compare", compare, self._pick, 4, synonyms="versus vs"),
            Action("P", "pin", pin, self._pin_run),
        ]

    def _pick(self) -> None:
        run, setup = self.run, self.run.setup
        alone = replace(setup, rival=None, rival_at=None, held=False)
        held = replace(setup, rival=setup.spec, rival_at=setup.at, held=True)

        def compare_with(rival: RunSpec, done: Done | None = None) -> None:
            run.start(replace(alone, rival=rival), done)

        def ask_settings() -> None:
            self.host.show_dialog(rival_form(setup.spec, run.view.problem, compare_with))

        choices: list[Choice] = []
        if setup.rival:
            choices.append(
                Option("Stop comparing", "Show this run alone.", partial(run.start, alone))
            )
        if self.pins:
            choices.append(
                Option("Unpin all", "Take the pinned runs off the curves.", self.pins.clear)
            )
        algorithms = algorithm_choices(self.host, run, compare_with)
        choices += [
            Option("Other settings…", "The same algorithm with, say, another γ.", ask_settings),
            Option(
                "This moment",
                "Hold the run as it is now on the right, while it goes on at the left.",
                partial(run.start, held),
            ),
            Option(
                "Four paths",
                "Monte Carlo, value iteration, SARSA and Q-learning, laid over one another.",
                self._show_four_paths,
            ),
            *(choice for choice in algorithms if choice.name != setup.spec.algo),
        ]
        pick(self.host, "Compare with", choices)

    def _add_pin(self, view: RunView) -> None:
        self.pins[:] = [*self.pins, view][-MAX_PINS:]

    def _pin_run(self) -> None:
        self.run.runner.compute(lambda session: session.sides[0].detached_view(), self._add_pin)
        self.host.tell(
            "Pinned. Change something, and the next run is drawn over this one. Unpin with x."
        )

    def _show_four_paths(self) -> None:
        """Finishes this run, and pins a finished run of each of the other algorithms."""
        spec, runner = self.run.setup.spec, self.run.runner

        def task(session: Session) -> Task:
            yield from session.go_to(END)
            for algo in _FOUR_PATHS:
                if algo != spec.algo:
                    other = Session(
                        Setup(replace(spec, algo=algo, settings={}, policy=None, moves=()))
                    )
                    yield from other.go_to(END)
                    runner.hand_over(self._add_pin, other.sides[0].detached_view())

        self.pins.clear()
        runner.do(task)
        self.show_view("rollout")
