"""An experiment's table, one line to a row, with a cursor and an order."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from rich.cells import cell_len

from engine.spread import Spread, interval_name
from engine.study import Experiment, Row
from engine.study.plan import Variant
from engine.titles import measure_title, setting_title
from tui.render.chart import MARKERS
from tui.render.findings import interval_text, measure_text
from tui.render.lines import Line, cut, fitted, line
from tui.render.look import Look
from tui.render.numbers import counted

_MARGIN = 4
"""Cells for the cursor and for the marker of the row's curve."""
_STATE = 11
"""Cells for the longest state, which is "unconverged"."""
_HIGH_IS_GOOD = ("_return", "_value", "_finishes")


class Entry(NamedTuple):
    """A row, with the figures that its experiment shows."""

    row: Row
    spreads: Mapping[str, Spread | None]

    @classmethod
    def of(cls, row: Row, experiment: Experiment) -> "Entry":
        return cls(row, {name: row.spread(name) for name in experiment.columns})


class Order(NamedTuple):
    column: str = ""
    """A setting or a measure. With neither, rows stand as in the study."""
    falling: bool = False

    @classmethod
    def best_first(cls, column: str) -> "Order":
        return cls(column, column.endswith(_HIGH_IS_GOOD))


class Column(NamedTuple):
    name: str
    heading: Sequence[str]
    cells: Sequence[tuple[str, str]]
    """A text, and the interval that follows it."""
    width: int


def column_names(experiment: Experiment) -> tuple[str, ...]:
    return (*(experiment.varied or ("algo",)), *experiment.columns)


def ordered(entries: Sequence[Entry], order: Order) -> list[Entry]:
    """Rows that lack the figure go last, either way."""
    keyed = [(_key(entry, order.column), entry) for entry in entries]
    known = [(key, entry) for key, entry in keyed if key]
    known.sort(key=lambda pair: pair[0], reverse=order.falling)
    return [entry for _, entry in known] + [entry for key, entry in keyed if not key]


def _key(entry: Entry, column: str) -> tuple[float, str] | None:
    if spread := entry.spreads.get(column):
        return spread.median, ""
    if (text := entry.row.variant.settings.get(column)) is None:
        return None
    with suppress(ValueError):
        return float(text), ""
    return math.inf, text


