"""Policies and tables as rows of cells: a row for each state, a map, or a blackjack chart."""

import csv
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from engine.arrays import NONE
from engine.errors import InputError
from engine.files import Source
from engine.formats.csv_export import unescaped
from engine.formats.given_table import Entry, EntryError, is_amount
from engine.formats.keys import ActionFinder, StateFinder, cells_of, whole_number
from engine.formats.text import lines_of
from engine.problem import Problem

_DEALER_CARDS = {**{str(card): card for card in range(1, 11)}, "11": 1, "a": 1, "ace": 1, "t": 10}
_HAND = re.compile(r"(hard|soft|h|s)?(\d\d?)(?:(?:[-–]|to)(\d\d?)|(\+))?")
_WITH_ACE = re.compile(r"a(?:ce)?[,/+-]?(a|t|\d\d?)")
_PAIR = re.compile(r"(t|\d\d?)[,/-]\1|tt")
_DECIMAL_COMMAS = re.compile(r"-?\d+(,\d+)?( +-?\d+(,\d+)?)+")
_STATE_HEADINGS = ("state", "states", "s", "idstate", "observation")
_VALUE_HEADINGS = ("value", "values", "v", "statevalue")


class Row(NamedTuple):
    line: int
    cells: list[str]


class Rows(NamedTuple):
    entries: list[Entry]
    values: Sequence[Entry] = ()
    """The values that stand beside a policy's actions."""
    are_values: bool = False


def read_table_rows(source: Source, problem: Problem) -> Rows:
    rows = _rows(source)
    if chart := list(_chart(rows)):
        return Rows(chart)
    if drawn := _map(problem, rows):
        return Rows(drawn)
    actions = ActionFinder(problem)
    first = next((i for i, row in enumerate(rows) if _is_data(row, actions)), None)
    if first is None:
        raise InputError("there is no policy or table here. A policy has the columns state,action")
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
        body, width = [Row(body[0].line, [cell]) for cell in body[0].cells], 1
    return _by_state(problem, header, body, width, actions)


def _plain(heading: str) -> str:
    return re.sub(r"\(.*|[\W_]", "", heading.lower())


def _named_columns(
    problem: Problem, header: list[str], body: list[Row], actions: ActionFinder
) -> tuple[list[str], list[Row]]:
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
    return [header[p] for p in kept], [Row(n, [cells[p] for p in kept]) for n, cells in filled]


def _by_state(
    problem: Problem, header: list[str], body: list[Row], width: int, actions: ActionFinder
) -> Rows:
    count = len(problem.action_names)
    for row in body:
        if len(row.cells) < width and width > 2 and not header:
            raise EntryError(f"this row has {len(row.cells)} cells, and others {width}", row.line)
    body = [Row(row.line, row.cells + [""] * (width - len(row.cells))) for row in body]
    value_then_action = width == 2 and not header and _is_value_then_action(body, actions)
    if not value_then_action and _has_labels(problem, header, body, width, actions):
        states: Sequence[object] = [unescaped(row.cells[0]) for row in body]
        body, header = [Row(row.line, row.cells[1:]) for row in body], header[1:]
        width -= 1
    else:
        states = _in_order(problem, len(body))
    listed = [(state, row) for state, row in zip(states, body, strict=True) if state is not None]
    if value_then_action:
        values = [Entry(state, row.cells[0], row.line) for state, row in listed]
        return Rows([Entry(state, row.cells[1], row.line) for state, row in listed], values)
    if width == 1:
        are_values = bool(header) and _plain(header[0]) in _VALUE_HEADINGS
        return Rows([Entry(s, row.cells[0], row.line) for s, row in listed], (), are_values)
    named = [_action_in(heading, actions) for heading in header]
    if named and None not in named and len(set(named)) == width:
        if absent := sorted({*range(count)} - {*named}):
            raise InputError(f"there is no column for {problem.action_names[absent[0]]}")
        names = [problem.action_names[action or 0] for action in named]
        return Rows([Entry(s, dict(zip(names, r.cells, strict=True)), r.line) for s, r in listed])
    if any(action not in (None, place) for place, action in enumerate(named)) and not any(
        map(is_amount, header)
    ):
        names = [*problem.action_names[:12]]
        raise InputError(f"only some of the headings name an action. Use {', '.join(names)}")
    if width != count:
        cause = f"this row has {width} numbers, and a Q-table needs one for each of {count} actions"
        raise EntryError(cause, body[0].line)
    return Rows([Entry(state, row.cells, row.line) for state, row in listed])


def _action_in(heading: str, actions: ActionFinder) -> int | None:
    """Reads `left`, and also `Q_left` and `Q(s, left)`."""
    whole = actions.get(heading)
    if whole is not None or not (words := re.findall(r"[^\W_]+", heading)):
        return whole
    return actions.get(words[-1])


def _rows(source: Source) -> list[Row]:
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
        while cells and not cells[-1]:
            cells.pop()
        if delimiter != ",":
            cells = [re.sub(r"^([-+−]?\d+),(\d+([eE].*)?)$", _with_point, cell) for cell in cells]
        if cells:
            rows.append(Row(number, cells))
    while rows and not any(row.cells[0] for row in rows):
        rows = [Row(row.line, row.cells[1:]) for row in rows]
    return rows


