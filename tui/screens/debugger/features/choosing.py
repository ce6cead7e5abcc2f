"""Choosing what runs: the problem, the algorithm, their settings, and runs to compare with."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeAlias

from engine import catalog
from engine.algorithm import Algorithm
from engine.debugger.position import END
from engine.debugger.run_view import RunView
from engine.debugger.session import Session, Setup, Task
from engine.evaluation.policies import policy_names
from engine.files import Source
from engine.problem import Problem, Topic
from engine.runs.run import carried_over
from engine.runs.spec import RunSpec
from tui.actions import Action
from tui.render.debugger.body import MAX_PINS
from tui.screens.command_palette import ALGORITHMS, PROBLEMS, entry
from tui.screens.debugger.feature import Context, Feature
from tui.screens.debugger.live_run import LiveRun
from tui.screens.host import Host
from tui.store.drafts import drafts
from tui.widgets.dialogs import Option, Picker
from tui.widgets.file_picker import FilePicker
from tui.widgets.settings_form import Done, rival_form, run_form

Choice: TypeAlias = Option[Callable[[], object]]
"""An option whose answer is the function to call if it is picked."""
_POLICIES = {
    "random": "Takes every action equally often.",
    "optimal": "The best policy, from the model.",
}

_TIE_SETTINGS = ("ties", "tie_tolerance")
_LARGEST = {"ties": "largest"}
_BY_ROUNDING = {"ties": "smallest", "tie_tolerance": "0"}

_FOUR_PATHS = ("mc-control", "vi", "sarsa", "q-learning")


def pick(
    host: Host,
    title: str,
    choices: Sequence[Choice],
    current: str = "",
    typed: Callable[[str], Sequence[Choice]] = lambda text: (),
) -> None:
    """Shows the choices with the one named `current` marked, and calls the one that is picked."""
    marked = next((choice.answer for choice in choices if choice.name == current), None)
    host.ask(Picker(title, choices, marked, typed), lambda function: function())


def algorithm_choices(host: Host, run: LiveRun, then: Callable[[RunSpec], object]) -> list[Choice]:
    """Returns the algorithms of the run's family. Picking one passes its spec to `then`."""
    algorithms = [each for each in catalog.ALGORITHMS.values() if each.family == run.family]
    return [
        Option(
            algorithm.name,
            algorithm.summary,
            partial(_with_algorithm, host, run, algorithm, then),
            "To evaluate a given policy" if algorithm.evaluates else "To find the best policy",
            algorithm.title,
        )
        for algorithm in sorted(algorithms, key=lambda algorithm: algorithm.evaluates)
    ]


def _with_algorithm(
    host: Host, run: LiveRun, algorithm: Algorithm, then: Callable[[RunSpec], object]
) -> None:
    """Keeps the settings that the algorithm also has, and asks for a policy if it needs one."""
    spec = carried_over(replace(run.setup.spec, algo=algorithm.name, policy=None), run.view.problem)
    if not algorithm.evaluates:
        then(spec)
        return

    def evaluate(policy: Source) -> None:
        then(replace(spec, policy=policy))

    def browse() -> None:
        host.ask(FilePicker("Open a policy file"), lambda path: evaluate(Source.read(path)))

    policies = policy_names(run.view.problem)
    choices: list[Choice] = [
        Option(name, _POLICIES.get(name, ""), partial(evaluate, Source(name))) for name in policies
    ]
    pick(
        host,
        "The policy to evaluate",
        [Option("Open a file…", "A policy, a Q-table or values of your own.", browse), *choices],
        "random",
    )


