"""The app: its screens, its keys, and leaving it without losing anything."""

import asyncio
import os
import signal
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, cast

from textual import constants, events
from textual.app import App
from textual.driver import Driver
from textual.geometry import Size

from engine.errors import unexpected
from tui.app_base import AppBase
from tui.destination import Destination
from tui.render.palette import Palette
from tui.screens.page import Page
from tui.screens.splash import Starting
from tui.store.preferences import save_theme
from tui.terminal.textual_internals import mark_styles_current, until_mounted

_PAGES = {
    "starting": "splash:Starting",
    "home": "home.screen:Home",
    "play": "casino.screen:Play",
    "step": "debugger.screen:Step",
    "watch": "debugger.screen:Watch",
    "study": "study.screen:StudyScreen",
}
"""Imported on first use, so that the first frame waits for none of the others."""
_KEYPAD = {"add": "plus", "subtract": "minus", "divide": "slash", "decimal": "full_stop"}
"""Some terminals report the keypad's keys under names of their own."""
_RESTORE_TIMEOUT = 0.5
"""Seconds allowed for restoring the terminal after SIGTERM."""


class MdpApp(AppBase):
    CSS_PATH = "app.tcss"
    TITLE = "mdp-tui"
    ENABLE_COMMAND_PALETTE = False

    def __init__(
        self,
        destination: Destination,
        palette: Palette,
        read_command: Callable[[list[str], Path], Destination],
    ) -> None:
        super().__init__(palette, read_command)
        self.pages: dict[str, Page] = {}
        """In the order in which they were last seen, so that Continue returns to the latest."""
        self.refusal: str | None = None
        self._first_destination = destination
        self._resize_terminal: Callable[[Size], None] | None = None
        self.animation_level = "none"

    def get_driver_class(self) -> type[Driver]:
        if sys.platform == "win32" or constants.DRIVER:
            return super().get_driver_class()
        from tui.terminal.driver import TerminalDriver

        def driver(app: App[Any], **options: Any) -> Driver:
            terminal = TerminalDriver(app, pacer=self.pacer, **options)
            self._resize_terminal = terminal.resized
            return terminal

        return cast(type[Driver], driver)

    def on_mount(self) -> None:
        loop = asyncio.get_running_loop()
        # Workers call the screens through the loop, which would only log their faults.
        loop.set_exception_handler(self._report)
        if not self.is_headless and sys.platform != "win32":
            loop.add_signal_handler(signal.SIGTERM, self._terminate)
            loop.add_signal_handler(signal.SIGHUP, self._hang_up)
        self.go(self._first_destination)

    def _report(self, _: object, fault: dict[str, Any]) -> None:
        if isinstance(error := fault.get("exception"), Exception):
            self.notify(str(unexpected(error)), severity="error", markup=False)

    def on_resize(self, event: events.Resize) -> None:
        if self._resize_terminal:
            self._resize_terminal(event.size)
            self.refresh()

    def watch_app_focus(self) -> None:
        if self.is_web and (page := self.pages.get(self.current_mode)):
            page.redraw()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.MouseEvent) and self._is_behind_dialog(event):
            return
        if not (isinstance(event, events.Key) and await self._handle_key(event)):
            await super().on_event(event)

    def _is_behind_dialog(self, event: events.MouseEvent) -> bool:
        page = self.pages.get(self.current_mode)
        if event.is_forwarded or not (page and page.window.dialog):
            return False
        return not page.window.region.contains_point(event.screen_offset)

    async def _handle_key(self, key: events.Key) -> bool:
        """Returns whether the key was used. It waits for a screen that the last key opened."""
        if not self.screen_stack:  # The app is closing.
            return True
        if key.is_forwarded:
            return False
        if isinstance(self.screen, Starting):
            self.screen.open_command()
        await until_mounted(self.screen)
        self.app_focus = True
        name = _KEYPAD.get(key.key, key.key)
        quitting = self.return_code is not None
        return quitting or (isinstance(self.screen, Page) and self.screen.press(name))

    def delay_update(self, delay: float = 0) -> None:
        """Textual would hold back each change of screen for a twentieth of a second."""

    def go(self, destination: Destination) -> None:
        if destination.screen not in self.pages:
            page = resolve_name(f"tui.screens.{_PAGES[destination.screen]}")()
            self.pages[destination.screen] = page
            mark_styles_current(page, self)
            self.add_mode(destination.screen, lambda: page)
        self.pages[destination.screen] = self.pages.pop(destination.screen)
        self.switch_mode(destination.screen)
        self.pages[destination.screen].open(destination.subject)

    def switch_theme(self) -> None:
        self.set_palette(replace(self.palette, dark=not self.palette.dark))
        save_theme(self.theme.removeprefix("ansi-"))

    async def action_quit(self) -> None:
        self.leave()

    def action_help_quit(self) -> None:
        self.leave()

    def leave(self, message: str | None = None) -> None:
        self._save()
        self.refusal = message
        self.exit()

    def on_exit_app(self) -> None:
        """Saves when a browser's page is closed or reloaded, which does not go through `leave`."""
        if self.return_code is None:
            self._save()

    def _terminate(self) -> None:
        """Quits, by force if need be: restoring a terminal that accepts no output never ends."""
        self.leave()
        signal.signal(signal.SIGALRM, lambda *_: os._exit(128 + signal.SIGTERM))
        signal.setitimer(signal.ITIMER_REAL, _RESTORE_TIMEOUT)

    def _hang_up(self) -> None:
        """Saves and exits at once, since there is no terminal left to restore."""
        self._save()
        os._exit(128 + signal.SIGHUP)

    def _save(self) -> None:
        for page in self.pages.values():
            page.save()
