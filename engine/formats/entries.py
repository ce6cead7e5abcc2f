"""A given table as entries by state, whose states and actions may be written in any usual way."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.errors import InputError
from engine.formats.given_table import (
    GivenTable,
    Holds,
    StateError,
    amount,
    is_amount,
    numeric_names,
    table_of_numbers,
)
from engine.formats.keys import ActionFinder, StateFinder
from engine.formats.names import listed
from engine.problem import Problem


class StateEntry(NamedTuple):
    """What is given for one state: an action, a value, or a number for each action."""

    state: object
    content: Any
    line: int | None = None


class EntryError(InputError):
    """A fault in one entry, which a reader can trace to a line."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.line = line


def is_wide(contents: Iterable[object]) -> bool:
    """Whether a state has a number for each action."""
    return any(isinstance(content, Mapping | list | tuple | np.ndarray) for content in contents)


def table_of_entries(
    problem: Problem, entries: Sequence[StateEntry], holds: Holds | None = None
) -> GivenTable:
    find = StateFinder(problem, (entry.state for entry in entries))
    actions, nonterminal = ActionFinder(problem), problem.choices.nonterminal()
    placed: list[tuple[int, StateEntry]] = []
    entry = StateEntry("", "")
    try:
        for entry in entries:
            placed += [(state, entry) for state in find(entry.state)]
        acting = [entry.content for state, entry in placed if nonterminal[state]]
        wide = is_wide(acting)
        words = not wide and holds not in ("values", "q") and _are_words(problem, acting, actions)
        if words:
            holds = "action-numbers"
        elif holds is None and not wide and all(str(c).isdecimal() or c == "" for c in acting):
            holds = "policy"
        what = "value" if wide or holds in (None, "values") else "action"
        table = np.full((problem.choices.states, len(problem.action_names) if wide else 1), np.nan)
        for state, entry in placed:
            content = entry.content
            if wide and nonterminal[state]:
                _fill_row(problem, table[state], state, content, actions)
            elif words and nonterminal[state] and not _is_blank(content, actions):
                _check_offered(problem, state, action := actions(content))
                _fill(problem, table[state], state, 0, action, what)
            elif not (wide or words) and (nonterminal[state] or is_amount(content)):
                _fill(problem, table[state], state, 0, amount(content), what)
    except InputError as error:
        raise EntryError(str(error), entry.line) from None
    if np.isnan(table).all():
        raise InputError("no row gives an action")
    try:
        return table_of_numbers(problem, table if wide else table[:, 0], holds, names_first=True)
    except StateError as error:
        raise EntryError(str(error), dict(placed)[error.state].line) from None


def _are_words(problem: Problem, contents: Sequence[object], actions: ActionFinder) -> bool:
    """Whether these spell out actions, if perhaps mistyped, and are not only numbers."""
    given = [content for content in contents if not _is_blank(content, actions)]
    names = problem.action_ids or problem.action_names
    if numeric_names(problem) is None and any(map(is_amount, names)):
        # Among names such as 1, 2 and wait, a number is a name too.
        return 2 * sum(actions.get(content) is not None for content in given) > len(given)
    words = [content for content in given if not is_amount(content)]
    return any(actions.get(word) is not None for word in words) or 2 * len(words) > len(given)


def _fill_row(problem: Problem, row: Floats, state: int, content: Any, find: ActionFinder) -> None:
    offered = problem.choices.action[problem.choices.pairs_of(state)]
    if isinstance(content, Mapping):
        actions = [*map(find, content)]
        content = [*content.values()]
    elif np.ndim(content) == 1 and len(content) in (len(row), len(offered)):
        actions = [*range(len(row))] if len(content) == len(row) else offered.tolist()
    else:
        name = problem.state_names[state]
        raise InputError(f"State {name} needs a number for each of the {len(row)} actions.")
    for action, cell in zip(actions, content, strict=True):
        _fill(problem, row, state, action, amount(cell))


def _fill(
    problem: Problem, row: Floats, state: int, place: int, value: float, what: str = "value"
) -> None:
    if not (math.isnan(row[place]) or row[place] == value):
        name = problem.state_names[state]
        raise InputError(f"State {name} has another {what} in an earlier row.")
    row[place] = value


def _check_offered(problem: Problem, state: int, action: int) -> None:
    pairs = problem.choices.pairs_of(state)
    offered = problem.choices.action[pairs.start : pairs.stop]
    if action not in offered:
        raise InputError(
            f"State {problem.state_names[state]} does not offer the action "
            f"{problem.action_names[action]}. It offers {listed(problem.action_names, offered)}."
        )


def _is_blank(content: object, actions: ActionFinder) -> bool:
    return str(content).strip().lower() in ("", "none", "nan") and actions.get(content) is None
