"""The strip under the map, which holds the controls of whichever feature has some."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tui.render.debugger.pane_layout import Box, control_width
from tui.render.text import Line
from tui.screens.debugger.feature import Feature
from tui.screens.host import Host


@dataclass
class ControlStrip(Feature):
    host: Host
    features: Callable[[], Sequence[Feature]]

    def lines(self) -> list[Line]:
        width = control_width(self.host.room.width)
        return next(filter(None, (each.controls(width) for each in self.features())), [])

    def draw(self, pane: str, box: Box) -> list[Line] | None:
        return self.lines() if pane == "controls" else None
