"""Problems defined from Python, by arrays or by a list of outcomes."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from engine.algorithm import GAMMA
from engine.errors import InputError
from engine.formats.matrices import by_action, check_shapes, matrix_transitions, shape_of
from engine.formats.names import NameIndex, Spellings, clean
from engine.formats.transitions import Outcomes, Transitions
from engine.model import OutcomeError
from engine.problem import Names, Problem, ProblemKind
from engine.settings import as_text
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

    `P` is (A, S, S), or a sparse matrix for each action. `R` is (S,), (S, A) or like `P`. `states`
    and `actions` are names, by default 0, 1, 2 and so on. `start` is a state, or a mapping from
    states to weights; by default the first. The rows of `terminal` states are ignored.
    """
    probs, rewards = by_action(P, "P"), by_action(R, "R")
    state_count, action_count = check_shapes(shape_of(probs), shape_of(rewards))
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
    outcomes, states, actions = Outcomes(), Spellings("state"), Spellings("action")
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
