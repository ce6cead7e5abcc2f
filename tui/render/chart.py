"""Draws a chart in the terminal: a sketch of its lines, with axes, levels and a legend."""

from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.reports.chart import Chart, Series
from tui.render.axes import DOTS, ChartAxis, x_axis, y_axis
from tui.render.numbers import format_number
from tui.render.palette import Palette
from tui.render.sketch import MARKERS, Glyph, marker_of, sketch
from tui.render.text import Line, centred, flowed, heading, line, width_of, wrapped

__all__ = ["MARKERS", "draw_chart", "x_at"]

_DASHES = ("⠉⠒⠤⣀", "⠁⠂⠄⡀")
"""The dashes of each level, for each of the four heights within a character."""
_VERTICAL = "┊"
_FLAT = 1e-6
"""Values that differ by less than this share of their size are drawn as a constant."""
_MIN_WIDTH = 16
_AXIS_LINE_FROM = 10
"""The rows from which the x axis has a line of its own."""


class _Layout(NamedTuple):
    """A chart as it fits a size. On a log axis, the numbers here are logarithms."""

    series: list[Series]
    levels: list[float]
    x: ChartAxis
    y: ChartAxis
    log_x: bool
    gutter: int
    """The columns that the y axis and its labels take."""
    columns: int
    rows: int


def draw_chart(chart: Chart, width: int, height: int, palette: Palette) -> list[Line]:
    series = _drawable(chart)
    if remark := _in_place_of_lines(chart, series):
        words = [centred([row], width)[0] for row in wrapped(remark, width, palette.muted)]
        return [heading(chart.title, width, palette), *centred(words, 0, height - 1)][:height]
    top = _top(chart, width, height, palette)
    if not (plot := _laid_out(chart, series, width, height - len(top))):
        return top[:height]
    body = []
    for number, row in zip(reversed(range(plot.rows)), _canvas(chart, plot, palette), strict=True):
        label = plot.y.ticks.get(number, "")
        axis = (label.rjust(plot.gutter - 1), palette.muted), ("┤" if label else "│", palette.faint)
        runs = groupby(row, key=itemgetter(1))
        body.append(line(*axis, *(("".join([c for c, _ in run]), style) for style, run in runs)))
    if len(top) + plot.rows + 1 == height:
        return [*top, *body, line((_x_labels(plot, chart.x_label), palette.muted))]
    name = f" {chart.x_label}"[: plot.columns].rstrip()
    marks = "".join("┬" if x in plot.x.ticks else "─" for x in range(plot.columns - len(name)))
    x_line = line(("└".rjust(plot.gutter) + marks, palette.faint), (name, palette.muted))
    return [*top, *body, x_line, line((_x_labels(plot, ""), palette.muted))]


def x_at(chart: Chart, width: int, height: int, palette: Palette, column: int) -> float | None:
    """Returns the x that `draw_chart` puts at a column, or None if it draws no curve."""
    series, rows = _drawable(chart), height - len(_top(chart, width, height, palette))
    if _in_place_of_lines(chart, series) or not (plot := _laid_out(chart, series, width, rows)):
        return None
    x = plot.x.low + (plot.x.high - plot.x.low) * (column - plot.gutter) / (plot.columns - 1)
    return 10 ** min(x, 15) if plot.log_x else x


def _drawable(chart: Chart) -> list[Series]:
    """Returns the lines to draw. The two edges of a band are faint lines of their own."""
    lines = chart.drawable()
    edges = [
        Series("", s.x, edge, None).where(np.isfinite(edge)) for s in lines for edge in s.band or ()
    ]
    return [series._replace(band=None) for series in lines] + [s for s in edges if len(s.x)]


def _in_place_of_lines(chart: Chart, series: Sequence[Series]) -> str:
    """Returns what to say if there is no point, or only one for each line."""
    if not series:
        return chart.empty
    if not all(s.joined for s in series) or np.ptp(np.concatenate([s.x for s in series])):
        return ""
    lines = [s for s in series if s.colour is not None] or series
    values = [f"{s.label} {format_number(s.y[-1])}".strip() for s in lines]
    return f"One point so far: {', '.join(values)}."


