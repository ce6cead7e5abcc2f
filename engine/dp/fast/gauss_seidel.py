"""Modified policy iteration in place, working back from the end of an episode."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.compiled import bind, call, kernel
from engine.dp.bellman import ROUNDING, TINY, pair_value
from engine.dp.fast.packed import (
    MAX_ITERATIONS,
    Packed,
    allocate,
    append_row,
    best_row,
    evaluate,
    evaluation_work,
    evaluations,
)
from engine.dp.fast.packing import drop_behind, pack_ahead
from engine.model import Model

_LAYERS, _NARROWEST = 36, 2000
"""A window spans so many moves away from the end, and at least so many states."""


class Threshold(NamedTuple):
    """A value has settled once a backup changes it by no more than either of these."""

    absolute: float
    relative: float = 1 / TINY


@kernel
def _moves(threshold: Threshold, old: float, new: float) -> bool:
    enough = min(threshold.absolute, threshold.relative * abs(new))
    return abs(new - old) > max(enough, ROUNDING * abs(new), TINY)


def solve_in_place(
    model: Model, order: Ints, values: Floats, gamma: float, threshold: Threshold
) -> tuple[int, Ints]:
    """Solves for `values` at the states of `order`, in place. It is quickest from a lower bound.

    States depend mostly on those before them in `order`, so a window slides along it and leaves
    settled states behind. Returns the iterations for each state, and the pair that each takes.
    """
    states, rank = len(order), np.full(len(values), len(order), np.int32)
    rank[order] = np.arange(states, dtype=np.int32)
    rank[rank == states] = np.arange(states, len(rank), dtype=np.int32)
    packed = allocate(states, model.choices.pairs, len(model.next_state), gamma)
    ranked, chosen = np.empty_like(values), np.zeros(states, np.int32)
    ranked[rank] = values
    policy = allocate(0, states, len(packed.weight), gamma)
    pack = bind(pack_ahead, model, order, rank, packed, work=2 * model.outcomes)
    improve = bind(_improve, packed, ranked, chosen, policy, threshold, work=model.outcomes)
    follow = bind(evaluate, policy, ranked, ranked, work=evaluation_work(model))
    backups, layers, reach = 0, _LAYERS, 0
    while True:
        first = stop = 0
        moved, packed.first_row[0], packed.first_entry[0] = False, 0, 0
        while backups < MAX_ITERATIONS * states:
            drop_behind(packed, first, stop)
            width = max(_NARROWEST, layers * reach)
            ahead = min(first + width, states)
            reach, stop = max(reach, pack(stop, ahead)), ahead
            backups += stop - first
            moving = improve(first, stop)
            moved = moved or moving < stop
            if moving == states:
                break
            # A state has not settled while those near it move, or depend on states not yet packed.
            front = stop - width // 2 if stop < states else stop
            first = max(first, min(moving - 3 * reach, front))
            if moving < stop:
                follow(first, stop, evaluations(backups // states))
        values[:], layers = ranked[rank], 2 * layers
        if not moved or call(
            _is_settled, model, rank, states, values, gamma, threshold, work=model.outcomes
        ):
            return backups // states, model.choices.first_pair[order] + chosen


@kernel
def _is_settled(
    model: Model, rank: Ints, states: int, values: Floats, gamma: float, threshold: Threshold
) -> bool:
    for state in range(len(values)):
        if rank[state] < states:
            best = -np.inf
            for pair in range(model.choices.first_pair[state], model.choices.first_pair[state + 1]):
                value = pair_value(model, pair, values, gamma)
                best = value if value > best else best
            if _moves(threshold, values[state], best):
                return False
    return True


@kernel
def _improve(
    packed: Packed,
    values: Floats,
    chosen: Ints,
    policy: Packed,
    threshold: Threshold,
    first: int,
    stop: int,
) -> int:
    """Back up some states. Returns the first that has not settled, or `stop` if all have."""
    moving, policy.first_entry[first] = stop, 0
    for state in range(first, stop):
        best, row = best_row(packed, state, values)
        if state < moving and _moves(threshold, values[state], best):
            moving = state
        values[state], chosen[state] = best, row - packed.first_row[state]
        append_row(policy, state, packed, row)
    return moving
