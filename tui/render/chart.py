"""Line charts. plotext draws the lines; the axes and the legend are drawn here."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from rich.segment import Segment
from rich.style import Style

from engine.arrays import Floats
from tui.render.numbers import count, format_number
from tui.render.palette import Palette
from tui.render.text import Line, fitted, flowed, heading, line, width_of

MARKERS = "●◆✚■▼✕"
_FAINT = 250
"""A colour number that no series has."""
_DASHES = ("⠉⠒⠤⣀", "⠁⠂⠄⡀")
"""The dashes of each level, for each of the four heights within a character."""
_PAINTED = re.compile(r"\x1b\[38;5;(\d+)m([^\x1b]*)|\x1b\[[\d;]*m|([^\x1b]+)")


class Series(NamedTuple):
    """Points that are not finite are left out. One without a label stays out of the legend."""

    label: str
    x: NDArray[Any]
    y: NDArray[Any]
    colour: int | None = 0
    """Its number among the series' colours, or None for a faint backdrop."""
    joined: bool = True


class Level(NamedTuple):
    """A horizontal line to measure against."""

    label: str
    y: float


@dataclass(frozen=True)
class Chart:
    title: str
    series: Sequence[Series]
    levels: Sequence[Level] = ()
    x_label: str = ""
    log_x: bool = False
    log_y: bool = False
    floor: float = -np.inf
    ceiling: float = np.inf
    """Points beyond these are drawn on the edge, so that a wild start does not squash the rest."""
    cursor: float = np.nan
    """Where to draw a vertical line."""
    empty: str = "Nothing to draw yet."


