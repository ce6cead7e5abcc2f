"""`mdp-tui check`: the user's own code, compared update by update with the engine's."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import click

from engine.checking.algorithms import ALGORITHMS, PLANNERS
from engine.checking.process import check
from engine.checking.report import TIME_LIMIT, Report
from engine.errors import InputError
from tui.cli.launch import has_terminal, launch, palette_options
from tui.cli.output import console, json_option, palette, print_json, print_lines, progress
from tui.render.check import class_table, report_lines

_MAX_AT_ONCE = 4


@click.command("check")
@click.argument(
    "programs", metavar="FILE.py[:FUNCTION]...", nargs=-1, required=True, type=click.Path()
)
@click.option(
    "--as", "algo", metavar="ALGO", help=f"What it is meant to be: {', '.join(ALGORITHMS)}."
)
@click.option("--on", "problem", metavar="PROBLEM", help="The problem to run it on.")
@click.option("--open", "opens", is_flag=True, help="Show its run beside the right one.")
@click.option(
    "--time-limit",
    type=float,
    default=TIME_LIMIT,
    metavar="SECONDS",
    help=f"How long each program may run, by default {TIME_LIMIT:g}.",
)
@json_option
@palette_options
def command(
    programs: tuple[str, ...],
    algo: str | None,
    problem: str | None,
    opens: bool,
    time_limit: float,
    as_json: bool,
) -> None:
    """Run your own code, and find its first wrong update. Several files give one table.

    This runs the files, and is no sandbox.
    """
    if opens and (as_json or len(programs) > 1):
        raise InputError("--open shows one program, and does not go with --json.")
    if opens and not has_terminal():
        raise InputError("--open needs a terminal. Over SSH, add -t.")

    def checked(name: str) -> tuple[str, Report | InputError]:
        try:
            return name, check(name, algo, problem, time_limit=time_limit)
        except InputError as error:
            if len(programs) == 1:
                raise
            return name, error

    reports = []
    with (
        progress("Checking", len(programs) if len(programs) > 1 else None) as done,
        ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_AT_ONCE)) as threads,
    ):
        for each in threads.map(checked, programs):
            reports.append(each)
            done(len(reports))
    if as_json:
        rows = [
            found.summary if isinstance(found, Report) else {"program": name, "error": str(found)}
            for name, found in reports
        ]
        print_json(rows[0] if len(rows) == 1 else {"programs": rows})
    elif len(reports) == 1 and isinstance(report := reports[0][1], Report):
        print_lines(report_lines(report, console().width, palette()))
        if opens:
            _open(report)
    else:
        print_lines(class_table(reports, palette()))
    if refused := [found for _, found in reports if isinstance(found, InputError)]:
        click.echo("\n".join(f"Error: {error}" for error in refused), err=True)
        sys.exit(2)
    sys.exit(0 if all(isinstance(r, Report) and r.verdict == "right" for _, r in reports) else 1)


def _open(report: Report) -> None:
    from engine.checking.replay.setup import setup_of
    from tui.store.debugger_state import DebuggerState

    screen, view = ("step", "value") if report.algo in PLANNERS else ("watch", "action")
    if report.algo in ("td-evaluation", "mc-evaluation"):
        view = "value"
    status = 0 if report.verdict == "right" else 1
    launch(screen, DebuggerState(setup_of(report), view, typed=True), status)
