"""The figures that a study asks for, from its runs."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from matplotlib.figure import Figure

from engine.files import make_folder
from engine.reports.figures.curves import Series, Trend, curves_figure, sweep_figure
from engine.reports.figures.map_data import RunMap
from engine.reports.figures.maps import MAPS
from engine.reports.figures.style import save
from engine.runs.metrics import setting_title
from engine.runs.statistics import MedianInterval
from engine.studies.experiment import END, Drawing
from engine.studies.file.load import Study
from engine.studies.summary import JobResults, Row, row_of


def save_figures(folder: Path, study: Study, records: JobResults, format: str) -> Iterator[Path]:
    """Yields each path once it is written. A figure with nothing to draw is left out."""
    for experiment in study.experiments:
        for drawing in experiment.drawings:
            rows = [row for each in drawing.variants if (row := row_of(each, records)).records]
            if figure := rows and _figure(drawing, rows, records):
                make_folder(folder)
                yield save(figure, folder / f"{experiment.file_stem(drawing)}.{format}")


def _figure(drawing: Drawing, rows: list[Row], records: JobResults) -> Figure | None:
    title = f"{drawing.title} ({drawing.scope})" if drawing.scope else drawing.title
    shared = tuple(drawing.shared)
    if drawing.kind == "curves":
        series = [
            Series(drawing.label(row.variant), row.curves, row.median("optimal_return"))
            for row in rows
        ]
        return curves_figure(title, series, drawing.y, drawing.log)
    if drawing.kind == "sweep":
        points: defaultdict[str, dict[str, dict[str, MedianInterval]]] = defaultdict(dict)
        for row in (row for row in rows if drawing.x in row.variant.settings):
            intervals = {name: interval for name in drawing.y if (interval := row.interval(name))}
            label = row.variant.label(without=(drawing.x, *shared))
            points[label][row.variant.settings[drawing.x]] = intervals
        trends, seeds = [Trend(*item) for item in points.items()], max(len(r.records) for r in rows)
        return sweep_figure(title, setting_title(drawing.x), trends, drawing.y, drawing.log, seeds)
    panels = [panel for row in rows for panel in _panels(drawing, row, records)]
    return MAPS[drawing.kind](title, panels) if panels else None


def _panels(drawing: Drawing, row: Row, records: JobResults) -> Iterator[RunMap]:
    """Yields the first seed's maps. All moments after the end of the run give one map."""
    first, variant = records.get(row.variant.jobs[0].key), row.variant
    if first is None or first.failure:
        return
    moments = {min(moment, first.summary["iterations"]): moment for moment in drawing.moments}
    for reached, moment in moments.items():
        when = "" if drawing.moments == (END,) else f"{variant.unit} {reached:,}"
        title = ", ".join(filter(None, (variant.label(without=tuple(drawing.shared)), when)))
        sets_scale = reached == max(moments) or drawing.kind == "paths"
        yield RunMap(title, variant.problem(), first.maps[moment], sets_scale)
