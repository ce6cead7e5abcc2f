"""The runs finished so far, as summary rows over seeds."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from engine.reports.curve_charts import ChartOptions
from engine.runs.curve import Columns
from engine.runs.spec import RunSpec
from engine.runs.statistics import (
    Band,
    Interval,
    band_of,
    curves_by_seed,
    interval_of,
    measure_over_seeds,
)
from engine.studies.experiment import Experiment, Variant
from engine.studies.job import JobResult
from engine.studies.measures import ACTION, CurveAt, curve_at

JobResults: TypeAlias = Mapping[str, JobResult]
"""The result of each job, by the job's key."""

_USUAL = ChartOptions()
_MAX_MOMENTS = 1000
"""The most episodes at which a curve is read to find its mean over a range."""


class CommonestAction(NamedTuple):
    name: str
    seeds: int


@dataclass(frozen=True, eq=False)
class Row:
    variant: Variant
    records: tuple[JobResult, ...]
    """The results of the seeds that have finished."""
    failures: tuple[str, ...]
    """The reason for each seed that has failed."""

    @property
    def label(self) -> str:
        return self.variant.label() or self.variant.settings["algo"]

    @property
    def spec(self) -> RunSpec:
        """The spec of the first seed's run."""
        return self.variant.spec

    @property
    def curves(self) -> list[Columns]:
        return [record.curve for record in self.records]

    @property
    def unconverged(self) -> str:
        """Why a planner stopped short of the answer, if it did."""
        summaries = (record.summary for record in self.records)
        return next((s["stop_reason"] for s in summaries if failed_to_converge(s)), "")

    def interval(self, measure: str) -> Interval | None:
        """Returns a measure over seeds, or None if it is no number here or no seed has finished."""
        if at := curve_at(measure):
            return self._curve_at(at)
        if measure == ACTION:
            return None
        summaries = [record.summary for record in self.records]
        return measure_over_seeds(summaries, measure, self.variant.mean)

    def centre(self, measure: str) -> float | None:
        """Returns the median over seeds, or the mean if the study asks for that."""
        interval = self.interval(measure)
        return interval and interval.centre

    def action(self) -> CommonestAction | None:
        """Returns what most seeds' policies do at the study's `state`."""
        actions = Counter(a for record in self.records if (a := record.summary.get(ACTION)))
        return CommonestAction(*actions.most_common(1)[0]) if actions else None

    def reading(self, measure: str) -> Interval | str | None:
        """Returns an interval, or the name of the commonest action."""
        action = self.action() if measure == ACTION else None
        return action.name if action else self.interval(measure)

    def value(self, measure: str) -> float | str | None:
        reading = self.reading(measure)
        return reading.centre if isinstance(reading, Interval) else reading

    def band(self, column: str, options: ChartOptions = _USUAL) -> Band | None:
        return band_of(self.curves, column, self.variant.mean, options.x, options.smooth)

    def _curve_at(self, at: CurveAt) -> Interval | None:
        """Returns a curve's interpolated mean over a range, or None beyond the curve's ends."""
        found = curves_by_seed(self.curves, at.curve, at.along, False, (at.first, at.last))
        if not found or at.first < found.x[0] or at.last > found.x[-1]:
            return None
        moments = np.linspace(at.first, at.last, min(at.last - at.first + 1, _MAX_MOMENTS))
        places = np.interp(moments, found.x, np.arange(len(found.x)))
        before, after = (found.y[:, end(places).astype(int)] for end in (np.floor, np.ceil))
        by_seed = (before + (after - before) * (places % 1)).mean(axis=1)
        return interval_of(by_seed, self.variant.mean)


def row_of(variant: Variant, records: JobResults) -> Row:
    found = [records[job.key] for job in variant.jobs if job.key in records]
    finished = tuple(record for record in found if not record.failure)
    return Row(variant, finished, tuple(record.failure for record in found if record.failure))


def rows_of(experiment: Experiment, records: JobResults) -> list[Row]:
    return [row_of(variant, records) for variant in experiment.variants]


def failed_to_converge(summary: Mapping[str, Any]) -> bool:
    return summary.get("converged") is False and not summary.get("stopped_as_asked")
