"""What the main screens share: tabs, a footer, a lesson's prompt, messages and keys."""

from collections.abc import Callable, Iterable
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar

from textual import getters
from textual.app import ComposeResult
from textual.containers import Container
from textual.geometry import Size
from textual.screen import Screen
from textual.widget import Widget

from engine.errors import InputError
from tui.actions import EVERYWHERE, Action
from tui.app_base import TABS, AppBase
from tui.destination import Destination
from tui.lessons.progress import LessonStage
from tui.render.lesson import prompt_lines
from tui.render.palette import Palette
from tui.render.text import Line
from tui.widgets.bars import Bar
from tui.widgets.debouncer import Debouncer
from tui.widgets.dialogs import Dialog, Notice, Option, Picker
from tui.widgets.help import Help
from tui.widgets.pane import Pane
from tui.widgets.window import DialogWindow

_Answer = TypeVar("_Answer")

GETTING_READY = "Getting ready."
_LESSON_POLL = 0.02
"""Seconds between looks at a run that a lesson waits for."""
_AFTER_WINDOW = 0.02
"""Seconds by which the page's drawing follows a dialog's, which must not wait for it."""
_MAX_STATUS_ERROR = 100
"""Characters. A longer error may not fit in the status line, so it gets a dialog too."""


class StatusMessage(NamedTuple):
    text: str
    warning: bool = False


