"""Policies and tables as rows of cells: a row for each state, or a map."""

import csv
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from engine.arrays import NONE
from engine.errors import InputError
from engine.files import Source
from engine.formats.csv_export import unescaped
from engine.formats.entries import EntryError, StateEntry
from engine.formats.given_table import Holds, is_amount
from engine.formats.keys import (
    ActionFinder,
    StateFinder,
    cells_of,
    counts,
    grid_of,
    whole_number,
)
from engine.formats.names import NameIndex
from engine.formats.readings import Reading
from engine.formats.text import lines_of
from engine.problem import Problem

_DECIMAL_COMMAS = re.compile(r"-?\d+(,\d+)?( +-?\d+(,\d+)?)+")
_DECIMAL_COMMA = re.compile(r"^([-+−]?\d+),(\d+([eE].*)?)$")
_STATE_HEADINGS = ("state", "states", "s", "idstate", "observation")
_VALUE_HEADINGS = ("value", "values", "v", "statevalue")


class TextRow(NamedTuple):
    line: int
    cells: list[str]
    blanks: int = 0
    """How many empty cells followed these."""


def row_readings(rows: list[TextRow], problem: Problem, holds: Holds | None) -> list[Reading]:
    """Returns every way in which the file's rows could be a table of this problem."""
    actions = ActionFinder(problem)
    readings = [*_map(problem, rows)]
    faults = []
    for cut in (rows, *_as_one_column(rows, problem)):
        try:
            for reading in _by_state(problem, cut, actions, holds):
                readings.append(reading)
        except InputError as error:
            faults.append(error)
    if not readings:
        raise faults[0]
    return readings


def _as_one_column(rows: list[TextRow], problem: Problem) -> Iterator[list[TextRow]]:
    """Yields the rows as single numbers, if the commas that split them could be decimal commas."""
    split = [row.cells for row in rows if len(row.cells) > 1]
    if not all(_DECIMAL_COMMA.fullmatch(",".join(cells)) for cells in split):
        return
    firsts = {cells[0] for cells in split}
    are_states = len(firsts) == len(split) and all(map(StateFinder(problem, firsts).get, firsts))
    if not are_states and any(len(fraction) > 1 for _, fraction in split):
        yield [TextRow(row.line, [".".join(row.cells)]) for row in rows]


def _header_and_body(
    problem: Problem, rows: list[TextRow], actions: ActionFinder
) -> tuple[list[str], list[TextRow]]:
    """Returns the headings, if there are any, and rows that are all equally wide."""
    first = next((i for i, row in enumerate(rows) if _is_data(row, actions)), None)
    if first is None:
        cause = "there is no policy or table here. A policy has the columns state,action"
        if (grid := grid_of(problem)) is not None:
            cause += f", or is a map of {len(grid)} rows and {grid.shape[1]} columns"
        raise InputError(cause)
    body, header = rows[first:], rows[first - 1].cells if first else []
    width = max(len(row.cells) for row in body)
    # pandas heads its columns with their numbers, after an empty cell.
    if len(body) > 1 and _is_numbered_header(body, problem):
        body, header = body[1:], body[0].cells
    body = [row for row in body if row.cells != header]
    if len(header) == width - 1:
        header = ["", *header]
    elif len(header) != width and not (len(header) > width and _plain(header[0]) == "state"):
        header = []
    header, body = _named_columns(problem, header, body, actions)
    width = len(header) or width
    if len(body) == 1 and width == problem.choices.states and not header:
        body, width = [TextRow(body[0].line, [cell]) for cell in body[0].cells], 1
    for row in body:
        if len(row.cells) + row.blanks < width and width > 2 and not header:
            raise EntryError(f"this row has {len(row.cells)} cells, and others {width}", row.line)
    return header, [TextRow(row.line, row.cells + [""] * (width - len(row.cells))) for row in body]


def _plain(heading: str) -> str:
    return re.sub(r"\(.*|[\W_]", "", heading.lower())


def _named_columns(
    problem: Problem, header: list[str], body: list[TextRow], actions: ActionFinder
) -> tuple[list[str], list[TextRow]]:
    """Where headings name the state, and every action or the value, other columns are ignored."""
    names = [*map(_plain, header)]
    state = [place for place, name in enumerate(names) if name in _STATE_HEADINGS][:1]
    named = {p: _action_in(h, actions) for p, h in enumerate(header) if p not in state}
    wanted = [place for place, action in named.items() if action is not None]
    if sorted(named[place] or 0 for place in wanted) != [*range(len(problem.action_names))]:
        wanted = [place for place in named if names[place] in _VALUE_HEADINGS]
    if not (state and wanted):
        return header, body
    kept = state + wanted
    filled = ((row.line, row.cells + [""] * len(header)) for row in body)
    return [header[p] for p in kept], [TextRow(n, [cells[p] for p in kept]) for n, cells in filled]


