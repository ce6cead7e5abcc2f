"""Making the runs of several studies on one set of workers, and writing their folders."""

import gc
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, redirect_stdout
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import click

from engine.errors import InputError
from engine.studies import Folder, JobResult, Study, finished_batches
from engine.studies.experiment import Job
from engine.studies.gaps import gaps_of
from engine.studies.summary import failed_to_converge
from tui.cli.output import progress
from tui.render.numbers import counted

_SWITCH_INTERVAL = 1e-4
"""In seconds."""
_ALLOCATIONS_A_COLLECTION = 10_000


@dataclass(eq=False)
class StudyRun:
    """A study in progress, with the results of its runs so far."""

    study: Study
    folder: Folder | None
    records: dict[str, JobResult] = field(default_factory=dict)
    reused: int = 0
    figures: list[Path] = field(default_factory=list)

    def keep(self, records: Sequence[JobResult]) -> None:
        if records and self.folder:
            self.folder.keep(records)
        self.records.update((record.key, record) for record in records)

    def write(self, format: str | None) -> None:
        """Writes the tables, and the figures unless there is no format."""
        if self.folder:
            self.folder.write_tables(self.records)
            if format:
                self.figures += self.folder.write_figures(self.records, format)

    @property
    def complete(self) -> bool:
        return len(self.records) == len(self.study.jobs)

    @property
    def failed(self) -> int:
        return sum(bool(record.failure) for record in self.records.values())

    @cached_property
    def gaps(self) -> list[str]:
        return [gap for each in self.study.experiments for gap in gaps_of(each, self.records)]

    @property
    def succeeded(self) -> bool:
        """Whether every run finished, every planner converged, and all that was asked is there."""
        converged = not any(failed_to_converge(r.summary) for r in self.records.values())
        return converged and not self.failed and not self.gaps


def run_studies(
    study_runs: Sequence[StudyRun],
    figures: str | None,
    workers: int | None,
    cluster: str | None,
) -> None:
    """Runs the missing jobs of all the studies on one set of workers, and writes the results."""
    if workers and cluster:
        raise click.UsageError("--workers is for this machine, and a cluster has its own.")
    for study_run in study_runs:
        study_run.records = study_run.folder.resume() if study_run.folder else {}
        study_run.reused = len(study_run.records)
    wanted = [
        {j.key: j for j in study_run.study.jobs if j.key not in study_run.records}
        for study_run in study_runs
    ]
    jobs: dict[str, Job] = {}
    # Small studies go first, so that their figures are drawn while the large ones run.
    for key, job in (item for missing in sorted(wanted, key=len) for item in missing.items()):
        jobs[key] = job.merged(jobs[key]) if key in jobs else job
    batches = finished_batches([*jobs.values()], workers=workers, cluster=cluster)
    # Drawing would take a core from the runs, and so disturb their times.
    writes_early = not any(study_run.study.shows_times for study_run in study_runs)
    done, written = 0, dict[StudyRun, Future[None]]()
    try:
        with _writer() as writer, closing(batches):
            next(batches)  # The workers start before the progress bar's thread does.
            # What a user's environment prints must not land in the report.
            with redirect_stdout(sys.stderr), progress("Runs", len(jobs)) as report:
                for batch in batches:
                    for study_run, missing in zip(study_runs, wanted, strict=True):
                        study_run.keep([record for record in batch if record.key in missing])
                    report(done := done + len(batch))
                    if not writes_early or done == len(jobs):
                        continue
                    for study_run in study_runs:
                        if study_run.complete and study_run not in written:
                            written[study_run] = writer.submit(study_run.write, figures)
            _write_the_rest(study_runs, figures, written)
    except KeyboardInterrupt:
        if any(study_run.folder for study_run in study_runs):
            kept = counted(
                sum(study_run.folder.kept() for study_run in study_runs if study_run.folder),
                "finished run",
            )
            click.echo(f"Stopped, with {kept} kept. The same command does the rest.", err=True)
        raise


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """Makes garbage collections rarer, since each full one visits every job and every result."""
    usual = gc.get_threshold()
    gc.set_threshold(_ALLOCATIONS_A_COLLECTION, *usual[1:])
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@contextmanager
def _writer() -> Iterator[ThreadPoolExecutor]:
    """A thread that writes one study's folder while the runs of the next are being made."""
    usual, writer = sys.getswitchinterval(), ThreadPoolExecutor(1)
    # SQLite gives up the GIL at every row, and the workers idle for as long as it waits to go on.
    sys.setswitchinterval(_SWITCH_INTERVAL)
    try:
        yield writer
    finally:
        writer.shutdown(cancel_futures=True)
        sys.setswitchinterval(usual)


def _write_the_rest(
    study_runs: Sequence[StudyRun], format: str | None, begun: Mapping[StudyRun, Future[None]]
) -> None:
    with progress("Tables and figures", len(study_runs)) as report:
        try:
            for future in begun.values():
                future.result()
            for done, study_run in enumerate(study_runs, 1):
                if study_run not in begun:
                    study_run.write(format)
                report(done)
        except InputError as error:
            advice = "The runs are kept: the same command, without --overwrite, writes the rest."
            raise InputError(f"{error} {advice}") from None
