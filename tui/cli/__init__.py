"""The command line. A command's module is imported only when it is needed."""

import os
import sys
from pathlib import Path
from typing import Any

import click

from engine.errors import InputError, unknown
from tui.cli.launch import (
    COMMANDS,
    command_named,
    frame_first,
    has_terminal,
    launch,
    palette_options,
    read_command,
)
from tui.lessons import SCREENS, checked_lesson


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in COMMANDS:
            if ctx.resilient_parsing:
                return None
            raise unknown("command", name, COMMANDS)
        return command_named(name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        opens = args[0] in SCREENS and not {*ctx.help_option_names} & {*args}
        if opens and not ctx.resilient_parsing and has_terminal():
            return args[0], frame_first(args[0]), args[1:]
        return super().resolve_command(ctx, args)


@click.group(
    cls=_Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="mdp-tui")
@click.option("--lesson", type=click.Path(path_type=Path), help="Open a lesson from its file.")
@palette_options
@click.pass_context
def group(context: click.Context, lesson: Path | None) -> None:
    """A playground and debugger for Markov decision processes. Alone, it opens the app."""
    if context.invoked_subcommand is None:
        launch("home", lesson and checked_lesson(lesson, read_command))


def main(arguments: list[str] | None = None) -> None:
    stream: Any
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")
    # Threads in the linear algebra library cost start-up time, and sparse work cannot use them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        group.main(arguments, prog_name="mdp-tui")
    except InputError as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(2)
    except OSError as error:  # Such as a full disk under standard output.
        click.echo(f"Error: {error.filename or 'Cannot write'}: {error.strerror}.", err=True)
        os._exit(2)
    except MemoryError:
        click.echo("Error: There is not enough memory for a problem of this size.", err=True)
        sys.exit(2)
