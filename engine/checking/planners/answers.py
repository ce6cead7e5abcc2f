"""What a planner ends with: its values and its policy, in whatever form they come."""

from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.checking.planners.mdp import UsersMdp
from engine.checking.recording.tables import as_array


class Answer(NamedTuple):
    values: Floats | None = None
    policy: Floats | None = None
    """The probability of each action in each state."""


def as_policy(table: Any, mdp: UsersMdp) -> Floats | None:
    """Returns a table of actions or of probabilities as the latter, or None if it is neither."""
    if (array := as_array(table, mdp.states)) is None:
        return None
    if array.ndim == 1:
        # Some mark a terminal state with −1.
        chosen = np.nan_to_num(array, nan=-1)
        if not np.isin(chosen, range(-1, mdp.actions)).all():
            return None
        one_hot: Floats = np.eye(mdp.actions)[chosen.astype(int)]
        return one_hot
    sums = array.sum(axis=1)
    adds_up = np.isclose(sums, 1).any() and (np.isclose(sums, 1) | (sums == 0)).all()
    return array if array.shape[1] == mdp.actions and adds_up and (array >= 0).all() else None


def answer_in(result: Any, mdp: UsersMdp, values_seen: list[Floats]) -> Answer:
    """Finds the values and the policy among what a function returned.

    Values that are small whole numbers look like actions, unless they are among `values_seen`.
    """
    parts = [result]
    if as_array(result, mdp.states) is None and isinstance(result, tuple | list | dict):
        parts = list(result.values() if isinstance(result, dict) else result)
    values, policies = [], []
    for part in parts:
        if (table := as_array(part, mdp.states)) is None:
            continue
        is_seen = any(np.array_equal(table, seen) for seen in values_seen)
        if not is_seen and (policy := as_policy(table, mdp)) is not None:
            policies.append(policy)
        elif table.ndim == 1 or table.shape[1] == mdp.actions:
            values.append(table)
    # A list of the changes in each sweep may happen to have one for every state, but comes later.
    first = min(values, key=np.ndim, default=None)
    by_state = first if first is None or first.ndim == 1 else first.max(axis=1)
    return Answer(by_state, next(iter(policies), None))
