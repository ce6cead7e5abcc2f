"""The text around a grid: the slice axes above it, its row and column labels, and its legend."""

from collections.abc import Mapping, Sequence

from engine.layout import PanelLayout
from tui.render.boards.grid.cells import FOG
from tui.render.boards.grid.viewport import Viewport, Window
from tui.render.boards.grid.zoom import margins
from tui.render.boards.view import BoardView, Zoom
from tui.render.palette import Palette
from tui.render.text import Line, fitted, flowed, line, width_of

_LISTED_FIRST = ("numbers", "≠", "!", FOG)
_SELF_EVIDENT_GLYPHS = "↑→↓←↖↗↙↘·"


def slice_lines(layout: PanelLayout, view: BoardView, width: int, palette: Palette) -> list[Line]:
    """Returns each slice axis with its option. The one that the keys change is in brackets."""
    items = []
    for number in layout.active_axes(view.slice):
        axis = layout.slice_axes[number]
        option = axis.options[view.slice[number]]
        if number == view.slice_axis and view.shows_cursor:
            value = f"[{option}]", palette.accent
        else:
            value = f" {option} ", palette.strong
        items.append(line((f"{axis.name}:", palette.muted), value))
    return flowed(items, width, 1)


def with_labels(window: Window, body: list[Line], zoom: Zoom, palette: Palette) -> list[Line]:
    """Returns a window's cells with the title, row labels and column labels of its panel."""
    panel = window.panel
    gutter, _ = margins(panel)
    if gutter:
        labels = [""] * len(body)
        if not zoom.block:
            middle = (zoom.height - 1) // 2
            labels[middle :: zoom.height] = [panel.row_labels[row] for row in window.rows]
        body = [
            line((label.rjust(gutter - 1) + " ", palette.muted)) + row
            for label, row in zip(labels, body, strict=True)
        ]
    width = width_of(body[0])
    header = []
    if panel.title:
        title = (" " * gutter + panel.title)[-max(len(panel.title), width) :]
        header.append(line((title, palette.strong)))
    if panel.column_labels:
        text = "" if zoom.block else _column_labels(window, zoom, gutter, width)
        header.append(line((text, palette.muted)))
    return [fitted(row, width) for row in header] + body


def _column_labels(window: Window, zoom: Zoom, gutter: int, width: int) -> str:
    """Centres each label over its column, and skips any that would touch the one before."""
    text = ""
    for place, column in enumerate(window.columns):
        label = window.panel.column_labels[column]
        x = gutter + place * zoom.width + max(0, zoom.width - len(label)) // 2
        if (not text or x > len(text)) and x + len(label) <= width:
            text = text.ljust(x) + label
    return text


def legend_items(
    layout: PanelLayout,
    action_names: Sequence[str],
    signs: Mapping[str, str],
    viewport: Viewport,
    view: BoardView,
    palette: Palette,
) -> list[Line]:
    """Returns an entry for each sign that was drawn, and hints about what is out of view."""
    items = []
    if hidden := _hidden_directions(viewport):
        items.append((hidden, "more"))
    if (viewport.zoom.block or hidden) and view.shows_cursor:
        items.append(("z Z", "zoom"))
    items += sorted(signs.items(), key=lambda item: item[0] not in _LISTED_FIRST)
    panel = viewport.windows[0].panel
    if panel.row_axis:
        items.append(("rows:", panel.row_axis))
    if panel.column_axis:
        items.append(("columns:", panel.column_axis))
    for glyph, name in dict(zip(layout.glyphs, action_names, strict=False)).items():
        if glyph not in _SELF_EVIDENT_GLYPHS + name:
            items.append((glyph, name))
    if layout.slice_axes and view.shows_cursor:
        items.append(("d [ ]", "change the slice"))
    styles = {
        "█": palette.faint,
        FOG: palette.faint,
        "★": palette.good,
        "○": palette.warning,
        "✕": palette.warning,
    }
    return [line((sign, styles.get(sign)), (f" {text}", palette.muted)) for sign, text in items]


def _hidden_directions(viewport: Viewport) -> str:
    """Returns an arrow for each direction in which there is more to see."""
    window = viewport.windows[0]
    rows, columns = window.panel.terrain.shape
    hidden = {
        "↑": window.rows.start > 0,
        "↓": window.rows.stop < rows,
        "←": window.columns.start > 0,
        "→": window.columns.stop < columns or viewport.hides_panels,
    }
    return "".join(arrow for arrow, more in hidden.items() if more)