def _laid_out(chart: Chart, series: list[Series], width: int, height: int) -> _Layout | None:
    rows = height - (2 if height > _AXIS_LINE_FROM else 1)
    if rows < 2 or width < _MIN_WIDTH:
        return None
    levels = np.array([level.y for level in chart.levels], np.float64)
    low, high = _y_span(chart, series, levels)
    # Within a factor of ten, a log axis shows no more than a plain one, and has no round ticks.
    if log_y := chart.log_y and high >= 10 * low:
        series = [s._replace(y=np.log10(s.y)) for s in series]
        levels = np.log10(np.where(levels > 0, levels, np.nan))
        low, high = np.log10([low, high])
    elif high - low <= _FLAT * max(abs(low), abs(high)):
        margin = abs(low) / 10 or 1
        series = [s._replace(y=np.where(abs(s.y - low) < margin, low, s.y)) for s in series]
        low, high = low - margin, high + margin
    y = y_axis(low, high, rows, log_y)
    if len(levels) and np.isfinite(levels[0]):
        y = _with_level_off_the_bottom(y, levels[0], high, rows)
    gutter = 1 + max(map(len, y.ticks.values()))
    if width - gutter < 4:
        return None

    xs = np.concatenate([s.x for s in series])
    left, right = float(xs.min()), float(xs.max())
    if log_x := chart.log_x and right >= 10 * left:
        left = max(left, min(right / 10, *(_first_in_view(s, y) / 2 for s in series)))
        series = [s.where(s.x >= left) for s in series]
        series = [s._replace(x=np.log10(s.x)) for s in series if len(s.x)]
        left, right = np.log10([left, right])
    elif 0 < left <= right / 10:
        left = 0
    elif right - left <= _FLAT * abs(right):
        left, right = left - max(1, abs(left) / 10), right + max(1, abs(right) / 10)
    x = x_axis(left, right, width - gutter, log_x, whole=not (xs % 1).any())
    return _Layout(series, levels.tolist(), x, y, log_x, gutter, width - gutter, rows)


def _with_level_off_the_bottom(y: ChartAxis, level: float, high: float, rows: int) -> ChartAxis:
    """Returns the axis, moved by a dot if the level would run along the bottom of its row.

    A marker fills its row, so one at or just below such a level would seem to be above it. The
    ticks stay true, since the middle of a row lies between two dots.
    """
    dot = (y.high - y.low) / (DOTS * rows - 1)
    if y.cell(level, DOTS * rows) % DOTS or high > y.high - dot:
        return y
    return y._replace(low=y.low - dot, high=y.high - dot)


def _y_span(chart: Chart, series: Sequence[Series], levels: Floats) -> tuple[float, float]:
    levels = levels[np.isfinite(levels) & ((levels > 0) | (not chart.log_y))]
    points = np.concatenate([s.y for s in series])
    if np.isfinite(chart.funnel):
        reach = float(np.abs(points - chart.funnel).max())
        points = np.array([chart.funnel - reach, chart.funnel + reach])
    else:
        points = np.clip(points, *(chart.y_limits or (chart.floor, chart.ceiling)))
    values = np.concatenate([points, levels])
    return float(values.min()), float(values.max())


def _first_in_view(series: Series, y: ChartAxis) -> float:
    """Returns where a line starts to come into view. A log axis would spend its room before."""
    in_view = (series.y >= y.low) & (series.y <= y.high)
    return float(series.x[max(0, int(in_view.argmax()) - 1) if in_view.any() else -1])


