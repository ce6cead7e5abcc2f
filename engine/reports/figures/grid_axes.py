"""One sheet of a layout on one axes: its terrain, its labels and a glyph in each cell."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D, AffineDeltaTransform
from numpy.typing import ArrayLike

from engine.arrays import Flags
from engine.layout import GridPanel, Terrain
from engine.reports.figures.style import COLOURS, label_axes, plain

MAX_MARKED_CELLS = 4000
"""On a larger sheet a glyph would be too small to read."""
_MAX_TICKS = 22


class CellStyle(NamedTuple):
    name: str
    fill: str = "none"
    outline: str = "none"
    glyph: str = ""


_LOOKS = {
    Terrain.WALL: CellStyle("wall", fill="#262626"),
    Terrain.START: CellStyle("start", outline="#000000"),
    Terrain.GOAL: CellStyle("goal", fill="#F0E442", glyph="★"),
    Terrain.PIT: CellStyle("pit", fill="#B0B0B0", glyph="●"),
    Terrain.CLIFF: CellStyle("back to the start", fill="#B0B0B0", glyph="✕"),
    Terrain.PENALTY: CellStyle("penalty", outline=COLOURS[1]),
    Terrain.BONUS: CellStyle("bonus", outline=COLOURS[2]),
}
_SQUARE = Path.unit_rectangle().transformed(Affine2D().translate(-0.5, -0.5).scale(0.88))


def draw_sheet(axes: Axes, sheet: GridPanel, colours: ArrayLike) -> None:
    """`colours` holds red, green, blue and opacity for each cell."""
    image = np.array(colours)
    for terrain, look in _LOOKS.items():
        here = sheet.terrain == terrain
        if look.fill != "none":
            image[here] = to_rgba_array(look.fill)
        if look.outline != "none":
            _stamp(axes, _SQUARE, here, facecolors="none", edgecolors="white", linewidths=2.3)
            _stamp(axes, _SQUARE, here, facecolors="none", edgecolors=look.outline, linewidths=1.3)
        if look.glyph:
            draw_glyph(axes, look.glyph, here, "black")
    axes.imshow(image, interpolation="nearest")
    if sheet.fences is not None:
        rows, columns = np.nonzero(sheet.fences)
        axes.vlines(columns + 0.5, rows - 0.5, rows + 0.5, color="black", linewidth=3)
    for (row, column), letter in sheet.letters.items():
        backing = {"facecolor": "white", "edgecolor": "none", "pad": 1}
        axes.text(column - 0.4, row - 0.4, plain(letter), fontsize=8, va="top", bbox=backing)
    label_axes(axes, sheet.column_axis or "column", sheet.row_axis or _rows_name(sheet))
    for axis, labels, size in (
        (axes.yaxis, sheet.row_labels, sheet.terrain.shape[0]),
        (axes.xaxis, sheet.column_labels, sheet.terrain.shape[1]),
    ):
        wide = axis is axes.xaxis and max(map(len, labels), default=0) > 2
        places = range(0, size, 1 + size // _MAX_TICKS if labels else _round_step(size))
        names = [plain(labels[p]).replace("-", "−") if labels else str(p) for p in places]
        axis.set_ticks(places, names, rotation=90 if wide else 0)


def draw_glyph(axes: Axes, glyph: str, cells: Flags, colour: str) -> None:
    if cells.size <= MAX_MARKED_CELLS:
        _stamp(axes, _outline_of(glyph), cells, facecolors=colour, linewidths=0)


def terrain_legend(sheets: Iterable[GridPanel]) -> list[tuple[Artist, str]]:
    present = {terrain for sheet in sheets for terrain in np.unique(sheet.terrain).tolist()}
    return [
        (swatch(look.fill, look.outline), f"{look.glyph} {look.name}".strip())
        for terrain, look in _LOOKS.items()
        if terrain in present
    ]


def swatch(fill: str, outline: str) -> Artist:
    return Line2D([], [], linestyle="", marker="s", markersize=9, mfc=fill, mec=outline)


def _rows_name(sheet: GridPanel) -> str:
    return "" if sheet.column_axis else "row"


def _round_step(size: int) -> int:
    steps: list[int] = [digit * 10**power for power in range(8) for digit in (1, 2, 5)]
    return next(step for step in steps if size <= 8 * step)


def _stamp(axes: Axes, shape: Path, cells: Flags, **style: object) -> None:
    """One collection for all the cells: a text for each would take seconds."""
    if cells.any():
        marks = PathCollection(
            [shape],
            offsets=np.argwhere(cells)[:, ::-1],
            offset_transform=axes.transData,
            transform=AffineDeltaTransform(axes.transData),  # type: ignore[arg-type]
        )
        marks.set(**style)
        axes.add_collection(marks, autolim=False)


@cache
def _outline_of(glyph: str) -> Path:
    """Centred, in cells, and upside down as the rows of an image are."""
    outline = TextPath((0, 0), plain(glyph), size=0.65 if glyph.isalnum() else 0.9)
    box = outline.get_extents()
    centred = Affine2D().translate(-(box.x0 + box.x1) / 2, -(box.y0 + box.y1) / 2)
    return Path(outline.vertices, outline.codes).transformed(centred.scale(1, -1))
