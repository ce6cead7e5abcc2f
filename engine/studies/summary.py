"""The runs finished so far, as summary rows over seeds."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from engine.runs.curve import Columns
from engine.runs.spec import RunSpec
from engine.runs.statistics import Band, MedianInterval, band_of, common_value, metric_over_seeds
from engine.studies.experiment import Experiment, Variant
from engine.studies.job import JobResult

JobResults: TypeAlias = Mapping[str, JobResult]
"""The result of each job, by the job's key."""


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

    def interval(self, metric: str) -> MedianInterval | None:
        """Returns None if the metric has no meaning here, or no seed has finished."""
        return metric_over_seeds([record.summary for record in self.records], metric)

    def median(self, metric: str) -> float | None:
        interval = self.interval(metric)
        return interval and interval.median

    def band(self, column: str) -> Band | None:
        return band_of(self.curves, column)


def row_of(variant: Variant, records: JobResults) -> Row:
    found = [records[job.key] for job in variant.jobs if job.key in records]
    finished = tuple(record for record in found if not record.failure)
    return Row(variant, finished, tuple(record.failure for record in found if record.failure))


def rows_of(experiment: Experiment, records: JobResults) -> list[Row]:
    return [row_of(variant, records) for variant in experiment.variants]


def failed_to_converge(summary: Mapping[str, Any]) -> bool:
    return summary.get("converged") is False and not summary.get("stopped_as_asked")


def shared_optimum(rows: Iterable[Row]) -> float | None:
    """Returns the best possible return, if it is the same for all the rows."""
    return common_value([row.median("optimal_return") for row in rows])
