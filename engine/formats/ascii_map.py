"""Maps of characters with no header: typed, saved from a spreadsheet or pasted from Python.

`known` is always the map's own symbols. A character that is among them is a cell, and never a
separator or the start of a comment.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import dropwhile, islice

from engine.files import Source
from engine.formats.text import FIRST_LINES, NumberedLine, blaming, decoded, fault, first_lines
from engine.model import check_size
from engine.problems.grid.map import START, RowError, check_map

_MIN_SHARE = 0.8
"""The share of a file's characters that must be a format's symbols for it to count as a map."""
_MAX_SYMBOLS = 8

_NOT_CELLS = {
    # A comment, but not a spreadsheet's #DIV/0!
    r"(^|\s)#(?!N/A|[A-Z/0]+[!?])(\s.*|[^\W_].*[^#]$|$)": "#",
    # A rule under a title
    r"^\s*[-=]{3}.*": "-=",
    # A Markdown fence, and what NumPy prints around an array
    r"""^\s*```.*|\b(np\.)?array\(|dtype=.*|\bb(?=["'])""": "",
    # desc = or "4x4":
    r"""^[^=:\[]*(:[^="']*)?[=:](?=.*["'\[])""": "=:",
    # The .0 of 1.0
    r"(?<=\d)\.0*(e\+00)?(?!\d)": ".",
}
"""What stands around a map's cells, unless the map has one of these symbols."""
_ROW_BREAK = re.compile(r"\]|\\n")
_QUOTED = re.compile(r"""["']([^"']+)["']""")
_BRACKETS = "\"'“”‘’()[]{}\\"
_SEPARATORS = ",;|\t"


def is_map(source: Source, symbols: Iterable[str], min_share: float = _MIN_SHARE) -> bool:
    cells = first_cells(source, known := "".join(symbols))
    return bool(cells) and sum(map(cells.count, known)) >= min_share * len(cells)


def first_cells(source: Source, known: str) -> str:
    """Returns the cells of a map's first rows, end to end."""
    # Every row of a long table may look like a title, so the search for a map stops early.
    lines = islice(_lines(islice(decoded(source), 2 * FIRST_LINES), known), FIRST_LINES)
    return "".join(row.text for row in _rows(list(lines), known))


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
    for line in _lines(decoded(source), known):
        cells += len(line.text) - line.text.count(" ")
        with blaming(source, line.number):
            check_size(cells, 0)
        lines.append(line)
    lines = _rows(lines, known)
    if not (rows := tuple(line.text for line in lines)):
        raise fault(source, None, f"there is no map made of {' '.join(known)}")
    try:
        check_map(rows, known, start="")
    except RowError as error:
        raise fault(source, lines[error.row].number, error) from None
    return rows


def _lines(lines: Iterable[str], known: str) -> Iterator[NumberedLine]:
    """Yields the rows below any title in upper case, with their spaces but no other separator."""
    texts = (text.rstrip("\n").replace("\xa0", " ") for text in lines)
    for number, text in dropwhile(lambda line: _is_title(line[1], known), enumerate(texts, 1)):
        yield from (NumberedLine(number, row) for row in _rows_in(text, known))


def _rows_in(line: str, known: str) -> list[str]:
    """Returns a line's rows. There may be several, as in ["SF", "FG"] and [[2, 0], [0, 3]]."""
    if line.isalnum() or line.isspace():
        return [line.upper()]
    rows: list[str] = []
    for piece in _ROW_BREAK.split(_not_cells(known).sub("", line)):
        is_list_of_rows = _all_long(strings := _QUOTED.findall(piece))
        if is_list_of_rows and " " in known:
            rows += [_cells_in(string, known) for string in strings]
        else:
            parts = re.split(r"""["']\s*,""", piece) if is_list_of_rows else [piece]
            rows += [row for part in parts if (row := _cells_in(part, known)).strip()]
    return rows


@cache
def _not_cells(known: str) -> re.Pattern[str]:
    return re.compile("|".join(p for p, symbols in _NOT_CELLS.items() if not {*symbols} & {*known}))


def _cells_in(row: str, known: str) -> str:
    """Returns a row without brackets and separators. An empty cell becomes a space."""
    strings = _QUOTED.findall(row)
    if " " in strings and not any(len(string) > 1 for string in strings):
        return "".join(strings).upper()
    row = row.upper().translate({ord(c): None for c in _BRACKETS if c not in known})
    if not (separators := [s for s in _SEPARATORS if s in row.strip() and s not in known]):
        return row.replace("\t", " ")
    cells = [cell.strip() or " " for cell in re.split(f"[{''.join(separators)}]", row)]
    return ("" if " " in known else " ").join(cells)


def _all_long(words: list[str]) -> bool:
    return bool(words) and all(len(word) > 1 for word in words)


def _is_title(line: str, known: str) -> bool:
    """Tells a title from a mistyped row, which has mostly known symbols or only one wrong one."""
    if not (text := "".join("".join(_rows_in(line, known)).split())):
        return True
    cells = re.findall(r"[^,;\s]+", line.upper())
    if 2 * sum(len(cell) == 1 and cell in known for cell in cells) > len(cells):
        return False
    # Two digits may give the map's size. More are a row, even if the legend lacks them.
    if known.isdigit() and text.isdigit() and len(text) > 2:
        return False
    letters = text if known.isalnum() else "".join(filter(str.isalnum, text))
    others = letters.translate(str.maketrans("", "", known))
    return len(set(others)) > 1 and 2 * len(others) > len(letters)


def _rows(lines: list[NumberedLine], known: str) -> list[NumberedLine]:
    """Returns the rows of cells, once the whole map has shown what its spaces are."""
    filled = [line.text for line in lines if line.text.strip()]
    if filled and " " in known and _are_spaces_cells(filled):
        return _without_margins(lines, filled)
    return [
        NumberedLine(number, row)
        for number, text in lines
        if (words := text.split())
        for row in (words if _all_long(words) else ["".join(words)])
    ]


def _is_spaced_out(row: str) -> bool:
    return bool(re.fullmatch(r"\s*\S(\s+\S)+\s*", row))


def _are_spaces_cells(rows: list[str]) -> bool:
    """Whether spaces are free cells. They may only separate the cells, or indent the rows."""
    if all(map(_is_spaced_out, rows)) and (
        len({len(r.split()) for r in rows}) == 1 or "." in rows[0]
    ):
        return False
    stripped = [row.strip() for row in rows]
    is_whole_without = "." in "".join(rows) or len({*map(len, stripped)}) == 1
    return any(" " in row for row in stripped) or not is_whole_without


def _without_margins(lines: list[NumberedLine], filled: list[str]) -> list[NumberedLine]:
    """Returns the rows without the spaces beyond a wall down the left or the right side."""
    indent = min(len(text) - len(text.lstrip()) for text in filled)
    if len({text[indent] for text in filled}) > 1:
        indent = 0
    width = max(len(text.rstrip()) for text in filled)
    if len({len(text) for text in filled}) == 1 and len({t[width - 1] for t in filled}) > 1:
        width = len(filled[0])
    inner = [line for line in lines if line.text.strip() or len(line.text) == width]
    return [NumberedLine(number, text[indent:width]) for number, text in inner]
