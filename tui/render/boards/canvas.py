"""A rectangle of characters that is painted in layers, and the lines that are drawn on it."""

from collections.abc import Callable, Iterable
from functools import cache
from itertools import pairwise
from typing import NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from engine.arrays import Flags, Floats, Ints
from tui.render.boards.colours import CLEAR, Ink, style_of
from tui.render.palette import Colour, Palette
from tui.render.text import Line

BLANK = ord(" ")
_SECOND_HALF = "\0"
"""Stands in the column that a wide character spills into."""
NO_DOTS = 0x2800
DOTS = np.array([[1, 8], [2, 16], [4, 32], [64, 128]], np.uint32)
"""What each dot adds to the code of a braille character."""

Point: TypeAlias = tuple[int, int]
"""A column and a row of characters."""

_SIDES = {(0, -1): 1, (1, 0): 2, (0, 1): 4, (-1, 0): 8}
THIN = " ╵╶╰╷│╭├╴╯─┴╮┤┬┼"
THICK = " ╹╺┗╻┃┏┣╸┛━┻┓┫┳╋"
"""The character that reaches each set of sides."""


class Canvas(NamedTuple):
    """Arrays by row and column."""

    characters: NDArray[np.uint32]
    inks: Ints
    fills: Ints

    @classmethod
    def blank(cls, width: int, height: int) -> Self:
        shape = max(0, height), max(1, width)
        return cls(
            np.full(shape, BLANK, np.uint32),
            np.full(shape, Ink.TEXT, np.int32),
            np.full(shape, CLEAR, np.int32),
        )

    def copy(self) -> "Canvas":
        return Canvas(self.characters.copy(), self.inks.copy(), self.fills.copy())

    def part(self, x: int, y: int, width: int, height: int) -> "Canvas":
        """Returns a rectangle that shares this canvas's characters."""
        area = slice(y, y + height), slice(x, x + width)
        return Canvas(self.characters[area], self.inks[area], self.fills[area])

    def in_cells(self, width: int, height: int) -> "Canvas":
        """Returns the same characters, by a cell's row and column and then by those within it."""
        rows, columns = self.characters.shape
        shape = rows // height, height, columns // width, width
        return Canvas(*(layer.reshape(shape).swapaxes(1, 2) for layer in self))

    def holds(self, x: int, y: int) -> bool:
        height, width = self.characters.shape
        return bool(0 <= x < width and 0 <= y < height)

    def write(self, x: int, y: int, text: str, ink: int, fill: Colour | None = None) -> None:
        """Writes as much of a text as lies on the canvas. Without a fill, what is there stays."""
        for column, character in enumerate(text if text.isascii() else _by_column(text), x):
            if self.holds(column, y):
                self.characters[y, column], self.inks[y, column] = ord(character), ink
                if fill is not None:
                    self.fills[y, column] = fill

    def paste(self, other: "Canvas", x: int, y: int) -> None:
        """Copies as much of another canvas as lies on this one."""
        height, width = other.characters.shape
        target = self.part(max(0, x), y, max(0, width + min(0, x)), height)
        rows, columns = target.characters.shape
        for layer, source in zip(target, other.part(max(0, -x), 0, columns, rows), strict=True):
            layer[:] = source

    def draw_pixels(self, pixels: Ints, where: Flags | bool = True) -> None:
        """Draws fills that are half a character tall, in the characters that `where` picks."""
        upper, lower = pixels[..., ::2, :], pixels[..., 1::2, :]
        same, hollow = upper == lower, upper == CLEAR
        halves = np.where(same, BLANK, np.where(hollow, ord("▄"), ord("▀")))
        inks = np.where(same, Ink.TEXT, np.where(hollow, lower, upper))
        for layer, drawn in zip(self, (halves, inks, np.where(hollow, CLEAR, lower)), strict=True):
            np.copyto(layer, drawn, "unsafe", where)

    def draw_dots(self, across: Floats, up: Floats, ink: int) -> None:
        """Draws points as braille dots. Their coordinates run from 0 to 1."""
        rows, columns = self.characters.shape
        y = np.round((1 - up) * (4 * rows - 1)).astype(int)
        x = np.round(across * (2 * columns - 1)).astype(int)
        places = y // 4, x // 2
        self.characters[places], self.inks[places] = NO_DOTS, ink
        np.bitwise_or.at(self.characters, places, DOTS[y % 4, x % 2])

    def lines(self, palette: Palette) -> list[Line]:
        """Returns a line for each row, with one segment for each run of one style."""
        keys = self.inks.astype(np.int64) << 32 | (self.fills - CLEAR)
        begins = np.ones(keys.shape, np.bool_)
        begins[:, 1:] = keys[:, 1:] != keys[:, :-1]
        starts = np.flatnonzero(begins).tolist()
        text = self.characters.tobytes().decode("utf-32-le")
        texts = map(text.__getitem__, map(slice, starts, [*starts[1:], len(text)]))
        if _SECOND_HALF in text:
            texts = (each.replace(_SECOND_HALF, "") for each in texts)  # type: ignore[assignment]
        segments = list(map(Segment, texts, map(_styles(palette), keys[begins].tolist())))
        ends = np.cumsum(begins.sum(axis=1)).tolist()
        return [segments[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def codes(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32)


def among(numbers: np.ndarray, wanted: ArrayLike) -> Flags:
    """Returns which numbers are one of a few. On a small array `np.isin` takes ten times longer."""
    return np.asarray(np.equal.outer(wanted, numbers).any(axis=0))


def _by_column(text: str) -> str:
    return "".join((character + _SECOND_HALF)[: cell_len(character)] for character in text)


@cache
def _styles(palette: Palette) -> Callable[[int], Style]:
    """Returns a function from a key of `Canvas.lines` to its style, which hashes only the key."""
    return cache(lambda key: style_of(palette, key >> 32, (key & 0xFFFFFFFF) + CLEAR))


class Strokes:
    def __init__(self) -> None:
        self._sides: dict[Point, int] = {}
        self._inks: dict[Point, list[int]] = {}

    def add(self, corners: Iterable[Point], ink: int) -> None:
        """Adds a line through some points, each in the row or the column of the one before."""
        for start, end in pairwise(corners):
            across, down = (_sign(b - a) for a, b in zip(start, end, strict=True))
            while start != end:
                following = start[0] + across, start[1] + down
                self._reach(start, _SIDES[across, down], ink)
                self._reach(following, _SIDES[-across, -down], ink)
                start = following

    def add_box(self, left: int, top: int, right: int, bottom: int, ink: int) -> None:
        self.add([(left, top), (right, top), (right, bottom), (left, bottom), (left, top)], ink)

    def _reach(self, point: Point, side: int, ink: int) -> None:
        self._sides[point] = self._sides.get(point, 0) | side
        if ink not in (inks := self._inks.setdefault(point, [])):
            inks.append(ink)

    def draw(self, canvas: Canvas, weight: str = THIN, free: Flags | None = None) -> None:
        """Draws on the canvas, or only where it is `free`. Lines that overlap take turns."""
        for (x, y), sides in self._sides.items():
            if canvas.holds(x, y) and (free is None or free[y, x]):
                inks = self._inks[x, y]
                canvas.characters[y, x] = ord(weight[sides])
                canvas.inks[y, x] = inks[(x + y) % len(inks)]


def _sign(number: int) -> int:
    return (number > 0) - (number < 0)
