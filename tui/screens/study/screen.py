"""Study: many runs at once, as a table and curves that fill in live."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TypeVar

from textual.widget import Widget

from engine.debugger.session import Setup
from engine.errors import InputError
from engine.files import Source, typed_path
from engine.reports.figures import figures_hint
from engine.runs.spec import RunSpec
from engine.studies import Folder, read_study, shipped_file
from engine.studies.file.from_run import Variation, variables
from tui.actions import Action
from tui.render.debugger.status import prose
from tui.render.frame import Framing
from tui.render.study.progress import progress_line
from tui.render.text import line
from tui.screens.command_palette import entry
from tui.screens.page import GETTING_READY, Page, StatusMessage
from tui.screens.study.results import ResultsView
from tui.screens.study.vary import choose_variation
from tui.screens.study.views import Claims, StudyMenu, StudyView
from tui.widgets.dialogs import Option, Picker, Question
from tui.widgets.file_picker import FilePicker
from tui.widgets.pane import Pane
from tui.widgets.settings_form import Done
from tui.workers.runner import in_background
from tui.workers.study import LiveStudy

_Result = TypeVar("_Result")

_FIRST_RUN = Setup(RunSpec(Source("cliff"), "q-learning"))
_STATUS_ROWS, _MARGIN, _READING_WIDTH = 3, 1, 114
_REFRESH_INTERVAL = 0.4
"""Seconds between redraws of a running study."""
_CHART_PAUSE = 0.04
"""Seconds from a key to the chart that it changes."""


class StudyScreen(Page):
    """A study goes on while another screen is in view."""

    tab = "study"
    has_status_line = True

    def __init__(self) -> None:
        super().__init__()
        self.live_study: LiveStudy | None = None
        self._results: ResultsView | None = None
        self._menu = StudyMenu(self, self)
        self._view: StudyView = self._menu
        self._main, self._status = Pane("study", self._clicked, self._wheeled), Pane("status")
        self._redraw_later = self.debounced(self.redraw)
        self._chart_later = self.debounced(self._draw_charts)
        self._latest_request = 0

    def body(self) -> Iterable[Widget]:
        self._main.styles.height, self._status.styles.height = "1fr", _STATUS_ROWS
        return self._main, self._status

    @property
    def _framing(self) -> Framing:
        return Framing(self.room.width, self.palette)

    @property
    def _width(self) -> int:
        """Results fill the screen. A list or prose is centred in a column that can be read."""
        width = self.room.width - 2 * _MARGIN
        return width if self._view is self._results else min(width, _READING_WIDTH)

    @property
    def _indent(self) -> int:
        return (self.room.width - self._width) // 2

    def guide(self) -> dict[str, str]:
        return self._view.guide

    def findable(self) -> list[Option[Action]]:
        return [entry(e.name, e.summary, e.answer, "Studies") for e in self._menu.entries()]

    def about(self) -> str:
        return self.live_study.study.title if self.live_study else ""

    def command(self) -> str:
        return self.live_study.command() if self.live_study else "mdp-tui reproduce"

    @property
    def run_to_vary(self) -> Setup:
        return self.app.shown or _FIRST_RUN

    def actions(self) -> list[Action]:
        vary = Action("v", "vary", "Vary the run that Step or Watch last showed.", self.vary, 5)
        if not (live := self.live_study):
            return [*self._view.actions(), vary]
        help = "Write the tables and figures to a folder."
        write = Action(
            "w", "write", help, partial(self._write, live), 4, synonyms="export save csv"
        )
        actions = [
            *_run_actions(live),
            *self._view.actions(),
            *self._view_actions(live),
            vary,
            write,
        ]
        if live.records and not live.running:
            help = "Delete this study's finished runs, and make them again."
            actions.append(Action("R", "rerun", help, partial(self._ask_to_rerun, live), 6))
        return actions

    def _ask_to_rerun(self, live: LiveStudy) -> None:
        def answered(answer: str) -> None:
            if answer == "rerun":
                live.start_over()

        options = [
            Option("No", "Keep the finished runs.", "keep"),
            Option("Yes", "Delete them, and start over.", "rerun"),
        ]
        self.ask(Picker("Make every run again?", options, "keep"), answered)

    def _view_actions(self, live: LiveStudy) -> list[Action]:
        """Returns the keys that go to the other views."""
        assert self._results
        table = partial(self._show, self._results)
        menu = Action("p", "studies", "Choose another study.", partial(self._show, self._menu), 3)
        if self._view is self._menu:
            return [Action("escape p", "table", "Go back to the table.", table, 1)]
        if self._view is not self._results:
            return [Action("escape a", "table", "Go back to the table.", table, 1), menu]
        help = "Read about the study, and the verdict on each of its claims."
        claims = Action("a", "claims", help, partial(self._show, Claims(self, live)), 2)
        return [claims, menu] if live.study.claims or live.study.about else [menu]

    def _show(self, view: StudyView) -> None:
        self._view = view

    def _report(self, news: str | InputError | None) -> None:
        if isinstance(news, InputError):
            self.report_error(news)
        elif news:
            self.tell(news)
        else:
            self.redraw()

    def _prepare(
        self, work: Callable[[], _Result], then: Callable[[_Result], object], done: Done
    ) -> None:
        """Does slow work on a thread. Its result is dropped if a later request was made."""
        request = self._latest_request = self._latest_request + 1

        def prepared(result: _Result | InputError) -> None:
            if request == self._latest_request:
                self.message = None
                if not isinstance(result, InputError):
                    then(result)
                done(result if isinstance(result, InputError) else None)
                self.redraw()

        self.tell(GETTING_READY)
        in_background(work, prepared)

    def begin(self, origin: str | Path | Variation, done: Done | None = None) -> None:
        """Starts a study. If it is refused, the present one stays."""

        def read() -> LiveStudy:
            if isinstance(origin, Variation):
                return LiveStudy(origin.study(), origin, self._report)
            path = shipped_file(origin) if isinstance(origin, str) else origin
            return LiveStudy(read_study(path), origin, self._report)

        self._prepare(read, self._start_study, done or self._report)

    def _start_study(self, live: LiveStudy) -> None:
        if self.live_study:
            self.live_study.stop()
        self.live_study = live
        self._view = self._results = ResultsView(self, live, self.app.go)
        if live.study.notes:
            self.message = StatusMessage(" ".join(live.study.notes), warning=True)
        live.start()

    def browse(self) -> None:
        self.ask(FilePicker("Open a study file"), self.begin)

    def vary(self) -> None:
        setup = self.run_to_vary
        choose = partial(choose_variation, self, setup, self.begin)
        self._prepare(
            partial(variables, setup.spec),
            lambda found: self.is_in_front and choose(found),
            self._report,
        )

    def _write(self, live: LiveStudy) -> None:
        def free(text: str) -> Folder:
            if not text:
                raise InputError("Give the name of a folder.")
            return Folder(typed_path(text), live.study)

        def write(folder: Folder) -> None:
            live.write(folder, self._report)
            self.tell(f"Writing to {folder.path}…")

        hint = f"For results.csv, summary.csv, curves.csv and {figures_hint()}."
        self.ask(Question("Write to the folder", hint, free, f"{live.study.name}-results"), write)

    def _clicked(self, x: int, y: int) -> None:
        self.perform(
            Action.unbound(
                "click", partial(self._view.click, x - self._indent - self._framing.padding, y)
            )
        )

    def _wheeled(self, down: int) -> None:
        self.perform(Action.unbound("wheel", partial(self._view.move, down)))

    def draw(self) -> None:
        if not self.is_current:
            return
        live, palette, padding = self.live_study, self.palette, self._framing.padding
        width, height = self._width, max(0, self.room.height - _STATUS_ROWS)
        indent = line(" " * self._indent)
        self._main.show([indent + row for row in self._view.lines(width, height, self._framing)])
        top = [progress_line(live.progress, live.verdicts, palette)] if live else []
        text, warning = self.message or ("", False)
        sentences = [text] if text else self._view.sentences()
        rows = top + prose(
            sentences, width - 2 * padding, _STATUS_ROWS - len(top), palette, warning
        )
        self._status.show([indent + line(" " * padding) + row for row in rows])
        backlog = self.app.pacer.backlog
        if not self.drawn:
            self._chart_later(max(_CHART_PAUSE, backlog))
        if live and live.running:
            self._redraw_later(_REFRESH_INTERVAL + backlog)

    @property
    def drawn(self) -> bool:
        """Whether the charts have caught up."""
        return not isinstance(self._view, ResultsView) or self._view.charted

    def _draw_charts(self) -> None:
        if self._results and not self.drawn:
            self._results.draw_charts()
            self.redraw()

    def save(self) -> None:
        if self.live_study:
            self.live_study.close()

    def on_unmount(self) -> None:
        self.save()


def _run_actions(live: LiveStudy) -> list[Action]:
    done, failed, total, running = live.progress[:4]
    if running:
        return [Action("space", "stop", "Stop. Finished runs are kept.", live.stop, 0)]
    if done < total:
        return [Action("space", "resume", "Make the runs that are missing.", live.start, 0)]
    if failed:
        return [Action("space", "retry", "Try the failed runs again.", live.start, 4)]
    return []
