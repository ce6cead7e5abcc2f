"""What the main screens share: tabs, a footer, a lesson's prompt, and keys from one table."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeVar, cast

from textual.app import ComposeResult
from textual.containers import Container
from textual.geometry import Size
from textual.screen import Screen
from textual.widget import Widget

from tui.actions import Action
from tui.app_base import TABS, AppBase
from tui.render.palette import Palette
from tui.render.text import Line, line, wrapped
from tui.route import Route
from tui.widgets.bars import Bar
from tui.widgets.dialogs import Dialog, Notice, Option, Picker
from tui.widgets.help import Help
from tui.widgets.pane import Pane

_Answer = TypeVar("_Answer")

GETTING_READY = "Getting ready."


class Page(Screen[None], inherit_bindings=False):
    """A subclass gives its `body` and `actions`, and fills its panes in `draw`.

    `draw` is called after every action, resize and change of theme.
    """

    AUTO_FOCUS = ""
    tab = ""

    def __init__(self) -> None:
        super().__init__()
        self._tabs, self._keys = Bar("tabs", self.perform), Bar("keys", self.perform)
        self._prompt = Pane("prompt")
        self._performing = False

    @property
    def shell(self) -> AppBase:
        return cast(AppBase, self.app)

    @property
    def palette(self) -> Palette:
        return self.shell.palette

    @property
    def room(self) -> Size:
        """The size of the body."""
        width, height = self.app.size
        return Size(width, max(0, height - 2 - len(self._prompt.lines)))

    def body(self) -> Iterable[Widget]:
        raise NotImplementedError

    def actions(self) -> list[Action]:
        """Those that are on offer now. They come before the keys that work everywhere."""
        raise NotImplementedError

    def draw(self) -> None:
        raise NotImplementedError

    def open(self, subject: object) -> None:
        """Come into view, with the subject of an `Route`. None means to stay as it is."""

    def about(self) -> str:
        """For the right end of the top line."""
        return ""

    def command(self) -> str:
        """The command line that repeats what is on show."""
        return f"mdp-tui {self.tab}"

    def save(self) -> None:
        """The app is about to quit, and will not wait."""

    def compose(self) -> ComposeResult:
        yield from (self._tabs, self._prompt, Container(*self.body(), id="body"), self._keys)

    def all_actions(self) -> list[Action]:
        shell = self.shell
        lesson = shell.lesson.actions(shell) if shell.lesson else []
        everywhere = [
            *self._tab_actions(),
            Action("0", "home", "Go to the home screen.", partial(shell.go, Route("home"))),
            Action("y", "command", "Show the command that repeats this.", self._show_command),
            Action("T", "theme", "Switch between the dark and light themes.", shell.switch_theme),
            Action("ctrl+p", "palette", "Find any action by name.", self._show_palette),
            Action("question_mark f1", "help", "Search the help.", self._show_help, rank=0),
            Action(
                "q", "quit", "Quit. Hands, edits and the last run are kept.", shell.leave, rank=0
            ),
        ]
        return [*lesson, *self.actions(), *everywhere]

    def _tab_actions(self) -> list[Action]:
        return [
            Action(str(n), title, f"Go to {title}.", partial(self.shell.go, Route(name)))
            for n, (name, title) in enumerate(TABS.items(), 1)
        ]

    def perform(self, action: Action) -> None:
        self._performing = True
        try:
            action.run()
            if self.shell.lesson:
                self.shell.lesson.saw(action, self.shell)
        finally:
            self._performing = False
        self.performed()

    def performed(self) -> None:
        self.redraw()

    def redraw(self) -> None:
        if self._performing or not (self.is_mounted and self.is_current):
            return
        prompt = self._lesson_prompt()
        if len(prompt) != len(self._prompt.lines):
            self._prompt.styles.height = len(prompt)
        self._prompt.show(prompt)
        self.draw()
        self._tabs.show_tabs(self._tab_actions(), self.tab, self.about(), self.palette)
        self._keys.show_keys(self.all_actions(), self.palette)

    def _lesson_prompt(self) -> list[Line]:
        if not (lesson := self.shell.lesson):
            return []
        rows = wrapped(lesson.text, self.app.size.width - 2)
        rows += [[]] * (2 - len(rows))  # The panes below should not jump from prompt to prompt.
        return [
            line(("▌", self.palette.warning), *((s.text, self.palette.strong) for s in r))
            for r in rows
        ]

    def press(self, key: str) -> bool:
        """Whether the key does anything here."""
        if action := next((a for a in self.all_actions() if key in a.keys.split()), None):
            self.perform(action)
        return action is not None

    def on_resize(self) -> None:
        self.redraw()

    def on_screen_resume(self) -> None:
        self.redraw()

    def _show_command(self) -> None:
        command = self.command()
        self.app.copy_to_clipboard(command)
        note = "It is on your clipboard too, if your terminal allows that."
        self.notice("The command that repeats this", command, note)

    def ask(self, dialog: Dialog[_Answer], then: Callable[[_Answer], object]) -> None:
        def answered(answer: _Answer | None) -> None:
            if answer is not None:
                self.perform(Action("", "answer", "", partial(then, answer)))

        self.app.push_screen(dialog, answered)

    def notice(self, title: str, text: str, note: str = "") -> None:
        self.app.push_screen(Notice(title, text, note))

    def _show_palette(self) -> None:
        """Textual's own never rests: its cursor blinks, and a hidden spinner turns."""
        options = [Option(f"{a.name} ({a.shown_keys[0]})", a.help, a) for a in self.all_actions()]
        self.ask(Picker("Actions", options), self.perform)

    def _show_help(self) -> None:
        self.app.push_screen(Help(self.all_actions()))
