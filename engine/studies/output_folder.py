"""A study's folder: the runs kept so far, and the tables and figures made from them."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from engine.errors import InputError
from engine.files import (
    check_writable,
    make_folder,
    remove_partial,
    replacing,
    set_aside,
    write_bytes,
    writing,
)
from engine.formats.csv_export import CSV_ENCODING, write_csv
from engine.studies.file.load import Study
from engine.studies.file.version_1 import RESULTS_FILE
from engine.studies.job import JobResult
from engine.studies.job_store import load_record, record_path, save_record
from engine.studies.summary import JobResults
from engine.studies.tables import (
    CurvesListing,
    Listing,
    ResultsListing,
    claims_listing,
    places_of,
    summary_listing,
)

_RUNS, _FIGURES = "finished-runs", "figures"
_TABLES = (RESULTS_FILE, "summary.csv", "curves.csv", "claims.csv")


class _RunTable:
    """Formats each run's rows as it finishes, while the other cores are still busy."""

    def __init__(self, study: Study, table: ResultsListing | CurvesListing) -> None:
        self.header, self._rows, self._places = table.header, table.rows, places_of(study)
        self._numbers: defaultdict[str, list[int]] = defaultdict(list)
        for number, place in enumerate(self._places):
            self._numbers[place.job.key].append(number)
        self._texts: dict[int, bytes] = {}

    def add(self, record: JobResult) -> bytes:
        """Adds a run, and returns its rows as CSV."""
        for number in (numbers := self._numbers[record.key]):
            rows = self._rows(self._places[number], record)
            self._texts[number] = _as_csv(Listing(self.header, rows)).partition(b"\n")[2]
        return b"".join(self._texts[number] for number in numbers)

    def content(self, records: JobResults) -> bytes:
        for key, record in records.items():
            if self._numbers[key][0] not in self._texts:
                self.add(record)
        return b"".join(
            [_as_csv(Listing(self.header, ())), *(self._texts[n] for n in sorted(self._texts))]
        )


class Folder:
    """With `overwrite`, every run is made again and earlier tables are replaced at the end."""

    def __init__(self, path: Path, study: Study, overwrite: bool = False) -> None:
        self.path, self._study, self._overwrite = path, study, overwrite
        self._results, self._curves = (
            _RunTable(study, ResultsListing(study)),
            _RunTable(study, CurvesListing(study)),
        )
        self.moved_to: Path | None = None
        """Where earlier tables and figures went, if they were of runs that this study lacks."""
        self._grows = not (overwrite and (path / RESULTS_FILE).exists())
        """Whether rows are added to the table of results as runs finish."""
        check_writable(path)
        if not (overwrite or (path / _RUNS).is_dir()) and (found := self._report()):
            raise InputError(
                f"{found[0]} is in the way. Choose another folder, or use --overwrite."
            )

    def resume(self) -> dict[str, JobResult]:
        """Prepares the folder, and returns the finished runs. Failed runs are made again."""
        make_folder(self.path / _RUNS)
        for folder in (self.path, self.path / _RUNS, self.path / _FIGURES):
            remove_partial(folder)
        with writing(self.path):
            if not self._overwrite and self._holds_other_runs():
                self.moved_to = set_aside(self.path, self._report())
        jobs = () if self._overwrite else self._study.jobs
        found = (load_record(self.path / _RUNS, job) for job in jobs)
        records = {record.key: record for record in found if record}
        if self._grows:
            write_bytes(self.path / RESULTS_FILE, self._results.content(records))
        return records

    def keep(self, record: JobResult) -> None:
        if not record.failure:
            save_record(self.path / _RUNS, record)
        rows = self._results.add(record)
        if self._grows:
            # A spreadsheet may have locked the table. It is written whole at the end.
            with suppress(OSError), (self.path / RESULTS_FILE).open("ab") as file:
                file.write(rows)
        self._curves.add(record)

    def kept(self) -> int:
        """Counts the finished runs on disk, since `keep` may have been interrupted."""
        return sum(record_path(self.path / _RUNS, job.key).exists() for job in self._study.jobs)

    def write_tables(self, records: JobResults) -> None:
        tables = {
            RESULTS_FILE: self._results.content(records),
            "curves.csv": self._curves.content(records),
            "summary.csv": _as_csv(summary_listing(self._study, records)),
        }
        if self._study.claims:
            tables["claims.csv"] = _as_csv(claims_listing(self._study, records))
        replaced = _TABLES if self._overwrite else tables
        with replacing(self.path, [p for p in self._report() if p.name in replaced]) as new:
            for name, content in tables.items():
                write_bytes(new / name, content)

    def write_figures(self, records: JobResults, format: str) -> Iterator[Path]:
        """Yields each path once it is written."""
        from engine.studies.figures import save_figures

        return save_figures(self.path / _FIGURES, self._study, records, format)

    def _report(self) -> list[Path]:
        return [path for name in (*_TABLES, _FIGURES) if (path := self.path / name).exists()]

    def _holds_other_runs(self) -> bool:
        """Whether the results hold runs that this study lacks, or have been edited by hand."""
        if not (path := self.path / RESULTS_FILE).exists():
            return False
        try:
            # A kill may have cut the last line short.
            text = path.read_text(CSV_ENCODING).rpartition("\n")[0]
            rows = csv.DictReader(io.StringIO(text))
            keys = {row.get("run") for row in rows}
        except (UnicodeDecodeError, csv.Error):
            return True
        foreign = set(rows.fieldnames or ()) - set(self._results.header)
        return bool(foreign or keys - {job.key for job in self._study.jobs})


def _as_csv(listing: Listing) -> bytes:
    text = io.StringIO()
    write_csv(text, *listing)
    return text.getvalue().encode(CSV_ENCODING)
