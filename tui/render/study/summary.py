"""A study's summary table, its overlaid curves and the verdicts on its claims."""

import math
import textwrap
from collections.abc import Sequence
from itertools import islice

from rich.cells import cell_len

from engine.runs.metrics import ALWAYS_LOG, CURVES, RETURNS, metric_title, setting_title
from engine.runs.statistics import MedianInterval, interval_name
from engine.studies import (
    Claim,
    Drawing,
    Experiment,
    JobResults,
    Row,
    Verdict,
    row_of,
    shared_optimum,
)
from tui.render.chart import MARKERS, Chart, Level, Series
from tui.render.numbers import count, counted, duration, format_number
from tui.render.palette import Palette
from tui.render.text import Line, cut, line, wrapped

_TIMES = ("seconds", "seconds_per_iteration")
_MAX_CHARTS = 2
_MAX_REASONS = 10
_INDENT = 13


def metric_text(measure: str, value: float | None, digits: int = 4) -> str:
    if measure == "good_at" and value == math.inf:
        return "never"
    if value is None or measure not in _TIMES:
        return format_number(value, digits)
    return (
        f"{format_number(value * 1e6, 2 + (value >= 9.95e-5))} µs"
        if value < 9.995e-4
        else duration(value)
    )


def interval_text(measure: str, spread: MedianInterval | None) -> str:
    """Empty where the seeds agree, and for times, which tell of the machine more than the seed."""
    if spread is None or measure in _TIMES:
        return ""
    low, high = (
        count(end) if 1000 <= abs(end) < 1e15 else metric_text(measure, end, 3)
        for end in spread[1:]
    )
    return "" if low == high else f"{low}…{high}"


