"""Step and Watch: one debugger, for planners and for learners."""

from collections.abc import Iterable

from textual.widget import Widget

from engine.algorithm import Family
from engine.debugger.run_view import RunView
from engine.debugger.session import Setup
from engine.errors import InputError
from engine.files import Source
from engine.runs.spec import RunSpec
from tui.actions import Action
from tui.render.debugger.body import guide_to
from tui.render.debugger.curves import PLOTS, usual_plot
from tui.render.numbers import format_number
from tui.screens.debugger.feature import Context, actions_of
from tui.screens.debugger.features.choosing import (
    AlgorithmPicker,
    Comparing,
    ProblemPicker,
    Settings,
    Ties,
)
from tui.screens.debugger.features.cursor import StateCursor
from tui.screens.debugger.features.dials import Dials
from tui.screens.debugger.features.drive import Drive
from tui.screens.debugger.features.grid_editor import GridEditor, Paint
from tui.screens.debugger.features.lesson import DebuggerStage
from tui.screens.debugger.features.saving import Autosave, Export
from tui.screens.debugger.features.stepping import Stepping, Timeline
from tui.screens.debugger.features.strips import ControlStrip, StatusLine
from tui.screens.debugger.features.views import CompanionChoice, Playback, Present, Views
from tui.screens.debugger.features.your_code import YourCode
from tui.screens.debugger.live_run import LiveRun
from tui.screens.debugger.panes import DebuggerPanes
from tui.screens.debugger.viewer import Viewer
from tui.screens.page import Page
from tui.store.debugger_state import DebuggerState
from tui.widgets.dialogs import Option

_UNTIL_SENT = 0.03
"""Seconds after a frame is drawn, by when the pacer knows its size."""
_UNTIL_STEPPED = 0.05
"""Seconds to wait for a step's own frame before the old one is drawn again."""
_TABS_WIDTH = 44


