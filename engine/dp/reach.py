"""Where the episodes of a model can go."""

import numpy as np

from engine.arrays import Flags, Ints
from engine.compiled.stopwatch import off_the_clock
from engine.model import Model


def reached(model: Model, taken: Flags | None = None) -> Ints:
    """The states in which an episode may have to act, nearest to the start first.

    `taken` says which pairs are used; by default all are.
    """
    with off_the_clock():
        from scipy.sparse import coo_array, csgraph

    states, starts = model.choices.states, np.flatnonzero(model.start)
    pairs = model.outcome_pairs()
    going = ~model.terminated if taken is None else ~model.terminated & taken[pairs]
    # One more node, which leads to every start, lets a single search cover them all.
    tails = np.append(model.choices.state_of_pair()[pairs[going]], np.full(len(starts), states))
    heads: np.ndarray = np.append(model.next_state[going], starts)
    edges = (np.ones(len(tails)), (tails, heads))
    graph = coo_array(edges, shape=(states + 1, states + 1)).tocsr()
    return csgraph.breadth_first_order(graph, states, return_predecessors=False)[1:]
