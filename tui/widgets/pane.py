"""A rectangle of ready-made lines, which repaints only the rows that changed."""

from collections.abc import Callable, Sequence

from rich.segment import Segment
from textual import events
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from tui.render.lines import Line, fitted


class Pane(Widget):
    ALLOW_SELECT = False

    def __init__(
        self,
        id: str | None = None,
        clicked: Callable[[int, int], object] | None = None,
        wheeled: Callable[[int], object] | None = None,
    ) -> None:
        super().__init__(id=id)
        self.lines: Sequence[Line] = ()
        self._clicked, self._wheeled = clicked, wheeled

    def show(self, lines: Sequence[Line]) -> None:
        old, self.lines = self.lines, lines
        for y in range(min(max(len(old), len(lines)), self.size.height)):
            if old[y : y + 1] != lines[y : y + 1]:
                self.refresh(Region(0, y, self.size.width, 1))

    def render_line(self, y: int) -> Strip:
        width = self.size.width
        segments = fitted(self.lines[y] if y < len(self.lines) else [], width)
        return Strip(Segment.apply_style(segments, self.rich_style), width).simplify()

    def on_click(self, event: events.Click) -> None:
        if self._clicked:
            self._clicked(event.x, event.y)

    def on_mouse_scroll_down(self) -> None:
        if self._wheeled:
            self._wheeled(1)

    def on_mouse_scroll_up(self) -> None:
        if self._wheeled:
            self._wheeled(-1)
