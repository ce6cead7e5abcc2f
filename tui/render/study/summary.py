"""A study's summary table, as the commands print it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len

from engine.runs.statistics import centre_name, interval_name
from engine.studies import (
    Experiment,
    Row,
)
from engine.studies.experiment import setting_title
from engine.studies.measures import ACTION, measure_named
from tui.render.numbers import count, counted, duration, format_number
from tui.render.palette import Palette
from tui.render.table import Column, draw_table, heading_rows, heading_width, trimmed
from tui.render.text import Line, Part, wrapped

_MAX_REASONS = 10


def measure_text(measure: str, value: float | None, digits: int = 4) -> str:
    format = measure_named(measure).format
    if format == "wait" and value == math.inf:
        return "never"
    if format == "yes or no" and value in (0, 1):
        return "yes" if value else "no"
    if value is None or format != "seconds":
        return format_number(value, digits)
    return (
        f"{format_number(value * 1e6, 3 if value >= 9.95e-5 else 2)} µs"
        if value < 9.995e-4
        else duration(value)
    )


def measure_texts(row: Row, measure: str) -> tuple[str, str]:
    """Returns a row's value, and how it varies over seeds if it does."""
    if measure == ACTION and (action := row.action()):
        seeds = len(row.records)
        return action.name, "" if action.seeds == seeds else f"{action.seeds:,} of {seeds:,}"
    interval = row.interval(measure)
    text = measure_text(measure, interval and interval.centre)
    # Times vary mostly with the machine.
    if (
        interval is None
        or measure_named(measure).format == "seconds"
        or interval.low == interval.high
    ):
        return text, ""
    if measure_named(measure).mean_over_seeds:
        seeds = len(row.records)
        return text, f"{round(interval.centre * seeds):,} of {seeds:,}"
    if row.variant.mean:
        return text, f"±{format_number(interval.high - interval.centre, 2)}"
    low, high = (
        count(end) if 1000 <= abs(end) < 1e15 else measure_text(measure, end, 3)
        for end in interval[1:]
    )
    return text, "" if low == high else f"{low}…{high}"


class _PrintedColumn(NamedTuple):
    title: str
    texts: Sequence[tuple[str, str]]
    """For each row, a value and the interval that goes below it."""
    layout: Column


def summary_lines(
    experiment: Experiment, rows: Sequence[Row], width: int, palette: Palette
) -> list[Line]:
    """Returns the summary table. Measures that do not fit continue in a further table."""
    labels = []
    for name in experiment.varied or ("algo",):
        title = setting_title(name, experiment.variants)
        texts = [(row.variant.settings.get(name, ""), "") for row in rows]
        size = min(_width_of(title, texts), width // 3)
        labels.append(_PrintedColumn(title, texts, Column(size)))
    tables = [labels.copy()]
    for name in experiment.columns:
        if experiment.chosen_columns or any(row.value(name) is not None for row in rows):
            title, texts = measure_named(name).heading, [measure_texts(row, name) for row in rows]
            column = _PrintedColumn(title, texts, Column(_width_of(title, texts), right=True))
            if len(tables[-1]) > len(labels) and _span([*tables[-1], column], gap=1) > width:
                tables.append(labels.copy())
            tables[-1].append(column)
    lines = [row for table in tables for row in ([], *_table_lines(table, width, palette))]
    return lines[1:] + _footnotes(rows, experiment.columns, width, palette)


def _width_of(title: str, texts: Sequence[tuple[str, str]]) -> int:
    return heading_width(title, max(cell_len(text) for pair in texts for text in pair))


def _span(table: Sequence[_PrintedColumn], gap: int) -> int:
    return sum(column.layout.width + gap for column in table) - gap


def _table_lines(table: Sequence[_PrintedColumn], width: int, palette: Palette) -> list[Line]:
    titles, texts, columns = zip(*table, strict=True)
    headings = heading_rows(titles, [column.width for column in columns])
    rows: list[list[Part]] = [[(text, palette.strong) for text in row] for row in headings]
    for pairs in zip(*texts, strict=True):
        rows.append([value for value, _ in pairs])
        if any(interval for _, interval in pairs):
            rows.append([(interval, palette.muted) for _, interval in pairs])
    gap = 2 if _span(table, gap=2) <= width else 1
    return [trimmed(row) for row in draw_table(rows, columns, gap)]


def _footnotes(
    rows: Sequence[Row], columns: Sequence[str], width: int, palette: Palette
) -> list[Line]:
    lines: list[Line] = []
    if (seeds := max(len(row.records) for row in rows)) > 1:
        mean, measures = rows[0].variant.mean, [*map(measure_named, columns)]
        shares = [measure.heading for measure in measures if measure.mean_over_seeds]
        notes = [f"{heading.capitalize()} is a share of the {seeds:,} seeds." for heading in shares]
        if len(shares) < len(columns):
            centres, interval = f"{centre_name(mean)}s", interval_name(seeds, mean)
            lead = f"The rest are {centres}" if shares else centres.capitalize()
            notes.append(f"{lead} over {seeds:,} seeds, with the {interval} below where they vary.")
        lines += wrapped(" ".join(notes), width, palette.muted)
    reasons = [
        f"{row.label}: {counted(row.failures.count(reason), 'run')} failed. {reason}"
        for row in rows
        for reason in dict.fromkeys(row.failures)
    ]
    reasons += [
        f"{row.label} did not converge. {row.unconverged}" for row in rows if row.unconverged
    ]
    if (more := len(reasons) - _MAX_REASONS) > 0:
        reasons[_MAX_REASONS:] = [f"And {more:,} more like these."]
    return lines + [row for reason in reasons for row in wrapped(reason, width, palette.warning)]
