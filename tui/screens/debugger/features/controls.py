"""The strip under the map, which holds the controls of whichever feature has some."""

from collections.abc import Callable, Sequence

from tui.render.debugger.pane_layout import Box
from tui.render.text import FRAMED_FROM, Line, heading, rule
from tui.screens.debugger.feature import Feature
from tui.screens.debugger.viewer import Viewer
from tui.screens.host import Host


class ControlStrip(Feature):
    def __init__(
        self, host: Host, viewer: Viewer, features: Callable[[], Sequence[Feature]]
    ) -> None:
        self._host = host
        self._viewer = viewer
        self._features = features
        self._owner: Feature = self
        self._lines: list[Line] = []

    def measure(self) -> None:
        """Draws the controls ahead of the panes, whose layout depends on their height."""
        state, features = self._viewer.state, self._features()
        state.in_mode = any(feature.active for feature in features)
        state.control_width = self._viewer.body().control_width(*self._host.room)
        offers = ((feature, feature.controls(state.control_width)) for feature in features)
        self._owner, self._lines = next((offer for offer in offers if offer[1]), (self, []))
        state.control_rows = len(self._lines)

    def draw(self, pane: str, box: Box) -> list[Line] | None:
        if pane != "controls":
            return None
        if self._host.room.width < FRAMED_FROM:
            return self._lines
        title, palette = self._owner.controls_title, self._host.palette
        return [
            heading(title, box.width, palette) if title else rule(box.width, palette),
            *self._lines,
        ]
