"""Home: what can be done here, each with one key."""

from collections.abc import Iterable
from functools import partial

from textual.widget import Widget

from tui.actions import Action
from tui.render.lines import Line, line, wrapped
from tui.screens.page import Page
from tui.shell import Opening
from tui.widgets.pane import Pane


class Home(Page):
    def body(self) -> Iterable[Widget]:
        self._pane = Pane()
        return [self._pane]

    def actions(self) -> list[Action]:
        return []

    def draw(self) -> None:
        self._pane.show([line("hello")])
