"""Draws charts with matplotlib: their lines, their scales and one legend for all of them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator, LogLocator, MaxNLocator, NullFormatter, PercentFormatter

from engine.reports.chart import Chart, Series
from engine.reports.curve_charts import OPTIMUM
from engine.reports.figures.style import (
    COLOURS,
    INK,
    LINE_COLOURS,
    add_legend,
    grid_of_axes,
    literal,
    number_ticks,
    style_chart,
    title_axes,
)
from engine.typed_text import with_minus

MAX_SERIES = 2 * len(COLOURS)
_DASHES = ("-", "--", "-.", ":")
_MARKERS = "os^Dv<>PX"
_SIZE, _LONE_SIZE = (4.0, 3.0), (5.8, 3.3)
_MAX_MARKED_POINTS = 30
_MARKER_SIZE, _RING_WIDTH = 4.0, 3.5
"""In points: a marker's width, and what it grows by for each marker that lies within it."""
_MAX_RINGS = 3
_SAME_PLACE = 0.012
"""Markers within this share of the axes' size would hide one another."""
_NOISY = 20
"""A line is noisy if it travels up and down over its own span so many times."""
_FLATTENED = 4
"""A wild start is left out if it would make the vertical axis so many times as long."""


def charts_figure(title: str, panels: Mapping[str, Sequence[Chart]]) -> Figure | None:
    """Draws the charts of each panel, under its name, or returns None if none has a point.

    All panels list the same measures. A measure that no panel has a point for is left out.
    """
    by_measure = zip(*panels.values(), strict=True)
    kept = [n for n, charts in enumerate(by_measure) if any(c.drawable() for c in charts)]
    if not (placed := [(panel, charts[n]) for panel, charts in panels.items() for n in kept]):
        return None
    if (lines := len({s.colour for _, chart in placed for s in chart.series})) > MAX_SERIES:
        title = f"{title} (the first {MAX_SERIES} of {lines:,})"
    group = len(kept) if len(panels) > 1 and len(kept) <= 4 else 1
    size = _LONE_SIZE if len(placed) == 1 else _SIZE
    figure, grid = grid_of_axes(title, len(placed), 3, size, group)
    keys: dict[tuple[int, str], Artist] = {}
    guides: dict[str, Artist] = {}
    for axes, (panel, chart) in zip(grid, placed, strict=True):
        style_chart(axes, chart.x_label, chart.title)
        title_axes(axes, panel, size[0])
        if not (series := [s for s in chart.drawable() if (s.colour or 0) < MAX_SERIES]):
            axes.text(0.5, 0.5, "no run here has it", ha="center", transform=axes.transAxes)
            axes.set(xticks=[], yticks=[])
            continue
        noisy = lines <= len(COLOURS) and any(_travel(each) > _NOISY for each in series)
        for each in series:
            key = _draw_line(axes, each, dashed=not noisy)
            keys.setdefault((each.colour or 0, each.label), key)
        _draw_guides(axes, chart, guides, with_optimum=len(panels) == 1)
        _scale_x(axes, chart, series)
        _scale_y(axes, chart, series)
        _draw_markers(axes, [each for each in series if _is_marked(each)])
    entries = [(keys[key], key[1]) for key in sorted(keys)]
    entries += [(line, label) for label, line in guides.items()]
    add_legend(figure, [entry for entry in entries if entry[1]], placed[0][1].band_label)
    return figure


def _colour(series: Series) -> str:
    return LINE_COLOURS[(series.colour or 0) % len(LINE_COLOURS)]


def _marker(series: Series) -> str:
    return _MARKERS[(series.colour or 0) % len(_MARKERS)]


def _is_marked(series: Series) -> bool:
    return not series.joined or len(series.x) <= _MAX_MARKED_POINTS


def _travel(series: Series) -> float:
    """Returns how many times a line goes up or down over its own span."""
    return float(np.abs(np.diff(series.y)).sum() / (np.ptp(series.y) or 1))


