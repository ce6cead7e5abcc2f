"""Curves over a run, and metrics against a setting, each as a median and a band over seeds."""

from collections.abc import Collection, Mapping, Sequence
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, LogLocator, MaxNLocator, NullFormatter

from engine.reports.figures.style import (
    COLOURS,
    INK,
    add_legend,
    grid_of_axes,
    number_ticks,
    plain,
    style_chart,
)
from engine.runs.curve import Columns
from engine.runs.metrics import ALWAYS_LOG, CURVES, RETURNS, metric_title
from engine.runs.statistics import Band, MedianInterval, band_of, common_value, interval_name

MAX_SERIES = 14
_DASHES = ("-", "--", "-.", ":")
_MARKERS = "os^Dv<>"
_SIZE = (4.0, 3.0)


class Series(NamedTuple):
    label: str
    curves: Sequence[Columns]
    """One for each seed."""
    optimum: float | None = None


class Trend(NamedTuple):
    label: str
    points: Mapping[str, Mapping[str, MedianInterval]]
    """By the setting's value, and then by metric."""


def curves_figure(
    title: str, series: Sequence[Series], columns: Sequence[str], log: Collection[str] = ()
) -> Figure | None:
    """Draws one chart for each column that has a point, or None if none has.

    `log` names the columns with a log axis, and `x` for the other axis.
    """
    title, series = _capped(title, len(series)), series[:MAX_SERIES]
    bands = {name: [band_of(each.curves, name) for each in series] for name in columns}
    if not (bands := {name: found for name, found in bands.items() if any(found)}):
        return None
    figure, charts = grid_of_axes(title, len(bands), 3, _SIZE)
    drawn = [c for each in series for c in each.curves if any(name in c for name in bands)]
    kinds = {"iteration" if "iteration" in curve else "episode" for curve in drawn}
    optimum = common_value([each.optimum for each in series])
    log_x, entries = "x" in log or len(kinds) > 1, dict[int, tuple[Artist, str]]()
    for axes, (name, found) in zip(charts, bands.items(), strict=True):
        style_chart(axes, " or ".join(sorted(kinds, reverse=True)), CURVES[name].long)
        logged = name in log or name in ALWAYS_LOG
        for number, (band, style) in enumerate(zip(found, _styles(), strict=False)):
            if band:
                line = _draw(axes, _trimmed(band, name, log_x), style, len(band.x) <= 30)
                entries[number] = line, series[number].label
        _scale(axes, log_x, logged)
        if name in RETURNS and optimum is not None:
            best = axes.axhline(optimum, color=INK, linestyle=(0, (1, 2)), linewidth=1)
            entries[len(series)] = best, f"best possible, {optimum:.4g}".replace("-", "−")
    seeds = max((len(each.curves) for each in series), default=0)
    add_legend(figure, [entries[number] for number in sorted(entries)], _note(seeds))
    return figure


def _trimmed(band: Band, column: str, log_x: bool) -> Band:
    """Drops the points that the axes cannot show well, unless there are no others."""
    kept = np.ones(len(band.x), bool)
    if log_x:
        kept &= band.x > 0
    elif column == "average_return":
        # The mean of the first few episodes is noisy, and would stretch the axis.
        kept &= band.x >= band.x[-1] / 500
    if column in ALWAYS_LOG:
        kept &= band.low > 0
    return Band(*(part[kept] for part in band)) if kept.any() else band


