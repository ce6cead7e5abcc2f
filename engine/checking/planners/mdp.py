"""A table of transitions P, as the engine's model and as the user's code reads it."""

from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.dp.bellman import pair_value
from engine.problem import Names
from engine.problems.gym.model import table_model


class Outcome(NamedTuple):
    probability: float
    next_state: int
    reward: float
    terminated: bool


def _items(table: Any) -> Any:
    return table.items() if isinstance(table, dict) else enumerate(table)


class UsersMdp:
    def __init__(self, P: Any) -> None:
        self.P, self.states = P, len(P)
        rows = [
            (s, a, *each) for s, row in _items(P) for a, listed in _items(row) for each in listed
        ]
        outcomes = np.array(rows, np.float64).T
        source, action, _, next_state, _, terminated = outcomes.astype(int)
        self.actions = int(action.max()) + 1
        self.model = table_model(outcomes, Names(self.states), Names(self.actions))
        states = np.arange(self.states)
        # Right code may keep anything in a state where episodes end, or that cannot be entered.
        self.judged = (
            np.isin(states, source)
            & np.isin(states, next_state[next_state != source])
            & ~np.isin(states, next_state[terminated > 0])
        )

    def outcomes(self, state: int) -> list[list[Outcome]]:
        actions = self.model.choices.action[self.model.choices.pairs_of(state)].tolist()
        return [[Outcome(*each) for each in self.P[state][action]] for action in actions]

    def action_values(self, state: int, values: Floats, gamma: float) -> list[float]:
        pairs = self.model.choices.pairs_of(state)
        return [float(pair_value(self.model, pair, values, gamma)) for pair in pairs]

    def size(self, values: Floats) -> float:
        return float(np.abs(values[self.judged]).max())


def mdp_of(P: Any) -> UsersMdp | None:
    """Returns None if the table is not of the usual form throughout, or has nothing to judge."""
    try:
        mdp = UsersMdp(P)
    except (TypeError, ValueError):
        return None
    return mdp if mdp.judged.any() else None