def _with_point(number: re.Match[str]) -> str:
    return f"{number[1]}.{number[2]}"


def _is_data(row: Row, actions: ActionFinder) -> bool:
    """A heading may name actions, but never the same one twice, and holds no other numbers."""
    cells = row.cells[1:] or row.cells
    if len(row.cells) <= 2 and actions.get(cells[0]) is not None:
        return len(row.cells) == 1 or actions.get(row.cells[0]) is None or is_amount(row.cells[0])
    return 2 * sum(is_amount(cell) for cell in cells) > len(cells) or (
        len(row.cells) > 1 and is_amount(row.cells[0]) and bool(row.cells[0])
    )


def _is_numbered_header(body: list[Row], problem: Problem) -> bool:
    label, *numbers = body[0].cells
    counted = [str(number) for number in range(len(numbers) + 1)]
    if [label, *numbers] == counted and len(body) == problem.choices.states + 1:
        return True
    names = [*problem.action_names[: len(numbers)]]
    headed = not label or (not is_amount(label) and is_amount(body[1].cells[0]))
    headed = headed or label.lower() in _STATE_HEADINGS
    return headed and numbers in (counted[:-1], counted[1:], names)


def _is_value_then_action(body: list[Row], actions: ActionFinder) -> bool:
    return all(
        "." in value and is_amount(value) and "." not in action and actions.get(action) is not None
        for value, action in (row.cells for row in body)
    )


def _has_labels(
    problem: Problem, header: list[str], body: list[Row], width: int, actions: ActionFinder
) -> bool:
    """Whether the first column names the states."""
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
    if len(set(labels)) < len(labels) or any(whole_number(x) is None or "." in x for x in labels):
        return False
    try:
        find = StateFinder(problem, labels)
        return sum(len(find(label)) for label in labels) > 0
    except InputError:
        return False


def _in_order(problem: Problem, count: int) -> Sequence[str | None]:
    """Returns the names of the states in rows that have no labels. A wall's row has None."""
    cells, names = cells_of(problem), problem.state_names
    if count == len(names):
        return names
    if cells is not None and count == cells.size:
        return [None if state == NONE else names[state] for state in cells.ravel().tolist()]
    raise InputError(f"there are {count:,} rows, and {problem.name} has {len(names):,} states")


def _map(problem: Problem, rows: list[Row]) -> list[Entry]:
    """Reads arrows, letters or numbers in the shape of the problem's map."""
    if (cells := cells_of(problem)) is None:
        return []
    height, width = cells.shape
    drawn: list[Row] = []
    for row in rows:
        symbols = list(row.cells[0].replace("\ufe0f", "")) if len(row.cells) == 1 else row.cells
        is_title = not drawn and bool(re.search(r"[^\W\d]{3}", " ".join(row.cells)))
        if len(symbols) == width or not is_title:
            drawn.append(Row(row.line, symbols))
    if len(drawn) != height or any(len(row.cells) != width for row in drawn):
        return []
    acting = problem.choices.nonterminal()
    return [
        Entry(problem.state_names[state], symbol, row.line)
        for row, states in zip(drawn, cells.tolist(), strict=True)
        for symbol, state in zip(row.cells, states, strict=True)
        if state != NONE and (acting[state] or is_amount(symbol))
    ]


def _chart(rows: list[Row]) -> Iterator[Entry]:
    """Reads a blackjack chart: a column for each dealer's card, and a row for each hand."""
    cards: list[int] = []
    section = ""
    for line, cells in rows:
        heading = [_DEALER_CARDS.get(cell.lower(), 0) for cell in cells[-10:]]
        label = "".join(cells[:-10] if len(cells) > 10 else cells).lower().replace(" ", "")
        is_header = sorted(heading) == [*range(1, 11)]
        if is_header or (len(cells) < 11 and not re.search(r"\d|^a\W*a", label)):
            cards = heading if is_header else cards
            section = next((word for word in ("hard", "soft", "pair") if word in label), section)
        elif cards and not _PAIR.fullmatch(label) and section != "pair":
            if len(cells) < 11 or not (hands := _hands(label, section == "soft")):
                raise EntryError("a row is a hand such as 16, 5-8 or A,7, and ten actions", line)
            for total, soft in hands:
                for card, action in zip(cards, cells[-10:], strict=True):
                    yield Entry((total, card, soft), action, line)


def _hands(label: str, in_soft_section: bool) -> list[tuple[int, bool]]:
    if with_ace := _WITH_ACE.fullmatch(label):
        return [(11 + _DEALER_CARDS.get(with_ace[1], 0), True)]
    if not (hand := _HAND.fullmatch(label)):
        return []
    soft = hand[1].startswith("s") if hand[1] else in_soft_section
    last = 21 if hand[4] else int(hand[3] or hand[2])
    return [(total, soft) for total in range(int(hand[2]), last + 1)]
