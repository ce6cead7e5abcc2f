"""Small windows over a screen: a notice, a question and a list to pick from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar

from rich.table import Table
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Input, OptionList, Static

from engine.errors import InputError
from tui.terminal.textual_internals import is_laid_out

_Answer = TypeVar("_Answer")
_Offered = TypeVar("_Offered", covariant=True)


def field(value: str = "", placeholder: str = "", id: str | None = None) -> Input:
    """Returns a one-line input. A blinking cursor would send bytes while nothing happens."""
    typed = Input(value, placeholder, compact=True, id=id)
    typed.cursor_blink = False
    return typed


class Dialog(ModalScreen[_Answer | None], Generic[_Answer]):
    """Escape closes it with no answer."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "close", show=False)]

    def window(self, title: str, keys: str, *parts: Widget) -> Vertical:
        window = Vertical(*parts, classes="window")
        window.border_title, window.border_subtitle = Text(title), Text(keys)
        return window

    def action_close(self) -> None:
        self.answer(None)

    def answer(self, answer: _Answer | None) -> None:
        # A held key can ask twice before the window has gone.
        if self.app.screen is self:
            self.dismiss(answer)


class Notice(Dialog[None]):
    def __init__(self, title: str, text: str, note: str = "") -> None:
        super().__init__()
        self._title, self._text, self._note = title, text, note

    def compose(self) -> ComposeResult:
        notes = [Static(self._note, markup=False, classes="note")] if self._note else []
        yield self.window(self._title, "esc close", Static(self._text, markup=False), *notes)

    def on_key(self, event: events.Key) -> None:
        if event.key in ("enter", "space", "q"):
            event.stop()
            self.answer(None)


class Question(Dialog[_Answer]):
    """Asks for one line. `read` turns it into the answer, or raises `InputError` to ask again."""

    def __init__(
        self, title: str, hint: str, read: Callable[[str], _Answer], value: str = ""
    ) -> None:
        super().__init__()
        self._title, self._read, self._field = title, read, field(value)
        self._hint = Static(hint, markup=False, classes="note")

    def compose(self) -> ComposeResult:
        yield self.window(self._title, "enter accept · esc cancel", self._field, self._hint)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        try:
            self.answer(self._read(event.value.strip()))
        except InputError as error:
            self._hint.update(str(error))
            self._hint.add_class("error")


@dataclass(frozen=True)
class Option(Generic[_Offered]):
    name: str
    summary: str
    answer: _Offered


class Picker(Dialog[_Answer]):
    """Typing narrows the list. `typed` offers more options for whatever has been typed."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(key, f"list('{action}')", show=False, priority=True)
        for key, action in (
            ("up", "cursor_up"),
            ("down", "cursor_down"),
            ("pageup", "page_up"),
            ("pagedown", "page_down"),
        )
    ]
    keys = "↑↓ move · enter choose · esc cancel"

    def __init__(
        self,
        title: str,
        options: Sequence[Option[_Answer]],
        current: object = None,
        typed: Callable[[str], Sequence[Option[_Answer]]] = lambda text: (),
    ) -> None:
        super().__init__()
        self._title, self._options, self._current, self._typed = title, options, current, typed
        self._shown: Sequence[Option[_Answer]] = ()
        self.search, self._list = field(placeholder="Type to search"), OptionList(compact=True)
        self._list.can_focus = False

    def compose(self) -> ComposeResult:
        yield self.window(self._title, self.keys, self.search, self._list)

    def matching(self, text: str) -> Sequence[Option[_Answer]]:
        wanted = text.lower().strip()
        found = [
            option
            for option in self._options
            if all(word in f"{option.name} {option.summary}".lower() for word in wanted.split())
        ]
        found.sort(key=lambda o: (o.name.lower() != wanted, wanted not in o.name.lower()))
        return [*found, *self._typed(text.strip())]

    def on_mount(self) -> None:
        self._narrow("")
        answers = [option.answer for option in self._shown]
        if self._current is not None and self._current in answers:
            self._list.highlighted = answers.index(self._current)

    def on_input_changed(self, event: Input.Changed) -> None:
        self._narrow(event.value)

    def _narrow(self, text: str) -> None:
        self._shown = self.matching(text)
        names = max((len(option.name) for option in self._shown), default=0)
        self._list.set_options(_row(option, min(names, 28)) for option in self._shown)
        self._list.highlighted = 0 if self._shown else None
        if not self._shown:
            self._list.add_option("Nothing matches.")

    def action_list(self, action: str) -> None:
        if "page" not in action or is_laid_out(self._list):
            getattr(self._list, f"action_{action}")()

    def on_input_submitted(self) -> None:
        self._list.action_select()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if event.option_index < len(self._shown):
            self.chosen(self._shown[event.option_index].answer)

    def chosen(self, answer: _Answer) -> None:
        self.answer(answer)


def _row(option: Option[_Answer], name_width: int) -> Table:
    row = Table.grid(padding=(0, 2))
    row.add_column(width=name_width if option.summary else None, style="bold", overflow="fold")
    row.add_row(Text(option.name), Text(option.summary))
    return row