class ProblemPicker(Feature):
    group = "Choose and compare"
    needs_frame = False

    def actions(self) -> list[Action]:
        return [
            Action(
                "p",
                "problem",
                "Choose another problem, or open a file.",
                self._pick,
                3,
                synonyms="environment load",
            )
        ]

    def findable(self) -> list[Option[Action]]:
        """Returns the built-in problems, for the palette.

        Step leaves Gymnasium's problems to Watch, since only some of them have a model.
        """
        return [
            entry(each.name, each.summary, each.answer, PROBLEMS, each.group)
            for each in self._built_in()
            if self.run.family == "learner" or each.group != Topic.GYMNASIUM
        ]

    def _built_in(self) -> list[Choice]:
        summaries = catalog.summaries()
        return [
            Option(name, summaries[name], partial(self._open, name), topic)
            for topic, names in catalog.by_topic().items()
            for name in names
        ]

    def _pick(self) -> None:
        choices: list[Choice] = [
            Option("Open a file…", "A grid, maze, lake, track or table of your own.", self._browse),
            *(
                Option(path.name, "Your unsaved edits.", partial(self._open, str(path)))
                for path in drafts()
            ),
            *self._built_in(),
        ]
        pick(self.host, "Problem", choices, self.run.setup.spec.source.title, self._typed_choices)

    def _typed_choices(self, text: str) -> list[Choice]:
        if text.startswith("gym:") or "/" in text or Path(text).suffix:
            return [Option(text, "Open this.", partial(self._open, text))]
        return []

    def _browse(self) -> None:
        self.host.ask(
            FilePicker("Open a problem file"), lambda path: self._start(Source.read(path))
        )

    def _open(self, name: str) -> None:
        self._start(catalog.locate(name))

    def _start(self, source: Source) -> None:
        """Opens a problem. If the learner is the last problem's usual one, so is the next."""
        run, spec, policy = self.run, self.run.setup.spec, None
        algo = spec.algo
        if run.frame and algo == run.view.problem.learner:
            is_built_in = source.content is None and source.name in catalog.PROBLEMS
            algo = catalog.load(source, {}).learner if is_built_in else Problem.learner
        elif spec.policy or spec.algorithm.evaluates:
            policy = Source("optimal" if spec.policy == Source("optimal") else "random")
        run.start(Setup(RunSpec(source, algo, policy=policy, unlisted=spec.unlisted)))


class AlgorithmPicker(Feature):
    group = "Choose and compare"

    def actions(self) -> list[Action]:
        return [
            Action("a", "algorithm", "Choose another algorithm.", self._pick, 3, synonyms="method")
        ]

    def findable(self) -> list[Option[Action]]:
        choices = algorithm_choices(self.host, self.run, self._start)
        return [entry(c.name, c.summary, c.answer, ALGORITHMS, c.synonyms) for c in choices]

    def _pick(self) -> None:
        choices = algorithm_choices(self.host, self.run, self._start)
        pick(self.host, "Algorithm", choices, self.run.setup.spec.algo)

    def _start(self, spec: RunSpec) -> None:
        self.run.start(replace(self.run.setup.restarted(), spec=spec))


class Settings(Feature):
    group = "Choose and compare"

    def actions(self) -> list[Action]:
        help = "Change the settings of the algorithm and the problem."
        return [
            Action("s", "setup", help, self._open_form, 3, synonyms="settings options parameters")
        ]

    def findable(self) -> list[Option[Action]]:
        view = self.run.view
        settings = (*view.algorithm.settings, *catalog.kind_of(view.spec.source).settings)
        return [
            entry(
                each.form_label,
                each.help,
                partial(self._open_form, each.name),
                "Settings",
                each.name,
            )
            for each in settings
        ]

    def _open_form(self, first_setting: str = "") -> None:
        form = run_form(self.run.setup, self.run.view.problem, self.run.start)
        form.begin_at(first_setting)
        self.host.show_dialog(form)


class Ties(Feature):
    group = "Choose and compare"

    def actions(self) -> list[Action]:
        view = self.run.view
        if not (view.problem.layout.numeric and "ties" in view.settings):
            return []
        action = view.problem.layout.action_axis
        help = f"Take the largest tied {action}, the smallest, or what rounding gives."
        return [Action("i", "ties", help, self._next_rule, 1)]

    def _next_rule(self) -> None:
        setup = self.run.setup
        action = self.run.view.problem.layout.action_axis
        settings = dict(setup.spec.settings)
        present = {name: settings.pop(name) for name in _TIE_SETTINGS if name in settings}
        if present == _LARGEST:
            settings |= _BY_ROUNDING
            message = f"With a tie tolerance of 0, rounding picks the {action}."
        elif present == _BY_ROUNDING:
            message = f"Of tied {action}s, it takes the smallest."
        else:
            settings |= _LARGEST
            message = f"Of tied {action}s, it takes the largest."
        self.run.start(replace(setup, spec=replace(setup.spec, settings=settings), at=END))
        self.host.tell(message)


class Comparing(Feature):
    group = "Choose and compare"

    def __init__(self, context: Context, show_view: Callable[[str], object]) -> None:
        super().__init__(context)
        self.show_view = show_view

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
        if self.viewer.pins:
            choices.append(
                Option("Unpin all", "Take the pinned runs off the curves.", self.viewer.pins.clear)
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
        self.viewer.pins[:] = [*self.viewer.pins, view][-MAX_PINS:]

    def _pin_run(self) -> None:
        self.run.runner.compute(lambda session: session.groups[0].detached_view(), self._add_pin)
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
                    runner.hand_over(self._add_pin, other.groups[0].detached_view())

        self.viewer.pins.clear()
        runner.do(task)
        self.show_view("rollout")
