"""The columns and charts that a study asks for, and that its runs cannot fill."""

import math
from collections.abc import Iterator

from engine.studies.experiment import Drawing, Experiment
from engine.studies.summary import JobResults, Row, row_of, rows_of


def gaps_of(experiment: Experiment, records: JobResults) -> list[str]:
    """Returns a sentence for each gap. Rows with no finished run count as failures instead."""
    rows = [row for row in rows_of(experiment, records) if row.records]
    gaps = [
        f"The column {name} is empty: no run of {_algorithms(rows)} here has that measure."
        for name in experiment.columns
        if experiment.chosen_columns and rows and not any(_has(row, name) for row in rows)
    ]
    for drawing in experiment.drawings:
        if drawing.requested:
            gaps += _chart_gaps(experiment, drawing, records)
    return gaps


def _chart_gaps(experiment: Experiment, drawing: Drawing, records: JobResults) -> Iterator[str]:
    rows = [row for each in drawing.variants if (row := row_of(each, records)).records]
    missing = [y for y in drawing.y if not any(_has_point(drawing, row, y) for row in rows)]
    if rows and missing and (drawing.chosen_y or len(missing) == len(drawing.y)):
        outcome = "is not drawn" if len(missing) == len(drawing.y) else "lacks a chart"
        yield (
            f"The figure {experiment.file_stem(drawing)} {outcome}: "
            f"no run of {_algorithms(rows)} here has a finite {' or '.join(missing)}."
        )


def _has_point(drawing: Drawing, row: Row, y: str) -> bool:
    if drawing.kind == "curves":
        return row.band(y, drawing.options) is not None
    value = row.value(y)
    drawable = isinstance(value, str) or (value is not None and math.isfinite(value))
    return drawable and drawing.x in row.variant.settings


def _has(row: Row, measure: str) -> bool:
    return row.value(measure) is not None


def _algorithms(rows: list[Row]) -> str:
    return " or ".join(dict.fromkeys(row.variant.settings["algo"] for row in rows))
