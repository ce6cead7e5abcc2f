"""A policy of tied actions may walk along a wall for ever. These choose ties that finish."""

import numpy as np

from engine.arrays import NONE, Flags, Ints
from engine.dp.bellman import one_hot
from engine.dp.fast.gauss_seidel import Threshold, solve_in_place
from engine.dp.reachability import Graph

_CLOSE_ENOUGH = Threshold(1e-6)
"""In moves."""


def fewest_steps_policy(
    graph: Graph, tied: Flags, resting: Flags, otherwise: Ints, within: Threshold = _CLOSE_ENOUGH
) -> Ints:
    """Of the tied actions, those that end the episode or come to rest in the fewest moves."""
    found, usable = graph.almost_surely_reach(tied, resting)
    usable = usable & ~resting[graph.owner]
    order = found.order[~resting[found.order]]
    if np.count_nonzero(usable) == len(order):
        return otherwise
    model, moves = graph.model, np.zeros(len(resting))
    reward = np.repeat(np.where(usable, -1.0, -np.inf), np.diff(model.first_outcome))
    moves[order] = -len(order)
    policy = otherwise.copy()
    _, policy[order] = solve_in_place(model._replace(reward=reward), order, moves, 1.0, within)
    return policy


def proper_policy(graph: Graph, tied: Flags, resting: Ints, wanted: Ints) -> Ints:
    """The wanted policy, changed to other tied actions where it would neither end nor rest.

    `resting` has a pair for each state in which doing nothing is best. NONE where all else fails.
    """
    keeps = tied & (one_hot(graph.model.choices, wanted) > 0)
    ending = graph.backward_search(keeps, np.zeros(len(wanted), np.bool_), or_end=True).reached
    sound = graph.backward_search(keeps, resting != NONE, or_end=True).reached
    policy = np.where(sound, wanted, graph.backward_search(tied, sound, or_end=True).route)
    # Where ending is as good as resting, end.
    idle = (resting != NONE) & ~ending
    exits = graph.backward_search(tied, ending, or_end=True).route
    policy[idle] = np.where(exits != NONE, exits, resting)[idle]
    return policy
