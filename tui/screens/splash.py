"""The first frame of a command that needs the engine, which takes half as long again to load."""

from collections.abc import Callable, Iterable
from typing import cast

from textual.widget import Widget

from tui.actions import Action
from tui.render.text import line
from tui.route import Route
from tui.screens.page import GETTING_READY, Page
from tui.widgets.pane import Pane


class Starting(Page):
    """The subject of its `Route` is a tab, and a function that gives what to open there."""

    def __init__(self) -> None:
        super().__init__()
        self._pane = Pane()
        self._read: Callable[[], Route | None] | None = None

    def body(self) -> Iterable[Widget]:
        return [self._pane]

    def open(self, subject: object) -> None:
        self.tab, self._read = cast("tuple[str, Callable[[], Route | None]]", subject)

    def actions(self) -> list[Action]:
        return []

    def draw(self) -> None:
        self._pane.show([line(GETTING_READY)])

    def _compositor_refresh(self) -> None:
        """`call_after_refresh` does not wait for a new screen's first paint."""
        super()._compositor_refresh()
        if self._pane.lines and not self.app._batch_count:
            self.call_later(self.go_on)

    def go_on(self) -> None:
        read, self._read = self._read, None
        if read and (opening := read()):
            self.shell.go(opening)
        elif read:
            self.shell.leave()
