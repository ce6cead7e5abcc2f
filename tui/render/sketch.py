"""Lines as braille dots, drawn by plotext."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np
from rich.style import Style

from engine.arrays import Floats
from engine.reports.chart import Series
from tui.render.axes import DOTS
from tui.render.palette import Palette

MARKERS = "●◆✚■▼✕"
_ESCAPE = re.compile(r"\x1b\[[\d;]*m")
_BLANK = " ⠀"

Glyph: TypeAlias = tuple[str, Style | None]
"""One cell's character and its style."""


class _Stroke(NamedTuple):
    """A line as plotext takes it, with its coordinates between 0 and 1."""

    x: tuple[float, ...]
    y: tuple[float, ...]
    joined: bool


def sketch(
    series: Sequence[Series],
    across: tuple[float, float],
    up: tuple[float, float],
    width: int,
    rows: int,
    palette: Palette,
) -> list[list[Glyph]]:
    """Returns the lines alone, as a character and style for each cell.

    They must fit the spans, since plotext hangs on a point far outside its limits.
    """
    several = len({s.colour for s in series}) > 1
    strokes: defaultdict[int | None, list[_Stroke]] = defaultdict(list)
    for s in series:
        x, y = ((v - low) / (high - low) for v, (low, high) in ((s.x, across), (s.y, up)))
        joined = s.joined
        if joined and several and _symbol(s.colour, several, palette):
            # Symbols fill their cells, so a noisy line's strokes would fill the chart.
            (x, y), joined = _one_to_a_column(x, y, width), False
        kept = _thinned(x, y, 2 * width, DOTS * rows)
        strokes[s.colour].append(_Stroke(tuple(x[kept].tolist()), tuple(y[kept].tolist()), joined))
    layers = {colour: _plotted(tuple(each), width, rows) for colour, each in strokes.items()}
    canvas: list[list[Glyph]] = [[(" ", None)] * width for _ in range(rows)]
    pens = {
        c: (_symbol(c, several, palette), palette.faint if c is None else palette.series(c))
        for c in layers
    }
    for column in range(width):
        for colour in _painting_order(layers, column):
            symbol, style = pens[colour]
            for row, dots in layers[colour][column].items():
                canvas[row][column] = symbol or dots, style
    return canvas


def _symbol(colour: int | None, several: bool, palette: Palette) -> str:
    """Returns what a line is drawn with where braille or colour is lacking, and else nothing."""
    if palette.ascii or (several and not palette.colours and colour):
        return "·" if colour is None else marker_of(colour, palette)[0]
    return ""


def _painting_order(
    layers: Mapping[int | None, list[dict[int, str]]], column: int
) -> list[int | None]:
    """Returns the colours in one column, from the lowest layer to the highest.

    The backdrop lies lowest, and the line with the fewest cells highest, so that a noisy line
    hides no calm one. Lines that run together take turns, two columns each.
    """
    lines = [colour for colour in layers if colour is not None]
    ties: defaultdict[tuple[int, ...], list[int | None]] = defaultdict(list)
    for colour in lines:
        ties[tuple(layers[colour][column])].append(colour)
    order: list[int | None] = [None] if None in layers else []
    for cells in sorted(ties, key=len, reverse=True):
        order.append(ties[cells][column // 2 % len(ties[cells])])
    return order


@lru_cache(maxsize=32)
def _plotted(strokes: tuple[_Stroke, ...], width: int, rows: int) -> list[dict[int, str]]:
    """Returns, for each column, the braille character in each row that the strokes cross.

    It is cached, since plotext takes longer than a key may, and a cursor moves over the same lines.
    """
    import plotext

    plotext.clear_figure()
    plotext.limit_size(False, False)
    plotext.plot_size(width, rows)
    plotext.theme("clear")
    plotext.frame(False)
    plotext.xticks([])
    plotext.yticks([])
    plotext.xlim(0, 1)
    plotext.ylim(0, 1)
    for x, y, joined in strokes:
        draw = plotext.plot if joined else plotext.scatter
        draw(list(x), list(y), marker="braille")
    columns: list[dict[int, str]] = [{} for _ in range(width)]
    for row, text in enumerate(_ESCAPE.sub("", plotext.build()).split("\n")[:rows]):
        for column, dots in zip(columns, text, strict=False):
            if dots not in _BLANK:
                column[row] = dots
    return columns


def _one_to_a_column(x: Floats, y: Floats, width: int) -> tuple[Floats, Floats]:
    """Returns a point in each column that a line crosses: the median of its points there."""
    columns = np.minimum(x * width, width - 1).astype(np.int64)
    crossed = np.arange(columns.min(), columns.max() + 1)
    middles = (crossed + 0.5) / width
    heights = np.interp(middles, x, y)
    for column in np.unique(columns):
        within = np.sort(y[columns == column])
        heights[column - crossed[0]] = within[len(within) // 2]
    return middles, heights


def _thinned(x: Floats, y: Floats, across: int, up: int) -> np.ndarray:
    """Returns the index of the first point on each dot, and of the last point."""
    dots = (x * across).astype(np.int64) * (up + 1) + (y * up).astype(np.int64)
    return np.sort(np.append(np.unique(dots, return_index=True)[1], len(x) - 1))


def marker_of(colour: int, palette: Palette) -> tuple[str, Style]:
    return MARKERS[colour % len(MARKERS)], palette.series(colour)
