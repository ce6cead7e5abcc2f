"""The tables that a study makes from each run: its results, and its curves."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from engine.arrays import Floats
from engine.formats.csv_export import csv_text, whole
from engine.learners.learner import ALPHA
from engine.learners.policies import EPSILON
from engine.reports.curve_charts import ChartOptions
from engine.runs.measures import CURVES, FINALS
from engine.runs.statistics import centre_name
from engine.studies.experiment import Experiment, Job, Variant
from engine.studies.file.load import Study
from engine.studies.job import JobResult
from engine.studies.measures import ACTION
from engine.studies.summary import JobResults, Row, rows_of
from engine.studies.tables import Listing, apart_from, united

_ENDING = ("converged", "stop_reason")


class JobPlace(NamedTuple):
    """A run, as one experiment has it."""

    experiment: Experiment
    variant: Variant
    job: Job

    @property
    def seed(self) -> int | None:
        return int(self.job.spec.settings["seed"]) if "seed" in self.job.spec.settings else None


def places_of(study: Study) -> list[JobPlace]:
    return [
        JobPlace(each, variant, job)
        for each in study.experiments
        for variant in each.variants
        for job in variant.jobs
    ]


class ResultsListing:
    """One row for each run of each experiment. The columns are known before any has finished."""

    def __init__(self, study: Study) -> None:
        variants = [variant for each in study.experiments for variant in each.variants]
        self._settings = united(variant.settings for variant in variants)
        own = (variant.measures for variant in variants)
        names = united([_ENDING, FINALS, [ACTION], *own])
        always = {*_ENDING, *(m.name for m in FINALS.values() if m.free)}
        self._measures = [name for name in names if name in always or study.wanted.final(name)]
        settings = apart_from(self._measures, self._settings)
        self.header = ("experiment", "run", *settings, "seed", "failure", *self._measures)
        self.possible_columns = {*self.header, *names, *self._settings}

    def rows(self, place: JobPlace, record: JobResult) -> Iterator[Sequence[object]]:
        # A count may have been typed as 2M, which is no number to a spreadsheet.
        typed = {name: record.summary[name] for name in ("episodes",) if name in record.summary}
        yield (
            *(place.experiment.name, record.key),
            *map({**place.variant.settings, **typed}.get, self._settings),
            *(place.seed, record.failure),
            *map(record.summary.get, self._measures),
        )

    def text(self, place: JobPlace, record: JobResult) -> str:
        return csv_text(self.rows(place, record))


class CurvesListing:
    """One row for each point. `round` counts sweeps or episodes."""

    _NAMES = ("round", "iteration", *CURVES)

    def __init__(self, study: Study) -> None:
        self._varied = united(experiment.varied for experiment in study.experiments)
        titles = [*map(_curve_heading, self._NAMES)]
        self.header = ("experiment", "run", *apart_from(titles, self._varied), "seed", *titles)

    def rows(self, place: JobPlace, record: JobResult) -> Iterator[Sequence[object]]:
        curve, lead = record.curve, self._lead(place, record)
        blank = [None] * len(curve.get("round", ()))
        columns = [map(whole, curve[n].tolist()) if n in curve else blank for n in self._NAMES]
        return ((*lead, *point) for point in zip(*columns, strict=True))

    def text(self, place: JobPlace, record: JobResult) -> str:
        """Returns `rows` as CSV. Numbers need no escaping, which would take most of the time."""
        curve, lead = record.curve, csv_text([self._lead(place, record)]).removesuffix("\n")
        blank = [""] * len(curve.get("round", ()))
        columns = [_texts(curve[name]) if name in curve else blank for name in self._NAMES]
        return "".join([f"{lead},{','.join(point)}\n" for point in zip(*columns, strict=True)])

    def _lead(self, place: JobPlace, record: JobResult) -> tuple[object, ...]:
        settings = map(place.variant.settings.get, self._varied)
        return place.experiment.name, record.key, *settings, place.seed


def _texts(numbers: Floats) -> list[str]:
    """Returns a curve's cells. Many curves repeat a few numbers, and each is spelled once."""
    listed = numbers.tolist()
    texts = {number: repr(whole(number)) for number in set(listed) if not math.isnan(number)}
    return [texts.get(number, "") for number in listed]


RunListing: TypeAlias = ResultsListing | CurvesListing


def curves_over_seeds(study: Study, records: JobResults) -> Listing:
    """One row for each point of each combination, which stands for the curves of many runs."""
    varied = united(experiment.varied for experiment in study.experiments)
    names = [name for name in CURVES if name in study.wanted.curves]
    ends = [f"{_curve_heading(name)}{end}" for name in names for end in ("", "_low", "_high")]
    return Listing(
        ("experiment", *apart_from(ends, varied), "runs", "statistic", "iteration", *ends),
        (
            (
                *(experiment.name, *map(row.variant.settings.get, varied)),
                *(len(row.records), centre_name(row.variant.mean), *point),
            )
            for experiment in study.experiments
            for row in rows_of(experiment, records)
            for point in _points(row, names)
        ),
    )


def _points(row: Row, names: Sequence[str]) -> Iterator[Sequence[object]]:
    cells: defaultdict[float, list[float | None]] = defaultdict(lambda: [None] * (3 * len(names)))
    for number, name in enumerate(names):
        band = row.band(name, ChartOptions(smooth=False)) or ()
        for x, *ends in zip(*(part.tolist() for part in band), strict=True):
            cells[x][3 * number : 3 * number + 3] = map(whole, ends)
    return ((whole(x), *cells[x]) for x in sorted(cells))


def _curve_heading(name: str) -> str:
    """Returns a curve's column, which for α and ε must differ from that of the setting."""
    return f"current_{name}" if name in (ALPHA.name, EPSILON.name) else name
