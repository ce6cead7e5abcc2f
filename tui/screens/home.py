"""Home: what can be done here, each with one key."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from textual.widget import Widget

from engine.errors import InputError
from engine.typed_text import printable
from tui.actions import Action
from tui.app_base import TABS
from tui.lessons import Lesson, shipped_lessons
from tui.render.text import Line, cut, line, wrapped
from tui.route import Route
from tui.screens.page import Page
from tui.store.last_run import LastRun, last_run
from tui.widgets.pane import Pane

_ABOUT = (
    "A playground and debugger for Markov decision processes. The exact answer is always "
    "beside the estimate, and every step can be opened and rewound."
)
_SCREENS = {
    "play": "Blackjack by hand, with a coach who evaluates each move.",
    "step": "Value and policy iteration, one sweep at a time.",
    "watch": "Q-learning, SARSA and Monte Carlo, as they learn.",
    "study": "Many runs at once, and five published studies.",
}
_WIDTH = 76


class _Entry(NamedTuple):
    group: str
    action: Action


class Home(Page):
    def __init__(self) -> None:
        super().__init__()
        self._pane = Pane("home", clicked=self._clicked)
        self._last: LastRun | None = None
        self._lessons = shipped_lessons()
        self._chosen = 0
        self._rows: dict[int, Action] = {}

    def body(self) -> Iterable[Widget]:
        return [self._pane]

    def open(self, subject: object) -> None:
        self.app.end_lesson()
        self._last, self._chosen = last_run(), 0
        if isinstance(subject, Lesson):
            self.app.call_later(self.app.begin_lesson, subject)

    def command(self) -> str:
        return "mdp-tui"

    def _entries(self) -> list[_Entry]:
        go = self.app.go
        entries = [
            _Entry("", Action(str(n), TABS[name], text, partial(go, Route(name))))
            for n, (name, text) in enumerate(_SCREENS.items(), 1)
        ]
        if self._last:
            resume = partial(self._continue, self._last)
            entries.insert(
                0, _Entry("", Action("c", "Continue", printable(self._last.description), resume))
            )
        return entries + [
            _Entry(
                "Lessons, a few minutes each",
                Action(
                    str(n), lesson.title, lesson.summary, partial(self.app.begin_lesson, lesson)
                ),
            )
            for n, lesson in zip("56789abdef", self._lessons)
        ]

    def _continue(self, last: LastRun) -> None:
        try:
            self.app.go(Route(last.screen, last.state()))
        except InputError as error:
            self.notice("Continue", str(error))

    def actions(self) -> list[Action]:
        entries = self._entries()

        def move(down: int) -> None:
            self._chosen = (self._chosen + down) % len(entries)

        return [
            Action("down j", "down", "Move down the list.", partial(move, 1), 1),
            Action("up k", "up", "Move up the list.", partial(move, -1), 1),
            Action(
                "enter",
                "open",
                "Open the marked line.",
                entries[self._chosen % len(entries)].action.run,
                1,
            ),
            *(entry.action for entry in entries if entry.action.name not in TABS.values()),
        ]

    def _clicked(self, x: int, y: int) -> None:
        if y in self._rows:
            self.perform(self._rows[y])

    def draw(self) -> None:
        palette, (width, height) = self.palette, self.room
        room = min(width - 2, _WIDTH)
        lines: list[Line] = [
            line(
                ("mdp-tui", palette.accent),
                "   ",
                *zip("→→→↓→→→↑→→★", palette.ramp(False), strict=False),
            ),
            [],
            *wrapped(_ABOUT, room),
            [],
        ]
        rows, group, entries = {}, "", self._entries()
        for number, entry in enumerate(entries):
            if entry.group != group:
                lines += [[], line((group := entry.group, palette.muted))]
            action = entry.action
            names = max(len(other.action.name) for other in entries if other.group == group) + 2
            rows[len(lines)] = action
            mark = "▶ " if number == self._chosen else "  "
            lines.append(
                line(
                    (f"{mark}{action.keys}  ", palette.accent),
                    (action.name.ljust(names), palette.strong),
                    cut(action.help, room - names - 5),
                )
            )
        lines += [
            [],
            *wrapped(
                "On any screen, ? is help, 0 comes back here and q quits.", room, palette.muted
            ),
        ]
        top, left = max(0, (height - len(lines)) * 2 // 5), " " * ((width - room) // 2)
        self._rows = {top + y: action for y, action in rows.items()}
        self._pane.show([[]] * top + [line(left) + row for row in lines])
