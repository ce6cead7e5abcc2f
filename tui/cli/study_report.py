"""What `study` and `reproduce` share: their options, making the runs, and the report."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import click

from engine.errors import InputError
from engine.evaluation.summary import finite
from engine.reports.figures import FIGURE_FORMATS, can_draw, check_format
from engine.runs.metrics import METRICS
from engine.studies import Folder, JobResult, Study, check_claim, finished_runs, rows_of
from engine.studies.gaps import gaps_of
from tui.cli.output import console, json_option, palette, print_lines, progress
from tui.render.chart import draw_chart
from tui.render.numbers import counted
from tui.render.study.summary import study_charts, summary_lines, verdict_lines
from tui.render.text import Line, heading, wrapped

_Command = TypeVar("_Command", bound=Callable[..., None])

_WIDEST, _CHART_HEIGHT = 110, 14
_BEFORE_BAR = 0.6
"""Seconds."""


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
            help="How many runs at once. Default: every core.",
        ),
        click.option(
            "--figures",
            type=click.Choice((*FIGURE_FORMATS, "none"), case_sensitive=False),
            help="Their format. Default: png, if matplotlib is installed.",
        ),
        click.option("--overwrite", is_flag=True, help="Make every run again, and replace files."),
    ):
        command = option(command)
    return command


def figure_format(asked: str | None) -> str | None:
    if asked is None:
        return FIGURE_FORMATS[0] if can_draw() else None
    check_format(chosen := None if asked == "none" else asked)
    return chosen


@dataclass
class Work:
    """A study, and its runs so far."""

    study: Study
    folder: Folder | None
    records: dict[str, JobResult] = field(default_factory=dict)
    reused: int = 0
    figures: list[Path] = field(default_factory=list)

    @property
    def failed(self) -> int:
        return sum(bool(record.failure) for record in self.records.values())

    @property
    def gaps(self) -> list[str]:
        return [gap for each in self.study.experiments for gap in gaps_of(each, self.records)]

    @property
    def sound(self) -> bool:
        """Whether every run finished, every planner converged, and all that was asked is there."""
        converged = all(r.summary.get("converged", True) for r in self.records.values())
        return converged and not self.failed and not self.gaps


def carry_out(
    works: Sequence[Work],
    figures: str | None,
    workers: int | None,
    cluster: str | None,
    modules: Sequence[str] = (),
) -> None:
    """All the studies share the workers, which then start only once."""
    if workers and cluster:
        raise click.UsageError("--workers is for this machine, and a cluster has its own.")
    for work in works:
        work.records = work.folder.resume() if work.folder else {}
        work.reused = len(work.records)
    wanted = [{j.key: j for j in work.study.jobs if j.key not in work.records} for work in works]
    jobs = {key: job for missing in wanted for key, job in missing.items()}
    for key, job in (item for missing in wanted for item in missing.items()):
        jobs[key] = job._replace(moments=job.moments | jobs[key].moments)
    runs = finished_runs([*jobs.values()], workers=workers, cluster=cluster, modules=modules)
    try:
        # What a user's environment prints must not land in the report.
        with closing(runs), redirect_stdout(sys.stderr), _bar("Runs", len(jobs)) as report:
            for done, record in enumerate(runs, 1):
                for work in (
                    w for w, missing in zip(works, wanted, strict=True) if record.key in missing
                ):
                    if work.folder:
                        work.folder.keep(record)
                    work.records[record.key] = record
                report(done)
        try:
            _write(works, figures)
        except InputError as error:
            advice = "The runs are kept: the same command, without --overwrite, writes the rest."
            raise InputError(f"{error} {advice}") from None
    except KeyboardInterrupt:
        if any(work.folder for work in works):
            kept = counted(sum(work.folder.kept() for work in works if work.folder), "finished run")
            click.echo(f"Stopped, with {kept} kept. The same command does the rest.", err=True)
        raise


def _write(works: Sequence[Work], figures: str | None) -> None:
    drawings = sum(len(each.drawings) for work in works for each in work.study.experiments)
    with _bar("Figures", drawings) as report:
        for work in works:
            if work.folder:
                work.folder.write_tables(work.records)
                for path in work.folder.write_figures(work.records, figures) if figures else ():
                    work.figures.append(path)
                    report(sum(len(each.figures) for each in works))


@contextmanager
def _bar(doing: str, total: int) -> Iterator[Callable[[float], None]]:
    """It shows even while the first run is still going."""
    with progress(doing, total) as report:
        done = [0.0]
        timer = threading.Timer(_BEFORE_BAR, lambda: report(done[0]))
        timer.start()

        def noted(amount: float) -> None:
            done[0] = amount
            report(amount)

        try:
            yield noted
        finally:
            timer.cancel()
            timer.join()


def print_report(work: Work, tables: bool = True) -> None:
    study, style, width = work.study, palette(), min(console().width, _WIDEST)
    lines: list[Line] = [*wrapped(study.title, width, style.accent), *wrapped(study.about, width)]
    for note in study.notes:
        lines += wrapped(note, width, style.warning)
    for experiment in study.experiments if tables else ():
        lines += [
            [],
            *[heading(experiment.title, width, style)] * (experiment.title != study.title),
        ]
        lines += summary_lines(experiment, rows_of(experiment, work.records), width, style)
        for chart in study_charts(experiment, work.records):
            lines += [[], *draw_chart(chart, width, _CHART_HEIGHT, style)]
    if study.claims and tables:
        lines += [[], heading("Published, and ours", width, style)]
    for claim in study.claims:
        lines += [[], *verdict_lines(check_claim(claim, work.records), width, style)]
    for gap in work.gaps:
        lines += [[], *wrapped(gap, width, style.warning)]
    print_lines([*lines, [], *wrapped(_closing(work), width, style.muted)])


def _closing(work: Work) -> str:
    runs = [counted(len(work.records), "run")]
    runs += [f"{work.reused:,} kept from before"] * bool(work.reused)
    runs += [f"{work.failed:,} failed"] * bool(work.failed)
    told = ", ".join(runs) + "."
    if folder := work.folder:
        figures = f" and {counted(len(work.figures), 'figure')}" * bool(work.figures)
        told += f" Tables{figures} are in {click.format_filename(folder.path)}."
        if folder.moved_to:
            told += f" Those of other runs were moved to {click.format_filename(folder.moved_to)}."
        if not can_draw():
            told += " For figures: pip install matplotlib."
    return told


def report_data(work: Work) -> dict[str, Any]:
    """Fit for strict JSON."""
    study, records = work.study, work.records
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
                        name: {end: finite(figure) for end, figure in spread._asdict().items()}
                        for name in (*METRICS, *row.variant.metrics)
                        if (spread := row.interval(name))
                    },
                }
                for row in rows_of(experiment, records)
            ],
        }
        for experiment in study.experiments
    ]
    claims = [
        {
            "finding": claim.finding,
            "test": claim.test,
            "published": claim.published,
            "tolerance": claim.tolerance,
            "ours": [
                {
                    "row": reading.label,
                    "measure": reading.measure,
                    "figure": figure if isinstance(figure, str) else finite(figure),
                }
                for reading, figure in zip(claim.readings, verdict.figures, strict=True)
            ],
            "agrees": verdict.agrees,
            "cause": verdict.cause or None,
            "note": claim.note or None,
        }
        for claim in study.claims
        for verdict in [check_claim(claim, records)]
    ]
    return {
        "name": study.name,
        "title": study.title,
        "runs": len(records),
        "reused": work.reused,
        "failed": work.failed,
        "folder": work.folder and str(work.folder.path),
        "figures": [*map(str, work.figures)],
        "notes": study.notes,
        "missing": work.gaps,
        "experiments": experiments,
        "claims": claims,
    }
