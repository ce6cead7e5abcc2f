"""Copies of some of a model's pairs, which modified policy iteration then reads in order."""

import numpy as np

from engine.arrays import Floats
from engine.compiled import kernel
from engine.dp.bellman import Bellman, pair_value

MAX_ITERATIONS = 150
"""After so many iterations, exact policy iteration is quicker."""


def allocate(states: int, pairs: int, outcomes: int, gamma: float) -> Bellman:
    """Allocates an operator to copy pairs into. Pages that are never written take no memory."""
    return Bellman(
        np.zeros(states + 1, np.int32),
        np.zeros(pairs + 1, np.int32),
        np.empty(pairs),
        np.empty(outcomes),
        np.empty(outcomes, np.int32),
        gamma,
    )


def evaluations(iteration: int, actions: float) -> int:
    """Returns the sweeps to evaluate for.

    More pay where many iterations are needed, or where each compares many actions in a state.
    """
    return max(8 + iteration // 4, int(actions) // 4)


@kernel
def best_pair(bellman: Bellman, state: int, values: Floats) -> tuple[float, int]:
    """Returns max Q(s, ·) and its pair. Unlike `backup`, it keeps no other action's value."""
    best, chosen = -np.inf, bellman.first_pair[state] + 0
    for pair in range(bellman.first_pair[state], bellman.first_pair[state + 1]):
        value = pair_value(bellman, pair, values)
        chosen = pair if value > best else chosen
        best = value if value > best else best
    return best, chosen


@kernel
def append_pair(into: Bellman, place: int, bellman: Bellman, pair: int) -> None:
    filled = into.first_outcome[place] + 0
    for outcome in range(bellman.first_outcome[pair], bellman.first_outcome[pair + 1]):
        into.probability[filled] = bellman.probability[outcome]
        into.next_state[filled] = bellman.next_state[outcome]
        filled += 1
    into.reward[place], into.first_outcome[place + 1] = bellman.reward[pair], filled
