"""Racetracks: a line that gives the size, then the map, in either of two dialects.

A track may also be a bare grid of digits. That is read only under `--format track`.
"""

import re
from collections.abc import Sequence
from functools import partial
from string import digits
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.errors import InputError
from engine.files import Source
from engine.formats.ascii_map import is_map, read_map
from engine.formats.format import Format
from engine.formats.legend import LEGEND, Legend
from engine.formats.text import Line, blaming, fault, first_lines, lines_of
from engine.layout import Terrain
from engine.model import check_size
from engine.problem import Problem, ProblemKind
from engine.problems.grid.map import RowError, check_map
from engine.problems.racetrack.kind import track_problem
from engine.problems.racetrack.rules import rule_settings
from engine.settings import Setting, Values

TRACK_LEGEND = "0=road,1=wall,2=start,3=finish"

_TERRAINS = (Terrain.WALL, Terrain.FLOOR, Terrain.START, Terrain.GOAL)
_PADDING = r"""[\s,;"'`]"""
"""What editors and spreadsheets put around and between cells."""
_HEADER = re.compile(
    rf"{_PADDING}*(dim\s*:?)?{_PADDING}*(\d{{1,18}})(?:{_PADDING}|[x×])+(\d{{1,18}}){_PADDING}*",
    re.IGNORECASE,
)


class _Dialect(NamedTuple):
    symbols: str
    """In the order of `_TERRAINS`."""
    rules: str

    @property
    def start(self) -> str:
        return self.symbols[_TERRAINS.index(Terrain.START)]

    @property
    def finish(self) -> str:
        return self.symbols[_TERRAINS.index(Terrain.GOAL)]

    def cells(self, line: Line) -> str:
        folded = str.maketrans(self.symbols.swapcase(), self.symbols)
        return re.sub(_PADDING, "", line.text).translate(folded)

    def is_row(self, line: Line) -> bool:
        """Whether a line is a row of a map, allowing for a typing mistake."""
        cells = self.cells(line)
        return 2 * sum(map(cells.count, self.symbols)) > len(cells)


_BARTO = _Dialect("x.sg", "barto")
_BORDERED = _Dialect("#.SF", "limit5")
_DIGITS = Setting(
    LEGEND,
    Legend(
        dict(zip(("wall", "road", "start", "finish"), _BORDERED.symbols, strict=True)),
        required=("start", "finish"),
        hint="For a maze, use --format maze.",
    ),
    TRACK_LEGEND,
    "What each digit is: road, wall, start or finish.",
)


class _Header(NamedTuple):
    line: int
    dialect: _Dialect
    rows: int
    columns: int


def _header(source: Source) -> _Header | None:
    """Finds the line with the size. Two bare numbers count only if a map follows directly."""
    lines = [line for line in first_lines(source) if _BARTO.cells(line)]
    for place, line in enumerate(lines):
        if size := _HEADER.fullmatch(line.text):
            dialect = _BARTO if size[1] else _BORDERED
            if size[1] or any(map(dialect.is_row, lines[place + 1 : place + 2])):
                return _Header(line.number, dialect, int(size[2]), int(size[3]))
    return None


def _map(source: Source, header: _Header) -> Sequence[str]:
    with blaming(source, header.line):
        check_size(header.rows * header.columns, 0)
    below = (line for line in lines_of(source) if line.number > header.line)
    by_line = {line.number: cells for line in below if (cells := header.dialect.cells(line))}
    rows = tuple(by_line.values())
    finish = header.dialect.finish
    try:
        check_map(rows, header.dialect.symbols, header.dialect.start)
    except InputError as error:
        line = list(by_line)[error.row] if isinstance(error, RowError) else None
        raise fault(source, line, error) from None
    if (len(rows), len(rows[0])) != (header.rows, header.columns):
        stated = f"the size is given as {header.rows} rows of {header.columns} cells"
        raise fault(source, header.line, f"{stated}, but the map has {len(rows)} of {len(rows[0])}")
    if not any(finish in row for row in rows):
        raise fault(source, None, f"the track needs a finish, marked {finish}")
    return rows


def read_track(source: Source) -> tuple[NDArray[np.uint8], str]:
    """Returns the terrain, and the name of the rules that go with the file's dialect."""
    if (header := _header(source)) is None:
        cause = "a track begins with its size, as 'dim: 12 35' or '12,35', and then its map"
        raise fault(source, None, cause)
    return _terrain(_map(source, header), header.dialect), header.dialect.rules


def _terrain(rows: Sequence[str], dialect: _Dialect) -> NDArray[np.uint8]:
    codes = bytes.maketrans(dialect.symbols.encode(), bytes(_TERRAINS))
    cells = bytearray("".join(rows).encode().translate(codes))
    return np.frombuffer(cells, np.uint8).reshape(len(rows), -1)


def _recognises(source: Source) -> bool:
    """Also accepts a map with a wrong header, so that the reader can say what is wrong."""
    if _header(source):
        return True
    rows = first_lines(source)[1:]
    for dialect in (_BARTO, _BORDERED):
        used = set("".join(map(dialect.cells, rows)))
        if {".", dialect.start, dialect.finish} <= used <= set(dialect.symbols):
            return True
    return False


def _digit_track(source: Source, settings: Values) -> Problem:
    rows = read_map(source, settings[LEGEND])
    if not any(_BORDERED.finish in row for row in rows):
        raise fault(source, None, "no cell holds the digit that the legend gives for the finish")
    return track_problem(_terrain(rows, _BORDERED), settings)


def _read(source: Source) -> ProblemKind:
    if _header(source) is None and is_map(source, digits):
        settings = (*rule_settings(_BORDERED.rules), _DIGITS)
        return ProblemKind(source.title, "A racetrack.", partial(_digit_track, source), settings)
    terrain, rules = read_track(source)
    build = partial(track_problem, terrain)
    return ProblemKind(source.title, "A racetrack.", build, rule_settings(rules))


FORMAT = Format(
    "track",
    "A racetrack: its size, then a map of x . s g or of # . S F.",
    _recognises,
    _read,
)
