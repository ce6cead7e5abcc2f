"""The strip under the map, which holds the controls of whichever feature has some."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tui.render.debugger.pane_layout import Box, control_width
from tui.render.text import FRAMED_FROM, Line, heading, rule
from tui.screens.debugger.feature import Feature
from tui.screens.host import Host


@dataclass
class ControlStrip(Feature):
    host: Host
    features: Callable[[], Sequence[Feature]]

    def _strip(self) -> tuple[str, list[Line]]:
        width = control_width(self.host.room.width)
        offers = ((each.controls_title, each.controls(width)) for each in self.features())
        return next(((title, lines) for title, lines in offers if lines), ("", []))

    @property
    def rows(self) -> int:
        return len(self._strip()[1])

    def draw(self, pane: str, box: Box) -> list[Line] | None:
        if pane != "controls":
            return None
        (title, lines), palette = self._strip(), self.host.palette
        if self.host.room.width < FRAMED_FROM:
            return lines
        return [heading(title, box.width, palette) if title else rule(box.width, palette), *lines]
