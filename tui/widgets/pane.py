"""A rectangle of ready-made lines, which repaints only the cells that changed."""

from collections.abc import Callable, Sequence

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from tui.render.lines import Line, fitted, width_of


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
            before, after = (rows[y] if y < len(rows) else [] for rows in (old, lines))
            if before != after:
                first, stop = _changed(before, after)
                self.refresh(Region(first, y, stop - first, 1))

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


def _changed(before: Line, after: Line) -> tuple[int, int]:
    """The span of cells in which two lines differ."""
    widths = width_of(before), width_of(after)
    old, new = _cells(before, max(widths)), _cells(after, max(widths))
    if not len(old) == len(new) == max(widths):  # Some characters are not one cell wide.
        return 0, max(widths)
    differing = [x for x, (a, b) in enumerate(zip(old, new, strict=True)) if a != b]
    return (differing[0], differing[-1] + 1) if differing else (0, 0)


def _cells(segments: Line, width: int) -> list[tuple[str, Style | None]]:
    return [(character, style) for text, style, _ in fitted(segments, width) for character in text]