class Page(Screen[None], inherit_bindings=False):
    """A subclass gives its `body` and `actions`, and fills its panes in `draw`.

    `draw` is called after every action, resize and change of theme.
    """

    AUTO_FOCUS = ""
    app = getters.app(AppBase)
    tab = ""
    has_status_line = False
    """Whether `draw` shows `message`. If it does not, errors appear in a dialog."""

    def __init__(self) -> None:
        super().__init__()
        self._tabs, self._keys = Bar("tabs", self.perform), Bar("keys", self.perform)
        self._prompt = Pane("prompt")
        self.window = DialogWindow(closed=lambda: self.draw_later(_AFTER_WINDOW))
        self.draw_later = self.debounced(self._draw_all)
        self.message: StatusMessage | None = None
        self._performing = False
        self.stage = LessonStage()
        self._advance_lesson_later = self.debounced(self._advance_lesson)

    @property
    def palette(self) -> Palette:
        return self.app.palette

    @property
    def room(self) -> Size:
        """The size of the body."""
        width, height = self.app.size
        return Size(width, max(0, height - 2 - len(self._prompt.lines)))

    @property
    def is_in_front(self) -> bool:
        """Whether it is the page on screen, and no dialog covers it."""
        return self.is_active and not self.window.dialog

    def body(self) -> Iterable[Widget]:
        raise NotImplementedError

    def actions(self) -> list[Action]:
        """Returns the actions on offer now. They come before the keys that work everywhere."""
        raise NotImplementedError

    def draw(self) -> None:
        raise NotImplementedError

    def open(self, subject: object) -> None:
        """Shows the subject of a `Destination` on this page. None leaves the page as it is."""

    def guide(self) -> dict[str, str]:
        """Returns the name of each thing on the screen, and how to read it. The help opens so."""
        return {}

    def findable(self) -> list[Option[Action]]:
        """Returns what the palette finds here besides the keys, such as the settings."""
        return []

    def about(self) -> str:
        """Returns the text for the right end of the top line."""
        return ""

    def command(self) -> str:
        """Returns the command line that repeats what is on screen."""
        return f"mdp-tui {self.tab}"

    def left_alone(self) -> None:
        """Called when a dialog or another page comes in front of this one."""

    def save(self) -> None:
        """Called when the app is about to quit. It must not take long."""

    def compose(self) -> ComposeResult:
        yield from (self._tabs, self._prompt, Container(*self.body(), id="body"), self._keys)
        yield from (self.window, self.window.input)

    def all_actions(self) -> list[Action]:
        app = self.app
        lesson = app.lesson.actions(self) if app.lesson else []
        return [*lesson, *self.actions(), *self._everywhere]

    @cached_property
    def _everywhere(self) -> list[Action]:
        app, action = self.app, partial(Action, group=EVERYWHERE)
        find = "Find any action, problem, algorithm or setting."
        return [
            *self._tab_actions,
            action(
                "y",
                "command",
                "Show the command that repeats this.",
                self._show_command,
                synonyms="copy share cli",
            ),
            action(
                "T",
                "theme",
                "Switch between the dark and light themes.",
                app.switch_theme,
                synonyms="colours colors",
            ),
            action("slash ctrl+p", "find", find, self._show_palette, 0, synonyms="palette search"),
            action(
                "question_mark f1", "help", "Show this help.", self._show_help, 0, synonyms="keys"
            ),
            action(
                "q",
                "quit",
                "Quit. Hands, edits and the last run are kept.",
                app.leave,
                0,
                synonyms="exit close",
            ),
        ]

    @cached_property
    def _tab_actions(self) -> list[Action]:
        def tab(key: int, name: str, title: str, synonyms: str = "") -> Action:
            go = partial(self.app.go, Destination(name))
            return Action(str(key), title, f"Go to {title}.", go, None, EVERYWHERE, synonyms)

        others = (tab(key, name, title) for key, (name, title) in enumerate(TABS.items(), 1))
        return [tab(0, "home", "Home", "menu lessons"), *others]

    def perform(self, action: Action) -> None:
        """Runs an action, reports an `InputError` from it, and then draws the page once."""
        self.message = None
        self._performing = True
        try:
            try:
                action.run()
            except InputError as error:
                self.report_error(error)
            if self.app.lesson:
                self.app.lesson.count(action)
        finally:
            self._performing = False
        self.performed(action)

    def performed(self, action: Action) -> None:
        self.redraw()

    def tell(self, text: str, warning: bool = False) -> None:
        """Shows a message in the status line until the next action."""
        self.message = StatusMessage(text, warning)
        self.redraw()

    def report_error(self, error: InputError) -> None:
        text = str(error)
        self.tell(text, warning=True)
        if self.is_in_front and (len(text) > _MAX_STATUS_ERROR or not self.has_status_line):
            self.notice("That did not work", text)

    def debounced(self, function: Callable[[], object]) -> Debouncer:
        """Returns a timer that calls the function for as long as this page exists."""
        return Debouncer(self, function)

    def redraw(self) -> None:
        if self.window.dialog:
            self.draw_later(_AFTER_WINDOW)
        else:
            self._draw_all()

    def _draw_all(self) -> None:
        self.draw_later.cancel()
        if self._performing or not (self.is_mounted and self.is_current):
            return
        prompt = self._lesson_prompt()
        if len(prompt) != len(self._prompt.lines):
            self._prompt.styles.height = len(prompt)
        self._prompt.show(prompt)
        self.draw()
        self._tabs.show_tabs(self._tab_actions, self.tab, self.about(), self.palette)
        self._keys.show_keys(self.all_actions(), self.palette)
        if self.app.lesson:
            self._advance_lesson_later(0)

    def _lesson_prompt(self) -> list[Line]:
        if not (progress := self.app.lesson):
            return []
        title, texts, width = progress.lesson.title, progress.lesson.texts, self.app.size.width
        return prompt_lines(title, texts, progress.number, progress.note, width, self.palette)

    def come_forward(self) -> None:
        if not self.is_current:
            self.app.go(Destination(self.tab))

    def _advance_lesson(self) -> None:
        if (lesson := self.app.lesson) and not lesson.is_waiting:
            lesson.advance()
            self._advance_lesson_later(_LESSON_POLL)

    def press(self, key: str) -> bool:
        """Performs the key's action, and returns whether it has one."""
        if self.window.dialog:
            return self.window.press(key)
        if action := next((a for a in self.all_actions() if key in a.keys.split()), None):
            self.perform(action)
        return action is not None

    def on_resize(self) -> None:
        self.window.draw()
        self._draw_all()

    def on_screen_suspend(self) -> None:
        self.left_alone()

    def on_screen_resume(self) -> None:
        self.redraw()

    def _show_command(self) -> None:
        command = self.command()
        self.app.copy_to_clipboard(command)
        note = "It is on your clipboard too, if your terminal allows that."
        self.notice("The command that repeats this", command, note)

    def ask(self, dialog: Dialog[_Answer], then: Callable[[_Answer], object]) -> None:
        """Shows a dialog, and passes its answer to `then` unless it is cancelled."""
        self.left_alone()
        self.window.open(
            dialog, lambda it: self.perform(Action.unbound("answer", partial(then, it)))
        )

    def notice(self, title: str, text: str, note: str = "") -> None:
        self.show_dialog(Notice(title, text, note))

    def show_dialog(self, dialog: Dialog[Any]) -> None:
        self.ask(dialog, lambda _: None)

    def _show_palette(self) -> None:
        """Opens the list of all that can be found.

        Textual's command palette is not used, because it keeps redrawing while idle.
        """
        from tui.screens.command_palette import everything_findable

        options = everything_findable(
            self, self.all_actions(), self.findable(), self.app.open_words
        )
        self.ask(Picker("Find", options), self.perform)

    def _show_help(self) -> None:
        self.show_dialog(Help(self.guide(), self.all_actions()))
