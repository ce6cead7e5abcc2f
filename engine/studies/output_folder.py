"""A study's folder: the runs kept so far, and the tables and figures made from them."""

import csv
import io
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

from engine.compiled.fingerprint import digest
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
from engine.formats.csv_export import CSV_ENCODING, csv_text
from engine.studies.file.load import Study
from engine.studies.file.version_1 import RESULTS_FILE
from engine.studies.job import JobResult
from engine.studies.job_store import JobStore
from engine.studies.run_tables import (
    CurvesListing,
    ResultsListing,
    RunListing,
    curves_over_seeds,
    places_of,
)
from engine.studies.summary import JobResults
from engine.studies.tables import Listing, claims_listing, summary_listing

_RUNS, _FIGURES = "finished-runs", "figures"
_TABLES = (RESULTS_FILE, "summary.csv", "curves.csv", "claims.csv")
_GROWING = "growing"


class WrittenFiles:
    """The digests of the tables and figures that a study wrote, by which an edit is noticed.

    `record` is the JSON file that holds them, by their paths from `folder`.
    """

    def __init__(self, folder: Path, record: Path) -> None:
        self._folder, self._record = folder, record
        self._digests: dict[str, str] = {}
        with suppress(OSError, ValueError, TypeError):
            self._digests = dict(json.loads(record.read_bytes()))
        self.is_new = not self._digests
        """Whether the folder had no record, as none has from versions up to 0.2.0."""

    def __contains__(self, path: Path) -> bool:
        return self._name(path) in self._digests

    def add(self, paths: Iterable[Path], growing: bool = False) -> None:
        """A file that is `growing` has no digest, since a kill may stop it anywhere."""
        for path in paths:
            self._digests[self._name(path)] = _GROWING if growing else _digest(path)
        make_folder(self._record.parent)
        write_bytes(self._record, json.dumps(self._digests, indent=1).encode())

    def is_as_written(self, path: Path) -> bool:
        return self._digests.get(self._name(path)) in (_GROWING, _digest(path))

    def _name(self, path: Path) -> str:
        return path.relative_to(self._folder).as_posix()


def _digest(path: Path) -> str:
    with writing(path):
        return digest(path.read_bytes())


class _RunTable:
    """Formats each run's rows as it finishes, while the other cores are still busy."""

    def __init__(self, study: Study, table: RunListing) -> None:
        self.header, self._text, self._places = table.header, table.text, places_of(study)
        self._numbers: defaultdict[str, list[int]] = defaultdict(list)
        for number, place in enumerate(self._places):
            self._numbers[place.job.key].append(number)
        self._texts: dict[int, bytes] = {}

    def add(self, record: JobResult) -> bytes:
        """Adds a run, and returns its rows as CSV."""
        for number in (numbers := self._numbers[record.key]):
            self._texts[number] = self._text(self._places[number], record).encode()
        return b"".join(self._texts[number] for number in numbers)

    def content(self, records: JobResults) -> bytes:
        for key, record in records.items():
            if self._numbers[key][0] not in self._texts:
                self.add(record)
        return b"".join(
            [_as_csv(Listing(self.header, ())), *(self._texts[n] for n in sorted(self._texts))]
        )


