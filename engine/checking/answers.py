"""What a planner ends with: its values and its policy, in whatever form they come."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.checking.backups import World
from engine.checking.causes import CAUSES
from engine.checking.recording import Recording
from engine.checking.report import Report, WrongUpdate
from engine.checking.tables import as_array


class Answer(NamedTuple):
    values: Floats | None
    policy: Floats | None
    """The probability of each action in each state."""


def probabilities(table: Floats, actions: int) -> Floats | None:
    """Returns a table of actions or of probabilities as the latter, or None if it is neither."""
    if table.ndim == 1:
        # Some mark a terminal state with −1.
        chosen = np.nan_to_num(table, nan=-1)
        if not np.isin(chosen, range(-1, actions)).all():
            return None
        one_hot: Floats = np.eye(actions)[chosen.astype(int)]
        return one_hot
    sums = table.sum(axis=1)
    adds_up = np.isclose(sums, 1).any() and (np.isclose(sums, 1) | (sums == 0)).all()
    return table if table.shape[1] == actions and adds_up and (table >= 0).all() else None


def answers_of(result: Any, world: World) -> Answer:
    """Finds the values and the policy among what a function returned."""
    actions = int(world.model.choices.action.max()) + 1
    whole = as_array(result, world.states) is not None
    parts = [result]
    if not whole and isinstance(result, tuple | list | dict):
        parts = list(result.values() if isinstance(result, dict) else result)
    values = policy = from_q = None
    for part in parts:
        # A list of the changes in each sweep may happen to have one for every state.
        if (table := as_array(part, world.states)) is None:
            continue
        if (found := probabilities(table, actions)) is not None and table.any():
            policy = found if policy is None else policy
        elif table.ndim == 1:
            values = table if values is None or not values.any() else values
        elif table.shape[1] == actions:
            from_q = table.max(axis=1)
    return Answer(from_q if values is None else values, policy)


def residual(world: World, values: Floats, gamma: float, policy: Floats | None) -> float:
    """Returns the most that one more backup would change a value."""
    q = world.all_action_values(values, gamma)
    backed_up = (
        q.max(axis=1) if policy is None else (policy * np.nan_to_num(q, neginf=0)).sum(axis=1)
    )
    return float(np.abs(backed_up - values)[world.judged].max())


def policy_report(
    recording: Recording,
    answer: Answer | None,
    world: World,
    values: Floats,
    gammas: Sequence[float],
    allowance: float,
) -> Report | None:
    """Reports a policy that does not follow from right values. A script may have several."""
    actions = int(world.model.choices.action.max()) + 1
    if answer:
        policies = [answer.policy]
    else:
        found = (as_array(table, world.states) for table in recording.policies.values())
        policies = [probabilities(t, actions) for t in found if t is not None and t.any()]
    worst = None
    for gamma in reversed(gammas):
        q = np.nan_to_num(world.all_action_values(values, gamma), neginf=-1e300)
        for policy in (each for each in policies if each is not None):
            chosen = policy.argmax(axis=1)
            loss = np.where(world.judged, q.max(axis=1) - q[np.arange(len(q)), chosen], 0)
            if loss.max() <= 2 * allowance:
                return None
            worst = int(loss.argmax()), chosen, q
    if worst is None:
        return None
    state, chosen, q = worst
    update = WrongUpdate(
        state=state,
        action=int(chosen[state]),
        old=float(values[state]),
        yours=float(q[state, chosen[state]]),
        right=float(q[state].max()),
        your_sum=f"the value of action {chosen[state]}",
        right_sum=f"the value of action {q[state].argmax()}",
    )
    cause, site = "policy-not-greedy", next(reversed(recording.policies), None)
    return Report("wrong", CAUSES[cause], None, cause, site, update)