def _by_state(
    problem: Problem, rows: list[TextRow], actions: ActionFinder, holds: Holds | None
) -> Iterator[Reading]:
    """Yields the readings with a row for each state, whose first cell may or may not name it."""
    header, body = _header_and_body(problem, rows, actions)
    labels = [unescaped(row.cells[0]) for row in body]
    rest = [TextRow(row.line, row.cells[1:]) for row in body]
    if not header and holds != "q" and _is_value_then_action(body, actions):
        states = _in_order(problem, len(body))
        values = [TextRow(row.line, row.cells[:1]) for row in body]
        policy = _reading(problem, [], states, rest, actions)
        yield policy._replace(values=_reading(problem, [], states, values, actions).entries)
        return
    labelled = _has_labels(problem, header, body, actions, holds)
    if labelled is not False:
        if not (counts(labels) and len(body) > max(_full_lengths(problem))):
            yield _reading(problem, header[1:], labels, rest, actions)
        if counts(labels) and labels != [*problem.state_names]:
            # An index may count from 1, or count states whose names are other numbers.
            yield _reading(problem, header[1:], _in_order(problem, len(body)), rest, actions)
    if labelled is not True:
        yield _reading(problem, header, _in_order(problem, len(body)), body, actions)


def _reading(
    problem: Problem,
    header: list[str],
    states: Sequence[str | None],
    body: list[TextRow],
    actions: ActionFinder,
) -> Reading:
    """Gives each row to its state, as an action, a value, or a number for each action."""
    count, width = len(problem.action_names), len(body[0].cells)
    listed = [(state, row) for state, row in zip(states, body, strict=True) if state is not None]
    if width == 1:
        are_values = bool(header) and _plain(header[0]) in _VALUE_HEADINGS
        entries = [StateEntry(state, row.cells[0], row.line) for state, row in listed]
        return Reading(entries, holds="values" if are_values else None)
    named = [_action_in(heading, actions) for heading in header]
    if named and None not in named and len(set(named)) == width:
        if absent := sorted({*range(count)} - {*named}):
            raise InputError(f"there is no column for {problem.action_names[absent[0]]}")
        names = [problem.action_names[action or 0] for action in named]
        by_name = [StateEntry(s, dict(zip(names, r.cells, strict=True)), r.line) for s, r in listed]
        return Reading(by_name)
    if any(action not in (None, place) for place, action in enumerate(named)) and not any(
        map(is_amount, header)
    ):
        names = [*problem.action_names[:12]]
        raise InputError(f"only some of the headings name an action. Use {', '.join(names)}")
    if width != count:
        cause = f"this row has {width} numbers, and a Q-table needs one for each of {count} actions"
        raise EntryError(cause, body[0].line)
    return Reading([StateEntry(state, row.cells, row.line) for state, row in listed])


def _action_in(heading: str, actions: ActionFinder) -> int | None:
    """Reads `left`, and also `Q_left` and `Q(s, left)`."""
    whole = actions.get(heading)
    if whole is not None or not (words := re.findall(r"[^\W_]+", heading)):
        return whole
    return actions.get(words[-1])


def rows_of(source: Source, problem: Problem) -> list[TextRow]:
    """Returns a text file's rows of cells, whatever separates them."""
    lines = [
        line
        for line in lines_of(source)
        if not re.fullmatch(r"#\s*[^\W\d_]{2}.*|[-=+|: ]*-{3}[-=+|: ]*|sep=.", line.text)
    ]
    # A delimiter is one that most lines have, so that a title does not decide it.
    usual = (d for d in "\t;|," if 2 * sum(d in line.text for line in lines) > len(lines))
    delimiter = next(usual, " ")
    with_commas = (line.text for line in lines if "," in line.text)
    if delimiter == "," and all(map(_DECIMAL_COMMAS.fullmatch, with_commas)):
        delimiter = " "
    rows = []
    for number, text in lines:
        bare = re.sub(r"\s+", " ", re.sub(r"[\[\]']", " ", text)) if delimiter == " " else text
        try:
            split = csv.reader([bare.strip(" |")], delimiter=delimiter, skipinitialspace=True)
            cells = [cell.strip() for cell in next(split, [])]
        except csv.Error as error:
            raise EntryError(f"this is not valid CSV ({error})", number) from None
        width = len(cells)
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append(TextRow(number, cells, width - len(cells)))
    while rows and not any(row.cells[0] for row in rows):
        rows = [row._replace(cells=row.cells[1:]) for row in rows]
    return rows if delimiter == "," else _with_points(rows, problem)


def _with_points(rows: list[TextRow], problem: Problem) -> list[TextRow]:
    """Turns decimal commas into points, except in a first column of states named like 3,7."""
    names = NameIndex("state", problem.state_names)
    firsts = [row.cells[0] for row in rows if _DECIMAL_COMMA.fullmatch(row.cells[0])]
    kept = int(len({*firsts}) == len(firsts) and None not in map(names.exactly, firsts))
    for row in rows:
        row.cells[kept:] = (_DECIMAL_COMMA.sub(r"\1.\2", cell) for cell in row.cells[kept:])
    return rows