def _draw_line(axes: Axes, series: Series, dashed: bool) -> Line2D:
    """Draws a line and its band, and returns its key for the legend.

    Neighbours differ in dashes and markers too, so that they can be told apart in grey. Dashes
    would be lost in noise. Calm lines lie over noisy ones, and dashed lines over solid ones.
    """
    colour = _colour(series)
    if series.band and not series.joined:
        axes.vlines(series.x, *series.band, color=colour, linewidth=1)
    elif series.band and (series.band[0] < series.band[1]).any():
        axes.fill_between(series.x, *series.band, color=colour, alpha=0.15, linewidth=0)
    dashes = (series.colour or 0) % len(_DASHES) if dashed else 0
    style: dict[str, Any] = {
        "color": colour,
        "linestyle": _DASHES[dashes] if series.joined else "",
        "linewidth": 1.4 if dashed else 0.9,
    }
    height = dashes / len(_DASHES) if dashed else 1 / (2 + _travel(series))
    axes.plot(series.x, series.y, zorder=2 + height, **style)
    marker = _marker(series) if _is_marked(series) else ""
    return Line2D([], [], marker=marker, markersize=_MARKER_SIZE, **style)


def _draw_markers(axes: Axes, series: Sequence[Series]) -> None:
    """Marks each point. Where several coincide, the earlier ones are rings around the later.

    Where a great many do, as the lines of a sweep may at α = 0, rings would only be a tangle.
    """
    axes.autoscale_view()
    to_shares = axes.transScale + axes.transLimits
    places = [to_shares.transform(np.column_stack([each.x, each.y])) for each in series]
    for number, each in enumerate(series):
        distances = (np.abs(places[number][:, None] - other).max(axis=2) for other in places)
        is_near = np.array([(distance < _SAME_PLACE).any(axis=1) for distance in distances])
        within = np.where(
            is_near.sum(axis=0) > 1 + _MAX_RINGS, 0, is_near[number + 1 :].sum(axis=0)
        )
        axes.scatter(
            each.x,
            each.y,
            (_MARKER_SIZE + _RING_WIDTH * within) ** 2,
            marker=_marker(each),
            facecolors=["none" if count else _colour(each) for count in within],
            edgecolors=_colour(each),
            linewidths=0.9,
            zorder=3,
        )


def _draw_guides(axes: Axes, chart: Chart, guides: dict[str, Artist], with_optimum: bool) -> None:
    """Draws the levels and verticals, and adds them to `guides`, by their labels in the legend."""
    lines = {label: axes.axvline(x) for label, x in chart.verticals.items()}
    for label, y in chart.levels:
        amount = with_minus(f", {y:.4g}") if label == OPTIMUM and with_optimum else ""
        lines[label + amount] = axes.axhline(y)
    guides |= lines
    for label, line in lines.items():
        dash = 1 + 4 * list(guides).index(label)
        line.set(color=INK, linestyle=(0, (dash, 2)), linewidth=1, zorder=3)


def _scale_x(axes: Axes, chart: Chart, series: Sequence[Series]) -> None:
    if chart.log_x:
        axes.set_xscale("log")
    else:
        whole = not any((each.x % 1).any() for each in series)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=whole, steps=(1, 2, 5, 10)))
    axes.xaxis.set(major_formatter=number_ticks(), minor_formatter=NullFormatter())
    if names := chart.x_names:
        slant: dict[str, Any] = {"rotation": 25, "ha": "right"}
        crowded = sum(map(len, names.values())) > 40
        axes.set_xticks(list(names), map(literal, names.values()), **(slant if crowded else {}))
    if chart.x_limits:
        axes.set_xlim(chart.x_limits)


def _scale_y(axes: Axes, chart: Chart, series: Sequence[Series]) -> None:
    low, high = chart.y_limits or axes.dataLim.intervaly
    if chart.log_y and high > 10 * low:
        axes.set_yscale("log")
        if high < 1000 * low:
            axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    elif chart.symlog_y:
        best_end = max(abs(max(each.y[-1] for each in series)), 1e-9)
        linear = 10 ** np.ceil(np.log10(best_end))
        axes.set_yscale("symlog", linthresh=linear, linscale=1.5)
        ticks = linear * np.array([0.5, *(10.0**power for power in range(12))])
        axes.yaxis.set_major_locator(FixedLocator([*-ticks[::-1], 0, *ticks]))
    formatter = PercentFormatter(1) if chart.percent else number_ticks()
    axes.yaxis.set(major_formatter=formatter, minor_formatter=NullFormatter())
    if chart.y_names:
        axes.set_yticks(list(chart.y_names), map(literal, chart.y_names.values()))
    # Every line's end stays in view, since a figure has no arrow to say where it went.
    floor = max(low, min(chart.floor, *(each.y[-1] for each in series)))
    span = min(high, chart.ceiling) - floor
    if chart.y_limits:
        axes.set_ylim(chart.y_limits)
    elif 0 < _FLATTENED * span < high - low:
        axes.set_ylim(max(low - span / 20, floor - span / 2), floor + span * 1.1)
