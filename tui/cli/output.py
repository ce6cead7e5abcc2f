"""What headless commands print. In a pipe there is no colour and no progress bar."""

import json
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Literal

import click
from rich.console import Console
from rich.segment import Segment, Segments

from tui.cli.launch import chosen_palette
from tui.render.ascii import in_ascii
from tui.render.palette import Palette
from tui.render.text import Line, plain

_BAR_DELAY = 0.5
"""Seconds before a progress bar appears, so that quick work shows none."""
_COLOUR_SYSTEMS: dict[int, Literal["256", "standard"]] = {256: "256", 16: "standard"}

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


def palette() -> Palette:
    colours, dark, ascii = chosen_palette()
    return Palette.of(colours if sys.stdout.isatty() else "none", dark, ascii)


def console() -> Console:
    """Returns a console that parses no markup, so that names from files stay text."""
    style = palette()
    return Console(
        color_system="truecolor" if style.true_colour else _COLOUR_SYSTEMS.get(style.colours),
        markup=False,
        highlight=False,
        emoji=False,
    )


def print_lines(lines: Iterable[Line]) -> None:
    out = console()
    spell = in_ascii if palette().ascii else str
    for row in lines:
        if out.color_system:
            out.print(Segments([*(Segment(spell(s.text), s.style) for s in row), Segment.line()]))
        else:
            click.echo(spell(plain([row])))


def print_json(data: object) -> None:
    click.echo(json.dumps(data, allow_nan=False, indent=2))


@contextmanager
def progress(
    doing: str, total: float | None, counts: bool = False
) -> Iterator[Callable[[float], None]]:
    """Shows a progress bar, and yields a function to call with the amount done.

    The bar appears after a delay, even if nothing has been reported. Without a total it pulses, and
    shows the amount done only if it `counts`.
    """
    if not sys.stderr.isatty():
        yield lambda done: None
        return
    from rich import progress as bars

    done = "{task.completed:,.0f}" + (f" of {total:,.0f}" if total else "")
    bar = bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TextColumn(done if total or counts else ""),
        bars.TimeRemainingColumn() if total else bars.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        # The timer may start the bar while other code has standard output redirected. Rich would
        # then restore the wrong stream.
        redirect_stdout=False,
    )
    task = bar.add_task(doing, total=total)
    timer = threading.Timer(_BAR_DELAY, bar.start)
    timer.start()
    try:
        yield lambda done: bar.update(task, completed=done)
    finally:
        timer.cancel()
        timer.join()
        if bar.live.is_started:
            bar.stop()
