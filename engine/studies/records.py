"""A study run from Python. Its tables are lists of dictionaries, which pandas takes as they are."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from engine.studies.file.load import open_study
from engine.studies.output_folder import Folder
from engine.studies.run_tables import (
    CurvesListing,
    ResultsListing,
    RunListing,
    curves_over_seeds,
    places_of,
)
from engine.studies.tables import claims_listing, summary_listing
from engine.studies.workers import finished_batches

Records: TypeAlias = list[dict[str, object]]


@dataclass(frozen=True, repr=False)
class StudyTables:
    """The rows of the CSV files that the command writes."""

    name: str
    summary: Records
    results: Records
    curves: Records
    claims: Records

    def __repr__(self) -> str:
        failed = sum(bool(row["failure"]) for row in self.results)
        return f"<Study {self.name}: {len(self.results):,} runs, {failed:,} failed>"


def run_study(name: str, out: Path | None, workers: int | None, overwrite: bool) -> StudyTables:
    study = open_study(name, out)
    folder = Folder(out, study, overwrite) if out else None
    done = folder.resume() if folder else {}
    jobs = [job for job in study.jobs if job.key not in done]
    with closing(finished_batches(jobs, workers=workers)) as batches:
        for batch in batches:
            done |= {result.key: result for result in batch}
            if folder:
                folder.keep(batch)
    if folder:
        folder.write_tables(done)

    def by_run(listing: RunListing) -> Records:
        rows = (row for at in places_of(study) for row in listing.rows(at, done[at.job.key]))
        return _records(listing.header, rows)

    return StudyTables(
        study.name,
        _records(*summary_listing(study, done)),
        by_run(ResultsListing(study)),
        _records(*curves_over_seeds(study, done))
        if study.has_many_runs
        else by_run(CurvesListing(study)),
        _records(*claims_listing(study, done)),
    )


def _records(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Records:
    return [dict(zip(header, map(_typed, header, row), strict=True)) for row in rows]


def _typed(column: str, cell: object) -> object:
    """Settings are kept as text, but a column of numbers should sort and plot as numbers."""
    if isinstance(cell, str) and column not in ("experiment", "run", "problem"):
        for kind in (int, float):
            try:
                return kind(cell)
            except ValueError:
                continue
    return cell
