"""MDP text: lines of `numStates`, `numActions`, `start`, `end`, `transition` and `discount`."""

import re
from collections.abc import Callable, Iterator
from itertools import dropwhile
from typing import TypeVar

import numpy as np

from engine.errors import InputError, unknown
from engine.files import Source
from engine.formats.format import Format
from engine.formats.text import Line, blaming, fault, lines_of, opening
from engine.formats.transitions import Outcomes, check_length, only, table_of
from engine.model import MAX_STATES, OutcomeError
from engine.problem import Names, ProblemKind
from engine.settings import Choice, Integer, Number, read_value
from engine.typed_text import number, number_within, probability, quoted

_KEYWORDS = ("numStates", "numActions", "start", "end", "transition", "mdptype", "discount")
_BY_LOWER = {keyword.lower(): keyword for keyword in _KEYWORDS}
_STATEMENT = re.compile(rf"(?i)({'|'.join(_KEYWORDS)})[\s:=]+(-?\d|episodic|continuing)")
_COUNT = Integer(1, MAX_STATES)
_Value = TypeVar("_Value")


class _Facts:
    """The lines other than transitions, by keyword. They may come in any order."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._lines: dict[str, Line] = {}

    def add(self, line: int, words: list[str]) -> None:
        word, *values = re.sub("[:=]", " ", " ".join(words)).split() or words
        if (keyword := _BY_LOWER.get(word.lower())) is None:
            raise unknown("keyword", word[:40], _KEYWORDS)
        if keyword in self._lines:
            raise InputError(f"{keyword} was already given on line {self._lines[keyword].number}")
        self._lines[keyword] = Line(line, " ".join(values))

    def read(self, keyword: str, parse: Callable[[str], _Value], absent: str = "") -> _Value:
        if keyword not in self._lines and not absent:
            raise fault(self._source, None, f"there is no {keyword} line")
        line, text = self._lines.get(keyword, (None, absent))
        with blaming(self._source, line):
            return read_value(keyword, parse, text)


def _read(source: Source) -> ProblemKind:
    check_length(source)
    outcomes, facts = Outcomes(), _Facts(source)
    for line, words in _statements(source):
        try:
            if words[0].lower() == "transition":
                outcomes.add(line, *_transition(words), False)
            else:
                facts.add(line, words)
        except InputError as error:
            raise fault(source, line, error) from None
    states, actions = facts.read("numStates", _COUNT), facts.read("numActions", _COUNT)
    state = Integer(0, states - 1)
    start = facts.read("start", state)
    ends = facts.read("end", lambda text: _ends(text, state), absent="-1")
    facts.read("mdptype", Choice(("continuing", "episodic")), absent="episodic")
    gamma = facts.read("discount", number_within(Number(0, 1), "discount"))
    try:
        _check_ids(outcomes, states, actions, ends)
        table = table_of(outcomes.columns(), Names(states), Names(actions), only(start, states))
    except InputError as error:
        raise outcomes.blame(source, error) from None
    return table.kind("An MDP with its own start and discount.", gamma)


def _statements(source: Source) -> Iterator[tuple[int, list[str]]]:
    """The words of each line, without comments or the title above the first statement."""
    for line, text in dropwhile(lambda line: not _STATEMENT.match(line.text), lines_of(source)):
        if words := text.partition("#")[0].split():
            yield line, words


def _transition(words: list[str]) -> tuple[int, int, int, float, float]:
    if len(words) != 6:
        raise InputError(
            "a transition needs five numbers: state, action, next, reward, probability"
        )
    _, state, action, following, reward, p = words
    return (
        _id(state),
        _id(action),
        _id(following),
        probability(p),
        number(reward, "reward"),
    )


def _id(text: str) -> int:
    if not (text.isdecimal() and len(text) < 10):
        raise InputError(f"states and actions are whole numbers from 0, not {quoted(text)}")
    return int(text)


def _ends(text: str, state: Integer) -> list[int]:
    return [] if text == "-1" else [*map(state, text.replace(",", " ").split())]


def _check_ids(outcomes: Outcomes, states: int, actions: int, ends: list[int]) -> None:
    state, action, following = map(outcomes.column, ("state", "action", "next_state"))
    stranded = ~np.isin(following, np.append(state, ends)) & (outcomes.column("probability") > 0)
    for wrong, ids, cause in (
        (state >= states, state, f"there is no state {{}}, as numStates is {states}"),
        (following >= states, following, f"there is no state {{}}, as numStates is {states}"),
        (action >= actions, action, f"there is no action {{}}, as numActions is {actions}"),
        (
            np.isin(state, ends),
            state,
            "state {} is listed under end, so it can have no transitions",
        ),
        (stranded, following, "state {} has no transitions, and is not listed under end"),
    ):
        for entry in np.flatnonzero(wrong)[:1]:
            raise OutcomeError(cause.format(ids[entry]), int(entry))


def _recognises(source: Source) -> bool:
    return any(
        re.match(r"(?i)(numStates|transition \d+ \d+)\b", line.text) for line in opening(source)
    )


FORMAT = Format(
    "mdp-text", "Lines of numStates, transition, discount and so on.", _recognises, _read
)
