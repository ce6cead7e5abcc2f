"""What all figures share: colours, a grid of axes, plain text and saving.

Only matplotlib's objects are used, never pyplot or its global settings, so any thread may draw.
"""

import io
import math
import textwrap
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import FuncFormatter

from engine.files import write_bytes
from engine.typed_text import printable, with_minus

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
"""Okabe and Ito's, which people with any kind of colour blindness can tell apart."""
LINE_COLOURS = (*COLOURS, "#882255", "#888888")
INK = "#333333"
_LETTERS_PER_INCH = 11
_DOTS_PER_INCH = 150
_MARGIN = 0.1
"""In inches."""
_SUFFIXES = ((1e6, "M"), (1e3, "k"))


def literal(text: str, inches: float = 100) -> str:
    """Returns text wrapped to a width, and escaped so that matplotlib reads no mathematics."""
    lines = (printable(line).replace("$", r"\$") for line in text.split("\n"))
    return "\n".join(textwrap.fill(line, int(inches * _LETTERS_PER_INCH)) for line in lines)


def number_ticks() -> FuncFormatter:
    """Returns a format for ticks, such as 20k, short enough that they do not overlap."""

    def spelled(value: float, _: int) -> str:
        scale, suffix = next((each for each in _SUFFIXES if abs(value) >= each[0]), (1, ""))
        return with_minus(f"{value / scale:,.10g}{suffix}")

    return FuncFormatter(spelled)


def layout_engine(compress: bool = False) -> ConstrainedLayoutEngine:
    """Returns a layout in which a title is nearer its own axes than the label above it."""
    return ConstrainedLayoutEngine(hspace=0.06, compress=compress)


def grid_of_axes(
    title: str, count: int, max_across: int, size: tuple[float, float], group: int = 1
) -> tuple[Figure, list[Axes]]:
    """Returns a figure and its axes, each of `size` in inches. No `group` is split between rows."""
    down = math.ceil(count / max(group, max_across - max_across % group))
    across = group * math.ceil(count / group / down)
    width = max(5.5, across * size[0] + 1)
    figure = Figure(figsize=(width, down * size[1] + 1), layout=layout_engine())
    figure.suptitle(literal(title, width * 0.9), fontweight="bold", fontsize=11)
    axes = [figure.add_subplot(down, across, place + 1) for place in range(count)]
    for each in axes:
        each.tick_params(labelsize=8)
    return figure, axes


def title_axes(axes: Axes, title: str, inches: float) -> None:
    # Without `y`, each pass of the layout would search for the title's place.
    axes.set_title(literal(title, inches), fontsize=9, y=1)


def label_axes(axes: Axes, across: str, up: str) -> None:
    axes.set_xlabel(literal(across), fontsize=9)
    axes.set_ylabel(literal(up), fontsize=9)


def style_chart(axes: Axes, across: str, up: str) -> None:
    label_axes(axes, across, up)
    axes.grid(color="#E5E5E5", linewidth=0.6)
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)


def add_legend(figure: Figure, entries: Sequence[tuple[Artist, str]], note: str = "") -> None:
    """Adds a legend below the axes, where it covers nothing."""
    if not entries:
        return
    handles, labels = zip(*entries, strict=True)
    width = figure.get_figwidth()
    fitting = int(width / (0.7 + max(map(len, labels)) / 15))
    down = math.ceil(len(labels) / max(1, fitting))
    figure.set_figheight(figure.get_figheight() + 0.2 * (down - 1 + bool(note)))
    figure.legend(
        handles,
        [literal(label, width) for label in labels],
        loc="outside lower center",
        ncols=math.ceil(len(labels) / down),
        frameon=False,
        fontsize=9,
        title=note or None,
        title_fontsize=8,
    )


def save(figure: Figure, path: Path) -> Path:
    content = io.BytesIO()
    # A name in a script that the font lacks is drawn as boxes, which is warning enough.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        # Left to itself, `savefig` would measure every label twice more, for a third of its time.
        figure.set_dpi(_DOTS_PER_INCH)
        if layout := figure.get_layout_engine():
            layout.execute(figure)
        figure.set_layout_engine(None)
        box = figure.get_tightbbox().padded(_MARGIN)
        quickly: dict[str, Any] = (
            {"pil_kwargs": {"compress_level": 3}} if path.suffix == ".png" else {}
        )
        figure.savefig(
            content, format=path.suffix[1:], dpi=_DOTS_PER_INCH, bbox_inches=box, **quickly
        )
    write_bytes(path, content.getvalue())
    return path
