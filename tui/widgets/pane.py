"""A rectangle of ready-made lines, which repaints only the rows that changed."""

from collections.abc import Callable, Sequence

from rich.segment import Segment
from textual import events
from textual.filter import ANSIToTruecolor
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from tui.render.text import Line, fitted


def place(widget: Widget, box: tuple[int, int, int, int] | None) -> None:
    """Puts a widget at a column and row, with a width and height, or hides it."""
    widget.display = box is not None
    if box:
        styles = widget.styles
        styles.offset, styles.width, styles.height = (box[0], box[1]), box[2], box[3]


class Pane(Widget):
    ALLOW_SELECT = False

    def __init__(
        self,
        id: str | None = None,
        clicked: Callable[[int, int], object] | None = None,
        wheeled: Callable[[int], object] | None = None,
        dragged: Callable[[int, int], object] | None = None,
    ) -> None:
        super().__init__(id=id)
        self.lines: Sequence[Line] = ()
        self._clicked, self._wheeled, self._dragged = clicked, wheeled, dragged
        self._strips: dict[int, Strip] = {}
        self._strips_key: object = None

    def show(self, lines: Sequence[Line]) -> None:
        old, self.lines = self.lines, lines
        rows = range(max(len(old), len(lines)))
        if changed := [y for y in rows if old[y : y + 1] != lines[y : y + 1]]:
            width = self.outer_size.width
            for y in changed:
                self._strips.pop(y, None)
            self.refresh(*(Region(0, y, width, 1) for y in changed))

    def render_lines(self, crop: Region) -> list[Strip]:
        """Skips the borders, padding and tints that make Textual's version several times slower."""
        width, base = self.outer_size.width, self.visual_style.rich_style
        if self._strips_key != (width, base):
            self._strips_key, self._strips = (width, base), {}
        filters = [f for f in self.get_line_filters() if not isinstance(f, ANSIToTruecolor)]
        for y in set(crop.line_range).difference(self._strips):
            row = fitted(self.lines[y] if y < len(self.lines) else [], width)
            segments = [Segment(text, base + style) for text, style, _ in row if text]
            for filter in filters:
                segments = filter.apply(segments, self.styles.background)
            self._strips[y] = Strip(segments, width)
        return [self._strips[y].crop(*crop.column_span) for y in crop.line_range]

    def on_click(self, event: events.Click) -> None:
        if self._clicked and not self._dragged:
            self._clicked(event.x, event.y)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        """Starts a drag, which stays in this pane. The press counts as the click."""
        if self._clicked and self._dragged and event.button == 1:
            self.capture_mouse()
            self._clicked(event.x, event.y)

    def on_mouse_up(self) -> None:
        self.release_mouse()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if not event.button:
            # The button may have been let go outside the terminal.
            self.release_mouse()
        elif self._dragged and self.app.mouse_captured is self:
            self._dragged(event.x, event.y)

    def on_mouse_scroll_down(self) -> None:
        if self._wheeled:
            self._wheeled(1)

    def on_mouse_scroll_up(self) -> None:
        if self._wheeled:
            self._wheeled(-1)
