"""Choosing a problem, an algorithm, a policy to evaluate or a run to compare with."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from engine import catalog
from engine.algorithm import Algorithm
from engine.debugger.session import Setup
from engine.evaluation.policies import policy_names
from engine.files import Source
from engine.runs.spec import RunSpec
from tui.store.drafts import drafts
from tui.widgets.dialogs import Option, Picker
from tui.widgets.file_picker import FilePicker
from tui.widgets.settings_form import rival_form

if TYPE_CHECKING:
    from tui.screens.debugger.screen import DebuggerScreen

_CLASSICS = ("mc-control", "vi", "sarsa", "q-learning")
_Then = Callable[[], object]


def _pick(
    lab: "DebuggerScreen",
    title: str,
    options: Sequence[Option[_Then]],
    current: str = "",
    typed: Callable[[str], Sequence[Option[_Then]]] = lambda text: (),
) -> None:
    chosen = next((option.answer for option in options if option.name == current), None)
    lab.ask(Picker(title, options, chosen, typed), lambda then: then())


def choose_problem(lab: "DebuggerScreen") -> None:
    spec = lab.setup.spec

    def start(source: Source) -> None:
        policy = spec.policy and Source("optimal" if spec.policy.name == "optimal" else "random")
        lab.start(Setup(RunSpec(source, spec.algo, policy=policy)))

    def named(name: str) -> None:
        start(catalog.locate(name))

    def browse() -> None:
        lab.ask(FilePicker("Open a problem file"), lambda path: start(Source.read(path)))

    def typed(text: str) -> list[Option[_Then]]:
        fits = text.startswith("gym:") or "/" in text or Path(text).suffix
        return [Option(text, "Open this.", partial(named, text))] if fits else []

    options: list[Option[_Then]] = [
        *(Option(path.name, "Your unsaved edits.", partial(named, str(path))) for path in drafts()),
        *(Option(name, text, partial(named, name)) for name, text in catalog.summaries().items()),
    ]
    options.insert(
        0, Option("Open a file…", "A grid, maze, lake, track or table of your own.", browse)
    )
    _pick(lab, "Problem", options, spec.source.title, typed)


def _with_algorithm(
    lab: "DebuggerScreen", algorithm: Algorithm, then: Callable[[RunSpec], object]
) -> None:
    """The run's spec for another algorithm, with the settings that carry over."""
    spec, names = lab.setup.spec, {setting.name for setting in algorithm.settings}
    settings = {name: text for name, text in spec.settings.items() if name in names}
    spec = replace(spec, algo=algorithm.name, settings=settings, policy=None)
    if not algorithm.evaluates:
        then(spec)
        return

    def evaluate(policy: Source) -> None:
        then(replace(spec, policy=policy))

    def browse() -> None:
        lab.ask(FilePicker("Open a policy file"), lambda path: evaluate(Source.read(path)))

    policies = policy_names(lab.run_view.problem)
    options: list[Option[_Then]] = [Option(n, "", partial(evaluate, Source(n))) for n in policies]
    _pick(lab, "The policy to evaluate", [Option("Open a file…", "", browse), *options], "random")


def _algorithms(lab: "DebuggerScreen", then: Callable[[RunSpec], object]) -> list[Option[_Then]]:
    return [
        Option(algorithm.name, algorithm.summary, partial(_with_algorithm, lab, algorithm, then))
        for algorithm in catalog.ALGORITHMS.values()
        if algorithm.family == lab.family
    ]


def choose_algorithm(lab: "DebuggerScreen") -> None:
    setup = lab.setup
    options = _algorithms(lab, lambda spec: lab.start(replace(setup.restarted(), spec=spec)))
    _pick(lab, "Algorithm", options, setup.spec.algo)


def choose_rival(lab: "DebuggerScreen") -> None:
    setup = lab.setup
    alone = replace(setup, rival=None, rival_at=None, held=False)

    def beside(rival: RunSpec, done: Callable[..., object] | None = None) -> None:
        lab.start(replace(alone, rival=rival), done)

    def unpin() -> None:
        lab.shell.pins.clear()

    classics = [replace(setup.spec, algo=name, settings={}, policy=None) for name in _CLASSICS]
    options: list[Option[_Then]] = [
        *[Option("Stop comparing", "Show this run alone.", partial(lab.start, alone))]
        * bool(setup.rival),
        *[Option("Unpin all", "Take the pinned runs off the curves.", unpin)]
        * bool(lab.shell.pins),
        Option(
            "Other settings…",
            "The same algorithm with, say, another γ.",
            lambda: lab.app.push_screen(rival_form(setup.spec, lab.run_view.problem, beside)),
        ),
        Option(
            "This moment",
            "Hold the run as it is now on the right, while it goes on at the left.",
            partial(lab.start, replace(setup, rival=setup.spec, rival_at=setup.at, held=True)),
        ),
        *(option for option in _algorithms(lab, beside) if option.name != setup.spec.algo),
        Option(
            "Four paths",
            "Monte Carlo, value iteration, SARSA and Q-learning, laid over one another.",
            partial(lab.pin_finished, [spec for spec in classics if spec.algo != setup.spec.algo]),
        ),
    ]
    _pick(lab, "Compare with", options)
