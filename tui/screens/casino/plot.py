"""The plot of the average, which is drawn a moment late so that no key waits for it."""

from collections.abc import Callable
from functools import partial
from importlib import import_module

from engine.casino.statistics import HandStats
from tui.render.casino.statistics import AVERAGE_TITLE, MIN_HANDS_TO_PLOT, average_chart
from tui.render.chart import draw_chart
from tui.render.text import Line, heading
from tui.screens.page import Page
from tui.widgets.debouncer import Debouncer
from tui.workers.runner import in_background

_DELAY = 0.3
"""Seconds."""


class LatePlot:
    def __init__(self, page: Page, changed: Callable[[], object]) -> None:
        self._page, self._changed = page, changed
        self._lines: list[Line] = []
        self._drawn: tuple[object, ...] = (None, None)
        self._waiting = False

    def lines(self, stats: HandStats, width: int, height: int) -> list[Line]:
        """Returns the plot as it was last drawn, and schedules a redraw if it is out of date."""
        palette = self._page.palette
        if stats.hands < MIN_HANDS_TO_PLOT:
            self._drawn = (None, None)
            return draw_chart(average_chart(stats), width, height, palette)
        frame = (width, height, palette)
        if self._drawn != (stats, frame) and not self._waiting:
            self._waiting = True
            draw = partial(self._draw, stats, width, height)
            # Importing plotext on the UI thread would hold up about fifteen frames.
            in_background(partial(import_module, "plotext"), lambda _: self._later(draw))
        return self._lines if self._drawn[1] == frame else [heading(AVERAGE_TITLE, width, palette)]

    def _later(self, draw: Callable[[], None]) -> None:
        if self._page.is_running:
            Debouncer(self._page, draw)(_DELAY)

    def _draw(self, stats: HandStats, width: int, height: int) -> None:
        palette = self._page.palette
        self._lines = draw_chart(average_chart(stats), width, height, palette)
        self._drawn, self._waiting = (stats, (width, height, palette)), False
        self._changed()
