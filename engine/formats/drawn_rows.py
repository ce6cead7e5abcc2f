"""The rows of a map that is drawn with punctuation, where # and spaces may be cells."""

import re
from collections.abc import Iterable
from itertools import dropwhile

from engine.formats.text import Line

_QUOTED = re.compile(r"""["']([^"']*)["']""")
_NOT_A_ROW = re.compile(r"""\s*(```.*|\w+\s*=\s*[\[("']*|[\])"',;\s]*)\s*""")
"""Markdown fences, what Python puts around a map, and empty rows of a spreadsheet."""


def drawn_rows(lines: Iterable[str], known: str) -> list[Line]:
    """Returns the rows in upper case, without what separates or surrounds their cells."""
    texts = (Line(n, line.rstrip("\n").replace("\xa0", " ")) for n, line in enumerate(lines, 1))
    kept = (line for line in texts if not line.text.strip() or not _NOT_A_ROW.fullmatch(line.text))
    body = dropwhile(lambda line: _is_title(line.text, known), kept)
    rows = [Line(number, row.upper()) for number, text in body for row in _rows_in(text, known)]
    filled = [row.text for row in rows if row.text.strip()]
    if not filled:
        return []
    if all(re.fullmatch(r"\s*\S(\s+\S)+\s*", text) for text in filled) and (
        " " not in known or len({len(text.split()) for text in filled}) == 1 or "." in filled[0]
    ):
        return [Line(number, "".join(text.split())) for number, text in rows if text.strip()]
    if " " not in known or not any(" " in text.strip() for text in filled):
        stripped = [Line(number, text.strip()) for number, text in rows if text.strip()]
        if " " not in known or "." in "".join(filled) or len({len(r.text) for r in stripped}) == 1:
            return stripped
    return _with_spaces_as_cells(rows, filled)


def _with_spaces_as_cells(rows: list[Line], filled: list[str]) -> list[Line]:
    """Spaces beyond a wall down the left or the right side are only margins."""
    indent = min(len(text) - len(text.lstrip()) for text in filled)
    if len({text[indent] for text in filled}) > 1:
        indent = 0
    width = max(len(text.rstrip()) for text in filled)
    if len({len(text) for text in filled}) == 1 and len({t[width - 1] for t in filled}) > 1:
        width = len(filled[0])
    inner = [row for row in rows if row.text.strip() or len(row.text) == width]
    return [Line(number, text[indent:width]) for number, text in inner]


def _rows_in(text: str, known: str) -> list[str]:
    if strings := _QUOTED.findall(text):
        if all(len(string) == 1 for string in strings):
            return ["".join(found) for part in text.split("]") if (found := _QUOTED.findall(part))]
        return strings
    if delimiter := next((d for d in ",;\t" if d in text.strip() and d not in known), None):
        return ["".join(cell.strip() or " " for cell in text.split(delimiter))]
    return [text.replace("\t", " ")]


def _is_title(text: str, known: str) -> bool:
    """A title has a word in it, with two or more letters that are not the map's."""
    words = re.findall(r"[^\W_]+", text.upper())
    is_rule = bool(re.fullmatch(r"\s*[-=]{3,}\s*", text)) and text.strip()[0] not in known
    return not text.strip() or is_rule or any(len(set(word) - set(known)) > 1 for word in words)
