"""Every use of a private part of Textual. Check each one when Textual's version changes."""

from typing import Any, TextIO

from textual._xterm_parser import XTermParser
from textual.app import App
from textual.driver import Driver
from textual.screen import Screen


def input_parser() -> XTermParser:
    """Returns a parser that turns a terminal's input into Textual's events."""
    return XTermParser()


def redirect_output(driver: Driver, file: TextIO | None) -> None:
    """Makes a driver that has not started yet draw on another file."""
    driver._file = file  # type: ignore[attr-defined]


async def until_mounted(screen: Screen[Any]) -> None:
    await screen._mounted_event.wait()


def mark_styles_current(screen: Screen[Any], app: App[Any]) -> None:
    """Stops Textual from parsing every style again, twice, when a new screen is first shown."""
    screen._css_update_count = app._css_update_count


class PaintAwareScreen(Screen[None], inherit_bindings=False):
    """Reports each paint, since `call_after_refresh` does not wait for a screen's first one."""

    def painted(self) -> None:
        """Called after the screen has been sent to the terminal."""

    def _compositor_refresh(self) -> None:
        super()._compositor_refresh()
        if not self.app._batch_count:
            self.painted()
