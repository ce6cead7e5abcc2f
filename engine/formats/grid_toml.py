"""Our own grid format, in TOML: its reader, and the writer that the editor saves with."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from engine.errors import InputError, unknown
from engine.files import Source
from engine.formats import frozen_lake
from engine.formats.format import Format
from engine.formats.text import fault, first_lines, line_of_key, lines_of, toml_document
from engine.model import MAX_STATES
from engine.problem import MAX_EPISODE_STEPS, ProblemKind
from engine.problems.grid.kind import CHANGE_AT, grid_kind
from engine.problems.grid.map import (
    ACTION_ORDERS,
    EXTRA_MOVES,
    GUSTS,
    SLIPS,
    Cell,
    Grid,
    KeyFault,
    RowError,
    check_cell,
)
from engine.settings import Choice, Integer, Number, OrNone, as_text, read_value, switch

_MAX_WIND = 100


def _whole_numbers(text: str, limits: Integer) -> tuple[int, ...]:
    return tuple(limits(word) for word in text.strip("[]").replace(",", " ").split())


def _wind(text: str) -> tuple[int, ...]:
    try:
        return _whole_numbers(text, Integer(-_MAX_WIND, _MAX_WIND))
    except InputError:
        limits = f"from {-_MAX_WIND} to {_MAX_WIND}"
        raise InputError(f"it lists a whole number {limits} for each column.") from None


def _jump(text: str) -> tuple[int, ...]:
    with suppress(InputError):
        if len(place := _whole_numbers(text, Integer(0, MAX_STATES))) == 2:
            return place
    raise InputError("it must be a row and a column, counted from 0, as in [4, 1].")


_ALWAYS_WRITTEN = ("slip", "slip_to", "step_reward", "gamma")
_GRID_KEYS: Mapping[str, Callable[[str], Any]] = {
    "slip": Number(0, 1),
    "slip_to": Choice(tuple(SLIPS)),
    "step_reward": Number(),
    "gamma": Number(0, 1),
    "time_limit": OrNone(Integer(1, MAX_EPISODE_STEPS)),
    "action_order": Choice(tuple(ACTION_ORDERS)),
    "moves": Choice(tuple(EXTRA_MOVES)),
    "wind": _wind,
    "gusts": Choice(GUSTS),
    "bump_reward": Number(),
    "change_at": CHANGE_AT,
}
_CELL_KEYS: Mapping[str, Callable[[str], Any]] = {
    "reward": Number(),
    "terminal": switch,
    "restart": switch,
    "exit": switch,
    "jump": _jump,
    "opens": switch,
    "closes": switch,
}


def read_grid(source: Source) -> Grid:
    rows: tuple[str, ...] = ()
    cells: dict[str, Cell] = {}
    settings = {}
    for key, value in toml_document(source).items():
        if key.lower() == "cells" and isinstance(value, dict):
            for symbol, meaning in value.items():
                with _blaming_key(source, symbol):
                    cells[symbol] = _cell(symbol, meaning)
            continue
        with _blaming_key(source, key):
            if key.lower() == "map":
                rows = _rows(value)
            else:
                settings[key.lower()] = _value(key, value, _GRID_KEYS, also=("map", "cells"))
    if not rows:
        raise fault(source, None, 'there is no map. Write its rows between map = """ and """')
    try:
        return Grid(rows, cells, **settings)
    except KeyFault as error:
        raise fault(source, line_of_key(lines_of(source), error.key), error) from None
    except InputError as error:
        line = _row_line(source, rows, error.row) if isinstance(error, RowError) else None
        raise fault(source, line or line_of_key(lines_of(source), "map"), error) from None


def grid_text(grid: Grid) -> str:
    """Returns the text of a grid file that reads back as the same grid."""
    lines = ['map = """', *(_toml(row)[1:-1] for row in grid.map), '"""']
    for key in _GRID_KEYS:
        if key in _ALWAYS_WRITTEN or getattr(grid, key) != getattr(Grid, key):
            lines.append(f"{key} = {_toml(getattr(grid, key))}")
    lines += ["", "[cells]"]
    for symbol, cell in grid.cells.items():
        key = symbol if symbol.isascii() and symbol.isalnum() else _toml(symbol)
        said = {k: v for k, v in cell._asdict().items() if v is not None and v is not False}
        lines.append(f"{key} = {{ {', '.join(f'{k} = {_toml(v)}' for k, v in said.items())} }}")
    return "\n".join(lines) + "\n"


def _toml(value: object) -> str:
    """Writes a TOML value. JSON has the same syntax for printable text, numbers and booleans."""
    return json.dumps(value, ensure_ascii=False).removesuffix(".0")


def _rows(value: object) -> tuple[str, ...]:
    rows = value.split("\n") if isinstance(value, str) else value
    if not (isinstance(rows, list) and all(isinstance(row, str) for row in rows)):
        raise InputError("the map must be text, with one row on each line")
    return tuple(filter(None, map(str.strip, rows)))


def _cell(symbol: str, meaning: object) -> Cell:
    if symbol.lower() in ("map", *_GRID_KEYS):
        raise InputError(f"{symbol} must come above [cells]")
    if not isinstance(meaning, dict):
        raise InputError("a cell is written like G = { reward = 100, terminal = true }")
    cell = Cell(**{key.lower(): _value(key, value, _CELL_KEYS) for key, value in meaning.items()})
    check_cell(symbol, cell)
    return cell


def _value(
    key: str, value: object, parsers: Mapping[str, Callable[[str], Any]], also: Iterable[str] = ()
) -> Any:
    if key.lower() == "cells":
        raise InputError("cells are listed under a line that says [cells]")
    if key.lower() not in parsers:
        raise unknown("key", key, [*parsers, *also])
    return read_value(key, parsers[key.lower()], as_text(value))


@contextmanager
def _blaming_key(source: Source, key: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise fault(source, line_of_key(lines_of(source), key), error) from None


def _row_line(source: Source, rows: Sequence[str], row: int) -> int | None:
    first, found = line_of_key(lines_of(source), "map") or 1, 0
    for line in lines_of(source):
        pieces = re.split(r"""\s*["']+\s*""", line.text)
        while line.number >= first and rows[found] in pieces:
            if found == row:
                return line.number
            pieces.remove(rows[found])
            found += 1
    return None


def _recognises(source: Source) -> bool:
    text = "\n".join(line.text for line in first_lines(source))
    if re.search(r"^\[cells[\].]", text, re.I | re.M):
        return True
    # A lake pasted from Python may be called `map` too.
    has_map = re.search(r"""^["']?map["']? *= *["'\[]""", text, re.I | re.M)
    return bool(has_map) and not frozen_lake.FORMAT.recognises(source)


def _read(source: Source) -> ProblemKind:
    return grid_kind(source.title, "A grid world.", read_grid(source))


FORMAT = Format("grid", "A map with its cells and slip, in TOML.", _recognises, _read)
