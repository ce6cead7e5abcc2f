"""Step and Watch: one debugger, for planners and for learners."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from textual.widget import Widget

from engine.algorithm import Family
from engine.debugger.position import END
from engine.debugger.run_view import RunView
from engine.debugger.session import Session, Setup, Task, Unit
from engine.errors import InputError
from engine.files import Source
from engine.runs.spec import RunSpec
from tui.actions import Action
from tui.render.boards import board_for
from tui.render.boards.board import Board
from tui.render.debugger.body import MAX_PINS, DebuggerBody, ViewState
from tui.render.debugger.curves import PLOTS
from tui.render.debugger.pane_layout import Box
from tui.render.debugger.status import comparison, describe_return, prose, sentences
from tui.render.numbers import format_number
from tui.render.text import Line
from tui.screens.debugger.grid_editor import Editor
from tui.screens.debugger.keys import debugger_actions
from tui.screens.debugger.panes import DebuggerPanes
from tui.screens.debugger.playback import Playback, follow
from tui.screens.page import GETTING_READY
from tui.screens.telling import TellingPage
from tui.store.debugger_state import DebuggerState
from tui.store.last_run import save_last_run
from tui.widgets.debouncer import Debouncer
from tui.widgets.settings_form import Done
from tui.workers.runner import Frame, Runner
from tui.workers.speeds import USUAL, WORDS

_SAVE_PAUSE = 1.0
"""Seconds."""
_UNTIL_SENT = 0.03
"""Seconds after a frame is drawn, by when the pacer knows its size."""
_UNTIL_STEPPED = 0.03
"""Seconds."""


class DebuggerScreen(TellingPage):
    family: Family
    first: RunSpec

    def __init__(self) -> None:
        super().__init__()
        self.viewing = ViewState()
        self.setup = Setup(self.first)
        """The latest that was asked for, with the position that it has reached."""
        self.frame: Frame | None = None
        self.board: Board | None = None
        self.editor: Editor | None = None
        self.unit: Unit = "round"
        """Of the last step, which is what going back undoes."""
        self.runner = Runner(USUAL[self.family], self._frame_ready, self._failed)
        self._panes, self._playback = DebuggerPanes(self), Playback(self)
        self._save_later, self._want_later = (
            Debouncer(self, self._keep),
            Debouncer(self, self._want_frame),
        )
        self._redraw_later = Debouncer(self, self.redraw)
        self._opening = 0

    def body(self) -> Iterable[Widget]:
        return self._panes.widgets

    @property
    def run_view(self) -> RunView:
        assert self.frame
        return self.frame.run_views[0]

    def picture(self) -> DebuggerBody:
        assert self.frame and self.board
        return DebuggerBody(
            self.frame.run_views, self.shell.pins, self.board, self.viewing, self.palette
        )

    def actions(self) -> list[Action]:
        return debugger_actions(self)

    def about(self) -> str:
        if not self.frame:
            return ""
        run_view = self.run_view
        gamma = f"γ {format_number(run_view.settings['gamma'], 8)}"
        policy = f" of {run_view.spec.policy.title}" if run_view.spec.policy else ""
        title, name = (
            text + policy for text in (run_view.algorithm.title, run_view.algorithm.name)
        )
        texts = [
            " · ".join([run_view.problem.name, *p])
            for p in ((title, gamma), (name, gamma), (name,))
        ]
        return next((text for text in texts if len(text) <= self.room.width - 37), texts[-1])

    def command(self) -> str:
        return self._scene(self.setup).command(self.tab)

    def _scene(self, setup: Setup) -> DebuggerState:
        plot = self.viewing.plot
        return DebuggerState(
            setup, self.viewing.view, PLOTS[self.family][plot].name if plot else ""
        )

    def open(self, subject: object) -> None:
        if isinstance(subject, DebuggerState):
            curves = {plot.name: number for number, plot in enumerate(PLOTS[self.family])}
            self.viewing.focus, self.viewing.plot = "all", curves.get(subject.curve, 0)
            self.show_view(subject.view)
            self.start(subject.setup, self._typed if subject.typed else None)
        elif not self.frame and not self._opening:
            self.start(self.setup)

    def _typed(self, error: InputError | None) -> None:
        if error:
            self.shell.leave(str(error))

    def start(self, setup: Setup, done: Done | None = None) -> None:
        """Begin another run. If it is refused, the present one stays."""

        def opened(error: InputError | None) -> None:
            self._opening -= 1
            if error and self.frame and not self._opening:
                self.setup = self.frame.setup
            if done:
                done(error)
            elif error:
                self._failed(error)

        self.setup, self._opening = setup, self._opening + 1
        self.runner.open(setup, opened)

    def show_view(self, name: str) -> None:
        self._playback.turn_to(name)
        self.viewing.view = name

    def pin(self, run_view: RunView) -> None:
        self.shell.pins[:] = [*self.shell.pins, run_view][-MAX_PINS:]

    def pin_finished(self, specs: Sequence[RunSpec]) -> None:
        """Finish this run, and lay others over it."""

        def job(session: Session) -> Task:
            yield from session.go_to(END)
            for spec in specs:
                other = Session(Setup(spec))
                yield from other.go_to(END)
                self.runner.hand_over(self.pin, other.sides[0].detached_view())

        self.shell.pins.clear()
        self.runner.do(job)
        self.show_view("rollout")

    def performed(self) -> None:
        """A step brings a frame of its own, which drawing the old one again would only delay."""
        if self.runner.stepping:
            self._redraw_later(_UNTIL_STEPPED)
        else:
            self.redraw()

    def _frame_ready(self) -> None:
        if (frame := self.runner.frame) is self.frame or frame is None:
            return
        before, self.frame = self.frame, frame
        if not self.board or self.board.problem is not self.run_view.problem:
            self.board = board_for(self.run_view.problem, self.board)
            self.viewing.action = self.viewing.rollout = None
        if not self._opening:
            self.setup = frame.setup
            if self.editor and not self.editor.edits(frame.setup.spec):
                self.editor = None
        if (
            self.family == "learner"
            and self.run_view.snapshot.ticks
            and self.run_view.target_policy is None
        ):
            self.shell.learned = self.run_view
        follow(
            self,
            bool(before and before.run_views[0].snapshot.ticks != self.run_view.snapshot.ticks),
        )
        self._playback.take()
        self._redraw_later.cancel()
        self.redraw()
        self._save_later(_SAVE_PAUSE)
        self._want_later(_UNTIL_SENT)

    def _want_frame(self) -> None:
        if backlog := self.shell.pacer.backlog:
            self._want_later(backlog)
        else:
            self.runner.wanted = True

    def draw(self) -> None:
        if self.frame and self.is_active:
            self.shell.shown = self.frame.setup
        self._panes.draw(self._status)

    @property
    def drawn(self) -> bool:
        """Whether the charts have caught up, and no rollout is playing."""
        return not (self._panes.stale_charts() or self._playback.playing)

    def _status(self, box: Box) -> list[Line]:
        text, warning = self._message or ("", False)
        return prose([text] if text else self._news(), box.width, box.height, self.palette, warning)

    def _news(self) -> list[str]:
        frame, editing = self.frame, self.editor and self.editor.active
        if not frame or (self._opening and not editing):
            return [GETTING_READY, "The first run ever compiles for some seconds."]
        news = (
            comparison(*frame.run_views) if len(frame.run_views) > 1 else sentences(self.run_view)
        )
        if frame.travelling:
            return ["On the way there; space stops.", *news]
        if self.runner.running:
            return [f"▶ {self.runner.speed.name(self.family).capitalize()}.", *news]
        if self.editor and editing:
            return [
                *self.run_view.problem.notes,
                self.editor.advice(),
                describe_return(self.run_view),
            ]
        return news

    def on_screen_suspend(self) -> None:
        if self.runner.running:
            self.runner.pause()

    def on_unmount(self) -> None:
        self.runner.close()

    def save(self) -> None:
        if self.frame:
            self.runner.come_to_rest()
        self._keep()

    def _keep(self) -> None:
        frame = self.runner.frame
        if frame and (frame.run_views[0].snapshot.ticks or frame.setup.spec != self.first):
            run_view = frame.run_views[0]
            unit = WORDS[self.family]["round"]
            where = f"{unit} {run_view.snapshot.rounds:,}"
            description = f"{run_view.problem.name}, {run_view.algorithm.title}, {where}"
            with suppress(OSError, InputError):
                save_last_run(self.tab, description, self._scene(frame.setup))


class Step(DebuggerScreen):
    tab, family, first = "step", "planner", RunSpec(Source("grid-easy"), "vi")


class Watch(DebuggerScreen):
    tab, family, first = "watch", "learner", RunSpec(Source("cliff"), "q-learning")