class DebuggerScreen(Page):
    """Joins a run, a viewer and the features. The subject that it opens is a `DebuggerState`."""

    has_status_line = True
    family: Family
    default_spec: RunSpec

    def __init__(self) -> None:
        super().__init__()
        setup = Setup(self.default_spec)
        self.run = run = LiveRun(self.family, setup, self._frame_arrived, self.report_error)
        self.viewer = Viewer(self, run, self.app.pins)
        self.context = context = Context(self, run, self.viewer)
        self._playback = playback = Playback(context, self.app.pacer)
        drive = Drive(context)
        status_line = StatusLine(context, lambda: self.message)
        editor = GridEditor(context)
        self._mode_to_enter = ""
        self._controls = ControlStrip(context)
        self.stage: DebuggerStage = DebuggerStage(context, drive)
        # Their keys appear in the footer and the help in this order.
        features = [
            Stepping(context),
            Views(context, playback.show_view),
            StateCursor(context),
            CompanionChoice(context),
            playback,
            drive,
            YourCode(context),
            Dials(context),
            Timeline(context),
            ProblemPicker(context),
            AlgorithmPicker(context),
            Settings(context),
            Comparing(context, playback.show_view),
            editor,
            Paint(context, editor),
            self._controls,
            Ties(context),
            Export(context),
            Autosave(context, self.tab, self.default_spec),
            Present(context, status_line),
            self.stage,
            status_line,
        ]
        context.features.extend(features)
        self._panes = DebuggerPanes(context)
        self._request_later = self.debounced(self._request_frame)
        self._redraw_later = self.debounced(self.redraw)

    def _enter_mode_asked_for(self) -> None:
        name, self._mode_to_enter = self._mode_to_enter, ""
        for mode in self.context.modes:
            if mode.name == name:
                try:
                    mode.enter()
                except InputError as error:
                    self.report_error(error)

    def body(self) -> Iterable[Widget]:
        return self._panes.widgets

    @property
    def run_view(self) -> RunView:
        return self.run.view

    def actions(self) -> list[Action]:
        return actions_of(self.context.available_features())

    def guide(self) -> dict[str, str]:
        if not self.run.frame:
            return {}
        return guide_to(self.run.views, self.viewer.state, self.viewer.body().places(*self.room))

    def findable(self) -> list[Option[Action]]:
        return [option for each in self.context.available_features() for option in each.findable()]

    def about(self) -> str:
        """Returns the fullest description of the run that fits beside the tabs."""
        if not self.run.frame:
            return ""
        view = self.run_view
        problem, algorithm = view.problem.title, view.algorithm
        gamma = f"γ {format_number(view.settings['gamma'], 8)}"
        if algorithm.criterion == "average reward":
            gamma = algorithm.criterion
        policy = f" of {view.spec.policy.title}" if view.spec.policy else ""
        texts = [
            f"{problem} · {algorithm.title}{policy} · {gamma}",
            f"{problem} · {algorithm.name}{policy} · {gamma}",
            f"{problem} · {algorithm.name}{policy}",
        ]
        width = self.room.width - _TABS_WIDTH
        return next((text for text in texts if len(text) <= width), texts[-1])

    def command(self) -> str:
        return self.viewer.saved_state(self.run.setup).command(self.tab)

    def open(self, subject: object) -> None:
        subject = self.stage.to_open(subject, in_lesson=self.app.lesson is not None)
        if isinstance(subject, DebuggerState):
            curves = {plot.name: number for number, plot in enumerate(PLOTS[self.family])}
            self.context.leave_modes()
            self._mode_to_enter = subject.mode
            self.run.hides_answers = False
            self.viewer.state.focus = "all"
            has_learned = self.family == "learner" and any(subject.setup.at) and not subject.mode
            self.viewer.state.companion = "curves" if subject.curve or has_learned else "inspector"
            self.viewer.state.plot = curves.get(subject.curve, 0)
            self.viewer.state.plot_is_chosen = subject.curve in curves
            self._playback.show_view(subject.view)
            self.run.start(subject.setup, self._quit_if_refused if subject.typed else None)
        elif not self.run.frame and not self.run.opening:
            self.run.start(self.run.setup)

    def _quit_if_refused(self, error: InputError | None) -> None:
        if error:
            self.app.leave(str(error))

    def performed(self, action: Action) -> None:
        for feature in self.context.available_features():
            feature.performed(action)
        # A step brings a frame of its own, which drawing the old one again would only delay.
        if self.run.runner.stepping:
            self._redraw_later(_UNTIL_STEPPED)
        else:
            self.redraw()

    def _frame_arrived(self, moved: bool) -> None:
        view = self.run_view
        if self.family == "learner" and view.snapshot.ticks and view.target_policy is None:
            self.app.learned = view
        self.viewer.match_problem()
        if not self.viewer.state.plot_is_chosen:
            self.viewer.state.plot = usual_plot(view)
        for feature in self.context.features:
            feature.frame_arrived(moved)
        if not self.run.opening:
            self._enter_mode_asked_for()
        self._redraw_later.cancel()
        self.redraw()
        self._request_later(_UNTIL_SENT)

    def _request_frame(self) -> None:
        if backlog := self.app.pacer.backlog:
            self._request_later(backlog)
        else:
            self.run.runner.wanted = True

    def draw(self) -> None:
        self.has_status_line = "status" in self.viewer.state.panels
        if self.run.frame and self.is_in_front:
            self.app.shown = self.run.frame.setup
        if self.run.frame:
            self._controls.measure()
        self._panes.draw()

    @property
    def drawn(self) -> bool:
        """Whether the charts have caught up, and no rollout is playing."""
        return not (self._panes.stale_charts() or self._playback.playing)

    def left_alone(self) -> None:
        if self.run.runner.running:
            self.run.runner.pause()

    def on_unmount(self) -> None:
        self.run.runner.close()

    def save(self) -> None:
        for feature in self.context.features:
            feature.save()


class Step(DebuggerScreen):
    tab = "step"
    family = "planner"
    default_spec = RunSpec(Source("grid-easy"), "vi")


class Watch(DebuggerScreen):
    tab = "watch"
    family = "learner"
    default_spec = RunSpec(Source("cliff"), "q-learning")
