"""A figure of line charts: its panels, the style of each line, its scales and its legend."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator, LogLocator, MaxNLocator, NullFormatter, PercentFormatter

from engine.reports.figures.chart_options import ChartOptions, X
from engine.reports.figures.style import (
    COLOURS,
    INK,
    add_legend,
    grid_of_axes,
    number_ticks,
    plain,
    style_chart,
)
from engine.runs.metrics import ALWAYS_LOG
from engine.runs.statistics import Band, centre_name, interval_name

MAX_SERIES = 14
_DASHES = ("-", "--", "-.", ":")
_MARKERS = "os^Dv<>"
_SIZE, _LONE_SIZE = (4.0, 3.0), (5.8, 3.3)


class Charts:
    """A chart for each panel and each vertical axis. A label has the same style in all of them.

    `lines` gives the panel and the label of each line, and `up` the title of each vertical axis.
    """

    def __init__(
        self,
        title: str,
        lines: Sequence[tuple[str, str]],
        across: str,
        up: Mapping[str, str],
        options: ChartOptions,
    ) -> None:
        labels = list(dict.fromkeys(label for _, label in lines))
        if len(labels) > MAX_SERIES:
            title = f"{title} (the first {MAX_SERIES} of {len(labels):,})"
        # Neighbours differ in dashes and markers too, so that they can be told apart in grey.
        # Dashes would be lost in the noise of a curve that is not smoothed.
        dashes = _DASHES if options.smooth or len(labels) > len(COLOURS) else _DASHES[:1]
        styles = zip(COLOURS * 2, cycle(dashes), cycle(_MARKERS))
        self._styles = dict(zip(labels, styles, strict=False))
        self._lines, self._options = lines, options
        self._places = [(p, name) for p in dict.fromkeys(p for p, _ in lines) for name in up]
        count = len(self._places)
        group = len(up) if count > len(up) and len(up) <= 4 else 1
        size = _LONE_SIZE if count == 1 else _SIZE
        self._figure, self._axes = grid_of_axes(title, count, 3, size, group)
        for axes, (panel, name) in zip(self._axes, self._places, strict=True):
            style_chart(axes, options.labels.get(X, across), options.labels.get(name, up[name]))
            axes.set_title(plain(panel, size[0]), fontsize=9)
        self._drawn: dict[str, Artist] = {}
        self._guides: dict[str, Artist] = {}

    def __iter__(self) -> Iterator[tuple[Axes, str, list[int]]]:
        """Yields each chart, the name of its vertical axis, and the numbers of its lines."""
        for axes, (panel, name) in zip(self._axes, self._places, strict=True):
            lines = enumerate(self._lines)
            yield axes, name, [n for n, (p, label) in lines if p == panel and label in self._styles]

    def draw(self, axes: Axes, band: Band, label: str, marked: bool, joined: bool = True) -> None:
        colour, dashes, marker = self._styles[label]
        if not joined:
            axes.vlines(band.x, band.low, band.high, color=colour, linewidth=1)
        elif (band.low < band.high).any():
            axes.fill_between(band.x, band.low, band.high, color=colour, alpha=0.15, linewidth=0)
        (self._drawn[label],) = axes.plot(
            band.x,
            band.centre,
            color=colour,
            linestyle=dashes if joined else "",
            linewidth=1.4 if self._options.smooth or len(band.x) < 200 else 0.9,
            marker=marker if marked else "",
            markersize=3.5 if joined else 6,
        )

    def draw_level(self, axes: Axes, height: float, label: str) -> None:
        self._draw_guide(axes.axhline(height), label)

    def _draw_guide(self, line: Line2D, label: str) -> None:
        self._guides[label] = line
        dash = 1 + 4 * list(self._guides).index(label)
        line.set(color=INK, linestyle=(0, (dash, 2)), linewidth=1)

    def scale(self, axes: Axes, name: str, log_x: bool, whole_x: bool = True) -> None:
        """Sets both axes, once the lines are drawn."""
        limits = self._options.limits
        if not axes.lines:
            axes.text(0.5, 0.5, "no run here has it", ha="center", transform=axes.transAxes)
            axes.set(xticks=[], yticks=[])
            return
        if log_x and axes.dataLim.x1 > 0:
            axes.set_xscale("log")
        elif whole_x:
            whole = self._options.x != "seconds"
            axes.xaxis.set_major_locator(MaxNLocator(6, integer=whole, steps=(1, 2, 5, 10)))
        # Limits say more of what is wanted than the usual log axis of an error does.
        if name in self._options.log or (name in ALWAYS_LOG and name not in limits):
            _scale_logarithmically(axes, limits.get(name), skips_zero=name in ALWAYS_LOG)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(number_ticks())
            axis.set_minor_formatter(NullFormatter())
        if name.partition(" ")[0].endswith("_share"):
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        for label, height in self._options.levels.items():
            self.draw_level(axes, height, label)
        for label, place in self._options.marks.items():
            self._draw_guide(axes.axvline(place), label)
        if X in limits:
            axes.set_xlim(limits[X])
        if name in limits:
            axes.set_ylim(limits[name])

    def finish(self, seeds: int) -> Figure:
        entries = [(self._drawn[name], name) for name in self._styles if name in self._drawn]
        entries += [(line, label) for label, line in self._guides.items()]
        mean = self._options.mean
        note = f"{centre_name(mean)} and {interval_name(seeds, mean)} over {seeds:,} seeds"
        add_legend(self._figure, [e for e in entries if e[1]], note if seeds > 1 else "")
        return self._figure


def _scale_logarithmically(
    axes: Axes, limits: tuple[float, float] | None, skips_zero: bool
) -> None:
    """A log axis for numbers that are not all above 0 is linear near 0, unless it `skips_zero`."""
    lines = [np.asarray(line.get_ydata(), np.float64) for line in axes.lines]
    lines = [kept for line in lines if len(kept := line[np.isfinite(line)])]
    low, high = limits or axes.dataLim.intervaly
    if skips_zero and not limits and high > 0:
        low = axes.dataLim.minposy
    if lines and low > 0 and high > 10 * low:
        axes.set_yscale("log")
        if high < 1000 * low:
            axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    elif lines and low <= 0:
        best_end = max(abs(max(line[-1] for line in lines)), 1e-9)
        linear = 10 ** np.ceil(np.log10(best_end))
        axes.set_yscale("symlog", linthresh=linear, linscale=1.5)
        ticks = linear * np.array([0.5, *(10.0**power for power in range(12))])
        axes.yaxis.set_major_locator(FixedLocator([*-ticks[::-1], 0, *ticks]))
