"""The text around a grid: the slice axes above it, its row and column labels, and its legend."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from rich.segment import Segment

from engine.arrays import NONE
from engine.layout import GridPanel, PanelLayout, Terrain
from engine.problems.discretizer import SlicedLayout
from engine.typed_text import with_minus
from tui.render.boards.board import BoardView, Zoom
from tui.render.boards.canvas import Canvas
from tui.render.boards.colours import Ink, fills_of
from tui.render.boards.grid.cells import Cells
from tui.render.boards.grid.viewport import Viewport, Window, margins
from tui.render.boards.legend import LegendEntry, legend_items, legend_rows
from tui.render.numbers import format_number
from tui.render.palette import Palette
from tui.render.text import Line, cells_in, flowed, line, width_of

SIGNS = {
    Terrain.WALL: "█",
    Terrain.START: "S",
    Terrain.GOAL: "★",
    Terrain.PIT: "○",
    Terrain.CLIFF: "✕",
    Terrain.PENALTY: "⊖",
    Terrain.BONUS: "⊕",
}
UNREACHABLE = LegendEntry("blank:", "unreachable")


def terrain_entry(
    layout: PanelLayout, kind: Terrain, palette: Palette, rewards: Sequence[float] = ()
) -> LegendEntry:
    """Returns the entry for a kind of cell. A cost or a bonus says how large it is."""
    fill, meaning = fills_of(palette).tile(kind), layout.terrain_name(kind)
    if rewards and kind in (Terrain.PENALTY, Terrain.BONUS):
        sizes = sorted({min(map(abs, rewards)), max(map(abs, rewards))})
        word = "costs" if max(rewards) < 0 else "pays" if min(rewards) > 0 else ""
        if word:
            meaning = f"{word} {'–'.join(format_number(size, 3) for size in sizes)}"
    return LegendEntry(SIGNS[kind], meaning, fill if kind == Terrain.WALL else Ink.STRONG, fill)


def terrain_entries(layout: PanelLayout, panel: GridPanel) -> tuple[LegendEntry, ...]:
    """Returns the entry for each kind of cell on a map."""
    entries, rewards = [], layout.rewards
    for kind in Terrain:
        if kind != Terrain.FLOOR and (here := panel.terrain == kind).any():
            paid = [] if rewards is None else [rewards[here].min(), rewards[here].max()]
            entries.append(terrain_entry(layout, kind, Palette(), paid))
    if layout.is_map and (panel.terrain[panel.unshared_cells == NONE] == Terrain.FLOOR).any():
        entries.append(UNREACHABLE)
    return tuple(entries)


def with_start_value(entries: list[LegendEntry], cells: Cells) -> list[LegendEntry]:
    """Adds its value to the entry of a single start, whose cell may be too narrow for it."""
    values = cells.amounts[cells.valued & (cells.terrain == Terrain.START)]
    if len(values) != 1 or cells.zoom.block:
        return entries
    sign, worth = SIGNS[Terrain.START], f", worth {format_number(values.item(), 3)}"
    return [e._replace(meaning=e.meaning + worth) if e.sign == sign else e for e in entries]


def axis_entries(layout: PanelLayout, panel: GridPanel) -> list[LegendEntry]:
    """Returns the names of the rows and the columns, unless the slice axes give them."""
    if isinstance(layout, SlicedLayout) and layout.slice_axes:
        return []
    axes = (
        LegendEntry("rows:", panel.row_axis, Ink.SOFT),
        LegendEntry("columns:", panel.column_axis, Ink.SOFT),
    )
    return [entry for entry in axes if entry.meaning]


def scrolling_entries(viewport: Viewport, view: BoardView) -> list[LegendEntry]:
    """Returns hints about what is out of view."""
    window = viewport.windows[0]
    rows, columns = window.panel.terrain.shape
    hidden = {
        "↑": window.rows.start > 0,
        "↓": window.rows.stop < rows,
        "←": window.columns.start > 0,
        "→": window.columns.stop < columns or viewport.hides_panels,
    }
    arrows = "".join(arrow for arrow, more in hidden.items() if more)
    entries = [LegendEntry(arrows, "more")] if arrows else []
    if (viewport.zoom.block or arrows) and view.shows_cursor:
        entries.append(LegendEntry("z Z", "zoom"))
    return entries


def slice_lines(layout: PanelLayout, view: BoardView, width: int, palette: Palette) -> list[Line]:
    """Returns each slice axis with its option. The one that the keys change is in brackets."""
    items = []
    for number in layout.active_axes(view.slice):
        axis = layout.slice_axes[number]
        option = with_minus(axis.options[view.slice[number]])
        if number == view.slice_axis and view.shows_cursor:
            value = f"[{option}]", palette.accent
        else:
            value = f" {option} ", palette.strong
        items.append(line((f"{axis.name}:", palette.muted), value))
    return flowed(items, width, 1)


def draw_labels(canvas: Canvas, window: Window, zoom: Zoom) -> None:
    """Writes the title, row labels and column labels of a window's panel around its cells."""
    panel = window.panel
    gutter, header = margins(panel)
    width, _ = zoom.size(len(window.rows), len(window.columns))
    if panel.title:
        x = window.x + min(0, width - cells_in(panel.title))
        canvas.write(x, window.y - header, panel.title, Ink.STRONG)
    if zoom.block:
        return
    for place, row in enumerate(window.rows if panel.row_labels else ()):
        label = with_minus(panel.row_labels[row])
        y = window.y + place * zoom.height + (zoom.height - 1) // 2
        canvas.write(window.x - 1 - len(label), y, label, Ink.SOFT)
    labels = []
    for place, column in enumerate(window.columns if panel.column_labels else ()):
        label = with_minus(panel.column_labels[column])
        x = place * zoom.width + int((zoom.width - len(label)) / 2)
        if label and -gutter <= x <= width - len(label):
            labels.append((x, label))
    for x, label in _spaced(labels):
        canvas.write(window.x + x, window.y - 1, label, Ink.SOFT)


