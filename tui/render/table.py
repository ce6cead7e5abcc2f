"""Tables. Rich wraps their cells, and never parses them as markup, so users' text stays text."""

import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from rich.table import Table
from rich.text import Text

from tui.render.text import Line, Part, cells_in, fitted, line, width_of

_CONSOLE = Console(width=80, height=24, legacy_windows=False)
"""It only lays out, and never prints. Its size plays no part."""
_MIN_FIRST_WIDTH = 4
_HEADING_ROWS = 2


class Column(NamedTuple):
    width: int
    right: bool = False
    """Whether its cells are aligned to the right."""
    wraps: bool = False
    """Whether a long cell goes on to more lines. Otherwise it is cut, with an ellipsis."""


def draw_table(
    rows: Sequence[Sequence[Part | Line]], columns: Sequence[Column], gap: int = 1
) -> list[Line]:
    """Returns the lines of a table, each padded to its full width."""
    cells = [[cell if isinstance(cell, list) else line(cell) for cell in row] for row in rows]
    if any(column.wraps for column in columns):
        return _wrapped(cells, columns, gap) if rows else []
    # Rich would take a sixth of the time of a key to do no more than this.
    space = Segment(" " * gap)
    padded = (map(_padded, row, columns) for row in cells)
    return [[part for cell in row for part in (space, *cell)][1:] for row in padded]


def _padded(cell: Line, column: Column) -> Line:
    width, cell = max(1, column.width), [Segment(t.replace("\n", " "), s) for t, s, _ in cell]
    if column.right and (spare := width - width_of(cell)) >= 0:
        return [Segment(" " * spare), *cell]
    return fitted(cell, width)


def _wrapped(rows: list[list[Line]], columns: Sequence[Column], gap: int) -> list[Line]:
    table = Table.grid(padding=(0, gap, 0, 0))
    for column in columns:
        table.add_column(width=max(1, column.width), overflow="fold")
    for row in rows:
        cells = (c if at.wraps else _padded(c, at) for c, at in zip(row, columns, strict=True))
        table.add_row(*(Text.assemble(*((t, s or "") for t, s, _ in cell)) for cell in cells))
    options = _CONSOLE.options.update_width(sum(max(1, c.width) + gap for c in columns))
    return _CONSOLE.render_lines(table, options, pad=False)


def tabulated(rows: Sequence[Sequence[Part]], width: int, spread: int = 1) -> list[Line]:
    """Returns a table. The first column is left-aligned and cut to fit; the rest align right.

    Empty columns are left out. The gaps widen by up to `spread` if there is room.
    """
    sizes = _sizes(rows)
    spare = width - _span(sizes)
    columns = [
        Column(size, right=True)
        if n
        else Column(max(min(_MIN_FIRST_WIDTH, size), size + min(0, spare)))
        for n, size in sizes.items()
    ]
    gap = 1 + max(0, min(spread, spare // max(1, len(sizes) - 1)))
    return draw_table([[row[n] for n in sizes] for row in rows], columns, gap)


def fits(rows: Sequence[Sequence[Part]], width: int) -> bool:
    """Returns whether `tabulated` can show a table without cutting it."""
    return _span(_sizes(rows)) <= width


def _sizes(rows: Sequence[Sequence[Part]]) -> dict[int, int]:
    """Returns the width of each column that is not empty, by its number."""
    widths = ([cells_in(part if isinstance(part, str) else part[0]) for part in r] for r in rows)
    return {n: size for n, each in enumerate(zip(*widths, strict=True)) if (size := max(each))}


def _span(sizes: dict[int, int]) -> int:
    return sum(sizes.values()) + len(sizes) - 1


def labelled(rows: Sequence[tuple[Part, str]], indent: int, width: int) -> list[Line]:
    """Returns each label with its text beside it, wrapped. A row without text is left out."""
    columns = Column(indent - 1, wraps=True), Column(width - indent, wraps=True)
    return [trimmed(row) for row in draw_table([row for row in rows if row[1]], columns)]


def paragraphs(text: str, width: int, style: Style | None = None) -> list[Line]:
    """Wraps each line of a text, which may be the user's and have wide characters."""
    return draw_table([[(row, style)] for row in text.split("\n")], [Column(width, wraps=True)])


def trimmed(row: Line) -> Line:
    """Returns a line without the spaces at its end, which would be printed."""
    return Segment.adjust_line_length(row, cell_len("".join(s.text for s in row).rstrip()))


def heading_width(title: str, least: int) -> int:
    """Returns the least width, from `least` up, at which a heading fits on two lines."""
    width = max(least, *map(cell_len, title.split()))
    while len(textwrap.wrap(title, width)) > _HEADING_ROWS:
        width += 1
    return width


def heading_rows(titles: Sequence[str], widths: Sequence[int]) -> list[tuple[str, ...]]:
    """Returns the rows of a table's heading. Each title is wrapped, and ends on the last row."""
    wrapped = [textwrap.wrap(title, width) for title, width in zip(titles, widths, strict=True)]
    height = max(map(len, wrapped))
    return list(zip(*([""] * (height - len(rows)) + rows for rows in wrapped), strict=True))
