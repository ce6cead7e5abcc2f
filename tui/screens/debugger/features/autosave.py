"""Saving where the run stands, for Continue on the home screen."""

from contextlib import suppress

from engine.algorithm import UNITS
from engine.checking.replay.setup import replaying
from engine.errors import InputError
from engine.runs.spec import RunSpec
from tui.screens.debugger.feature import Feature
from tui.screens.debugger.live_run import LiveRun
from tui.screens.debugger.viewer import Viewer
from tui.screens.host import Host
from tui.store.last_run import save_last_run

_SAVE_DELAY = 1.0
"""Seconds."""


class Autosave(Feature):
    def __init__(
        self, host: Host, run: LiveRun, viewer: Viewer, screen: str, default_spec: RunSpec
    ) -> None:
        self._run = run
        self._viewer = viewer
        self._screen = screen
        self._default_spec = default_spec
        self._write_later = host.debounced(self._write)

    def frame_arrived(self, moved: bool) -> None:
        self._write_later(_SAVE_DELAY)

    def save(self) -> None:
        if self._run.frame:
            self._run.runner.wait_until_idle()
        self._write()

    def _write(self) -> None:
        # The runner's frame may be newer than the one on screen.
        if self._run.is_lesson or not (frame := self._run.runner.frame):
            return
        view = frame.run_views[0]
        if replaying(view.algorithm):  # A recording cannot be continued.
            return
        if not view.snapshot.ticks and frame.setup.spec == self._default_spec:
            return
        where = f"{UNITS[self._run.family].round} {view.snapshot.rounds:,}"
        description = f"{view.problem.name}, {view.algorithm.title}, {where}"
        with suppress(OSError, InputError):
            save_last_run(self._screen, description, self._viewer.saved_state(frame.setup))
