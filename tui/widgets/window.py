"""The window in which a page shows its dialogs, and what it asks of a dialog.

Each page has one window and one input, which stay mounted. A Textual screen for each dialog would
take three times as long to open, since it mounts new widgets and draws the whole page again.
"""

from collections.abc import Callable
from typing import Any, Generic, NamedTuple, Protocol, TypeVar, cast

from textual.geometry import Region, Size
from textual.widgets import Input

from tui.render.frame import WINDOW_BORDER, window_lines
from tui.render.palette import Palette
from tui.render.text import Line, cells_in
from tui.widgets.pane import Pane, place

_Answer = TypeVar("_Answer")


class Field(NamedTuple):
    """The place of the input among a dialog's lines. It reaches to their right end."""

    x: int = 0
    y: int = 0
    placeholder: str = ""
    selects: bool = False
    """Whether typing replaces the text that the dialog has put there."""
    name: str = ""
    """Tells apart the fields of a form."""
    margin: int = 0
    """The columns that it leaves at the right."""


class Dialog(Generic[_Answer]):
    """A title, some lines and perhaps a field. Escape closes it with no answer."""

    keys = "esc close"

    def __init__(self, title: str) -> None:
        self.title = title
        self.text = ""
        """What the field holds."""
        self.window: DialogWindow

    @property
    def room(self) -> Size:
        """The size of its lines."""
        return self.window.room

    @property
    def palette(self) -> Palette:
        return self.window.palette

    def wanted_size(self, screen: Size) -> tuple[int, int]:
        """Returns the width and the height that its lines would like, of the most there are."""
        raise NotImplementedError

    def lines(self) -> list[Line]:
        raise NotImplementedError

    def field(self) -> Field | None:
        """Returns where the input goes among the latest `lines`, if there is one."""
        return None

    def typed(self) -> None:
        """Called when the user has changed `text`."""

    def press(self, key: str) -> bool:
        """Returns whether it has a use for a key. Any other goes to the field."""
        return False

    def submit(self) -> None:
        """Called for Enter in the field."""

    def move(self, down: int) -> None:
        """Called for a turn of the mouse wheel."""

    def clicked(self, y: int) -> None:
        """Called for a click on one of its lines, or on its top edge as −1."""

    def answer(self, answer: _Answer | None) -> None:
        self.window.close(self, answer)


class _Themed(Protocol):
    palette: Palette


class _Input(Input):
    def __init__(self, window: "DialogWindow") -> None:
        super().__init__(compact=True, select_on_focus=False, id="field")
        self._window = window
        self.cursor_blink = False  # It would send bytes while nothing happens.

    def watch_value(self, text: str) -> None:
        if (dialog := self._window.dialog) and text != dialog.text:
            dialog.text = text
            self._window.respond(lambda dialog: dialog.typed())

    def on_input_submitted(self) -> None:
        self._window.respond(lambda dialog: dialog.submit())


class DialogWindow(Pane):
    """Shows the dialog that was opened last. `closed` is called whenever one has gone."""

    def __init__(self, closed: Callable[[], object]) -> None:
        super().__init__(
            "window",
            clicked=lambda x, y: self.respond(lambda dialog: dialog.clicked(y - 1)),
            wheeled=lambda down: self.respond(lambda dialog: dialog.move(down)),
        )
        self._on_close = closed
        self._dialogs: dict[Dialog[Any], Callable[[Any], object]] = {}
        """Each open dialog, and the function that takes its answer."""
        self._filled_for: object = None
        self.input = _Input(self)
        self.room = Size()
        place(self, None)
        place(self.input, None)

    @property
    def dialog(self) -> Dialog[Any] | None:
        return next(reversed(self._dialogs), None)

    @property
    def palette(self) -> Palette:
        return cast(_Themed, self.app).palette

    def open(self, dialog: Dialog[_Answer], then: Callable[[_Answer], object]) -> None:
        """Shows a dialog, and passes its answer to `then` unless it is cancelled."""
        dialog.window, self._dialogs[dialog] = self, then
        self.draw()

    def close(self, dialog: Dialog[_Answer], answer: _Answer | None) -> None:
        if then := self._dialogs.pop(dialog, None):
            self.draw()
            self._on_close()
            if answer is not None:
                then(answer)

    def press(self, key: str) -> bool:
        """Returns whether the dialog has a use for a key."""
        if key == "escape":
            self.respond(lambda dialog: dialog.answer(None))
            return True
        return bool(self.respond(lambda dialog: dialog.press(key)))

    def respond(self, event: Callable[[Dialog[Any]], object]) -> object:
        """Passes an event to the dialog, if one is still open, and draws it again."""
        result = (dialog := self.dialog) and event(dialog)
        self.draw()
        return result

    def draw(self) -> None:
        if not (dialog := self.dialog):
            place(self, None)
            self._show_field(None, Region())
            return
        screen = self.app.size
        most = screen - WINDOW_BORDER
        width, height = dialog.wanted_size(most)
        width = max(width, cells_in(dialog.title), len(dialog.keys))
        self.room = Size(min(width, most.width), min(height, most.height))
        outer = self.room + WINDOW_BORDER
        box = Region((screen.width - outer.width) // 2, (screen.height - outer.height) // 2, *outer)
        place(self, box)
        self.show(window_lines(dialog.title, dialog.keys, dialog.lines(), *self.room, self.palette))
        inside = Region(box.x + WINDOW_BORDER[0] // 2, box.y + 1, *self.room)
        self._show_field(dialog.field(), inside)

    def _show_field(self, field: Field | None, inside: Region) -> None:
        typed, dialog = self.input, self.dialog
        if not (field and dialog):
            place(typed, None)
            self.screen.set_focus(None)
            self._filled_for = None
            return
        width = max(1, inside.width - field.x - field.margin)
        place(typed, Region(inside.x + field.x, inside.y + field.y, width, 1))
        if (self._filled_for, typed.value) != ((dialog, field.name), dialog.text):
            self._filled_for = dialog, field.name
            typed.value, typed.placeholder = dialog.text, field.placeholder
            typed.cursor_position = len(dialog.text)
            if field.selects:
                typed.select_all()
        self.screen.set_focus(typed, scroll_visible=False)
