"""Choosing another problem or another algorithm."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from engine import catalog
from engine.debugger.session import Setup
from engine.files import Source
from engine.problem import Topic
from engine.runs.spec import RunSpec
from tui.actions import Action
from tui.screens.command_palette import ALGORITHMS, PROBLEMS, entry
from tui.screens.debugger.choices import Choice, algorithm_choices, pick
from tui.screens.debugger.feature import Feature
from tui.screens.debugger.live_run import LiveRun
from tui.screens.host import Host
from tui.store.drafts import drafts
from tui.widgets.dialogs import Option
from tui.widgets.file_picker import FilePicker


@dataclass
class ProblemPicker(Feature):
    host: Host
    run: LiveRun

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
        """Step leaves Gymnasium's problems to Watch, since only some of them have a model."""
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
        spec = self.run.setup.spec
        policy = spec.policy and Source("optimal" if spec.policy.name == "optimal" else "random")
        self.run.start(Setup(RunSpec(source, spec.algo, policy=policy)))


@dataclass
class AlgorithmPicker(Feature):
    host: Host
    run: LiveRun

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