def _spaced(labels: list[tuple[int, str]]) -> list[tuple[int, str]]:
    """Returns every nth of some labels with their columns, for the least n at which none touch."""
    for stride in range(1, len(labels)):
        kept = labels[::stride]
        if all(x + len(label) < following for (x, label), (following, _) in pairwise(kept)):
            return kept
    return labels[:1]


class PlacedLegend(NamedTuple):
    rows: list[Line]
    x: int
    y: int

    def fits(self, width: int, height: int) -> bool:
        right = self.x + max(map(width_of, self.rows), default=0)
        return right <= width and self.y + len(self.rows) <= height

    def added_to(self, lines: list[Line]) -> list[Line]:
        """Returns lines with the legend's rows in place of their ends."""
        lines = lines + [[] for _ in range(self.y + len(self.rows) - len(lines))]
        for y, row in enumerate(self.rows, self.y):
            lines[y] = [*Segment.adjust_line_length(lines[y], self.x), *row]
        return lines


def placed_legend(
    entries: Sequence[LegendEntry], viewport: Viewport, palette: Palette
) -> PlacedLegend:
    (width, height), (right, bottom), room = viewport.size, viewport.extent, viewport.room
    last = viewport.windows[-1]
    if room.legend == "apart":
        return PlacedLegend([], 0, 0)
    if room.legend == "beside":
        items = legend_items(entries, palette)
        return PlacedLegend(items, right + 2, max(room.top, (last.y + bottom - len(items)) // 2))
    if room.legend == "corner":
        x = last.x - margins(last.panel)[0]
        y = last.y + viewport.zoom.size(len(last.rows), len(last.columns))[1] + 1
        return PlacedLegend(flowed(legend_items(entries, palette), width - x), x, y)
    if room.width < width:  # A picture of the world is beside the cells, and may be taller.
        bottom = room.top + room.height
    rows = legend_rows(entries, width, palette, height - bottom)
    return PlacedLegend(rows, 0, bottom + 1 if bottom + len(rows) < height else bottom)
