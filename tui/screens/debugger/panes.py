"""The panes of Step and Watch. Maps are drawn at once; charts follow, one at a time."""

from collections.abc import Callable, Iterable
from functools import partial
from time import monotonic
from typing import TYPE_CHECKING

from tui.actions import Action
from tui.render.debugger.pane_layout import CHARTS, PANES, Box, Places
from tui.render.text import Line
from tui.widgets.debouncer import Debouncer
from tui.widgets.pane import Pane

if TYPE_CHECKING:
    from tui.screens.debugger.screen import DebuggerScreen

_AFTER_A_KEY = 0.02
"""Seconds by which a chart lets the answer to a key go first."""
_CHART_PAUSE = 0.25
"""Seconds between one chart and the next while running, since each holds up the keys."""


class DebuggerPanes:
    def __init__(self, lab: "DebuggerScreen") -> None:
        self._lab = lab
        self._panes = {name: self._pane(name) for name in PANES}
        self._places: Places = {}
        self._charted: dict[str, tuple[object, ...]] = {}
        self._chart_later, self._next_chart = Debouncer(lab, self._draw_chart), 0.0

    @property
    def widgets(self) -> Iterable[Pane]:
        return self._panes.values()

    def _pane(self, name: str) -> Pane:
        on_map = name in ("map", "rival")
        pane = Pane(name, self._clicked if on_map else None, partial(self._wheeled, on_map))
        pane.add_class("placed")
        pane.display = False
        return pane

    def _clicked(self, x: int, y: int) -> None:
        if board := self._lab.board:
            self._lab.perform(Action("", "cursor", "", partial(board.click, x, y)))

    def _wheeled(self, on_map: bool, down: int) -> None:
        lab = self._lab
        if lab.board and on_map:
            lab.board.move(down, 0)
        lab.viewing.scroll += down * (not on_map)
        lab.redraw()

    def draw(self, status: Callable[[Box], list[Line]]) -> None:
        lab = self._lab
        if lab.frame:
            picture = lab.picture()
            self._place(picture.places(*lab.room))
            for name, lines in picture.states(self._places).items():
                self._panes[name].show(lines)
        else:
            self._place({"status": Box(0, 0, *lab.room)})
        if box := self._places.get("status"):
            self._panes["status"].show(status(box))
        self._chart_soon(_AFTER_A_KEY)

    def _place(self, places: Places) -> None:
        for name, pane in self._panes.items():
            if (box := places.get(name)) != self._places.get(name):
                pane.display = box is not None
                if box:
                    pane.styles.offset = box.x, box.y
                    pane.styles.width, pane.styles.height = box.width, box.height
        self._places = places

    def stale_charts(self) -> dict[str, tuple[object, ...]]:
        """What each chart that is out of date depends on. The longest out of date comes first."""
        lab, viewing = self._lab, self._lab.viewing
        choices = viewing.plot, viewing.smooth, viewing.flip_log, lab.palette
        shared = lab.frame, *lab.shell.pins, *choices
        names = [*(name for name in CHARTS if name not in self._charted), *self._charted]
        keys = {name: (*shared, self._places[name]) for name in names if name in self._places}
        return {name: key for name, key in keys.items() if self._charted.get(name) != key}

    def _chart_soon(self, delay: float) -> None:
        if self.stale_charts():
            self._chart_later(max(delay, self._next_chart - monotonic()))

    def _draw_chart(self) -> None:
        for name, key in list(self.stale_charts().items())[:1]:
            self._panes[name].show(self._lab.picture().chart(name, self._places[name]))
            self._charted.pop(name, None)
            self._charted[name] = key
            self._next_chart = monotonic() + _CHART_PAUSE * self._lab.runner.running
            self._chart_soon(0)
