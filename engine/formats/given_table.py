"""A policy, a Q-table or a value table that the user gives, as an array or a dictionary."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from engine.arrays import NONE, Flags, Floats
from engine.dp.bellman import first_of, greedy, one_hot
from engine.errors import InputError
from engine.formats.keys import ActionFinder, StateFinder, cells_of, whole_number
from engine.formats.names import listed
from engine.model import StateActions
from engine.problem import Problem
from engine.typed_text import number

Holds: TypeAlias = Literal["policy", "q", "values"]
HOLDS = ("policy", "q", "values")

_SUM_TOLERANCE = 0.011
"""Three probabilities of 0.33 are still a policy."""
_NOT_FINITE = {"": math.nan, "nan": math.nan, "none": math.nan, "inf": math.inf, "-inf": -math.inf}
_GYM_BLACKJACK = (11, 2)
"""The dealer's card and the usable ace, as axes of an array. The player's sum comes first."""


class GivenTable(NamedTuple):
    holds: Holds
    probs: Floats
    """The probability of every pair. All 0 in a state for which no action is given."""
    values: Floats | None = None
    """By state, with NaN where none is given."""
    q: Floats | None = None
    """By pair, with NaN where none is given."""

    def stated(self, choices: StateActions) -> Flags:
        """Returns the states for which it gives an action."""
        return np.not_equal(first_of(choices, self.probs > 0), NONE)


class Entry(NamedTuple):
    """What is given for one state: an action, a value, or a number for each action."""

    state: object
    content: Any
    line: int | None = None


class EntryError(InputError):
    """A fault in one entry, which a reader can trace to a line."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.line = line


def table_of(problem: Problem, data: Any, holds: Holds | None = None) -> GivenTable:
    """Reads an array, a dictionary or a pandas table. Without `holds`, its numbers tell."""
    if hasattr(data, "to_dict"):
        data = data.to_dict("index") if hasattr(data, "columns") else data.to_dict()
    if isinstance(data, Mapping):
        return table_of_entries(problem, _entries(problem, data), holds)
    try:
        array = np.asarray(data)
    except ValueError:  # Rows of different lengths, as when states offer different actions.
        array = np.fromiter(data, object)
    if array.ndim == 0:
        raise InputError("A policy or a table is a name, a path, an array or a dictionary.")
    if array.shape[1:3] == _GYM_BLACKJACK and math.prod(array.shape[:3]) != problem.choices.states:
        keys = np.ndindex(array.shape[:3])
        return table_of_entries(problem, [Entry(key, array[key]) for key in keys], holds)
    array = _by_state(problem, array)
    if array.dtype.kind not in "biuf":
        entries = [*map(Entry, problem.state_names, array.tolist())]
        return table_of_entries(problem, entries, holds)
    if array.ndim == 2:
        return _by_action(problem, array.astype(np.float64), holds)
    if holds == "policy" or (holds is None and _are_actions(problem, array)):
        return _of_actions(problem, array.astype(np.float64))
    return _of_values(problem, array.astype(np.float64), holds)


def _by_state(problem: Problem, array: np.ndarray) -> np.ndarray:
    """Returns the array as (S,) or (S, A). It may be laid out by cell, or by bin."""
    states, actions = problem.choices.states, len(problem.action_names)
    if array.shape in ((states,), (states, actions)):
        return array
    cells = cells_of(problem)
    for rest in ((), (actions,)):
        if cells is not None and array.shape in ((*cells.shape, *rest), (cells.size, *rest)):
            order = np.argsort(cells, axis=None)[-states:]
            return array.reshape(cells.size, *rest)[order]
    if array.shape == (actions, states):
        return array.T
    if array.size == states and (cells is None or max(array.shape) == states):
        return array.reshape(states)
    if array.size == states * actions and array.shape[-1] == actions and cells is None:
        return array.reshape(states, actions)
    raise InputError(
        f"A policy needs one action number for each of {states:,} states, and a Q-table the shape "
        f"{(states, actions)}. This has the shape {array.shape}."
    )


def _are_actions(problem: Problem, array: np.ndarray) -> bool:
    """Integers from 0 are actions. So are whole floats, if each could be an action's number."""
    given = array[problem.choices.nonterminal()]
    given = given[~np.isnan(given)]
    if not ((given >= 0) & (given == np.round(given))).all():
        return False
    return array.dtype.kind != "f" or bool((given < len(problem.action_names)).all())


def _of_actions(problem: Problem, actions: Floats) -> GivenTable:
    choices = problem.choices
    taken = choices.action == actions[choices.state_of_pair()]
    wrong = choices.nonterminal() & ~np.isnan(actions) & (first_of(choices, taken) == NONE)
    if wrong.any():
        state = int(wrong.argmax())
        name = problem.state_names[state]
        raise InputError(f"State {name} does not offer the action {actions[state]:g}.")
    return GivenTable("policy", np.where(taken, 1.0, 0.0))


def _of_values(problem: Problem, values: Floats, holds: Holds | None) -> GivenTable:
    if holds == "q":
        raise InputError("A Q-table needs a number for each action of a state, and this has one.")
    return GivenTable("values", np.zeros(problem.choices.pairs), values)


