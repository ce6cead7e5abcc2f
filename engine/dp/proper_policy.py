"""Choosing among tied actions so that episodes end: a *proper* policy (Bertsekas, 2012).

A policy of best actions may still walk along a wall for ever.
"""

import numpy as np

from engine.arrays import NONE, Flags, Ints
from engine.dp.bellman import taken_by
from engine.dp.fast.gauss_seidel import Threshold, solve_in_place
from engine.dp.reachability import plainly_ends
from engine.dp.structure import Structure

_CLOSE_ENOUGH = Threshold(1e-6)
"""How exactly the expected number of steps is worked out."""


def fewest_steps_policy(
    structure: Structure,
    tied: Flags,
    targets: Flags,
    otherwise: Ints,
    within: Threshold = _CLOSE_ENOUGH,
) -> Ints:
    """Returns the tied actions that end the episode, or reach a target, in the fewest steps."""
    model, moves = structure.model, np.zeros(len(targets))
    found, usable = structure.graph.almost_surely_reach(tied, targets)
    usable = usable & np.repeat(~targets, np.diff(model.choices.first_pair))
    order = found.order[~targets[found.order]]
    if np.count_nonzero(usable) == len(order):
        return otherwise
    structure.release_graph()
    counting = structure.bellman._replace(reward=np.where(usable, -1.0, -np.inf), gamma=1.0)
    moves[order] = -len(order)
    _, quickest = solve_in_place(model, counting, order, moves, within)
    policy = otherwise.copy()
    policy[order] = np.where(quickest == NONE, otherwise[order], quickest)
    return policy


def proper_policy(structure: Structure, tied: Flags, free_policy: Ints, wanted: Ints) -> Ints:
    """Returns the wanted policy, with other tied actions where it would never end.

    `free_policy` has a pair for each state in which it is best to stay in a free loop, which is as
    good as ending. The result is NONE where no tied action does either.
    """
    taken = taken_by(structure.model.choices, wanted)
    keeps = tied & taken
    if np.array_equal(keeps, taken) and (
        structure.always_ends or plainly_ends(structure.model, keeps)
    ):
        return wanted.copy()
    graph = structure.graph
    ending = graph.backward_search(keeps, np.zeros(len(wanted), np.bool_), or_end=True).reached
    if np.array_equal(ending, wanted != NONE):
        return wanted.copy()
    sound = graph.backward_search(keeps, free_policy != NONE, or_end=True).reached
    policy = np.where(sound, wanted, graph.backward_search(tied, sound, or_end=True).route)
    # Where ending is as good as staying in a free loop, end.
    idle = (free_policy != NONE) & ~ending
    exits = graph.backward_search(tied, ending, or_end=True).route
    policy[idle] = np.where(exits != NONE, exits, free_policy)[idle]
    return policy
