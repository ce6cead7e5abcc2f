"""The run that Step or Watch shows, as the UI thread knows it."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from engine.algorithm import Family
from engine.debugger.position import END, Position
from engine.debugger.run_view import RunView
from engine.debugger.session import Setup, Unit
from engine.errors import InputError
from tui.widgets.settings_form import Done
from tui.workers.runner import Frame, Runner
from tui.workers.speeds import DEFAULT_SPEEDS


class LiveRun:
    """Starts and moves a run on the runner's thread, and holds its latest frame.

    `frame_arrived` is called after each new frame, with whether the run has moved.
    """

    def __init__(
        self,
        family: Family,
        setup: Setup,
        frame_arrived: Callable[[bool], object],
        failed: Callable[[InputError], object],
    ) -> None:
        self.family = family
        self.setup = setup
        """The latest setup that was asked for, with the position that it has reached."""
        self.frame: Frame | None = None
        """None until the first run has opened."""
        self.unit: Unit = "round"
        """The unit of the last step, which is what going back undoes."""
        self.runner = Runner(DEFAULT_SPEEDS[family], self._take_frame, failed)
        self.hides_answers = False
        self.is_lesson = False
        """Whether a lesson opened the run, which is then not the one to continue."""
        self._wanted_position: Position | None = None
        """The position that was last asked for, until the run has reached it."""
        self._frame_arrived = frame_arrived
        self._failed = failed
        self._pending_starts = 0

    @property
    def views(self) -> tuple[RunView, ...]:
        """The run, followed by the run that it is compared with, if there is one."""
        assert self.frame
        return self.as_shown(self.frame.run_views)

    def as_shown(self, run_views: Iterable[RunView]) -> tuple[RunView, ...]:
        """Returns the views, without their exact answers while those are hidden."""
        return tuple(view.without_answers if self.hides_answers else view for view in run_views)

    @property
    def view(self) -> RunView:
        return self.views[0]

    @property
    def opening(self) -> bool:
        """Whether another run has been asked for and has not opened yet."""
        return self._pending_starts > 0

    def check_problem_is_shown(self) -> None:
        """Refuses a key that was meant for the map on screen, while another is on its way."""
        asked, shown = self.setup.spec, self.view.spec
        if (asked.source, asked.problem_settings) != (shown.source, shown.problem_settings):
            raise InputError(f"{asked.source.title} is still opening.")

    def start(self, setup: Setup, done: Done | None = None) -> None:
        """Starts another run. If it is refused, the present one stays."""

        def opened(error: InputError | None) -> None:
            self._pending_starts -= 1
            if error and self.frame and not self.opening:
                self.setup = self.frame.setup
            if done:
                done(error)
            elif error:
                self._failed(error)

        self.setup, self._wanted_position = setup, setup.at
        self._pending_starts += 1
        self.runner.open(setup, opened)

    def rerun(self, setup: Setup, at: Position | None = None) -> None:
        """Starts another run, by default as far on as this one: at its end, if this has ended."""
        running, at = self.runner.running, at or self._wanted_position
        if at is None:
            at = END if self.frame and self.frame.finished else self.setup.at
        if at == END:
            self.unit = "round"
        self.start(replace(setup.restarted(), at=at))
        if running:
            self.runner.play()

    def drive(self, action: int) -> None:
        self.check_problem_is_shown()
        if self.view.algorithm.learns:
            self.unit = "tick"
        self.runner.drive(action)

    def take_back(self) -> None:
        self.unit = "tick"
        self.runner.take_back()

    def step(self, unit: Unit, number: int) -> None:
        self.unit = unit
        self.runner.step(unit, number)

    def go_to(self, position: Position) -> None:
        self.unit, self._wanted_position = "round", position
        self.runner.go_to(position)

    def _take_frame(self, frame: Frame) -> None:
        """Skips a frame that has been overtaken. The newer one may be of a run yet to open."""
        if frame is not self.runner.frame:
            return
        ticks = frame.run_views[0].snapshot.ticks
        moved = self.frame is not None and self.view.snapshot.ticks != ticks
        self.frame = frame
        if not self.opening:
            self.setup = frame.setup
            if not frame.travelling:
                self._wanted_position = None
        self._frame_arrived(moved)
