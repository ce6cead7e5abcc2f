"""The command line. A command's module is imported only when it is needed."""

import atexit
import gc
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

_IMPORT = "--import"
_IMPORT_DETAILS: dict[str, Any] = {
    "metavar": "FILE.py|MODULE",
    "multiple": True,
    "expose_value": False,
    "help": "Run this code first, for your own algorithms, problems and environments.",
}
"""For the help alone: `parse_args` takes the option out before any command sees it."""


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in COMMANDS:
            if ctx.resilient_parsing:
                return None
            raise unknown("command", name, COMMANDS)
        command = command_named(name)
        if not any(_IMPORT in option.opts for option in command.params):
            command.params.append(click.Option([_IMPORT], **_IMPORT_DETAILS))
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """The user's code is imported first, since it may add names and flags to a command."""
        words, rest = iter(args), []
        for word in words:
            option, equals, value = word.partition("=")
            if word == "--":
                rest += [word, *words]
            elif option != _IMPORT or ctx.resilient_parsing:
                rest.append(word)
            elif name := value if equals else next(words, ""):
                from engine.plugins import import_code

                import_code(name)
            else:
                raise InputError(f"{_IMPORT} needs a .py file or a module's name.")
        return super().parse_args(ctx, rest)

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
@click.option(_IMPORT, **_IMPORT_DETAILS)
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
    # Collecting garbage at exit takes a quarter of a short command's time.
    atexit.register(gc.freeze)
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
