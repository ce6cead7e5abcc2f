"""Maps of characters with no header: typed, saved from a spreadsheet or pasted from Python."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import dropwhile, islice

from engine.files import Source
from engine.formats.drawn_rows import drawn_rows
from engine.formats.text import FIRST_LINES, Line, blaming, decoded, fault, first_lines, lines_of
from engine.model import check_size
from engine.problems.grid.map import START, RowError, check_map

_MIN_SHARE = 0.8
"""The share of a file's characters that must be a format's symbols for it to count as a map."""
_MAX_SYMBOLS = 8

_IGNORED_IN_A_ROW = re.compile(
    r"""
      (^|\s)\#(?!N/A|[A-Z/0]+[!?])              # a comment, but not a spreadsheet's #DIV/0!
        (\s.*|[^\W_].*[^#]$|$)
    | ^[-=]{3}.*                                # a rule under a title
    | \b(np\.)?array\( | dtype=.* | \bb(?=["'])  # what NumPy prints around an array
    | ^[^=:\[]*(:[^="']*)?[=:](?=.*["'\[])      # desc = or "4x4":
    | (?<=\d)\.0*(e\+00)?(?!\d)                 # 1.0 for 1
    """,
    re.VERBOSE,
)
_ROW_BREAK = re.compile(r"\]|\\n")
_QUOTED = re.compile(r"""["']([^"']+)["']""")
_PUNCTUATION = str.maketrans(dict.fromkeys("\"'“”‘’,;|()[]{}\\", " "))


def is_map(source: Source, symbols: Iterable[str], min_share: float = _MIN_SHARE) -> bool:
    known = "".join(symbols)
    text = "".join(row.text for row in _rows(first_lines(source), known))
    return bool(text) and sum(map(text.count, known)) >= min_share * len(text)


def symbols_drawn(source: Source, known: str) -> str:
    """Returns the cells of the first rows of a map that is drawn in characters, end to end."""
    return "".join(row.text for row in drawn_rows(islice(decoded(source), FIRST_LINES), known))


def is_drawing(source: Source) -> bool:
    """Whether the file is a rectangle of a few different characters, whatever they are."""
    lines = [line.text for line in first_lines(source)]
    symbols = set("".join(lines))
    rectangle = len(lines) > 1 and len({*map(len, lines)}) == 1
    return rectangle and len(symbols) <= _MAX_SYMBOLS and not symbols & set(",;[{")


def read_map(source: Source, meanings: Mapping[str, str]) -> tuple[str, ...]:
    """Returns a map's checked rows. `meanings` translates the file's symbols to a grid's."""
    translation = str.maketrans(dict(meanings))
    rows = tuple(row.translate(translation) for row in checked_rows(source, "".join(meanings)))
    if not any(START in row for row in rows):
        starts = " or ".join(symbol for symbol, meaning in meanings.items() if meaning == START)
        raise fault(source, None, f"The map needs a start, marked {starts}")
    return rows


def checked_rows(source: Source, known: str) -> tuple[str, ...]:
    """Returns the rows in the file's own symbols, checked for equal length and unknown symbols."""
    lines, cells = [], 0
    read = _rows(lines_of(source), known) if known.isalnum() else drawn_rows(decoded(source), known)
    for line in read:
        cells += len(line.text)
        with blaming(source, line.number):
            check_size(cells, 0)
        lines.append(line)
    if not (rows := tuple(line.text for line in lines)):
        raise fault(source, None, f"there is no map made of {' '.join(known)}")
    try:
        check_map(rows, known, start="")
    except RowError as error:
        raise fault(source, lines[error.row].number, error) from None
    return rows


def _rows(lines: Iterable[Line], known: str) -> Iterator[Line]:
    for line in dropwhile(lambda line: _is_title(line, known), lines):
        yield from (Line(line.number, row) for row in _rows_in(line.text))


def _rows_in(line: str) -> list[str]:
    """One line may hold several rows, as ["SF", "FG"] and [[2, 0], [0, 3]] do."""
    if line.isalnum():
        return [line.upper()]
    rows: list[str] = []
    for piece in _ROW_BREAK.split(_IGNORED_IN_A_ROW.sub("", line)):
        strings = _QUOTED.findall(piece)
        for part in re.split(r"""["']\s*,""", piece) if _all_long(strings) else [piece]:
            words = part.upper().translate(_PUNCTUATION).split()
            rows += words if _all_long(words) else ["".join(words)]
    return [row for row in rows if row]


def _all_long(words: list[str]) -> bool:
    return bool(words) and all(len(word) > 1 for word in words)


def _is_title(line: Line, known: str) -> bool:
    """Tells a title from a mistyped row, which has mostly known symbols or only one wrong one."""
    if not (text := "".join(_rows_in(line.text))):
        return True
    cells = re.findall(r"[^,;\s]+", line.text.upper())
    if 2 * sum(len(cell) == 1 and cell in known for cell in cells) > len(cells):
        return False
    # Two digits may give the map's size. More are a row, even if the legend lacks them.
    if known.isdigit() and text.isdigit() and len(text) > 2:
        return False
    others = text.translate(str.maketrans("", "", known))
    return len(set(others)) > 1 and 2 * len(others) > len(text)