def _stretches(series: Series, y: ChartAxis) -> list[Series]:
    """Returns the parts of a line that are in view. Each runs on to the edge where it leaves."""
    side = np.sign(series.y - np.clip(series.y, y.low, y.high))
    if not series.joined:
        return [series.where(side == 0)]
    breaks = 1 + np.flatnonzero(side[1:] * side[:-1] > 0)
    parts = (np.split(v, breaks) for v in (series.x, np.clip(series.y, y.low, y.high)))
    return [
        series._replace(x=xs, y=ys)
        for xs, ys in zip(*parts, strict=True)
        if len(xs) > 1 or not len(breaks)
    ]


def _canvas(chart: Chart, plot: _Layout, palette: Palette) -> list[list[Glyph]]:
    """Returns the lines, over the levels and the cursor. Named lines end in their markers."""
    x, y, rows = plot.x, plot.y, plot.rows
    lines = [part for series in plot.series for part in _stretches(series, y) if len(part.x)]
    canvas = sketch(lines, x[:2], y[:2], plot.columns, rows, palette)
    for level, dashes in zip(plot.levels, _DASHES, strict=False):
        if np.isfinite(level):
            number, dot = divmod(DOTS * rows - 1 - y.cell(level, DOTS * rows), DOTS)
            dash = dashes[dot], palette.muted
            canvas[number] = [dash if cell[0] == " " else cell for cell in canvas[number]]
    for place in (chart.cursor, *chart.verticals.values()):
        if plot.log_x:
            place = np.log10(place) if place > 0 else np.nan
        if x.low <= place <= x.high:
            column = x.cell(place, 2 * plot.columns) // 2
            for row in canvas:
                dots = row[column][0]
                row[column] = (_VERTICAL, palette.muted) if dots == " " else (dots, palette.strong)
    for (number, column), marker in _end_markers(plot, palette).items():
        canvas[number][column] = marker
    return canvas


def _end_markers(plot: _Layout, palette: Palette) -> dict[tuple[int, int], Glyph]:
    """Returns the marker of each named line, if there are several, by its row and its column.

    A marker whose cell is taken moves back along its own line, never up or down from it.
    """
    x, y, rows = plot.x, plot.y, plot.rows
    named = [(s, s.colour) for s in plot.series if s.label and s.colour is not None]
    markers: dict[tuple[int, int], Glyph] = {}
    for series, colour in reversed(named if len(named) > 1 else []):
        marker, style = marker_of(colour, palette)
        last = x.cell(series.x[-1], 2 * plot.columns) // 2
        for column in range(last, -1, -1):
            along = x.low + (x.high - x.low) * (column + 0.5) / plot.columns
            value = series.y[-1] if column == last else np.interp(along, series.x, series.y)
            if (cell := (rows - 1 - y.cell(value, DOTS * rows) // DOTS, column)) not in markers:
                markers[cell] = "↓" if value < y.low else "↑" if value > y.high else marker, style
                break
    return markers


def _x_labels(plot: _Layout, name: str) -> str:
    """Returns the ticks' labels, with the axis's name in place of any at the right end."""
    width = plot.gutter + plot.columns
    end = width - len(name) - 2 if name else width
    text = ""
    for column, label in plot.x.ticks.items():
        start = min(plot.gutter + column - len(label) // 2, width - len(label))
        if len(text) < start <= end - len(label):
            text = text.ljust(start) + label
    return (text + name.rjust(width - len(text)))[:width]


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
            ("·", palette.faint) if s.colour is None else marker_of(s.colour, palette),
            f" {s.label}",
        )
        for s in labelled
    ]
    if chart.band_label and any(series.band for series in chart.series):
        items.append(line(("·", palette.faint), f" {chart.band_label}"))
    items += [line((_VERTICAL, palette.muted), f" {label}") for label in chart.verticals]
    return items + [
        line(
            (dashes[1], palette.muted),
            f" {level.label} {format_number(level.y, 3)}" if in_full else f" {level.label}",
        )
        for level, dashes in zip(chart.levels, _DASHES, strict=False)
        if np.isfinite(level.y) and (level.y > 0 or not chart.log_y)
    ]
