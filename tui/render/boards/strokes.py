"""Lines of box-drawing characters, which join where they meet."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import TypeAlias

Point: TypeAlias = tuple[int, int]
"""A column and a row of characters."""

_SIDES = {(0, -1): 1, (1, 0): 2, (0, 1): 4, (-1, 0): 8}
THIN = " ╵╶╰╷│╭├╴╯─┴╮┤┬┼"
THICK = " ╹╺┗╻┃┏┣╸┛━┻┓┫┳╋"
"""The character that reaches each set of sides."""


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

    def _reach(self, point: Point, side: int, ink: int) -> None:
        self._sides[point] = self._sides.get(point, 0) | side
        if ink not in (inks := self._inks.setdefault(point, [])):
            inks.append(ink)

    def characters(self, weight: str) -> Iterator[tuple[int, int, str, int]]:
        """Yields each character's place, text and ink. Lines that overlap take turns."""
        for (x, y), sides in self._sides.items():
            inks = self._inks[x, y]
            yield x, y, weight[sides], inks[(x + y) % len(inks)]


def _sign(number: int) -> int:
    return (number > 0) - (number < 0)
