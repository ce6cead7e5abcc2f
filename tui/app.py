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

from textual import events
from textual.app import App
from textual.driver import Driver

from tui.app_base import AppBase
from tui.render.palette import Palette
from tui.route import Route
from tui.screens.page import Page
from tui.screens.splash import Starting
from tui.store.preferences import save_theme

_PAGES = {
    "starting": "splash:Starting",
    "home": "home:Home",
    "play": "casino.screen:Play",
    "step": "debugger.screen:Step",
    "watch": "debugger.screen:Watch",
    "study": "study.screen:StudyScreen",
}
"""Imported on first use, so that the first frame waits for none of the others."""
_TIDYING = 0.5
"""Seconds."""


class MdpApp(AppBase):
    CSS_PATH = "app.tcss"
    TITLE = "mdp-tui"
    ENABLE_COMMAND_PALETTE = False

    def __init__(
        self, opening: Route, palette: Palette, read_command: Callable[[list[str], Path], Route]
    ) -> None:
        super().__init__(palette, read_command)
        self.pages: dict[str, Page] = {}
        """In the order in which they were last seen, so that Continue returns to the latest."""
        self.refusal: str | None = None
        self._opening = opening
        self.animation_level = "none"

    def get_driver_class(self) -> type[Driver]:
        if sys.platform == "win32":
            return super().get_driver_class()
        from tui.terminal.driver import TerminalDriver

        def driver(app: App[Any], **options: Any) -> Driver:
            return TerminalDriver(app, pacer=self.pacer, **options)

        return cast(type[Driver], driver)

    def on_mount(self) -> None:
        if not self.is_headless and sys.platform != "win32":
            loop = asyncio.get_running_loop()
            loop.add_signal_handler(signal.SIGTERM, self._terminate)
            loop.add_signal_handler(signal.SIGHUP, self._hang_up)
        self.go(self._opening)

    def on_resize(self, event: events.Resize) -> None:
        if resized := getattr(self._driver, "resized", None):
            resized(event.size)
            self.refresh()

    async def on_event(self, event: events.Event) -> None:
        if not (isinstance(event, events.Key) and await self._took(event)):
            await super().on_event(event)

    async def _took(self, key: events.Key) -> bool:
        """Each key must reach the screen that the one before it opened."""
        if key.is_forwarded:
            return False
        if isinstance(self.screen, Starting):
            self.screen.go_on()
        await self.screen._mounted_event.wait()
        self.app_focus = True
        return self._exit or (isinstance(self.screen, Page) and self.screen.press(key.key))

    def delay_update(self, delay: float = 0) -> None:
        """Textual would hold back each change of screen for a twentieth of a second."""

    def go(self, opening: Route) -> None:
        if opening.screen not in self.pages:
            page = resolve_name(f"tui.screens.{_PAGES[opening.screen]}")()
            self.pages[opening.screen] = page
            # Or Textual would parse every style again, twice over.
            page._css_update_count = self._css_update_count
            self.add_mode(opening.screen, lambda: page)
        self.pages[opening.screen] = self.pages.pop(opening.screen)
        self.switch_mode(opening.screen)
        self.pages[opening.screen].open(opening.subject)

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

    def _terminate(self) -> None:
        """Putting the terminal in order takes for ever if it accepts no output."""
        self.leave()
        signal.signal(signal.SIGALRM, lambda *_: os._exit(128 + signal.SIGTERM))
        signal.setitimer(signal.ITIMER_REAL, _TIDYING)

    def _hang_up(self) -> None:
        """There is no terminal left to put in order."""
        self._save()
        os._exit(128 + signal.SIGHUP)

    def _save(self) -> None:
        for page in self.pages.values():
            page.save()
