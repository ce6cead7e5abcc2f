"""What headless commands print. In a pipe there is no colour and no progress bar."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from time import monotonic

import click
from rich.console import Console
from rich.segment import Segment, Segments

from tui.cli.launch import chosen_palette
from tui.render.ascii import in_ascii
from tui.render.palette import Palette
from tui.render.text import Line, plain

_QUICK = 0.5
"""Work that takes fewer seconds shows no bar."""

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


def palette() -> Palette:
    colours, dark, ascii = chosen_palette()
    return Palette.of(colours if sys.stdout.isatty() else "none", dark, ascii)


def console() -> Console:
    """It reads no markup, so names from files stay text."""
    colours = palette().colours
    return Console(
        color_system="256" if colours == 256 else "standard" if colours else None,
        markup=False,
        highlight=False,
        emoji=False,
    )


def print_lines(lines: Iterable[Line]) -> None:
    out, spell = console(), in_ascii if palette().ascii else str
    for row in lines:
        if out.color_system:
            out.print(Segments([*(Segment(spell(s.text), s.style) for s in row), Segment.line()]))
        else:
            click.echo(spell(plain([row])))


def print_json(data: object) -> None:
    click.echo(json.dumps(data, allow_nan=False, indent=2))


@contextmanager
def progress(doing: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Gives a function to call with the amount done. Without a total, the bar only pulses."""
    if not sys.stderr.isatty():
        yield lambda done: None
        return
    from rich import progress as bars

    bar = bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TextColumn("{task.completed:,.0f}" + (f" of {total:,.0f}" if total else "")),
        bars.TimeRemainingColumn() if total else bars.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
    )
    task, began = bar.add_task(doing, total=total), monotonic()

    def report(done: float) -> None:
        bar.update(task, completed=done)
        if monotonic() - began > _QUICK:
            bar.start()

    try:
        yield report
    finally:
        if bar.live.is_started:
            bar.stop()
