"""The screen as it should be and as it was last sent, and the output that updates it."""

import re
from functools import cache, lru_cache
from typing import NamedTuple, TypeAlias

from rich.cells import cell_len

from tui.render.text import cells_in

_PIECES = re.compile(r"\x1b\[(?:(\d+);(\d+)H|([\d;]*)m)|([^\x1b\n]+)")
_CODES = re.compile(r"[34]8;5;\d+|[34]8;2;\d+;\d+;\d+|\d+")
_SEEN_ON_A_BLANK = {"4", "7", "9", "21", "53"}
"""Lines under, through and over, and reverse video."""
_MIN_JUMP = 5
"""Moving the cursor is shorter than writing this many unchanged cells again."""


class _Style(NamedTuple):
    """SGR codes. A blank has an empty foreground, since any colour can draw it."""

    effects: frozenset[str] = frozenset()
    foreground: str = "39"
    background: str = "49"


_Cell: TypeAlias = tuple[str, _Style] | None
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
        """For each row that may have changed, how often it has been left for later."""
        self._cursor = 0, 0

    @property
    def behind(self) -> bool:
        return bool(self._waits)

    def draw(self, picture: str) -> None:
        (x, y), style = self._cursor, ""
        for row, column, codes, text in _PIECES.findall(picture):
            if row:
                x, y = int(column) - 1, int(row) - 1
            elif not text:
                style = codes
            elif y < len(self._wanted):
                cells = _cells(text, style)[: max(0, self._width - x)]
                self._wanted[y][x : x + len(cells)] = cells
                self._waits.setdefault(y, 0)
                x += len(cells)
        self._cursor = x, y

    def changes(self, room: float) -> bytes:
        """Returns about `room` bytes of changed rows. Small changes go first: they answer keys."""
        stale = {y: self._stale(y) for y in self._waits}
        self._waits = {y: waits + 1 for y, waits in self._waits.items() if stale[y]}
        output, style = bytearray(), _Style()
        for y in sorted(self._waits, key=lambda y: len(stale[y]) / self._waits[y]):
            if len(output) >= room:
                break
            text, style = self._row(y, stale[y], style)
            output += text.encode(errors="replace")
            self._sent[y] = self._wanted[y].copy()
            del self._waits[y]
        x, y = self._cursor
        return bytes(output and output + f"\x1b[m\x1b[{y + 1};{x + 1}H".encode())

    def _stale(self, y: int) -> list[int]:
        wanted, sent = self._wanted[y], self._sent[y]
        return [] if wanted == sent else [x for x, cell in enumerate(wanted) if cell != sent[x]]

    def _row(self, y: int, stale: list[int], style: _Style) -> tuple[str, _Style]:
        row, parts, at, last = self._wanted[y], [], -_MIN_JUMP, None
        for x in stale:
            if x - at >= _MIN_JUMP or None in row[at:x]:
                at = x - bool(x and (cell := row[x]) and not cell[0])
                parts.append(f"\x1b[{y + 1};{at + 1}H")
            for character, wanted in filter(None, row[at : x + 1]):
                if wanted is not last:
                    codes, style = _switch(style, last := wanted)
                    parts.append(codes)
                parts.append(character)
            at = x + 1
        return "".join(parts), style


@lru_cache(maxsize=4096)
def _cells(text: str, codes: str) -> list[_Cell]:
    styles = _styles(codes)
    return [(character, styles[character == " "]) for character in _by_cell(text)]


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
def _styles(codes: str) -> tuple[_Style, _Style]:
    """Returns the styles of characters and of blanks. Textual resets the style after each text."""
    style = _Style()
    for code in _CODES.findall(codes):
        number = int(code.partition(";")[0])
        if number // 10 in (3, 9):
            style = style._replace(foreground=code)
        elif number // 10 in (4, 10):
            style = style._replace(background=code)
        elif number:
            style = style._replace(effects=style.effects | {code})
    if style.effects & _SEEN_ON_A_BLANK:
        return style, style
    return style, _Style(foreground="", background=style.background)


@cache
def _switch(old: _Style, new: _Style) -> tuple[str, _Style]:
    """Returns the codes that change one style to another, and the style that results."""
    if not new.foreground:
        new = (_Style() if old.effects & _SEEN_ON_A_BLANK else old)._replace(
            background=new.background
        )
    codes = []
    if old.effects - new.effects:
        codes, old = ["0"], _Style()
    codes += sorted(new.effects - old.effects)
    codes += [code for code, was in zip(new[1:], old[1:], strict=True) if code != was]
    return f"\x1b[{';'.join(codes)}m" if codes else "", new
