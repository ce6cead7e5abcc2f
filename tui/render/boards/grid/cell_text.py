"""Where an action, a mark and a number go in a cell. A number never touches the rest."""

from functools import lru_cache
from typing import NamedTuple

from tui.render.boards.grid.arrows import LARGE_FROM, arrow
from tui.render.boards.view import Zoom

_MAX_NUMBER = 6
_PADDED_FROM = 8
"""The width from which a cell of one row begins with a blank."""


class Spots(NamedTuple):
    """Places within a cell, in characters from its top left corner."""

    x: int
    """With `y`, the centre of the action, through which lines pass."""
    y: int
    mark_x: int
    mark_y: int
    number_y: int


@lru_cache(maxsize=64)
def spots_in(zoom: Zoom, numbered: bool) -> Spots:
    width, height, _ = zoom
    x, y = (width - 1) // 2, (height - 1) // 2
    if height == 1:
        x = int(width >= _PADDED_FROM) if numbered else x
        return Spots(x, 0, min(x + 1, width - 1), 0, 0)
    if height == 2:
        return Spots(x, 0, x + 1, 0, 1)
    # A mark stays off the cell's edge, where the cursor's outline runs.
    mark = (1, 0) if (width, height) == (6, 4) else (1 + (width >= 11), 1)
    return Spots(x, y, *mark, y + 1 + (numbered and height >= LARGE_FROM))


def number_room(zoom: Zoom) -> int:
    """Returns the characters that a cell has for its number."""
    if zoom.height == 1:
        return zoom.width - 3 - (zoom.width >= _PADDED_FROM)
    taken = 1 if zoom.width < 6 else 2
    return min(_MAX_NUMBER, zoom.width - taken)


@lru_cache(maxsize=8192)
def cell_text(action: str, mark: str, number: str, zoom: Zoom, spots: Spots) -> str:
    """Returns a cell's rows, joined end to end. `action` may be several glyphs that tie."""
    width, height, _ = zoom
    if height == 1:
        return _one_row(action, mark, number, width, spots.x)
    if height == 2:
        return _one_row(action, mark, "", width, spots.x) + _centred(number, width)
    rows = [" " * width] * height
    shown = action if len(action) <= width - 2 else action.split()[0][: width - 2]
    picture = arrow(shown, height)
    for y, text in enumerate(picture, spots.y - len(picture) // 2):
        rows[y] = _centred(text, width)
    if mark:
        row = rows[spots.mark_y]
        rows[spots.mark_y] = row[: spots.mark_x] + mark + row[spots.mark_x + 1 :]
    if number:
        rows[spots.number_y] = _centred(number, width)
    return "".join(rows)


def _one_row(action: str, mark: str, number: str, width: int, x: int) -> str:
    if width == 1:
        return mark or action[:1] or " "
    head = action if action[-1:].isdigit() else action[: 1 if mark else width - 1]
    if mark:
        head = head.strip() or " "
        head = head + mark if len(head) < width else mark
    wanted = x if mark or not head else x - (len(head) - 1) // 2
    head = " " * min(wanted, width - 1 - len(head)) + head
    if number and len(head) + len(number) + 2 <= width:
        # The spare columns follow the number, so that it is nearest to its own action.
        return f"{head} {number}".ljust(width) if head else f"{number} ".rjust(width)
    return head.ljust(width)


def _centred(text: str, width: int) -> str:
    return (" " * ((width - len(text)) // 2) + text).ljust(width)
