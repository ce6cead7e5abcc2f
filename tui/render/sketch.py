"""Lines as braille dots, drawn by plotext."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from rich.style import Style

from engine.arrays import Floats
from tui.render.axes import DOTS
from tui.render.palette import Palette

MARKERS = "●◆✚■▼✕"
_FAINT = 250
"""A colour number that no series has."""
_PAINTED = re.compile(r"\x1b\[38;5;(\d+)m([^\x1b]*)|\x1b\[[\d;]*m|([^\x1b]+)")

Dots: TypeAlias = tuple[str, Style | None]
"""One cell's character and its style."""


class Series(NamedTuple):
    """Points that are not finite are left out. One without a label stays out of the legend."""

    label: str
    x: NDArray[Any]
    y: NDArray[Any]
    colour: int | None = 0
    """Its number among the series' colours, or None for a faint backdrop."""
    joined: bool = True


class _Stroke(NamedTuple):
    """A line as plotext takes it, with its coordinates between 0 and 1."""

    x: tuple[float, ...]
    y: tuple[float, ...]
    marker: str
    colour: int
    joined: bool


def sketch(
    series: Sequence[Series],
    across: tuple[float, float],
    up: tuple[float, float],
    width: int,
    rows: int,
    palette: Palette,
) -> list[list[Dots]]:
    """Returns the lines alone, as a character and style for each cell.

    They must fit the spans, since plotext hangs on a point far outside its limits.
    """
    several, strokes = len({s.colour for s in series}) > 1, []
    for s in sorted(series, key=lambda s: s.colour is not None):
        x, y = ((v - low) / (high - low) for v, (low, high) in ((s.x, across), (s.y, up)))
        marker = "braille"
        if palette.ascii or (several and not palette.colours and s.colour):
            marker = "·" if s.colour is None else marker_of(s.colour, palette)[0]
        colour = _FAINT if s.colour is None else 16 + s.colour
        kept = _thinned(x, y, 2 * width, DOTS * rows)
        points = tuple(x[kept].tolist()), tuple(y[kept].tolist())
        strokes.append(_Stroke(*points, marker, colour, s.joined))
    return [list(row) for row in _plotted(tuple(strokes), width, rows, palette)]


@lru_cache(maxsize=8)
def _plotted(
    strokes: tuple[_Stroke, ...], width: int, rows: int, palette: Palette
) -> list[list[Dots]]:
    """Cached, since plotext takes longer than a key may, and a cursor moves over the same lines."""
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
    for x, y, marker, colour, joined in strokes:
        draw = plotext.plot if joined else plotext.scatter
        draw(list(x), list(y), marker=marker, color=colour)
    return [_cells(row, width, palette) for row in plotext.build().split("\n")[:rows]]


def _thinned(x: Floats, y: Floats, across: int, up: int) -> np.ndarray:
    """Returns the index of the first point on each dot, and of the last point."""
    dots = (x * across).astype(np.int64) * (up + 1) + (y * up).astype(np.int64)
    return np.sort(np.append(np.unique(dots, return_index=True)[1], len(x) - 1))


def _cells(row: str, width: int, palette: Palette) -> list[Dots]:
    styles: dict[str, Style | None] = {"": None, str(_FAINT): palette.faint}
    cells: list[Dots] = []
    for colour, painted, bare in _PAINTED.findall(row):
        if colour not in styles:
            styles[colour] = palette.series(int(colour) - 16)
        cells += [(" ", None) if c in " ⠀" else (c, styles[colour]) for c in painted or bare]
    return (cells + [(" ", None)] * width)[:width]


def marker_of(colour: int, palette: Palette) -> tuple[str, Style]:
    return MARKERS[colour % len(MARKERS)], palette.series(colour)
