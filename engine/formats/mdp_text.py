"""MDP text: lines of `numStates`, `numActions`, `start`, `end`, `transition` and `discount`."""

import re
from collections.abc import Callable, Iterator
from itertools import dropwhile
from typing import TypeVar

import numpy as np

from engine.errors import InputError, unknown
from engine.files import Source
from engine.formats.format import Format
from engine.formats.text import NumberedLine, blaming, fault, first_lines, lines_of
from engine.formats.transitions import PackedOutcomes, check_length, start_in, transitions_of
from engine.model import MAX_STATES, OutcomeError
from engine.problem import Names, ProblemKind
from engine.settings import Choice, Integer, Number, read_value
from engine.typed_text import number, probability, quoted

_KEYWORDS = ("numStates", "numActions", "start", "end", "transition", "mdptype", "discount")
_BY_LOWER = {keyword.lower(): keyword for keyword in _KEYWORDS}
_STATEMENT = re.compile(rf"(?i)({'|'.join(_KEYWORDS)})[\s:=]+(-?\d|episodic|continuing)")
_COUNT = Integer(1, MAX_STATES)
_Value = TypeVar("_Value")


class _Declarations:
    """The lines other than transitions, by keyword. They may come in any order."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._lines: dict[str, NumberedLine] = {}

    def add(self, line: int, words: list[str]) -> None:
        word, *values = re.sub("[:=]", " ", " ".join(words)).split() or words
        if (keyword := _BY_LOWER.get(word.lower())) is None:
            raise unknown("keyword", word[:40], _KEYWORDS)
        if keyword in self._lines:
            raise InputError(f"{keyword} was already given on line {self._lines[keyword].number}")
        self._lines[keyword] = NumberedLine(line, " ".join(values))

    def read(self, keyword: str, parse: Callable[[str], _Value], absent: str = "") -> _Value:
        if keyword not in self._lines and not absent:
            raise fault(self._source, None, f"there is no {keyword} line")
        line, text = self._lines.get(keyword, (None, absent))
        with blaming(self._source, line):
            return read_value(keyword, parse, text)


def _read(source: Source) -> ProblemKind:
    check_length(source)
    outcomes, declarations = PackedOutcomes(), _Declarations(source)
    for line, words in _statements(source):
        try:
            if words[0].lower() == "transition":
                outcomes.add(line, *_transition(words), False)
            else:
                declarations.add(line, words)
        except InputError as error:
            raise fault(source, line, error) from None
    states = declarations.read("numStates", _COUNT)
    actions = declarations.read("numActions", _COUNT)
    state = Integer(0, states - 1)
    ends = declarations.read("end", lambda text: _ends(text, state), absent="-1")
    acting = outcomes.column("state")
    first = min(int(acting.min()), states - 1) if len(acting) else 0
    start = declarations.read("start", state, absent=str(first))
    declarations.read("mdptype", Choice(("continuing", "episodic")), absent="episodic")
    gamma = declarations.read("discount", Number(0, 1))
    try:
        _check_ids(outcomes, states, actions, ends)
        table = transitions_of(
            outcomes.columns(), Names(states), Names(actions), start_in(start, states)
        )
    except InputError as error:
        raise outcomes.blame(source, error) from None
    return table.kind("An MDP with its own start and discount.", gamma)


def _statements(source: Source) -> Iterator[tuple[int, list[str]]]:
    """Yields each line's number and words, skipping comments and any title."""
    for line, text in dropwhile(lambda line: not _STATEMENT.match(line.text), lines_of(source)):
        if words := text.partition("#")[0].split():
            yield line, words


def _transition(words: list[str]) -> tuple[int, int, int, float, float]:
    if len(words) != 6:
        raise InputError(
            "a transition needs five numbers: state, action, next, reward, probability"
        )
    _, state, action, next_state, reward, p = words
    return (
        _id(state),
        _id(action),
        _id(next_state),
        probability(p),
        number(reward, "reward"),
    )


def _id(text: str) -> int:
    if not (text.isdecimal() and len(text) < 10):
        raise InputError(f"states and actions are whole numbers from 0, not {quoted(text)}")
    return int(text)


def _ends(text: str, state: Integer) -> list[int]:
    return [] if text == "-1" else [*map(state, text.replace(",", " ").split())]


def _check_ids(outcomes: PackedOutcomes, states: int, actions: int, ends: list[int]) -> None:
    state, action, next_state = map(outcomes.column, ("state", "action", "next_state"))
    stranded = ~np.isin(next_state, np.append(state, ends)) & (outcomes.column("probability") > 0)
    for wrong, ids, cause in (
        (state >= states, state, f"there is no state {{}}, as numStates is {states}"),
        (next_state >= states, next_state, f"there is no state {{}}, as numStates is {states}"),
        (action >= actions, action, f"there is no action {{}}, as numActions is {actions}"),
        (
            np.isin(state, ends),
            state,
            "state {} is listed under end, so it can have no transitions",
        ),
        (stranded, next_state, "state {} has no transitions, and is not listed under end"),
    ):
        if wrong.any():
            entry = int(wrong.argmax())
            raise OutcomeError(cause.format(ids[entry]), entry)


def _recognises(source: Source) -> bool:
    return any(
        re.match(r"(?i)(numStates|transition \d+ \d+)\b", line.text) for line in first_lines(source)
    )


FORMAT = Format(
    "mdp-text", "Lines of numStates, transition, discount and so on.", _recognises, _read
)