def draw_chart(chart: Chart, width: int, height: int, palette: Palette) -> list[Line]:
    top = _top(chart, width, height, palette)
    series = [s for s in (_drawable(s, chart) for s in chart.series) if len(s.x)]
    rows = height - len(top) - 1
    if not series or rows < 2 or width < 16:
        return [*top, line((chart.empty, palette.muted))][:height] if not series else top[:height]

    levels = [_scaled(v.y, chart.log_y) for v in chart.levels]
    xs = np.concatenate([s.x for s in series])
    (left, right), (low, high) = _span(xs), _y_span(chart, series)
    labels = _y_labels(low, high, rows, chart)
    gutter = max(map(len, labels))
    canvas = sketch(series, (left, right), (low, high), width - gutter - 1, rows, palette)
    for level, dashes in zip(levels, _DASHES, strict=False):
        if np.isfinite(level):
            line_number, dot = divmod(_cell(level, high, low, 4 * rows), 4)
            dash, row = dashes[dot], canvas[line_number]
            row[:] = [(dash, palette.muted) if cell[0] == " " else cell for cell in row]
    if left <= chart.cursor <= right:
        column = _cell(chart.cursor, left, right, width - gutter - 1)
        for row in canvas:
            row[column] = (
                ("┊", palette.muted) if row[column][0] == " " else (row[column][0], palette.strong)
            )
    if len([s for s in chart.series if s.label and s.colour is not None]) > 1:
        for s in series:
            if s.label and s.colour is not None:
                row = canvas[_cell(s.y[-1], high, low, 4 * rows) // 4]
                row[_cell(s.x[-1], left, right, len(row))] = _marker(s.colour, palette)
    body = [
        list(
            Segment.simplify(line((label.rjust(gutter), palette.muted), ("│", palette.faint), *row))
        )
        for label, row in zip(labels, canvas, strict=True)
    ]
    return [*top, *body, _x_labels(chart, xs, gutter, width, palette)]


def x_at(chart: Chart, width: int, height: int, palette: Palette, column: int) -> float | None:
    """Returns the x that `draw_chart` puts at a column, or None if it draws no curve."""
    series = [s for s in (_drawable(s, chart) for s in chart.series) if len(s.x)]
    rows = height - len(_top(chart, width, height, palette)) - 1
    if not series or rows < 2 or width < 16:
        return None
    left, right = _span(np.concatenate([s.x for s in series]))
    first = 1 + max(map(len, _y_labels(*_y_span(chart, series), rows, chart)))
    x = left + (right - left) * (column - first) / max(1, width - 1 - first)
    return 10 ** min(x, 15) if chart.log_x else x


def _y_span(chart: Chart, series: Sequence[Series]) -> tuple[float, float]:
    levels = [_scaled(level.y, chart.log_y) for level in chart.levels]
    return _span(np.concatenate([*(s.y for s in series), [y for y in levels if np.isfinite(y)]]))


def _scaled(value: float, log: bool) -> float:
    return value if not log else float(np.log10(value)) if value > 0 else np.nan


def _drawable(series: Series, chart: Chart) -> Series:
    """plotext raises on what is not finite, and hangs on a point far outside its limits."""
    x, y = np.asarray(series.x, np.float64), np.asarray(series.y, np.float64)
    y = np.where(np.isfinite(y), np.clip(y, chart.floor, chart.ceiling), np.nan)
    with np.errstate(divide="ignore", invalid="ignore"):
        x, y = np.log10(x) if chart.log_x else x, np.log10(y) if chart.log_y else y
    kept = np.isfinite(x) & np.isfinite(y)
    return series._replace(x=x[kept], y=y[kept])


def _span(values: Floats) -> tuple[float, float]:
    low, high = float(values.min()), float(values.max())
    if high - low > 1e-9 * max(abs(low), abs(high)):
        return low, high
    margin = abs(low) / 10 or 1
    return low - margin, high + margin


def _cell(value: float, first: float, last: float, cells: int) -> int:
    return min(cells - 1, max(0, round((value - first) / (last - first) * (cells - 1))))


def sketch(
    series: Sequence[Series],
    across: tuple[float, float],
    up: tuple[float, float],
    width: int,
    rows: int,
    palette: Palette,
) -> list[list[tuple[str, Style | None]]]:
    """Returns the lines alone, as a character and style for each cell. They must fit the spans."""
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
    several = len({s.colour for s in series}) > 1
    for s in sorted(series, key=lambda s: s.colour is not None):
        x, y = ((v - low) / (high - low) for v, (low, high) in ((s.x, across), (s.y, up)))
        marker = "braille"
        if palette.ascii or (several and not palette.colours and s.colour):
            marker = "·" if s.colour is None else _marker(s.colour, palette)[0]
        colour = _FAINT if s.colour is None else 16 + s.colour
        kept = _thinned(x, y, 2 * width, 4 * rows)
        draw = plotext.plot if s.joined else plotext.scatter
        draw(x[kept].tolist(), y[kept].tolist(), marker=marker, color=colour)
    return [_cells(row, width, palette) for row in plotext.build().split("\n")[:rows]]


def _thinned(x: Floats, y: Floats, across: int, up: int) -> np.ndarray:
    """Returns the index of the first point on each dot, and of the last point."""
    dots = (x * across).astype(np.int64) * (up + 1) + (y * up).astype(np.int64)
    return np.sort(np.append(np.unique(dots, return_index=True)[1], len(x) - 1))


def _cells(row: str, width: int, palette: Palette) -> list[tuple[str, Style | None]]:
    styles: dict[str, Style | None] = {"": None, str(_FAINT): palette.faint}
    cells: list[tuple[str, Style | None]] = []
    for colour, painted, bare in _PAINTED.findall(row):
        if colour not in styles:
            styles[colour] = palette.series(int(colour) - 16)
        cells += [(" ", None) if c in " ⠀" else (c, styles[colour]) for c in painted or bare]
    return (cells + [(" ", None)] * width)[:width]


def _marker(colour: int, palette: Palette) -> tuple[str, Style]:
    return MARKERS[colour % len(MARKERS)], palette.series(colour)


def _top(chart: Chart, width: int, height: int, palette: Palette) -> list[Line]:
    """Returns the title, with the legend beside or below it. Levels show values if they fit."""
    legends = [
        flowed(_legend(chart, palette, full), width, 2 if full else 1) for full in (True, False)
    ]
    for legend in legends:
        if len(legend) == 1 and width_of(legend[0]) + len(chart.title) + 5 <= width:
            return [heading(chart.title, width, palette, legend[0])]
    return [heading(chart.title, width, palette), *min(legends, key=len)[: max(0, height - 5)]]


def _legend(chart: Chart, palette: Palette, in_full: bool) -> list[Line]:
    labelled = sorted(
        (s for s in chart.series if s.label), key=lambda s: (s.colour is None, s.colour)
    )
    items = [
        line(
            ("·", palette.faint) if s.colour is None else _marker(s.colour, palette), f" {s.label}"
        )
        for s in labelled
    ]
    return items + [
        line(
            (dashes[1], palette.muted),
            f" {level.label} {format_number(level.y, 3)}" if in_full else f" {level.label}",
        )
        for level, dashes in zip(chart.levels, _DASHES, strict=False)
        if np.isfinite(_scaled(level.y, chart.log_y))
    ]


def _y_labels(low: float, high: float, rows: int, chart: Chart) -> list[str]:
    parts = 1 if rows < 7 else 2 if rows < 13 else 4
    marked = [round(part * (rows - 1) / parts) for part in range(parts + 1)]
    heights = [high - (high - low) * row / (rows - 1) for row in marked]
    if chart.log_y:
        texts = [
            format_number(
                10**y,
                1 if high - low > 3 else 2 if high - low > 0.5 else 3 if high - low > 0.05 else 5,
            )
            for y in heights
        ]
    elif high - low > 3000:
        texts = [count(y) for y in heights]
    else:
        decimals = 1 - int(np.floor(np.log10((high - low) / 2)))
        texts = [format_number(round(y, max(0, decimals)), 10) for y in heights]
    plotted = np.concatenate([s.y for s in chart.series])
    if (plotted > chart.ceiling + (high - low) / 50).any():
        texts[0] = f"≥{texts[0]}"
    if (plotted < chart.floor).any():
        texts[-1] = f"≤{texts[-1]}"
    by_row = dict(zip(marked, texts, strict=True))
    return [by_row.get(row, "") for row in range(rows)]


def _x_labels(chart: Chart, xs: Floats, gutter: int, width: int, palette: Palette) -> Line:
    first, last = (count(10**x if chart.log_x else x) for x in (xs.min(), xs.max()))
    name = f"{chart.x_label} (log)" if chart.log_x else chart.x_label
    if first == last:
        name, first, last = f"{name} {first}", "", ""
    middle = name.center(max(0, width - gutter - 1 - len(first) - len(last)))
    return fitted(line((" " * (gutter + 1) + first + middle + last, palette.muted)), width)