def summary_lines(
    experiment: Experiment, rows: Sequence[Row], width: int, palette: Palette
) -> list[Line]:
    """Measures that do not fit beside one another go on in a further table."""
    labels = [
        _column(setting_title(name), [(row.variant.settings.get(name, ""), "") for row in rows])
        for name in experiment.varied or ("algo",)
    ]
    labels = [[cut(cell, min(cell_len(cell), width // 3)) for cell in column] for column in labels]
    tables = [labels.copy()]
    for name in experiment.columns:
        if any(spreads := [row.interval(name) for row in rows]) or experiment.chosen_columns:
            cells = [(metric_text(name, s and s.median), interval_text(name, s)) for s in spreads]
            column = _column(metric_title(name).short, cells, right=True)
            if len(tables[-1]) > len(labels) and _width([*tables[-1], column], gap=1) > width:
                tables.append(labels.copy())
            tables[-1].append(column)
    lines: list[Line] = []
    for table in tables:
        lines += [[]] * bool(lines)
        gap = " " * (1 + (_width(table, gap=2) <= width))
        for place, texts in enumerate(zip(*table, strict=True)):
            if text := gap.join(texts).rstrip():
                style = palette.strong if place < 2 else palette.muted if place % 2 else None
                lines.append(line((text, style)))
    return lines + _footnotes(rows, width, palette)


def _width(table: Sequence[Sequence[str]], gap: int) -> int:
    return sum(cell_len(column[0]) + gap for column in table) - gap


def _column(title: str, cells: Sequence[tuple[str, str]], right: bool = False) -> list[str]:
    """Two lines for the heading and two for each row, all of one width."""
    texts = [text for cell in cells for text in cell]
    size = max(map(cell_len, (*texts, *title.split())))
    while len(heading := textwrap.wrap(title, size)) > 2:
        size += 1
    texts = [*["", *heading][-2:], *texts]
    return [text.rjust(size) if right else cut(text, size) for text in texts]


def _footnotes(rows: Sequence[Row], width: int, palette: Palette) -> list[Line]:
    lines: list[Line] = []
    if (seeds := max(len(row.records) for row in rows)) > 1:
        note = f"Medians over {seeds} seeds, with the {interval_name(seeds)} below where they vary."
        lines += wrapped(note, width, palette.muted)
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


def study_charts(experiment: Experiment, records: JobResults) -> list[Chart]:
    """The first curve of its first figures, with no more lines a chart than can be told apart."""
    charts = (
        curves_chart(
            drawing, [row_of(v, records) for v in drawing.variants[first:][: len(MARKERS)]]
        )
        for drawing in experiment.drawings
        if drawing.kind == "curves"
        for first in range(0, len(drawing.variants), len(MARKERS))
    )
    problems = {variant.settings["problem"] for variant in experiment.variants}
    return list(islice((c for c in charts if c.series), max(_MAX_CHARTS, len(problems))))


def curves_chart(drawing: Drawing, rows: Sequence[Row], column: str = "") -> Chart:
    """Each row's median over seeds, of the drawing's first curve unless another is named."""
    column = column or drawing.y[0]
    series = [
        Series(drawing.label(row.variant), band.x, band.median, colour)
        for colour, row in enumerate(rows)
        if (band := row.band(column))
    ]
    units = sorted({row.variant.unit for row in rows}, reverse=True)
    best = shared_optimum(rows) if column in RETURNS else None
    positive = all(each.y.min() > 0 for each in series)
    return Chart(
        ", ".join(filter(None, (CURVES[column].long, drawing.scope))),
        series,
        [] if best is None else [Level("best possible", best)],
        " or ".join(units),
        log_x="x" in drawing.log or len(units) > 1,
        log_y=column in ALWAYS_LOG or (column in drawing.log and positive),
        floor=_floor([float(each.y[-1]) for each in series]) if column in RETURNS else -math.inf,
    )


def _floor(ends: Sequence[float]) -> float:
    """Low enough to show where every curve ends, without a bad start flattening them."""
    low, high = min(ends, default=0), max(ends, default=0)
    return low - (max(high - low, 2 * abs(high)) or math.inf)


def verdict_lines(verdict: Verdict, width: int, palette: Palette) -> list[Line]:
    claim = verdict.claim
    mark, style = {
        True: ("✓", palette.good),
        False: ("✗", palette.warning),
        None: ("?", palette.warning),
    }[verdict.agrees]
    lead = f"{mark} {verdict.word}".ljust(_INDENT)
    lines = _hanging(line((lead, style)), wrapped(claim.finding or claim.measure, width - _INDENT))
    parts = {
        "published": _published(claim),
        "ours": _ours(verdict),
        "cause": verdict.cause,
        "note": claim.note,
    }
    for name, text in parts.items():
        lead = f"  {name}".ljust(_INDENT)
        lines += _hanging(line((lead, palette.muted)), wrapped(text, width - _INDENT))
    return lines


def _hanging(lead: Line, rows: Sequence[Line]) -> list[Line]:
    return [(line(" " * _INDENT) if number else lead) + row for number, row in enumerate(rows)]


def _published(claim: Claim) -> str:
    labels = [reading.label for reading in claim.readings]
    margin = format_number(claim.tolerance) if claim.tolerance else ""
    if claim.published is not None:
        value = (
            claim.published
            if isinstance(claim.published, str)
            else format_number(claim.published, 7)
        )
        bound = "" if claim.test == "published" else claim.test.replace("_", " ") + " "
        return bound + value + (f", within {margin}" if bound else f" ± {margin}") * bool(margin)
    if claim.test == "rising":
        return " < ".join(labels) + f", by over {margin}" * bool(margin)
    told = " = ".join(labels) if claim.test == "equal" else f"{claim.test} for {labels[0]}"
    return told + f", within {margin}" * bool(margin)


def _ours(verdict: Verdict) -> str:
    claim, texts = verdict.claim, []
    for reading, value in zip(claim.readings, verdict.figures, strict=True):
        if isinstance(value, str):
            text = value
        else:
            text = metric_text(reading.measure, value, 5 if abs(value or 0) < 1000 else 3)
        texts.append(f"{text} ({reading.label})" if reading.label else text)
    return ": ".join(filter(None, (claim.measure, "; ".join(texts))))