def _by_action(problem: Problem, table: Floats, holds: Holds | None) -> GivenTable:
    """Rows that all sum to 1 are probabilities. Any others are action values."""
    if holds == "values":
        raise InputError("A value table has one number for each state, and this has several.")
    choices, state_of_pair = problem.choices, problem.choices.state_of_pair()
    by_pair = table[state_of_pair, choices.action]
    given = first_of(choices, ~np.isnan(by_pair)) != NONE
    weights = np.nan_to_num(by_pair, posinf=2, neginf=-1)
    sums = np.bincount(state_of_pair, weights, choices.states)
    negative = first_of(choices, weights < 0) != NONE
    unfit = given & (negative | (np.abs(sums - 1) > _SUM_TOLERANCE))
    if holds == "policy" and unfit.any():
        name = problem.state_names[int(unfit.argmax())]
        raise InputError(f"In state {name}, the probabilities of the actions must sum to 1.")
    if holds != "q" and not unfit.any():
        return GivenTable("policy", weights / np.where(given, sums, 1)[state_of_pair])
    probs = one_hot(choices, np.where(given, greedy(choices, by_pair), NONE))
    return GivenTable("q", probs, q=np.where(by_pair == -np.inf, np.nan, by_pair))


def _entries(problem: Problem, data: Mapping[Any, Any]) -> list[Entry]:
    """A dictionary is by state, or else by (state, action)."""
    by_state = [Entry(state, content) for state, content in data.items()]
    paired = [(key, q) for key, q in data.items() if isinstance(key, tuple) and len(key) > 1]
    if len(paired) < len(data) or any(
        np.ndim(q) or isinstance(q, str | Mapping) for _, q in paired
    ):
        return by_state
    find = StateFinder(problem, ())
    repeats = len({key[:-1] for key in data}) < len(data)
    try:
        found = sum(len(find(key)) for key in data)
        # On a map, (state, action) looks like (row, column) until there are too many of them.
        if found or not repeats:
            return by_state
    except InputError:
        pass
    return [Entry(key[0] if len(key) == 2 else key[:-1], {key[-1]: q}) for key, q in paired]


def table_of_entries(
    problem: Problem, entries: Sequence[Entry], holds: Holds | None = None
) -> GivenTable:
    find = StateFinder(problem, (entry.state for entry in entries))
    actions, nonterminal = ActionFinder(problem), problem.choices.nonterminal()
    placed: list[tuple[int, Entry]] = []
    entry = Entry("", "")
    try:
        for entry in entries:
            placed += [(state, entry) for state in find(entry.state)]
        acting = [entry.content for state, entry in placed if nonterminal[state]]
        wide = any(isinstance(content, Mapping | list | tuple | np.ndarray) for content in acting)
        if holds is None and not wide:
            holds = "policy" if _name_actions(acting, actions) else "values"
        shape = (problem.choices.states, len(problem.action_names) if wide else 1)
        table = np.full(shape, np.nan)
        for state, entry in placed:
            if wide and nonterminal[state]:
                _fill_row(problem, table[state], state, entry.content, actions)
            elif not wide and holds != "policy":
                _fill(problem, table[state], state, 0, amount(entry.content))
            elif nonterminal[state] and not _is_blank(entry.content):
                action = actions(entry.content)
                check_offered(problem, state, action)
                _fill(problem, table[state], state, 0, action, "action")
    except InputError as error:
        raise EntryError(str(error), entry.line) from None
    if np.isnan(table).all():
        raise InputError("no row gives an action")
    if wide:
        return _by_action(problem, table, holds)
    if holds == "policy":
        return _of_actions(problem, table[:, 0])
    return _of_values(problem, table[:, 0], holds)


def _name_actions(contents: Sequence[object], actions: ActionFinder) -> bool:
    """Whether these are meant as actions, if perhaps mistyped, and not as values."""
    others = [str(c) for c in contents if not _is_blank(c) and actions.get(c) is None]
    numbers = [text for text in others if is_amount(text)]
    if len(others) > 2 * len(numbers):
        return True
    return all(text.strip().isdecimal() for text in numbers)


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


def check_offered(problem: Problem, state: int, action: int) -> None:
    pairs = problem.choices.pairs_of(state)
    offered = problem.choices.action[pairs.start : pairs.stop]
    if action not in offered:
        raise InputError(
            f"State {problem.state_names[state]} does not offer the action "
            f"{problem.action_names[action]}. It offers {listed(problem.action_names, offered)}."
        )


def _is_blank(content: object) -> bool:
    return str(content).strip().lower() in ("", "none", "nan")


def amount(cell: object, decimal_mark: str = ".") -> float:
    """Reads a value or a probability. An empty cell is NaN."""
    if isinstance(cell, int | float | np.number | np.bool_):
        return float(cell)
    text = str(cell).strip().lower()
    return _NOT_FINITE[text] if text in _NOT_FINITE else number(text, "value", decimal_mark)


def is_amount(cell: object) -> bool:
    try:
        amount(cell)
    except InputError:
        return whole_number(cell) is not None
    return True
