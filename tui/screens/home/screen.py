"""Home's entries and keys."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from textual.widget import Widget

from engine.errors import InputError
from engine.typed_text import printable
from tui.actions import Action
from tui.app_base import TABS
from tui.destination import Destination
from tui.lessons import Lesson, shipped_lessons
from tui.render.home.menu import DrawnMenu, HomeEntry, draw_menu
from tui.screens.home.player import PreviewPlayer
from tui.screens.page import Page
from tui.store.finished_lessons import finished_lessons
from tui.store.last_run import LastRun, last_runs
from tui.terminal.textual_internals import PaintAwareScreen
from tui.widgets.dialogs import Option, Picker
from tui.widgets.pane import Pane

_EXPLORE, _LESSONS = "Explore", "Lessons"
_SCREENS = {
    "play": (
        "Blackjack, with a coach",
        "Play blackjack by hand. A coach who knows the exact odds says what each move costs.",
    ),
    "step": (
        "Planners, a sweep at a time",
        "Step through value or policy iteration, turn the dials, and open the sum in any state.",
    ),
    "watch": (
        "Learners, a move at a time",
        "Watch Q-learning, SARSA or Monte Carlo learn, or take the wheel and teach them.",
    ),
    "study": (
        "Many runs, compared",
        "Compare algorithms and settings over many seeds, or reproduce published results.",
    ),
}
_CASINO = (
    "With double, split and surrender",
    "Blackjack as casinos deal it. Learn basic strategy, and see what each mistake costs.",
)


class _Choice(NamedTuple):
    entry: HomeEntry
    preview: str
    open: Callable[[], object]


class Home(Page, PaintAwareScreen, inherit_bindings=False):
    tab = "home"

    def __init__(self) -> None:
        super().__init__()
        self._pane = Pane("home", clicked=self._clicked, wheeled=self._wheeled)
        self._lessons = shipped_lessons()
        self._choices: list[_Choice] = []
        self._chosen = 0
        self._advice = ""
        self._menu = DrawnMenu([], {}, 0)
        self.player = PreviewPlayer(self, self.app.pacer, lambda: self.is_in_front)

    def body(self) -> Iterable[Widget]:
        return [self._pane]

    def open(self, subject: object) -> None:
        """Begins a lesson if the subject is a `Lesson`, or chooses the next one if it is true."""
        self.app.end_lesson()
        last, finished = last_runs(), finished_lessons()
        to_do = next((each for each in self._lessons if each.title not in finished), None)
        self._choices = [*self._continuing(last), *self._screens()]
        self._choices += [self._lesson(each, finished, each is to_do) for each in self._lessons]
        keys = [choice.entry.key for choice in self._choices]
        self._chosen = keys.index("n") if to_do and (subject or not last) else 0
        if not to_do:
            self._advice = "On any screen, `?` is help and `0` comes back here."
        elif finished or last:
            self._advice = "Press `n` for your next lesson. On any screen, `?` is help."
        else:
            self._advice = "New here? Press `n` for the first lesson, in which you drive."
        self.player.choose("")
        if isinstance(subject, Lesson):
            self.app.call_later(self.app.begin_lesson, subject)

    def _continuing(self, runs: list[LastRun]) -> list[_Choice]:
        if not runs:
            return []
        where = printable(runs[0].description)
        entry = HomeEntry(_EXPLORE, "c", "Continue", where, f"Go back to where you were: {where}.")
        choices = [_Choice(entry, where, partial(self._continue, runs[0]))]
        if len(runs) > 1:
            summary = f"Go back to one of your last {len(runs)} runs, from any copy of the app."
            entry = HomeEntry(
                _EXPLORE, "r", "Recent runs", f"The last {len(runs)}, to choose from", summary
            )
            choices.append(_Choice(entry, where, partial(self._choose_run, runs)))
        return choices

    def _choose_run(self, runs: list[LastRun]) -> None:
        options = [Option(printable(run.description), run.details, run) for run in runs]
        self.ask(Picker("Recent runs", options), self._continue)

    def _continue(self, last: LastRun) -> None:
        try:
            self.app.go(Destination(last.screen, last.state()))
        except InputError as error:
            self.notice("Continue", str(error))

    def _screens(self) -> list[_Choice]:
        play, *others = (
            _Choice(
                HomeEntry(_EXPLORE, str(number), TABS[name], *texts),
                name,
                partial(self.app.go, Destination(name)),
            )
            for number, (name, texts) in enumerate(_SCREENS.items(), 1)
        )
        casino = _Choice(
            HomeEntry(_EXPLORE, "p", "Play casino", *_CASINO), "casino", self._play_casino
        )
        return [play, casino, *others]

    def _play_casino(self) -> None:
        from engine.casino.options import TableOptions

        self.app.go(Destination("play", TableOptions("casino")))

    def _lesson(self, lesson: Lesson, finished: set[str], is_next: bool) -> _Choice:
        key = "n" if is_next else ""
        entry = HomeEntry(_LESSONS, key, lesson.title, "", lesson.summary, lesson.title in finished)
        return _Choice(entry, lesson.name, partial(self.app.begin_lesson, lesson))

    def command(self) -> str:
        return "mdp-tui"

    def guide(self) -> dict[str, str]:
        return {
            _EXPLORE: "The app's screens. The keys 1 to 4 reach them from anywhere.",
            _LESSONS: "A few minutes each, best in this order. ✓ marks those that you finished.",
            "Preview": "A short run of what the chosen line is about.",
        }

    def findable(self) -> list[Option[Action]]:
        return [
            Option(entry.name, entry.summary, Action.unbound("open", begin), _LESSONS, "tutorial")
            for entry, _, begin in self._choices
            if entry.group == _LESSONS
        ]

    def actions(self) -> list[Action]:
        return [
            Action("down j", "down", "Move down the list.", partial(self._move, 1), 1),
            Action("up k", "up", "Move up the list.", partial(self._move, -1), 1),
            Action("enter", "open", "Open the marked line.", self._choices[self._chosen].open, 1),
            *(
                Action(entry.key, entry.name, f"Open “{entry.name}”.", run)
                for entry, _, run in self._choices
                if entry.key.isalpha()
            ),
        ]

    def _move(self, down: int) -> None:
        self._chosen = (self._chosen + down) % len(self._choices)

    def _wheeled(self, down: int) -> None:
        self.perform(Action.unbound("wheel", partial(self._move, down)))

    def _clicked(self, x: int, y: int) -> None:
        """Handles a click on the menu. A click on the preview opens the entry that it shows."""
        number = self._menu.entry_at.get(y) if x < self._menu.list_end else self._chosen
        if number is not None:
            self.perform(Action.unbound("open", self._choices[number].open))

    def draw(self) -> None:
        self.player.choose(self._choices[self._chosen].preview)
        entries = [choice.entry for choice in self._choices]
        frame = self.player.frame
        self._menu = draw_menu(entries, self._chosen, self._advice, frame, self.room, self.palette)
        self._pane.show(self._menu.lines)

    def painted(self) -> None:
        if self._pane.lines:
            self.player.painted()