class Table:
    """Intervals show if there is room. If measures do not fit, the sorted one stays in view."""

    def __init__(
        self, experiment: Experiment, entries: Sequence[Entry], order: Order, width: int
    ) -> None:
        self.entries, self._order, self._width = ordered(entries, order), order, width
        self._names = column_names(experiment)
        self._labels = len(self._names) - len(experiment.columns)
        room = width - _MARGIN - _STATE * any(_is_troubled(entry.row) for entry in entries)
        for intervals, wrap in ((True, False), (True, True), (False, False), (False, True)):
            self._columns = [self._column(name, intervals, wrap) for name in self._names]
            if _span(self._columns, 2) <= room - 6:
                break
        self.intervals = intervals
        self._gap = 1 + (_span(self._columns, 2) <= room - 6)
        self._hidden = self._narrow(room)
        self.heading_rows = max(len(column.heading) for column in self._columns)

    def _column(self, name: str, intervals: bool, wrap: bool) -> Column:
        if name in self._names[: self._labels]:
            title = setting_title(name)
            cells = [(entry.row.variant.settings.get(name, ""), "") for entry in self.entries]
            longest = min(max(cell_len(text) for text, _ in cells), self._width // 4)
        else:
            title = measure_title(name).short
            cells = _figures(self.entries, name, intervals)
            longest = max(len(text + interval) for text, interval in cells)
        # The arrow's place is kept, so that sorting moves no column.
        arrow = "↑↓"[self._order.falling] if name == self._order.column else " "
        size = max(longest - 1, *map(cell_len, title.split() if wrap else [title]))
        while len(heading := textwrap.wrap(title, size)) > 2:
            size += 1
        return Column(
            name, [*(f"{text} " for text in heading[:-1]), heading[-1] + arrow], cells, size + 1
        )

    def _narrow(self, room: int) -> int:
        """Drops the measures farthest from the sorted one, and says how many."""
        columns, first = self._columns, self._labels
        while len(columns) > first + 1 and _span(columns, self._gap) > room:
            del columns[first if columns[-1].name == self._order.column else -1]
        return len(self._names) - len(columns)

    def column_at(self, x: int) -> str:
        ends = (
            _MARGIN + _span(self._columns[: n + 1], self._gap) for n in range(len(self._columns))
        )
        return next((c.name for c, end in zip(self._columns, ends, strict=True) if x < end), "")

    def lines(
        self, first: int, height: int, cursor: Variant, drawn: Mapping[Variant, int], look: Look
    ) -> list[Line]:
        """`drawn` gives the colour of each row that has a curve on show."""
        lines = [self._heading(row - self.heading_rows, look) for row in range(self.heading_rows)]
        for place in range(first, min(len(self.entries), first + height - len(lines))):
            row = self.entries[place].row
            chosen, colour = row.variant is cursor, drawn.get(row.variant)
            cells = line(
                ("▶ " if chosen else "  ", look.accent),
                "  " if colour is None else (f"{MARKERS[colour]} ", look.series(colour)),
            )
            for number, column in enumerate(self._columns):
                text, interval = column.cells[place]
                size = column.width - len(interval)
                text = cut(text, size) if number < self._labels else text.rjust(size)
                cells += line((text, look.strong if chosen else None), (interval, look.muted))
                cells += line(" " * self._gap)
            cells += line((_state(row), look.warning if _is_troubled(row) else look.muted))
            lines.append(cells if _state(row) else fitted(cells[:-2], self._width))
        return lines[:height]

    def _heading(self, row: int, look: Look) -> Line:
        cells = line(" " * _MARGIN)
        for number, (_, heading, figures, width) in enumerate(self._columns):
            text = heading[row] if -row <= len(heading) else ""
            text = text.center(width) if len(figures[0][1]) > 1 else text
            text = cut(text, width) if number < self._labels else text.rjust(width)
            cells += line((text, look.strong), " " * self._gap)
        more = f"+{self._hidden}" * (row == -1 and self._hidden > 0)
        return [*cells, *line((more, look.muted))] if more else cells[:-1]


def _figures(entries: Sequence[Entry], name: str, intervals: bool) -> list[tuple[str, str]]:
    """Intervals are padded to one width, so that the medians line up."""
    spreads = [entry.spreads[name] for entry in entries]
    ranges = [interval_text(name, spread) if intervals else "" for spread in spreads]
    size = max(len(text) + 3 if text else 1 for text in ranges)
    return [
        (
            measure_text(name, spread and spread.median) if entry.row.records else "",
            (f" ({text})" if text else "").ljust(size),
        )
        for entry, spread, text in zip(entries, spreads, ranges, strict=True)
    ]


def _span(columns: Sequence[Column], gap: int) -> int:
    return sum(column.width + gap for column in columns)


def _is_troubled(row: Row) -> bool:
    return bool(row.failures or row.unconverged)


def _state(row: Row) -> str:
    if _is_troubled(row):
        return "✗ failed" if row.failures else "unconverged"
    done, seeds = len(row.records), len(row.variant.jobs)
    return f"{done}/{seeds}" * (done < seeds)


def row_sentences(entry: Entry, intervals_shown: bool) -> list[str]:
    """The most needed first."""
    row, seeds = entry.row, len(entry.row.records)
    if row.failures:
        return [f"{counted(len(row.failures), 'run')} failed. {row.failures[0]}"]
    if row.unconverged:
        return [f"It did not converge. {row.unconverged}"]
    screen = "Step" if row.variant.family == "planner" else "Watch"
    opens = f"Enter opens {'its first seed' if len(row.variant.jobs) > 1 else 'it'} in {screen}."
    if seeds < 2:
        return [f"{row.label}: {'one run' if seeds else 'no run has finished yet'}.", opens]
    told, interval = f"{row.label}: medians of {seeds} seeds", interval_name(seeds)
    if intervals_shown:
        return [f"{told}, with the {interval} in brackets.", opens]
    ranges = [
        f"{measure_title(name).short} {text}"
        for name, spread in entry.spreads.items()
        if (text := interval_text(name, spread))
    ]
    return [f"{told}.", f"{interval.capitalize()}: {', '.join(ranges)}." * bool(ranges), opens]
