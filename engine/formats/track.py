"""Racetracks: a line that gives the size, then the map, in either of two dialects.

Barto's dialect may also stand under its width and its height, with spaces for road. A map with no
size is read only under `--format track`, by a legend.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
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
from engine.formats.text import NumberedLine, blaming, decoded, fault, first_lines, lines_of
from engine.layout import Terrain
from engine.model import check_size
from engine.problem import Problem, ProblemKind
from engine.problems.grid.map import RowError, check_map
from engine.problems.racetrack.kind import track_problem
from engine.problems.racetrack.rules import rule_settings
from engine.settings import Setting, Values

TRACK_LEGEND = "0=road,1=wall,2=start,3=finish"
_CHARACTER_LEGEND = "#=wall,X=wall,.=road,space=road,S=start,F=finish,G=finish"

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

    def cells(self, line: NumberedLine) -> str:
        folded = str.maketrans(self.symbols.swapcase(), self.symbols)
        return re.sub(_PADDING, "", line.text).translate(folded)

    def is_row(self, line: NumberedLine) -> bool:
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
    "What each symbol is: road, wall, start or finish.",
)


class _Header(NamedTuple):
    line: int
    dialect: _Dialect
    rows: int
    columns: int
    has_spaces: bool = False
    """Whether a space is road."""


def _header(source: Source) -> _Header | None:
    """Finds the line with the size. Two bare numbers count only if a map follows directly."""
    lines = [line for line in first_lines(source) if _BARTO.cells(line)]
    for place, line in enumerate(lines):
        if size := _HEADER.fullmatch(line.text):
            dialect = _BARTO if size[1] else _BORDERED
            if size[1] or any(map(dialect.is_row, lines[place + 1 : place + 2])):
                return _Header(line.number, dialect, int(size[2]), int(size[3]))
        opening = " ".join(map(_BARTO.cells, lines[place : place + 3]))
        if size := re.fullmatch(r"(\d{1,9}) (\d{1,9}) [x.sg]+", opening):
            last = lines[place + 1].number
            return _Header(last, _BARTO, int(size[2]), int(size[1]), has_spaces=True)
    return None


def _map(source: Source, header: _Header) -> Sequence[str]:
    with blaming(source, header.line):
        check_size(header.rows * header.columns, 0)
    below = (line for line in lines_of(source) if line.number > header.line)
    by_line = {line.number: cells for line in below if (cells := header.dialect.cells(line))}
    if header.has_spaces and not any("." in row for row in by_line.values()):
        by_line = _with_spaces_as_road(source, header)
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


def _with_spaces_as_road(source: Source, header: _Header) -> dict[int, str]:
    """Editors trim the spaces at the end of a line, so rows are filled up to the width."""
    lines = [
        (number, text.replace("\xa0", " ").rstrip().lower())
        for number, text in enumerate(decoded(source), 1)
        if number > header.line and not text.startswith("```")
    ]
    # An empty line is a row of road only if the map is too short without it.
    while len(lines) > header.rows and (empty := [line for line in lines if not line[1]]):
        lines.remove(empty[-1])
    return {number: text.ljust(header.columns).replace(" ", ".") for number, text in lines}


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
    rows = first_lines(source)
    if not (rows and re.search(r"\d", rows.pop(0).text)):
        return False
    for dialect in (_BARTO, _BORDERED):
        used = set("".join(map(dialect.cells, rows)))
        if {".", dialect.start, dialect.finish} <= used <= set(dialect.symbols):
            return True
    return False


def _track_by_legend(source: Source, settings: Values) -> Problem:
    rows = read_map(source, settings[LEGEND])
    if not any(_BORDERED.finish in row for row in rows):
        raise fault(source, None, "no cell holds the symbol that the legend gives for the finish")
    return track_problem(_terrain(rows, _BORDERED), settings)


def _read(source: Source) -> ProblemKind:
    in_digits = is_map(source, digits)
    if _header(source) is None and (in_digits or not _recognises(source)):
        legend = _DIGITS if in_digits else replace(_DIGITS, default=_CHARACTER_LEGEND)
        settings = (*rule_settings(_BORDERED.rules), legend)
        return ProblemKind(
            source.title, "A racetrack.", partial(_track_by_legend, source), settings
        )
    terrain, rules = read_track(source)
    build = partial(track_problem, terrain)
    return ProblemKind(source.title, "A racetrack.", build, rule_settings(rules))


FORMAT = Format(
    "track",
    "A racetrack: its size, then a map of x . s g or of # . S F.",
    _recognises,
    _read,
)
