"""What `study` and `reproduce` share: their options, making the runs, and the report."""

import sys
from collections.abc import Callable, Sequence
from contextlib import closing, redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import click

from engine.errors import InputError
from engine.evaluation.summary import finite
from engine.reports.figures import FIGURE_FORMATS, can_draw, check_format
from engine.runs.statistics import centre_name
from engine.studies import Folder, JobResult, Study, check_claim, finished_batches, rows_of
from engine.studies.claims import Claim
from engine.studies.experiment import Job
from engine.studies.gaps import gaps_of
from engine.studies.measures import ACTION
from engine.studies.summary import Row, failed_to_converge
from engine.studies.tables import measures_of
from tui.cli.output import console, json_option, palette, print_lines, progress
from tui.render.chart import draw_chart
from tui.render.numbers import counted
from tui.render.study.curves import study_charts
from tui.render.study.summary import summary_lines
from tui.render.study.verdicts import verdict_lines
from tui.render.text import Line, heading, wrapped

_Command = TypeVar("_Command", bound=Callable[..., None])

_MAX_WIDTH, _CHART_HEIGHT = 110, 14


def study_options(command: _Command) -> _Command:
    for option in (
        json_option,
        click.option(
            "--cluster", metavar="ADDRESS", help="A Dask scheduler, such as tcp://host:8786."
        ),
        click.option(
            "--workers",
            type=click.IntRange(1, 256),
            metavar="N",
            help="How many runs to make at once. Default: every core.",
        ),
        click.option(
            "--figures",
            type=click.Choice((*FIGURE_FORMATS, "none"), case_sensitive=False),
            help="The figures' format. Default: png, if matplotlib is installed.",
        ),
        click.option("--overwrite", is_flag=True, help="Repeat every run, and replace the files."),
    ):
        command = option(command)
    return command


def figure_format(asked: str | None) -> str | None:
    if asked is None:
        return FIGURE_FORMATS[0] if can_draw() else None
    check_format(chosen := None if asked == "none" else asked)
    return chosen


@dataclass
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

    @property
    def failed(self) -> int:
        return sum(bool(record.failure) for record in self.records.values())

    @property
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
    for key, job in (item for missing in wanted for item in missing.items()):
        jobs[key] = job.merged(jobs[key]) if key in jobs else job
    batches = finished_batches([*jobs.values()], workers=workers, cluster=cluster)
    done = 0
    try:
        # What a user's environment prints must not land in the report.
        with closing(batches), redirect_stdout(sys.stderr), progress("Runs", len(jobs)) as report:
            for batch in batches:
                for study_run, missing in zip(study_runs, wanted, strict=True):
                    study_run.keep([record for record in batch if record.key in missing])
                report(done := done + len(batch))
        try:
            _write(study_runs, figures)
        except InputError as error:
            advice = "The runs are kept: the same command, without --overwrite, writes the rest."
            raise InputError(f"{error} {advice}") from None
    except KeyboardInterrupt:
        if any(study_run.folder for study_run in study_runs):
            kept = counted(
                sum(study_run.folder.kept() for study_run in study_runs if study_run.folder),
                "finished run",
            )
            click.echo(f"Stopped, with {kept} kept. The same command does the rest.", err=True)
        raise


def _write(study_runs: Sequence[StudyRun], figures: str | None) -> None:
    drawings = sum(
        len(each.drawings) for study_run in study_runs for each in study_run.study.experiments
    )
    with progress("Figures", drawings) as report:
        for study_run in study_runs:
            if study_run.folder:
                study_run.folder.write_tables(study_run.records)
                for path in (
                    study_run.folder.write_figures(study_run.records, figures) if figures else ()
                ):
                    study_run.figures.append(path)
                    report(sum(len(each.figures) for each in study_runs))


def print_report(study_run: StudyRun, tables: bool = True) -> None:
    study, style, width = study_run.study, palette(), min(console().width, _MAX_WIDTH)
    lines: list[Line] = [*wrapped(study.title, width, style.accent), *wrapped(study.about, width)]
    for note in study.notes:
        lines += wrapped(note, width, style.warning)
    for experiment in study.experiments if tables else ():
        lines.append([])
        if experiment.title != study.title:
            lines.append(heading(experiment.title, width, style))
        lines += summary_lines(experiment, rows_of(experiment, study_run.records), width, style)
        for chart in study_charts(experiment, study_run.records):
            lines += [[], *draw_chart(chart, width, _CHART_HEIGHT, style)]
    if study.claims and tables:
        lines += [[], heading("Published, and ours", width, style)]
    for claim in study.claims:
        lines += [[], *verdict_lines(check_claim(claim, study_run.records), width, style)]
    for gap in study_run.gaps:
        lines += [[], *wrapped(gap, width, style.warning)]
    print_lines([*lines, [], *wrapped(_closing(study_run), width, style.muted)])


def _closing(study_run: StudyRun) -> str:
    runs = [counted(len(study_run.records), "run")]
    if study_run.reused:
        runs.append(f"{study_run.reused:,} kept from before")
    if study_run.failed:
        runs.append(f"{study_run.failed:,} failed")
    text = ", ".join(runs) + "."
    if folder := study_run.folder:
        figures = f" and {counted(len(study_run.figures), 'figure')}" if study_run.figures else ""
        text += f" Tables{figures} are in {click.format_filename(folder.path)}."
        if folder.moved_to:
            text += f" Those of other runs were moved to {click.format_filename(folder.moved_to)}."
        if not can_draw():
            text += " For figures: pip install matplotlib."
    return text


def report_data(study_run: StudyRun) -> dict[str, Any]:
    """Returns the report as strict JSON data, with no NaN or infinity."""
    study, records = study_run.study, study_run.records
    experiments = [
        {
            "name": experiment.name,
            "title": experiment.title,
            "rows": [
                {
                    "settings": dict(row.variant.settings),
                    "runs": len(row.records),
                    "failures": row.failures,
                    "measures": {
                        name: data
                        for name in measures_of([experiment])
                        if (data := _measure_data(row, name))
                    },
                }
                for row in rows_of(experiment, records)
            ],
        }
        for experiment in study.experiments
    ]
    return {
        "name": study.name,
        "title": study.title,
        "runs": len(records),
        "reused": study_run.reused,
        "failed": study_run.failed,
        "folder": study_run.folder and str(study_run.folder.path),
        "figures": [*map(str, study_run.figures)],
        "notes": study.notes,
        "missing": study_run.gaps,
        "experiments": experiments,
        "claims": [_claim_data(claim, records) for claim in study.claims],
    }


def _measure_data(row: Row, measure: str) -> dict[str, Any]:
    if measure == ACTION and (action := row.action()):
        return {"commonest": action.name, "seeds": action.seeds}
    ends = (centre_name(row.variant.mean), "low", "high")
    return dict(zip(ends, map(finite, row.interval(measure) or ()), strict=False))


def _claim_data(claim: Claim, records: dict[str, JobResult]) -> dict[str, Any]:
    verdict = check_claim(claim, records)
    return {
        "finding": claim.finding,
        "test": claim.test,
        "published": claim.published,
        "tolerance": claim.tolerance,
        "ours": [
            {
                "row": reading.label,
                "measure": reading.metric,
                "figure": value if isinstance(value, str) else finite(value),
            }
            for reading, value in zip(claim.readings, verdict.values, strict=True)
        ],
        "agrees": verdict.agrees,
        "cause": verdict.cause or None,
        "note": claim.note or None,
    }
