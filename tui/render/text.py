"""Lines of styled text. Text is never parsed as markup, so names from files stay as they are."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import zip_longest
from typing import TypeAlias

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style

from tui.render.palette import Palette

Line: TypeAlias = list[Segment]
Part: TypeAlias = str | tuple[str, Style | None]

HEADING_MARK = "─ "

_NARROW = re.compile(
    r"[ -~\xae-\u02ff\u0391-\u03c9\u2010-\u2027\u2030-\u205e\u2080-\u208e\u2190-\u22ff"
    r"\u2500-\u25fc\u2800-\u28ff★✓✕✚]*"
)
"""Latin, Greek, punctuation, subscripts, arrows, mathematics, boxes and braille."""


def line(*parts: Part) -> Line:
    return [Segment(part) if isinstance(part, str) else Segment(*part) for part in parts]


def cells_in(text: str) -> int:
    """Returns a text's width. This is faster than Rich for text with arrows or minus signs."""
    return len(text) if _NARROW.fullmatch(text) else cell_len(text)


def width_of(segments: Line) -> int:
    return cells_in("".join([segment.text for segment in segments]))


def plain(lines: Iterable[Line]) -> str:
    return "\n".join("".join(segment.text for segment in row).rstrip() for row in lines)


def fitted(segments: Line, width: int) -> Line:
    """Pads a line to a width, or cuts it with an ellipsis."""
    if (spare := width - width_of(segments)) >= 0:
        return [*segments, Segment(" " * spare)] if spare else list(segments)
    return [*Segment.adjust_line_length(segments, width - 1), Segment("…")] if width > 0 else []


def cut(text: str, width: int) -> str:
    """As `fitted`, for plain text."""
    return (
        set_cell_size(text, width - 1) + "…"
        if cell_len(text) > width > 0
        else set_cell_size(text, max(0, width))
    )


def sentence_case(text: str) -> str:
    """Returns text as it begins a sentence. A Greek letter or a setting keeps its case."""
    is_word = text[:1].isascii() and "=" not in text.partition(" ")[0]
    return text[:1].upper() + text[1:] if is_word else text


def wrapped(text: str, width: int, style: Style | None = None) -> list[Line]:
    return [[Segment(row, style)] for row in _rows_of(text, max(1, width))]


@lru_cache(maxsize=512)
def _rows_of(text: str, width: int) -> list[str]:
    if 0 < len(text) <= width and text.isprintable() and not text.endswith(" "):
        return [text]
    return textwrap.wrap(text, width, break_on_hyphens=False)


def flowed(items: Iterable[Line], width: int, gap: int = 2) -> list[Line]:
    """Puts items side by side, on as many lines as they need."""
    rows: list[Line] = []
    for item in items:
        if rows and width_of(rows[-1]) + gap + width_of(item) <= width:
            rows[-1] += [Segment(" " * gap), *item]
        else:
            rows.append(list(item))
    return rows


def heading(title: str, width: int, palette: Palette, aside: Line | None = None) -> Line:
    """Returns a rule with a title, and `aside` at its right end if there is room."""
    left = line((HEADING_MARK, palette.faint), (title, palette.strong), " ")
    right = [Segment(" "), *aside] if aside and width_of(left + aside) < width else []
    spare = width - width_of(left + right)
    return fitted(
        [*left, *rule(spare, palette), *right] if spare > 0 or right else left[:-1], width
    )


def centred(lines: Sequence[Line], width: int, height: int = 0) -> list[Line]:
    """Moves lines, as one block, to the middle of a width and, if it is given, of a height."""
    margin = Segment(" " * max(0, (width - max(map(width_of, lines), default=0)) // 2))
    above: list[Line] = [[] for _ in range((height - len(lines)) // 2)]
    return [*above, *([margin, *row] for row in lines)]


def rule(width: int, palette: Palette) -> Line:
    return line(("─" * width, palette.faint))


def beside(blocks: Sequence[Sequence[Line]], gap: int = 2) -> list[Line]:
    widths = [max(map(width_of, block), default=0) + gap for block in blocks]
    widths[-1] -= gap
    return [
        [part for row, width in zip(rows, widths, strict=True) for part in fitted(row or [], width)]
        for rows in zip_longest(*blocks)
    ]


def boxed(lines: Sequence[Line], width: int, height: int) -> list[Line]:
    """Pads or cuts lines to exactly a size."""
    return [fitted(lines[y] if y < len(lines) else [], width) for y in range(height)]