def sweep_figure(
    title: str,
    setting: str,
    trends: Sequence[Trend],
    metrics: Sequence[str],
    log: Collection[str] = (),
    seeds: int = 1,
) -> Figure | None:
    """Draws one chart for each metric that has a finite point, or None if none has.

    Values of the setting that are not all numbers are spaced evenly.
    """
    title, trends = _capped(title, len(trends)), trends[:MAX_SERIES]
    spreads = (item for trend in trends for by in trend.points.values() for item in by.items())
    finite = {name for name, spread in spreads if np.isfinite(spread.median)}
    if not (metrics := [name for name in metrics if name in finite]):
        return None
    figure, charts = grid_of_axes(title, len(metrics), 3, _SIZE)
    values = list(dict.fromkeys(value for trend in trends for value in trend.points))
    try:
        places, numeric = {value: float(value) for value in values}, True
    except ValueError:
        places, numeric = {value: float(place) for place, value in enumerate(values)}, False
    entries: dict[str, tuple[Artist, str]] = {}
    for axes, name in zip(charts, metrics, strict=True):
        style_chart(axes, setting, metric_title(name).long)
        for trend, style in zip(trends, _styles(), strict=False):
            points = sorted((places[v], *by[name]) for v, by in trend.points.items() if name in by)
            if points:
                band = Band(*np.where(np.isfinite(points), points, np.nan).T)
                entries[trend.label] = _draw(axes, band, style, True, numeric), trend.label
        _scale(axes, numeric and "x" in log, name in log or name in ALWAYS_LOG, whole_x=False)
        if not numeric:
            slant: dict[str, Any] = {"rotation": 25, "ha": "right"}
            crowded = sum(map(len, values)) > 40
            axes.set_xticks(range(len(values)), map(plain, values), **(slant if crowded else {}))
            axes.set_xlim(-0.5, len(values) - 0.5)
        elif len(values) <= 3:
            axes.set_xticks(list(places.values()), values)
    add_legend(figure, [entry for label, entry in entries.items() if label], _note(seeds))
    return figure


def _capped(title: str, count: int) -> str:
    return title if count <= MAX_SERIES else f"{title} (the first {MAX_SERIES} of {count:,})"


def _note(seeds: int) -> str:
    return f"median and {interval_name(seeds)} over {seeds} seeds" if seeds > 1 else ""


def _styles() -> list[tuple[str, str, str]]:
    """Neighbours differ in dashes and markers too, so that they can be told apart in grey."""
    colours = COLOURS * 2
    return list(zip(colours, cycle(_DASHES), cycle(_MARKERS)))


def _draw(
    axes: Axes, band: Band, style: tuple[str, str, str], marked: bool, joined: bool = True
) -> Artist:
    colour, dashes, marker = style
    if not joined:
        axes.vlines(band.x, band.low, band.high, color=colour, linewidth=1)
    elif (band.low < band.high).any():
        axes.fill_between(band.x, band.low, band.high, color=colour, alpha=0.15, linewidth=0)
    (line,) = axes.plot(
        band.x,
        band.median,
        color=colour,
        linestyle=dashes if joined else "",
        linewidth=1.4,
        marker=marker if marked else "",
        markersize=3.5 if joined else 6,
    )
    return line


def _scale(axes: Axes, log_x: bool, log_y: bool, whole_x: bool = True) -> None:
    """Sets both scales. A log axis for numbers that are not all above 0 is linear near 0."""
    lines = [np.asarray(line.get_ydata(), np.float64) for line in axes.lines]
    lines = [kept for line in lines if len(kept := line[np.isfinite(line)])]
    if log_x and axes.dataLim.x1 > 0:
        axes.set_xscale("log")
    elif whole_x:
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=(1, 2, 5, 10)))
    axes.xaxis.set_major_formatter(number_ticks())
    axes.xaxis.set_minor_formatter(NullFormatter())
    low, high = axes.dataLim.intervaly
    if log_y and low > 0 and high > 10 * low:
        axes.set_yscale("log")
        if high < 1000 * low:
            axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    elif log_y and low <= 0:
        best_end = max(abs(max(line[-1] for line in lines)), 1e-9)
        linear = 10 ** np.ceil(np.log10(best_end))
        axes.set_yscale("symlog", linthresh=linear, linscale=1.5)
        ticks = linear * np.array([0.5, *(10.0**power for power in range(12))])
        axes.yaxis.set_major_locator(FixedLocator([*-ticks[::-1], 0, *ticks]))
    axes.yaxis.set_major_formatter(number_ticks())
    axes.yaxis.set_minor_formatter(NullFormatter())