class Folder:
    """A study's folder of runs, tables and figures.

    With `overwrite`, every run is made again, and replaces the earlier results at the end.

    Without it nothing is lost: files of other runs, and any edited by hand, are set aside.
    Unless it `stores_runs`, only their tables are kept, and a stopped study begins again.
    """

    def __init__(
        self, path: Path, study: Study, overwrite: bool = False, stores_runs: bool = True
    ) -> None:
        self.path, self._study, self._overwrite = path, study, overwrite
        self._stores_runs = stores_runs
        self._store = JobStore(path / _RUNS)
        self._keys = {job.key for job in study.jobs}
        self._written = WrittenFiles(path, path / _RUNS / "written.json")
        self._was_study = (path / _RUNS).is_dir()
        listing = ResultsListing(study)
        self._own_columns, self._results = listing.possible_columns, _RunTable(study, listing)
        self._curves = None if study.has_many_runs else _RunTable(study, CurvesListing(study))
        self.moved_to: Path | None = None
        """Where earlier tables and figures were set aside, if any were."""
        self._grows = not (overwrite and (path / RESULTS_FILE).exists())
        """Whether rows are added to the table of results as runs finish."""
        check_writable(path)
        if not (overwrite or self._was_study) and (found := self._report()):
            raise InputError(
                f"{found[0]} is in the way. Choose another folder, or use --overwrite."
            )

    def resume(self) -> dict[str, JobResult]:
        """Prepares the folder, and returns the finished runs. Failed runs are made again."""
        make_folder(self.path / _RUNS)
        for folder in (self.path, self.path / _RUNS, self.path / _FIGURES):
            remove_partial(folder)
        records = {}
        if not self._overwrite:
            records = self._store.load(self._study.jobs)
            outdated = self._store.outdated() & self._keys
            with writing(self.path):
                is_other = self._written.is_new or outdated or self._holds_other_runs()
                self._set_aside(self._report() if is_other else self._edited())
            self._store.delete(outdated)
        if self._grows:
            self._written.add([self.path / RESULTS_FILE], growing=True)
            write_bytes(self.path / RESULTS_FILE, self._results.content(records))
        return records

    def keep(self, records: Sequence[JobResult]) -> None:
        if self._stores_runs:
            self._store.save(records)
        rows = b"".join(map(self._results.add, records))
        if self._grows:
            # A spreadsheet may have locked the table. It is written whole at the end.
            with suppress(OSError), (self.path / RESULTS_FILE).open("ab") as file:
                file.write(rows)
        if self._curves:
            for record in records:
                self._curves.add(record)

    def kept(self) -> int:
        """Counts the finished runs on disk, since `keep` may have been interrupted."""
        return len(self._store.keys() & self._keys)

    def write_tables(self, records: JobResults) -> None:
        tables = {
            RESULTS_FILE: self._results.content(records),
            "curves.csv": self._curves.content(records)
            if self._curves
            else _as_csv(curves_over_seeds(self._study, records)),
            "summary.csv": _as_csv(summary_listing(self._study, records)),
        }
        if self._study.claims:
            tables["claims.csv"] = _as_csv(claims_listing(self._study, records))
        if not self._overwrite:
            self._set_aside(self._edited())  # A study may take hours.
        replaced = _TABLES if self._overwrite else tables
        with replacing(self.path, [p for p in self._report() if p.name in replaced]) as new:
            for name, content in tables.items():
                write_bytes(new / name, content)
        if self._overwrite:
            self._remove_earlier_results()
        self._written.add(self.path / name for name in tables)

    def write_figures(self, records: JobResults, format: str) -> Iterator[Path]:
        """Yields each path once it is written."""
        from engine.studies.figures import save_figures

        for path in save_figures(self.path / _FIGURES, self._study, records, format):
            self._written.add([path])
            yield path

    def _remove_earlier_results(self) -> None:
        """Removes other runs and all earlier figures. Files that the user added stay."""
        self._store.delete(self._store.keys() - self._keys)
        figures = self.path / _FIGURES
        if self._was_study and self._written.is_new and figures.exists():
            self._set_aside([figures])  # There is no telling which are the user's.
        for path in self._figures():
            with writing(path):
                path.unlink()
        with suppress(OSError):
            figures.rmdir()

    def _set_aside(self, paths: Sequence[Path]) -> None:
        if paths:
            self.moved_to = set_aside(self.path, paths)

    def _edited(self) -> list[Path]:
        paths = [*(self.path / name for name in _TABLES), *self._figures()]
        return [path for path in paths if path.is_file() and not self._written.is_as_written(path)]

    def _figures(self) -> list[Path]:
        return [path for path in (self.path / _FIGURES).glob("*") if path in self._written]

    def _report(self) -> list[Path]:
        return [path for name in (*_TABLES, _FIGURES) if (path := self.path / name).exists()]

    def _holds_other_runs(self) -> bool:
        """Whether the results hold runs that this study lacks, or columns that it never writes."""
        if not (path := self.path / RESULTS_FILE).exists():
            return False
        try:
            # A kill may have cut the last line short.
            text = path.read_text(CSV_ENCODING).rpartition("\n")[0]
            rows = csv.DictReader(io.StringIO(text))
            keys = {row.get("run") for row in rows}
        except (UnicodeDecodeError, csv.Error):
            return True
        foreign = set(rows.fieldnames or ()) - self._own_columns
        return bool(foreign or keys - self._keys)


def _as_csv(listing: Listing) -> bytes:
    return csv_text(chain([listing.header], listing.rows)).encode(CSV_ENCODING)
