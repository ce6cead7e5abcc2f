"""The screen as it should be and as it was last sent, and a short way from one to the other."""

import re
from functools import cache
from typing import NamedTuple, TypeAlias

from rich.cells import cell_len

from tui.render.text import cells_in

_PIECES = re.compile(r"\x1b\[(?:(\d+);(\d+)H|([\d;]*)m)|([^\x1b\n]+)")
_CODES = re.compile(r"[34]8;5;\d+|[34]8;2;\d+;\d+;\d+|\d+")
_SEEN_ON_A_BLANK = {"4", "7", "9", "21", "53"}
"""Lines under, through and over, and reverse video."""
_WORTH_A_JUMP = 5
"""Unchanged cells."""


class _Pen(NamedTuple):
    """In the terminal's own codes. An empty ink is for blanks, which any ink can draw."""

    effects: frozenset[str] = frozenset()
    ink: str = "39"
    paper: str = "49"


_Cell: TypeAlias = tuple[str, _Pen] | None
"""None is unknown. The right half of a wide character is an empty string."""


def is_picture(output: str) -> bool:
    """Whether some of Textual's output draws, rather than sets a mode."""
    return bool((first := _PIECES.match(output)) and first[1])


class ScreenBuffer:
    def __init__(self, width: int, height: int) -> None:
        self._width = width
        self._wanted: list[list[_Cell]] = [[None] * width for _ in range(height)]
        self._sent = [row.copy() for row in self._wanted]
        self._waits: dict[int, int] = {}
        """By row that may have changed, how often it has been left for later."""
        self._cursor = 0, 0

    @property
    def behind(self) -> bool:
        return bool(self._waits)

    def draw(self, picture: str) -> None:
        (x, y), pens = self._cursor, _pens("")
        for row, column, codes, text in _PIECES.findall(picture):
            if row:
                x, y = int(column) - 1, int(row) - 1
            elif not text:
                pens = _pens(codes)
            elif y < len(self._wanted):
                cells = [(c, pens[c == " "]) for c in _by_cell(text)[: max(0, self._width - x)]]
                self._wanted[y][x : x + len(cells)] = cells
                self._waits.setdefault(y, 0)
                x += len(cells)
        self._cursor = x, y

    def changes(self, room: float) -> bytes:
        """Whole rows, until they fill so many bytes. Small changes go first: they answer keys."""
        stale = {y: self._stale(y) for y in self._waits}
        self._waits = {y: waits + 1 for y, waits in self._waits.items() if stale[y]}
        output, pen = bytearray(), _Pen()
        for y in sorted(self._waits, key=lambda y: len(stale[y]) / self._waits[y]):
            if len(output) >= room:
                break
            text, pen = self._row(y, stale[y], pen)
            output += text.encode(errors="replace")
            self._sent[y] = self._wanted[y].copy()
            del self._waits[y]
        x, y = self._cursor
        return bytes(output and output + f"\x1b[m\x1b[{y + 1};{x + 1}H".encode())

    def _stale(self, y: int) -> list[int]:
        wanted, sent = self._wanted[y], self._sent[y]
        return [] if wanted == sent else [x for x, cell in enumerate(wanted) if cell != sent[x]]

    def _row(self, y: int, stale: list[int], pen: _Pen) -> tuple[str, _Pen]:
        row, parts, at = self._wanted[y], [], -_WORTH_A_JUMP
        for x in stale:
            if x - at >= _WORTH_A_JUMP or None in row[at:x]:
                at = x - bool(x and (cell := row[x]) and not cell[0])
                parts.append(f"\x1b[{y + 1};{at + 1}H")
            for character, wanted in filter(None, row[at : x + 1]):
                codes, pen = _switch(pen, wanted)
                parts.append(codes + character)
            at = x + 1
        return "".join(parts), pen


def _by_cell(text: str) -> str | list[str]:
    if cells_in(text) == len(text):
        return text
    cells: list[str] = []
    for character in text:
        if width := cell_len(character):
            cells += [character, ""][:width]
        elif cells:
            cells[-1 if cells[-1] else -2] += character
    return cells


@cache
def _pens(codes: str) -> tuple[_Pen, _Pen]:
    """For characters, and for blanks. Textual resets the pen after each piece of text."""
    pen = _Pen()
    for code in _CODES.findall(codes):
        number = int(code.partition(";")[0])
        if number // 10 in (3, 9):
            pen = pen._replace(ink=code)
        elif number // 10 in (4, 10):
            pen = pen._replace(paper=code)
        elif number:
            pen = pen._replace(effects=pen.effects | {code})
    return pen, pen if pen.effects & _SEEN_ON_A_BLANK else _Pen(ink="", paper=pen.paper)


@cache
def _switch(old: _Pen, new: _Pen) -> tuple[str, _Pen]:
    """The codes that change a pen, and the pen that they leave."""
    if not new.ink:
        new = (_Pen() if old.effects & _SEEN_ON_A_BLANK else old)._replace(paper=new.paper)
    codes = []
    if old.effects - new.effects:
        codes, old = ["0"], _Pen()
    codes += sorted(new.effects - old.effects)
    codes += [code for code, was in zip(new[1:], old[1:], strict=True) if code != was]
    return f"\x1b[{';'.join(codes)}m" * bool(codes), new
