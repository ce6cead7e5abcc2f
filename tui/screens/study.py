"""Study: many runs at once, as a table and curves that fill in live."""

from collections.abc import Iterable

from textual.widget import Widget

from engine.study import shipped_studies
from tui.actions import Action
from tui.render.lines import line
from tui.screens.page import Page
from tui.widgets.pane import Pane


class Study(Page):
    tab = "study"

    def __init__(self) -> None:
        super().__init__()
        self._pane = Pane()

    def body(self) -> Iterable[Widget]:
        return [self._pane]

    def actions(self) -> list[Action]:
        return []

    def draw(self) -> None:
        studies = shipped_studies().items()
        self._pane.show([line(f" mdp-tui study {name:22} {title}") for name, title in studies])
