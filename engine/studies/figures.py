"""The figures that a study asks for, from its runs."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from engine import catalog
from engine.files import make_folder
from engine.layout import PanelLayout
from engine.learners.feature_settings import uses_features
from engine.reports.chart import Chart
from engine.reports.figures.charts import charts_figure
from engine.reports.figures.map_data import RunMap, exact_map_data, fit_maps, with_greedy_actions
from engine.reports.figures.maps import MAPS
from engine.reports.figures.style import save
from engine.runs.run import Run
from engine.studies.charts import ChartLine, study_chart, weights_chart
from engine.studies.experiment import END, Drawing, Variant, label_of
from engine.studies.file.load import Study
from engine.studies.summary import JobResults, Row, row_of
from engine.typed_text import number_or_nan


def save_figures(folder: Path, study: Study, records: JobResults, format: str) -> Iterator[Path]:
    """Yields each path once it is written. A figure with nothing to draw is left out."""
    for experiment in study.experiments:
        for drawing in experiment.drawings:
            if figure := figure_of(drawing, records):
                make_folder(folder)
                yield save(figure, folder / f"{experiment.file_stem(drawing)}.{format}")


def figure_of(drawing: Drawing, records: JobResults) -> Figure | None:
    if not (rows := [row for each in drawing.variants if (row := row_of(each, records)).records]):
        return None
    scope = label_of(_titled(drawing.shared), drawing.variants)
    title = f"{drawing.title} ({scope})" if scope else drawing.title
    if drawing.kind == "weights":
        panels = {_label(drawing, row.variant): [weights_chart(row)] for row in rows}
        return charts_figure(title, panels)
    if drawing.y:
        return charts_figure(title, _panels(drawing, rows))
    run_maps = list(_maps(drawing, rows, records))
    return MAPS[drawing.kind](title, run_maps) if run_maps else None


def _label(drawing: Drawing, variant: Variant, *without: str) -> str:
    """Returns what tells a row from the figure's others."""
    names = (name for name in variant.varied if name not in (*drawing.shared, *without))
    return label_of(_titled({name: variant.settings[name] for name in names}), [variant])


def _titled(settings: Mapping[str, str]) -> dict[str, str]:
    """A figure calls an algorithm by its title, such as Dyna-Q+."""
    return {
        name: catalog.algorithm_named(text).title if name == "algo" else text
        for name, text in settings.items()
    }


def _panels(drawing: Drawing, rows: list[Row]) -> dict[str, list[Chart]]:
    """Returns the charts of each panel. A label has the same colour in all of them."""
    grouped: defaultdict[str, dict[str, list[Row]]] = defaultdict(dict)
    colours: dict[str, int] = {}
    for row in rows:
        settings, name = row.variant.settings, drawing.panels
        if drawing.x and drawing.x not in settings:
            continue
        panel = (
            label_of(_titled({name: settings[name]}), drawing.variants) if name in settings else ""
        )
        label = _label(drawing, row.variant, drawing.x, name)
        if not (label or drawing.x or panel):
            label = _titled(settings)["algo"]
        colours.setdefault(label, len(colours))
        grouped[panel].setdefault(label, []).append(row)
    panels = {}
    for panel, by_label in grouped.items():
        lines = [ChartLine(label, colours[label], each) for label, each in by_label.items()]
        panels[panel] = [study_chart(drawing, y, lines) for y in drawing.y]
    return panels


def _maps(drawing: Drawing, rows: list[Row], records: JobResults) -> Iterator[RunMap]:
    """Yields each row's maps. Neighbouring rows that have one exact answer share its map."""
    for _, group in groupby((row.variant for row in rows), _question):
        variants = tuple(group)
        for variant in variants:
            yield from _estimates(drawing, variant, records)
            if drawing.exact and uses_features(variant.settings):
                yield from fit_maps(Run(variant.spec), _label(drawing, variant))
        if drawing.exact and (exact := (run := Run(variants[0].spec)).exact_values):
            data = exact_map_data(run.problem, exact, run.target_policy)
            # On a chart the answer is one more line, which each row needs for itself.
            shares = isinstance(run.problem.layout, PanelLayout) or drawing.kind != "values"
            for sharing in [variants] if shares else [(each,) for each in variants]:
                own = replace(drawing, variants=sharing).shared
                title = _label(drawing, sharing[0], *(sharing[0].settings.keys() - own))
                yield RunMap(title, run.problem, data, moment="exact", exact=True)


def _question(variant: Variant) -> tuple[object, ...]:
    """Returns all that decides the exact answer of a row's first seed."""
    spec = variant.spec
    criterion = catalog.algorithm_named(spec.algo).criterion
    seed = spec.settings.get("seed") if variant.problem().draw else None
    settings = map(variant.settings.get, ("problem", "gamma", "policy"))
    return *settings, spec.problem_settings, criterion, seed


def _estimates(drawing: Drawing, variant: Variant, records: JobResults) -> Iterator[RunMap]:
    """Yields the first seed's maps. All moments after the end of the run give one map."""
    first = records.get(variant.jobs[0].key)
    if first is None or first.failure:
        return
    title = _label(drawing, variant)
    moments = {min(moment, first.summary["iterations"]): moment for moment in drawing.moments}
    for reached, moment in moments.items():
        data = first.maps[moment]
        problem = variant.problem().at_move(int(data.ticks))
        if drawing.exact and problem.layout.numeric:
            # The error counts the states that were never visited, so its line must not skip them.
            first_estimate = number_or_nan(variant.settings.get("initial_q", "nan"))
            data = data._replace(
                values=np.where(np.isnan(data.values), first_estimate, data.values)
            )
        if drawing.greedy:
            data = with_greedy_actions(problem, data, number_or_nan(variant.settings["gamma"]))
        sets_scale = reached == max(moments) or drawing.kind == "paths"
        alone = drawing.moments == (END,) and not drawing.exact
        when = "" if alone else f"{variant.unit} {reached:,}"
        yield RunMap(title, problem, data, sets_scale, when)
