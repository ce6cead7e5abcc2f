"""A policy that is given as a Python function of the state."""

import re
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np

from engine.errors import InputError
from engine.formats.entries import StateEntry, is_wide, table_of_entries
from engine.formats.given_table import GivenTable
from engine.formats.keys import numbers_in, whole_number
from engine.problem import Problem
from engine.problems.blackjack import STATES, card_name

PolicyFunction: TypeAlias = Callable[[Any], object]

_CALLS = 2000
"""About how many calls are shared among the states, to notice an action that is drawn."""
_OBSERVATIONS = {
    f"{hand.name} v {card_name(card)}": (hand.total, card, hand.soft) for hand, card in STATES
}


def state_named(name: str) -> object:
    """Returns a state as code would write it: a number, a tuple of numbers, or else its name.

    A grid's cell is (row, column), and a blackjack hand is Gymnasium's observation.
    """
    if (number := whole_number(name)) is not None:
        return number
    return _OBSERVATIONS.get(name) or numbers_in(re.sub(r"^r(\d+)c", r"\1,", name)) or name


def table_of_function(problem: Problem, policy: PolicyFunction) -> GivenTable:
    """Calls the function in each state with a choice. It gives an action, or probabilities."""
    choices, entries = problem.choices, []
    calls = max(2, _CALLS // choices.states)
    for state, name in enumerate(problem.state_names):
        if len(choices.pairs_of(state)) < 2:
            continue
        given, *again = (_plain(policy(state_named(name))) for _ in range(calls))
        if given is None:
            raise InputError(f"The policy gives no action in state {name}.")
        if any(other != given for other in again):
            raise InputError(
                f"The policy gives different actions in state {name}. "
                "Let it return their probabilities, as a list or a dictionary."
            )
        entries.append(StateEntry(name, given))
    if is_wide(entry.content for entry in entries):
        entries = [entry._replace(content=_mixed(entry.content)) for entry in entries]
    probs = np.zeros(choices.pairs)
    if entries:
        probs = table_of_entries(problem, entries, "policy").probs
    probs[choices.first_pair[:-1][np.diff(choices.first_pair) == 1]] = 1
    return GivenTable("policy", probs)


def _plain(given: object) -> object:
    if isinstance(given, np.ndarray | np.generic):
        given = given.tolist()
    return int(given) if isinstance(given, bool) else given


def _mixed(given: object) -> object:
    """Returns one action as its probability, for a policy that mixes actions elsewhere."""
    return given if isinstance(given, Mapping | list | tuple) else {given: 1}
