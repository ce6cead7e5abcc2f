"""Rows of things to click, under the map."""

from collections.abc import Iterator, Sequence

from tui.render.text import Line, flowed, width_of

_GAP = 3


def button_rows(buttons: Sequence[Line], width: int) -> list[Line]:
    return flowed(buttons, width, _GAP)


def button_corners(buttons: Sequence[Line], width: int) -> Iterator[tuple[int, int]]:
    """Yields the column and row at which `button_rows` puts each button."""
    x, y = 0, 0
    for button in buttons:
        if x and x + width_of(button) > width:
            x, y = 0, y + 1
        yield x, y
        x += width_of(button) + _GAP


def button_at(buttons: Sequence[Line], width: int, x: int, y: int) -> int | None:
    """Returns the number of the button at a position, if there is one."""
    for number, (left, top) in enumerate(button_corners(buttons, width)):
        if top == y and left <= x < left + width_of(buttons[number]):
            return number
    return None
