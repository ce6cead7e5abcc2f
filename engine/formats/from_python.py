"""Problems defined from Python, by arrays, by a list of outcomes or by Gymnasium's table."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from engine.algorithm import GAMMA
from engine.errors import InputError
from engine.formats.matrices import by_action, matrix_transitions, standard_order
from engine.formats.names import NameIndex, Spellings, clean
from engine.formats.transitions import PackedOutcomes, Transitions
from engine.model import OutcomeError
from engine.problem import Names, Problem, ProblemKind
from engine.problems.gym.model import items_of, pairs_in, with_terminal_states
from engine.settings import as_text, switch
from engine.typed_text import number, printable, probability


def from_arrays(
    P: Any,
    R: Any,
    *,
    start: object = None,
    terminal: Iterable[object] = (),
    states: Sequence[object] | None = None,
    actions: Sequence[object] | None = None,
    gamma: float = Problem.gamma,
    time_limit: int | None = None,
    name: str = "arrays",
) -> Problem:
    """Builds a problem from transition probabilities `P` and rewards `R`.

    `P` is (A, S, S), (S, A, S), (S, S, A), or a sparse matrix for each action. `R` is (S,), (S, A)
    or like `P`. `states` and `actions` are names, by default 0, 1, 2 and so on. `start` is a state,
    or a mapping from states to weights; by default the first. `terminal` states' rows are ignored.
    """
    probs, rewards = standard_order(by_action(P, "P"), by_action(R, "R"))
    state_count, action_count = probs[0].shape[0], len(probs)
    state_names = _names("states", states, state_count)
    action_names = _names("actions", actions, action_count)
    find = NameIndex("state", state_names)
    starts = _start(start, find)
    weights = np.bincount([*starts], [*starts.values()], state_count)
    ends = [find(str(state)) for state in terminal]
    table = matrix_transitions(probs, rewards, state_names, action_names, weights, ends)
    return _problem(table, name, gamma, time_limit)


def from_outcomes(
    rows: Iterable[Sequence[object]],
    *,
    start: object = None,
    gamma: float = Problem.gamma,
    time_limit: int | None = None,
    name: str = "outcomes",
) -> Problem:
    """Each row is (state, action, next_state, probability, reward), and optionally terminated.

    States and actions are named by `str`. A state with no rows is terminal. `start` is a state,
    or a mapping from states to weights; by default the first.
    """
    outcomes, states, actions = PackedOutcomes(), Spellings("state"), Spellings("action")
    for index, row in enumerate(rows):
        try:
            if not hasattr(row, "__len__") or len(row) not in (5, 6):
                raise InputError("a row is (state, action, next_state, probability, reward)")
            state, action, next_state, p, reward, *ends = row
            numbers = states[str(state)], actions[str(action)], states[str(next_state)]
            amounts = probability(str(p)), number(str(reward), "reward")
            outcomes.add(index, *numbers, *amounts, any(ends))
        except InputError as error:
            raise InputError(f"Row {index}: {error}.") from None
    if not states:
        raise InputError("There are no outcomes.")
    starts = _start(start, NameIndex("state", [*states]))
    try:
        table = outcomes.renumbered(states.numbering(), actions.numbering(), starts)
    except OutcomeError as error:
        raise InputError(f"Row {error.entry}: {error}") from None
    return _problem(table, name, gamma, time_limit)


def from_table(
    P: Any,
    *,
    start: object = None,
    gamma: float = Problem.gamma,
    time_limit: int | None = None,
    name: str = "P",
) -> Problem:
    """Builds a problem from `P[state][action]`, a list of (probability, next state, reward, done).

    `start` is a state, or a mapping from states to weights; by default the first.
    """
    return _problem(table_transitions(P, start), name, gamma, time_limit)


def table_transitions(P: Any, start: object = None) -> Transitions:
    outcomes, states, actions = PackedOutcomes(), Spellings("state"), Spellings("action")
    sources = {_name(state): states[_name(state)] for state, _ in items_of(P, "P")}
    for state, action, listed in pairs_in(P):
        pair = sources[_name(state)], actions[_name(action)]
        try:
            for outcome in listed:
                if not isinstance(outcome, list | tuple) or len(outcome) not in (3, 4):
                    raise InputError("an outcome is (probability, next state, reward, done)")
                p, next_state, reward, *done = outcome
                if (target := states.get(_name(next_state))) is None:
                    if not _is_true(done):
                        raise InputError(f"there is no next state {_name(next_state)}")
                    target = states[_name(next_state)]
                amounts = probability(str(p)), number(str(reward), "reward")
                outcomes.add(0, *pair, target, *amounts, _is_true(done))
        except InputError as error:
            raise InputError(printable(f"State {state}, action {action}: {error}.")) from None
    if not actions:
        raise InputError("There are no outcomes.")
    numbering = states.numbering()
    if start is None:
        starts = {int(numbering.final.argmin()): 1.0}
    else:
        weights = start if isinstance(start, Mapping) else {start: 1}
        starts = _start({_name(s): w for s, w in weights.items()}, NameIndex("state", [*states]))
    table = outcomes.renumbered(numbering, actions.numbering(), starts)
    return table._replace(model=with_terminal_states(table.model))


def _is_true(done: Sequence[object]) -> bool:
    return any(switch(flag) if isinstance(flag, str) else flag for flag in done)


def _name(key: object) -> str:
    """A pair is named alike as a tuple, as a list and as a key in JSON."""
    if isinstance(key, list | tuple):
        return f"({', '.join(map(_name, key))})"
    return str(int(key) if isinstance(key, float) and key.is_integer() else key)


def _names(what: str, given: Sequence[object] | None, count: int) -> Sequence[str]:
    if given is None:
        return Names(count)
    names = [clean(str(name)) for name in given]
    if not (len(names) == len(set(names)) == count and all(names)):
        raise InputError(f"{what} must hold {count:,} different names.")
    return names


def _start(start: object, find: NameIndex) -> dict[int, float]:
    if start is None:
        return {0: 1.0}
    weights = start if isinstance(start, Mapping) and start else {str(start): 1}
    return {find(str(state)): number(str(w), "start's weight") for state, w in weights.items()}


def _problem(table: Transitions, name: str, gamma: float, time_limit: int | None) -> Problem:
    problem = table.problem(GAMMA.read(as_text(gamma)))
    kind = ProblemKind(printable(name), "", lambda _: problem)
    return kind.problem({"time_limit": as_text(time_limit)})