def _is_data(row: TextRow, actions: ActionFinder) -> bool:
    """A heading may name actions, but never the same one twice, and holds no other numbers."""
    cells = row.cells[1:] or row.cells
    if len(row.cells) <= 2 and actions.get(cells[0]) is not None:
        has_number = any(map(is_amount, row.cells))
        return len(row.cells) == 1 or actions.get(row.cells[0]) is None or has_number
    return 2 * sum(is_amount(cell) for cell in cells) > len(cells) or (
        len(row.cells) > 1 and is_amount(row.cells[0]) and bool(row.cells[0])
    )


def _is_numbered_header(body: list[TextRow], problem: Problem) -> bool:
    label, *numbers = body[0].cells
    # Above an index, the empty first cell is left out by R, and lost among tabs or spaces.
    if len(body[0].cells) + body[0].blanks == max(len(row.cells) for row in body) - 1:
        return counts(body[0].cells) and counts(row.cells[0] for row in body[1:])
    counted = [str(number) for number in range(len(numbers) + 1)]
    if [label, *numbers] == counted and len(body) - 1 in _full_lengths(problem):
        return True
    names = [*problem.action_names[: len(numbers)]]
    headed = not label or (not is_amount(label) and is_amount(body[1].cells[0]))
    headed = headed or label.lower() in _STATE_HEADINGS
    return headed and numbers in (counted[:-1], counted[1:], names)


def _is_value_then_action(body: list[TextRow], actions: ActionFinder) -> bool:
    return len(body[0].cells) == 2 and all(
        "." in value and is_amount(value) and "." not in action and actions.get(action) is not None
        for value, action in (row.cells for row in body)
    )


def _has_labels(
    problem: Problem,
    header: list[str],
    body: list[TextRow],
    actions: ActionFinder,
    holds: Holds | None,
) -> bool | None:
    """Whether the first column names the states. None if it could also be the first action's."""
    width = len(body[0].cells)
    if width == 1:
        return False
    if width != len(problem.action_names):
        return True
    if header and header[0].lower() != "s" and _plain(header[0]) in ("", *_STATE_HEADINGS):
        return True
    if header and _action_in(header[0], actions) is not None:
        return False
    labels = [row.cells[0] for row in body]
    if not all(map(is_amount, labels)):
        return True
    if len(set(labels)) < len(labels) or None in map(whole_number, labels):
        return False
    is_index = labels == [*map(str, range(len(labels)))]
    return True if is_index and holds != "q" else None


def _full_lengths(problem: Problem) -> tuple[int, ...]:
    """Returns the number of states, and that of the map's cells."""
    cells = cells_of(problem)
    return (problem.choices.states,) if cells is None else (problem.choices.states, cells.size)


def _in_order(problem: Problem, count: int) -> Sequence[str | None]:
    """Returns the names of the states in rows that have no labels. A wall's row has None."""
    cells, names = cells_of(problem), problem.state_names
    if count == len(names):
        return names
    if cells is not None and count == cells.size:
        return [None if state == NONE else names[state] for state in cells.ravel().tolist()]
    raise InputError(f"there are {count:,} rows, and {problem.name} has {len(names):,} states")


def _map(problem: Problem, rows: list[TextRow]) -> Iterator[Reading]:
    """Yields the reading as the problem's map, if it has one. Rows and columns may be numbered."""
    if (grid := grid_of(problem)) is None or len(rows) < len(grid):
        return
    height, width = grid.shape
    above, body = rows[:-height], [_as_symbols(row) for row in rows[-height:]]
    header = [above.pop()] if above and _numbers_columns(above[-1], width) else []
    if not all(_is_title(row, width) for row in above):
        return
    if any(len(row.cells) > width for row in header + body):
        names_columns = above and len(above[-1].cells) == width + 1 and not header
        if names_columns or not counts(_number_in(row.cells[0]) for row in body):
            return
        body = [row._replace(cells=row.cells[1:]) for row in body]
    if not all(len(row.cells) <= width <= len(row.cells) + row.blanks for row in body):
        return
    yield Reading(
        [
            StateEntry(problem.state_names[state], symbol, row.line)
            for row, states in zip(body, grid.tolist(), strict=True)
            for symbol, state in zip(row.cells + [""] * width, states, strict=False)
            if state != NONE
        ]
    )


def _as_symbols(row: TextRow) -> TextRow:
    """Splits a row whose cells stand together, such as →→↓."""
    together = len(row.cells) == 1 and not row.blanks
    return row._replace(cells=[*row.cells[0].replace("\ufe0f", "")]) if together else row


def _is_title(row: TextRow, width: int) -> bool:
    return len(row.cells) != width and bool(re.search(r"[^\W\d]{3}", " ".join(row.cells)))


def _numbers_columns(row: TextRow, width: int) -> bool:
    corner, headings = row.cells[:-width], row.cells[-width:]
    if len(headings) < width or len(corner) > 1 or (corner and _plain(corner[0]) == "state"):
        return False
    return counts(map(_number_in, headings))


def _number_in(heading: str) -> str:
    """Returns the 2 of `2`, `c2` or `row 2`."""
    return re.sub(r"(?i)^(row|col(umn)?|[rcxy])[\s_=]*", "", heading)
