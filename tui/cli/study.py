"""`mdp-tui study`: every run of a study file."""

import sys
from pathlib import Path

import click

from engine.errors import InputError
from engine.files import write_bytes
from engine.studies import Folder, open_study, shipped_file
from engine.studies.file.load import usual_folder
from tui.cli.output import print_json
from tui.cli.study_report import (
    figure_format,
    print_report,
    report_data,
    study_options,
)
from tui.cli.study_runs import StudyRun, run_studies, seldom_collecting


@click.command()
@click.argument("file")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="The folder for results. A stopped study resumes from it. Default: NAME-results.",
)
@study_options
@click.option(
    "--copy",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Save a shipped study as a file to edit, without running it.",
)
@seldom_collecting()
def command(
    file: str,
    out: Path | None,
    overwrite: bool,
    figures: str | None,
    workers: int | None,
    cluster: str | None,
    as_json: bool,
    copy: Path | None,
) -> None:
    """Run every combination in a study file.

    FILE may also be the name of a shipped study: see `mdp-tui list`.
    """
    if copy:
        _copy(file, copy, overwrite)
        return
    format = figure_format(figures)
    study = open_study(file, out)
    study_run = StudyRun(study, Folder(out or usual_folder(study.name), study, overwrite))
    run_studies([study_run], format, workers, cluster)
    if as_json:
        print_json(report_data(study_run))
    else:
        print_report(study_run)
    sys.exit(0 if study_run.succeeded else 1)


def _copy(name: str, path: Path, overwrite: bool) -> None:
    shipped = shipped_file(name)
    path = path / shipped.name if path.is_dir() else path
    if path.exists() and not overwrite:
        raise InputError(f"{path} is already there. Choose another name, or use --overwrite.")
    write_bytes(path, shipped.read_bytes())
    click.echo(f"Saved. Change it, and then: mdp-tui study {click.format_filename(path)}")
