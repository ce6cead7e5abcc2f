import asyncio
import gc
import json
import shlex
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from textual import events

from engine.runs import curve
from tests.tui.picture import picture
from tui.app import MdpApp
from tui.cli import main
from tui.cli.launch import _GC_THRESHOLDS, _SWITCH_INTERVAL, read_command
from tui.destination import Destination
from tui.render.palette import Palette
from tui.render.text import plain
from tui.screens.debugger.screen import DebuggerScreen

PATIENCE = 120
"""Seconds. A first run has to compile."""
DELAYS = (
    "screens.debugger.features.views.SHORTEST_FRAME",
    "screens.debugger.panes._CHART_DELAY",
    "screens.page._AFTER_WINDOW",
    "screens.page._LESSON_POLL",
    "screens.study.screen._CHART_PAUSE",
    "workers.runner._DRAWING_TIME",
    "workers.runner._KEY_PAUSE",
)
"""Waits that are there for the eye, or to let a key go first."""


class User:
    """The app as someone at a keyboard meets it."""

    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    @property
    def page(self):
        return self.app.pages[self.app.current_mode]

    @property
    def text(self):
        return "\n".join(row.text.rstrip() for row in self.app.screen._compositor.render_strips())

    @property
    def picture(self):
        return picture(self.app.screen._compositor.render_strips())

    @property
    def words(self):
        """The text, with every run of blanks and line ends as one space."""
        return " ".join(self.text.split())

    def pane(self, name):
        """The text of one pane, whose lines may be wrapped between others on screen."""
        return plain(self.page.query_one(f"#{name}").lines)

    def lesson_waits_at(self, number):
        """The lesson shows this prompt, counted from 0, and only the user can move it on."""
        lesson = self.app.lesson
        return lesson and lesson.number == number and lesson.is_waiting

    async def press(self, keys, drawn=True):
        for key in keys.split():
            self.app.post_message(events.Key(key, key if len(key) == 1 else None))
            await self._until_carried_out()
        await self.settle(drawn)

    async def type(self, text):
        self.app.post_message(events.Paste(text))
        await self.pilot.pause(0)
        await self.pilot.pause(0)

    async def until(self, wanted):
        """Some text is on screen, or a function gives true."""
        try:
            async with asyncio.timeout(PATIENCE):
                while not (wanted() if callable(wanted) else wanted in self.text):
                    assert self.app.is_running, self.app._exception
                    await asyncio.sleep(0.002)
        except TimeoutError:
            pytest.fail(f"Never saw {wanted!r} in:\n{self.text}")

    async def settle(self, drawn=True):
        """Wait for Step or Watch to carry out its orders and, if `drawn`, to draw its charts."""
        await self._until_carried_out()
        page = self.page
        await self.until(lambda: self.app.refusal or not (page.draw_later.due and page.is_active))
        if drawn and isinstance(page, DebuggerScreen) and page.is_in_front and self.app.is_running:
            await self.until(lambda: self.app.refusal or page.run.runner.running or page.drawn)
        await self.pilot.pause(0)

    async def _until_carried_out(self):
        """The events so far have been handled. Unlike the pilot's pause, it paints no frame."""
        await self.pilot._wait_for_screen()
        if self.page.window.dialog:  # The field's keys go up to the app and come back.
            await self.pilot.pause(0)
        if isinstance(page := self.page, DebuggerScreen) and self.app.is_running:
            runner = page.run.runner

            def caught_up():
                return runner.running or (runner.idle and page.run.frame is runner.frame)

            # A refused command line quits the app, perhaps before the runner is idle.
            await self.until(lambda: self.app.refusal or caught_up())


@pytest.fixture
def _tuned_interpreter():
    """Threads take turns and garbage is collected as in the real app."""
    interval, thresholds = sys.getswitchinterval(), gc.get_threshold()
    sys.setswitchinterval(_SWITCH_INTERVAL)
    gc.set_threshold(*_GC_THRESHOLDS)
    yield
    sys.setswitchinterval(interval)
    gc.set_threshold(*thresholds)


@pytest.fixture
def drive(monkeypatch, _tuned_interpreter):
    """Runs `script(user)` on the app, as a command line or a `Destination` starts it."""
    for delay in DELAYS:
        monkeypatch.setattr(f"tui.{delay}", 0.001)
    # Waiting for the compiler takes less work than running as Python beside it.
    monkeypatch.setattr("engine.compiled.compile_in_background", lambda: None)
    # A curve of the policy's return then has fewer points.
    monkeypatch.setattr(curve, "_EVALUATION_BUDGET", curve._EVALUATION_BUDGET // 50)

    def drive(command, script, size=(80, 24), palette=None):
        opening = command or Destination("home")
        if isinstance(opening, str):
            opening = read_command(shlex.split(command), Path())

        async def run():
            app = MdpApp(opening, palette or Palette(), read_command)
            async with app.run_test(size=size) as pilot:
                await (user := User(app, pilot)).settle()
                return await script(user)

        return asyncio.run(run())

    return drive


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs a headless command line in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")

    def cli(command):
        with pytest.raises(SystemExit) as ending:
            main(shlex.split(command))
        return Ran(ending.value.code, *capsys.readouterr())

    return cli
