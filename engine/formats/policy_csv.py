"""A policy file: CSV with the columns `state` and `action`, and perhaps `value`."""

from bisect import bisect_left
from functools import cache
from typing import NamedTuple

import numpy as np

from engine.arrays import NONE, Floats, Ints
from engine.dp.bellman import one_hot
from engine.dp.reachability import reachable_states
from engine.errors import InputError
from engine.files import Source
from engine.formats.csv_export import unescaped
from engine.formats.csv_reading import CsvColumns, find_header, read_rows
from engine.formats.names import NameIndex, listed
from engine.formats.text import fault
from engine.problem import Problem
from engine.typed_text import number

_COLUMNS = CsvColumns(("state", "action"), ("value",), {"idstate": "state", "idaction": "action"})
_NOT_FINITE = {"": np.nan, "nan": np.nan, "inf": np.inf, "-inf": -np.inf}


class PolicyFile(NamedTuple):
    policy: Ints
    """The pair chosen in each state. NONE in terminal states, and in those that have no row."""
    values: Floats
    """The value that the file gives for each state, or NaN."""


def read_policy(source: Source, problem: Problem) -> Ints:
    return read_policy_file(source, problem).policy


def read_policy_file(source: Source, problem: Problem) -> PolicyFile:
    """Reads a policy. If there is a model, every state that the policy reaches needs a row."""
    find_state = NameIndex("state", problem.state_names)
    find_action = cache(NameIndex("action", [*problem.action_names, *problem.action_ids]))
    actions = len(problem.action_names)
    nonterminal = problem.choices.nonterminal()
    policy = np.full(problem.choices.states, NONE, np.int32)
    values = np.full(problem.choices.states, np.nan)
    header = find_header(source, _COLUMNS)
    semicolons = header is not None and header.delimiter == ";"
    for line, (state_cell, action_cell, value_cell) in read_rows(source, _COLUMNS):
        try:
            # People write a row for every cell of a grid, walls and cliffs too.
            if problem.layout.names_empty_cell(state_cell):
                continue
            state = find_state(unescaped(state_cell))
            values[state] = _value(value_cell, semicolons)
            if nonterminal[state] and action_cell.strip():
                pair = _pair(problem, state, find_action(unescaped(action_cell)) % actions)
                if policy[state] not in (NONE, pair):
                    name = problem.state_names[state]
                    raise InputError(f"State {name} has another action in an earlier row.")
                policy[state] = pair
        except InputError as error:
            raise fault(source, line, error) from None
    if (policy == NONE).all():
        raise fault(source, None, "no row gives an action")
    if problem.make_model and (policy[nonterminal] == NONE).any():
        taken = one_hot(problem.choices, policy) > 0
        check_complete(source, problem, policy, reachable_states(problem.model, taken))
    return PolicyFile(policy, values)


def _value(cell: str, semicolons: bool) -> float:
    text = unescaped(cell).strip().lower()
    mark = "," if semicolons and "," in text else "."
    return _NOT_FINITE[text] if text in _NOT_FINITE else number(text, "value", mark)


def _pair(problem: Problem, state: int, action: int) -> int:
    pairs, actions = problem.choices.pairs_of(state), problem.choices.action
    pair = bisect_left(actions.data, action, pairs.start, pairs.stop)
    if pair in pairs and actions[pair] == action:
        return pair
    offered = listed(problem.action_names, actions[pairs.start : pairs.stop])
    raise InputError(
        f"State {problem.state_names[state]} does not offer the action "
        f"{problem.action_names[action]}. It offers {offered}."
    )


def check_complete(source: Source, problem: Problem, policy: Ints, states: np.ndarray) -> None:
    """Refuses a policy that gives no action in a state that it reaches."""
    if len(missing := states[policy[states] == NONE]):
        names = listed(problem.state_names, missing)
        raise fault(source, None, f"no row gives an action for {names}, which can be reached")
