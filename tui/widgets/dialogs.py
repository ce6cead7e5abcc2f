"""The usual dialogs: a notice, a question and a list to pick from."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TypeVar

from textual.geometry import Size

from engine.errors import InputError
from tui.render.menu import MenuRow, first_row, menu_lines, natural_width, rows_of, with_scrollbar
from tui.render.table import paragraphs
from tui.render.text import Line, cells_in, line, rule, wrapped
from tui.widgets.search import Option, OptionFamily, in_families, matching
from tui.widgets.window import Dialog, Field

__all__ = ["Dialog", "ListDialog", "Notice", "Option", "Picker", "Question"]

_Answer = TypeVar("_Answer")

_TEXT_WIDTH, _LIST_WIDTH = 66, 126
"""The widest that a window grows for prose, and for a list."""
_SEARCH_ROWS = 2
_DETAIL_ROWS = 3
"""Under a list whose summaries are cut, a rule and the chosen one in full."""


class Notice(Dialog[None]):
    def __init__(self, title: str, text: str, note: str = "") -> None:
        super().__init__(title)
        self._text = f"{text}\n\n{note}" if note else text

    def wanted_size(self, screen: Size) -> tuple[int, int]:
        width = min(max(map(cells_in, self._text.split("\n"))), _TEXT_WIDTH, screen.width)
        return width, len(paragraphs(self._text, width)) + 2

    def lines(self) -> list[Line]:
        return [[], *paragraphs(self._text, self.room.width)]

    def press(self, key: str) -> bool:
        if closes := key in ("enter", "space", "q"):
            self.answer(None)
        return closes


class Question(Dialog[_Answer]):
    """Asks for one line. `read` turns it into the answer, or raises `InputError` to ask again."""

    keys = "enter accept · esc cancel"

    def __init__(
        self, title: str, hint: str, read: Callable[[str], _Answer], value: str = ""
    ) -> None:
        super().__init__(title)
        self.text, self._read, self._hint, self._refusal = value, read, hint, ""
        self._width = min(max(cells_in(hint), cells_in(value) + 10, len(self.keys)), _TEXT_WIDTH)

    def wanted_size(self, screen: Size) -> tuple[int, int]:
        width = min(self._width, screen.width)
        return width, len(paragraphs(self._refusal or self._hint, width)) + 4

    def lines(self) -> list[Line]:
        style = self.palette.warning if self._refusal else None
        return [[], [], [], *paragraphs(self._refusal or self._hint, self.room.width, style)]

    def field(self) -> Field:
        return Field(y=1, selects=True)

    def submit(self) -> None:
        try:
            answer = self._read(self.text.strip())
        except InputError as error:
            self._refusal = str(error)
        else:
            self.answer(answer)


class ListDialog(Dialog[_Answer]):
    """A field to search in, above a list. The window keeps its size while the list narrows."""

    placeholder = "Type to search"

    def __init__(self, title: str) -> None:
        super().__init__(title)
        self.first = 0
        """The first line of the list that is in view."""

    def wanted_list_size(self, screen: Size) -> tuple[int, int]:
        raise NotImplementedError

    def list_lines(self, width: int, height: int) -> list[Line]:
        raise NotImplementedError

    def wanted_size(self, screen: Size) -> tuple[int, int]:
        width, height = self.wanted_list_size(screen)
        return width, height + _SEARCH_ROWS

    def lines(self) -> list[Line]:
        return [[], [], *self.list_lines(self.room.width, max(0, self.room.height - _SEARCH_ROWS))]

    def field(self) -> Field:
        return Field(placeholder=self.placeholder)

    def typed(self) -> None:
        self.first = 0

    def press(self, key: str) -> bool:
        page = max(1, self.room.height - _SEARCH_ROWS - _DETAIL_ROWS)
        if down := {"up": -1, "down": 1, "pageup": -page, "pagedown": page}.get(key, 0):
            self.move(down)
        return bool(down)


class Picker(ListDialog[_Answer]):
    """Typing narrows the list. `typed` offers more options for whatever has been typed."""

    keys = "↑↓ move · enter choose · esc cancel"

    def __init__(
        self,
        title: str,
        options: Sequence[Option[_Answer]],
        current: object = None,
        typed: Callable[[str], Sequence[Option[_Answer]]] = lambda text: (),
    ) -> None:
        super().__init__(title)
        self._options, self._typed = options, typed
        self._all = in_families(options, "")
        self._shown = list(self.matching(""))
        answers = [None if isinstance(row, OptionFamily) else row.answer for row in self._all]
        self._current = answers.index(current) if current is not None and current in answers else 0
        self._chosen = self._current
        self._rows: list[MenuRow] = []
        """Those that are in view."""

    @cached_property
    def _natural_size(self) -> tuple[int, int]:
        has_family = any(isinstance(row, OptionFamily) for row in self._all)
        return natural_width(self._all) + 2, len(rows_of(self._all)) + 2 * has_family

    def wanted_list_size(self, screen: Size) -> tuple[int, int]:
        width, height = self._natural_size
        if width > min(_LIST_WIDTH, screen.width):
            height += _DETAIL_ROWS
        return min(width, _LIST_WIDTH), min(height, max(20, screen.height - 8))

    def matching(self, text: str) -> Sequence[Option[_Answer] | OptionFamily]:
        found = in_families(matching(self._options, text), text.strip())
        return [*found, *self._typed(text.strip())]

    def typed(self) -> None:
        super().typed()
        self._shown = list(self.matching(self.text))
        self._chosen = 0 if self.text else self._current

    def move(self, down: int) -> None:
        """Moves the cursor. One step past either end goes round to the other."""
        if count := len(self._shown):
            place = self._chosen + down
            self._chosen = place % count if abs(down) == 1 else min(max(place, 0), count - 1)

    def list_lines(self, width: int, height: int) -> list[Line]:
        palette = self.palette
        if not self._shown:
            return [line(("Nothing matches.", palette.muted))]
        detail = []
        if natural_width(self._shown) + 2 > width and height > 2 * _DETAIL_ROWS:
            height -= _DETAIL_ROWS
            detail = [rule(width, palette), *wrapped(self._shown[self._chosen].summary, width)]
        rows = rows_of(self._shown)
        self.first = first_row(rows, self.first, self._chosen, height)
        self._rows = rows[self.first : self.first + height]
        inner = width - 2 if len(rows) > height else width
        lines = menu_lines(self._shown, self._rows, self._chosen, inner, palette)
        lines = with_scrollbar(lines, self.first, len(rows), width, palette)
        return [*lines, *[[]] * (height - len(lines)), *detail]

    def clicked(self, y: int) -> None:
        y -= _SEARCH_ROWS
        if self._shown and 0 <= y < len(self._rows) and (entry := self._rows[y].entry) is not None:
            self._chosen = entry
            self.submit()

    def submit(self) -> None:
        if not self._shown:
            return
        if isinstance(row := self._shown[self._chosen], OptionFamily):
            self.type(row.prefix)
        else:
            self.chosen(row.answer)

    def type(self, text: str) -> None:
        self.text = text
        self.typed()

    def chosen(self, answer: _Answer) -> None:
        self.answer(answer)
