"""What the Study screen's views share, and the two that are only read: studies and claims."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Protocol

from engine.debugger.session import Setup
from engine.studies import shipped_studies
from tui.actions import Action
from tui.render.study.pages import claims_lines, menu_lines, window_note, window_start
from tui.render.text import Line, heading, line
from tui.screens.host import Host
from tui.screens.study.vary import run_name
from tui.workers.study import Batch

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


class StudyStarter(Protocol):
    """The ways of starting a study that the menu offers."""

    @property
    def run_to_vary(self) -> Setup: ...
    def vary(self) -> None: ...
    def browse(self) -> None: ...
    def begin(self, origin: str) -> None: ...


class Menu:
    def __init__(self, host: Host, starter: StudyStarter) -> None:
        self._host = host
        self._starter = starter
        self._chosen = 0
        self._first = 0
        self._places: list[int] = []

    def _entries(self) -> list[tuple[tuple[str, str, str], Callable[[], object]]]:
        starter = self._starter
        own, shipped = "Your own", "Published studies, to set beside our results"
        varied = f"Try other settings of {run_name(starter.run_to_vary)}."
        return [
            ((own, "Vary a run…", varied), starter.vary),
            ((own, "Open a file…", "A study file of your own, in TOML."), starter.browse),
            *(
                ((shipped, name, title), partial(starter.begin, name))
                for name, title in shipped_studies().items()
            ),
        ]

    def actions(self) -> list[Action]:
        start = self._entries()[self._chosen][1]
        return [*moves(self.move, "move"), Action("enter", "start", "Start this study.", start, 0)]

    def lines(self, width: int, height: int) -> list[Line]:
        entries = [entry for entry, _ in self._entries()]
        lines, self._places = menu_lines(entries, self._chosen, width, self._host.palette)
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
    def __init__(self, host: Host, batch: Batch) -> None:
        self._host = host
        self._batch = batch
        self._first = 0

    def actions(self) -> list[Action]:
        return moves(self.move, "scroll")

    def lines(self, width: int, height: int) -> list[Line]:
        study, palette = self._batch.study, self._host.palette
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
        """A click in the upper half scrolls up, and one in the lower half scrolls down."""
        self.move(_FAR if 2 * y >= self._host.room.height else -_FAR)
