"""`mdp-tui reproduce`: the shipped studies, with what was published beside what they give."""

import sys
from collections import Counter
from pathlib import Path

import click

from engine.studies import Folder, check_claim, read_study
from engine.studies.shipped import PUBLISHED, shipped_files
from tui.cli.output import palette, print_json, print_lines
from tui.cli.study_report import (
    figure_format,
    print_report,
    report_data,
    study_options,
)
from tui.cli.study_runs import StudyRun, run_studies, seldom_collecting
from tui.render.table import tabulated
from tui.render.text import Part, line


@click.command()
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Write tables and figures here: into a folder for each study, if there are several.",
)
@study_options
@seldom_collecting()
def command(
    names: tuple[str, ...],
    out: Path | None,
    overwrite: bool,
    figures: str | None,
    workers: int | None,
    cluster: str | None,
    as_json: bool,
) -> None:
    """Compare published results with ours.

    A NAME is a shipped study, such as figure-2.2, or a group: sutton-barto for the book, or
    published, which is the default. A group prints its verdicts, and a study its tables and curves
    too. `mdp-tui study NAME --copy FILE` gives a copy to change.
    """
    if figures in ("png", "svg") and not out:
        raise click.UsageError("--figures needs --out, the folder to put them in.")
    format = figure_format(figures)
    files = dict.fromkeys(file for name in names or [PUBLISHED] for file in shipped_files(name))
    study_runs = []
    for study in map(read_study, files):
        path = out / study.name if out and len(files) > 1 else out
        # Many runs are far larger than their tables, and take only seconds to make again.
        folder = Folder(path, study, overwrite, not study.has_many_runs) if path else None
        study_runs.append(StudyRun(study, folder))
    run_studies(study_runs, format, workers, cluster)
    if as_json:
        print_json({"studies": [*map(report_data, study_runs)]})
    else:
        for study_run in study_runs:
            print_report(study_run, tables=study_run.study.name in map(str.lower, names))
            click.echo()
        _print_tally(study_runs, hint=not (names and out))
    sys.exit(0 if all(study_run.succeeded for study_run in study_runs) else 1)


def _print_tally(study_runs: list[StudyRun], hint: bool) -> None:
    style = palette()
    rows: list[list[Part]] = [[(title, style.strong) for title in ("claims", "agree", "differ")]]
    for study_run in study_runs:
        verdicts = Counter(
            check_claim(claim, study_run.records).agrees for claim in study_run.study.claims
        )
        rows.append([study_run.study.name, str(verdicts[True]), str(verdicts[False])])
    print_lines(tabulated(rows, 80))
    if hint:
        more = "For a study's tables, curves and figures: mdp-tui reproduce NAME --out DIR"
        print_lines([[], line((more, style.muted))])
