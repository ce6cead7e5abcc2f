"""Arrays of probabilities P and rewards R, with their axes in any usual order."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from engine.errors import InputError
from engine.formats.transitions import Transitions, transitions_of
from engine.model import SUM_TOLERANCE, check_size

_COLUMNS = ("state", "action", "next_state", "probability", "reward")
_ORDERS = ((0, 1, 2), (1, 0, 2), (2, 0, 1))
"""The axes of action, state and next state in (A, S, S), (S, A, S) and (S, S, A)."""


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


def standard_order(probs: Any, rewards: Any) -> tuple[Any, Any]:
    """Checks the shapes, and returns P as (A, S, S), and R as (S,), (S, A) or (A, S, S)."""
    p_shape, r_shape = shape_of(probs), shape_of(rewards)
    order = _axes(probs)
    actions, states, _ = (p_shape[axis] for axis in order)
    check_size(states, states * actions)
    if order != _ORDERS[0]:
        probs = probs.transpose(order)
    if r_shape == p_shape:
        return probs, rewards if order == _ORDERS[0] else rewards.transpose(order)
    if r_shape in ((states,), (states, actions)):
        return probs, rewards
    if r_shape == (actions, states):
        return probs, rewards.T
    fitting = f"{(states,)}, {(states, actions)} or {p_shape}"
    raise InputError(f"R must have the shape {fitting}, not {r_shape}.")


def _axes(probs: Any) -> tuple[int, int, int]:
    """Returns the axes of action, state and next state. A cube's first axis is the action."""
    shape = shape_of(probs)
    orders = _ORDERS[:1] if isinstance(probs, list) else _ORDERS
    if len(shape) == 3 and min(shape) > 0:
        for order in orders:
            if shape[order[1]] == shape[order[2]] and (len(set(shape)) > 1 or _sums(probs, order)):
                return order
        if len(set(shape)) == 1:
            return orders[0]
    raise InputError(
        f"P must have the shape (A, S, S), (S, A, S) or (S, S, A) for S states and A actions, "
        f"not {shape}."
    )


def _sums(probs: Any, order: tuple[int, int, int]) -> bool:
    """Whether the probabilities sum to 1, or to 0, over what this order takes for next states."""
    if isinstance(probs, list):
        return True
    sums = probs.sum(axis=order[2])
    return bool(((np.abs(sums - 1) <= SUM_TOLERANCE) | (sums == 0)).all())


def matrix_transitions(
    probs: Any,
    rewards: Any,
    states: Sequence[str],
    actions: Sequence[str],
    start: ArrayLike,
    terminal: Sequence[int] = (),
) -> Transitions:
    """Builds the model from arrays in the standard order. The rows of terminal states are ignored.

    An action is not offered where its row is all zeros, or where its reward is −∞.
    """
    nonterminal = np.setdiff1d(np.arange(len(states)), terminal)
    if not len(nonterminal):
        raise InputError("Every state is terminal.")
    columns = []
    for action, matrix in enumerate(probs):
        state, next_state = matrix.nonzero()
        if not len(state):
            continue
        reward = _rewards(rewards, action, state, next_state)
        kept = np.isin(state, np.setdiff1d(nonterminal, state[reward == -np.inf]))
        whole = (state, np.full(len(state), action), next_state, matrix[state, next_state], reward)
        columns.append([column[kept] for column in whole])
    if not columns:
        raise InputError("The problem has no transitions.")
    merged = map(np.concatenate, zip(*columns, strict=True))
    return transitions_of(dict(zip(_COLUMNS, merged, strict=True)), states, actions, start)


def _rewards(rewards: Any, action: int, state: np.ndarray, next_state: np.ndarray) -> Any:
    if isinstance(rewards, list) or rewards.ndim == 3:
        return rewards[action][state, next_state]
    return rewards[state, action] if rewards.ndim == 2 else rewards[state]
