"""pymdptoolbox's shapes: P is (A, S, S), and R is (S,), (S, A) or (A, S, S)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from engine.errors import InputError
from engine.formats.transitions import Transitions, transitions_of
from engine.model import check_size

_COLUMNS = ("state", "action", "next_state", "probability", "reward")


def by_action(value: Any, name: str) -> Any:
    """Converts P or R to an array of numbers, or to a list with a sparse matrix for each action."""
    from scipy import sparse

    listed = isinstance(value, list | tuple) or getattr(value, "dtype", None) == np.dtype(object)
    try:
        if listed and any(map(sparse.issparse, value)):
            return [sparse.csr_array(matrix, dtype=np.float64) for matrix in value]
        array = np.asarray([*value] if listed else value)
        if array.dtype.kind in "biuf":
            return array
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from None
    raise InputError(f"{name} must be an array of real numbers, not of {array.dtype}.")


def shape_of(array: Any) -> tuple[int, ...]:
    if not isinstance(array, list):
        return tuple(array.shape)
    if len(shapes := {matrix.shape for matrix in array}) > 1:
        raise InputError("The matrices of all actions must have the same shape.")
    return (len(array), *shapes.pop())


def check_shapes(p_shape: tuple[int, ...], r_shape: tuple[int, ...]) -> tuple[int, int]:
    """Checks that the shapes of P and R agree, and returns the numbers of states and actions."""
    if len(p_shape) != 3 or p_shape[1] != p_shape[2] or min(p_shape) < 1:
        raise InputError(f"P must have the shape (actions, states, states), not {p_shape}.")
    actions, states, _ = p_shape
    if r_shape not in ((states,), (states, actions), p_shape):
        fitting = f"{(states,)}, {(states, actions)} or {p_shape}"
        raise InputError(f"R must have the shape {fitting}, not {r_shape}.")
    check_size(states, states * actions)
    return states, actions


def matrix_transitions(
    probs: Any,
    rewards: Any,
    states: Sequence[str],
    actions: Sequence[str],
    start: ArrayLike,
    terminal: Sequence[int] = (),
) -> Transitions:
    """Builds the model from checked arrays. The rows of terminal states are ignored."""
    nonterminal = np.setdiff1d(np.arange(len(states)), terminal)
    if not len(nonterminal):
        raise InputError("Every state is terminal.")
    columns = []
    for action, matrix in enumerate(probs):
        state, next_state = matrix.nonzero()
        # A row of zeros gets one outcome of probability 0, so that the check of sums refuses it.
        kept, empty = np.isin(state, nonterminal), np.setdiff1d(nonterminal, state)
        state, next_state = np.append(state[kept], empty), np.append(next_state[kept], empty)
        reward = _rewards(rewards, action, state, next_state)
        columns.append(
            (state, np.full(len(state), action), next_state, matrix[state, next_state], reward)
        )
    merged = map(np.concatenate, zip(*columns, strict=True))
    return transitions_of(dict(zip(_COLUMNS, merged, strict=True)), states, actions, start)


def _rewards(rewards: Any, action: int, state: np.ndarray, next_state: np.ndarray) -> Any:
    if isinstance(rewards, list) or rewards.ndim == 3:
        return rewards[action][state, next_state]
    return rewards[state, action] if rewards.ndim == 2 else rewards[state]
