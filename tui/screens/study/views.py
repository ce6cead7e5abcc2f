"""What the Study screen's views share, and the two that are only read: studies and claims."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Protocol

from engine.studies import shipped_studies
from tui.actions import Action
from tui.render.study.pages import claims_lines, menu_lines, window_note, window_start
from tui.render.text import Line, heading, line
from tui.screens.study.vary import run_name
from tui.workers.study import Batch

if TYPE_CHECKING:
    from tui.screens.study.screen import StudyScreen

_FAR = 10
_ALL_THE_WAY = 10**9


class StudyView(Protocol):
    def actions(self) -> list[Action]: ...
    def lines(self, width: int, height: int) -> list[Line]: ...
    def sentences(self) -> Sequence[str]: ...
    def move(self, down: int) -> None: ...
    def click(self, x: int, y: int) -> None: ...


def moves(move: Callable[[int], None], name: str) -> list[Action]:
    return [
        Action("down j", name, "Move down.", partial(move, 1), 6),
        Action("up k", "up", "Move up.", partial(move, -1)),
        Action("pagedown", "page down", "Move far down.", partial(move, _FAR)),
        Action("pageup", "page up", "Move far up.", partial(move, -_FAR)),
        Action("end G", "bottom", "Move to the bottom.", partial(move, _ALL_THE_WAY)),
        Action("home g", "top", "Move to the top.", partial(move, -_ALL_THE_WAY)),
    ]


class Menu:
    def __init__(self, page: "StudyScreen") -> None:
        self._page, self._chosen, self._first = page, 0, 0
        self._places: list[int] = []

    def _entries(self) -> list[tuple[tuple[str, str, str], Callable[[], object]]]:
        page, own, shipped = self._page, "Your own", "Published studies, to set beside our results"
        varied = f"Try other settings of {run_name(page.run_to_vary)}."
        return [
            ((own, "Vary a run…", varied), page.vary),
            ((own, "Open a file…", "A study file of your own, in TOML."), page.browse),
            *(
                ((shipped, name, title), partial(page.begin, name))
                for name, title in shipped_studies().items()
            ),
        ]

    def actions(self) -> list[Action]:
        start = self._entries()[self._chosen][1]
        return [*moves(self.move, "move"), Action("enter", "start", "Start this study.", start, 0)]

    def lines(self, width: int, height: int) -> list[Line]:
        entries = [entry for entry, _ in self._entries()]
        lines, self._places = menu_lines(entries, self._chosen, width, self._page.palette)
        self._first = window_start(0, self._places[self._chosen], len(lines), height)
        return lines[self._first :]

    def sentences(self) -> Sequence[str]:
        return [
            "A study makes many runs at once and compares them, in a table and as curves.",
            "Choose one with ↑ and ↓, and press Enter.",
        ]

    def move(self, down: int) -> None:
        self._chosen = min(max(0, self._chosen + down), len(self._entries()) - 1)

    def click(self, x: int, y: int) -> None:
        if y + self._first in self._places:
            self._chosen = self._places.index(y + self._first)
            self._entries()[self._chosen][1]()


class Claims:
    def __init__(self, page: "StudyScreen", batch: Batch) -> None:
        self._page, self._batch, self._first = page, batch, 0

    def actions(self) -> list[Action]:
        return moves(self.move, "scroll")

    def lines(self, width: int, height: int) -> list[Line]:
        study, palette = self._batch.study, self._page.palette
        lines = claims_lines(study, self._batch.verdicts, width, palette)
        self._first = window_start(self._first, self._first, len(lines), height - 1)
        note = window_note(self._first, len(lines), height - 1, "lines")
        title = "Published, and ours" if study.claims else "About this study"
        top = heading(title, width, palette, line((note, palette.muted)) if note else None)
        return [top, *lines[self._first :]]

    def sentences(self) -> Sequence[str]:
        if not self._batch.study.claims:
            return ["This study makes no claims.", "Esc goes back to the table."]
        return [
            "Each verdict comes from these runs, and is unknown until they have finished.",
            "Esc goes back to the table.",
        ]

    def move(self, down: int) -> None:
        self._first = max(0, self._first + down)

    def click(self, x: int, y: int) -> None:
        """The upper half turns back a page, and the lower half on."""
        self.move(_FAR if 2 * y >= self._page.room.height else -_FAR)
