"""The top and bottom lines of every screen. Each of their words can be clicked."""

from collections.abc import Callable, Sequence

from tui.actions import Action
from tui.render.palette import Palette
from tui.render.text import Line, cut, line, width_of
from tui.widgets.pane import Pane


class Bar(Pane):
    def __init__(self, id: str, perform: Callable[[Action], object]) -> None:
        super().__init__(id, clicked=self._click)
        self._perform = perform
        self._ends: list[tuple[int, Action]] = []

    def _click(self, x: int, y: int) -> None:
        if action := next((action for end, action in self._ends if x < end), None):
            self._perform(action)

    def _joined(self, items: Sequence[tuple[Line, Action]]) -> Line:
        row: Line = []
        self._ends, end = [], 0
        for item, action in items:
            row += item
            end += width_of(item)
            self._ends.append((end, action))
        return row

    def show_tabs(self, tabs: Sequence[Action], current: str, about: str, palette: Palette) -> None:
        row = self._joined(
            [
                (
                    line((f"[{tab.shown_keys[0]} {tab.name}]", palette.accent))
                    if tab.name.lower() == current
                    else line((f" {tab.shown_keys[0]} ", palette.strong), f"{tab.name} "),
                    tab,
                )
                for tab in tabs
            ]
        )
        room = self.app.size.width - width_of(row) - 2
        self.show([row + line(" " + cut(about, room).rstrip().rjust(room))])

    def show_keys(self, actions: Sequence[Action], palette: Palette) -> None:
        """Shows the keys in the order given, and drops the highest ranks until they fit."""
        items = [
            (line(" ", (action.shown_keys[0], palette.accent), f" {action.name} "), action)
            for action in actions
            if action.rank is not None
        ]
        excess = sum(width_of(item) for item, _ in items) - 2 - self.app.size.width
        for item in sorted(items, key=lambda item: item[1].rank or 0)[::-1]:
            if excess > 0:
                items.remove(item)
                excess -= width_of(item[0])
        row = self._joined(items)
        row[-1:] = [segment._replace(text=segment.text.rstrip()) for segment in row[-1:]]
        if width_of(row) > self.app.size.width:
            row = row[1:]  # The leading blank makes room.
        self.show([row])
