"""Modified policy iteration in place, working back from the end of an episode."""

import numpy as np

from engine.arrays import Floats, Ints
from engine.compiled import bind, call, kernel
from engine.model import Model
from engine.planners.packed import (
    MOST_ITERATIONS,
    Packed,
    adopt,
    best_row,
    evaluate,
    evaluations,
    room,
)
from engine.planners.sweep import ROUNDING

_LAYERS, _NARROWEST = 28, 2000
"""A window spans so many moves away from the end, and at least so many states."""


def solve_in_place(
    model: Model, order: Ints, values: Floats, gamma: float, theta: float
) -> tuple[int, Ints]:
    """Improve `values` at the states of `order`, each drawing on the newest. Best from below.

    States depend mostly on those before them in `order`, so a window slides along it and leaves
    settled states behind. Gives the iterations for each state, and the pair that each takes.
    """
    states, rank = len(order), np.full(len(values), len(order), np.int32)
    rank[order] = np.arange(states, dtype=np.int32)
    rank[rank == states] = np.arange(states, len(rank), dtype=np.int32)
    packed = room(states, model.choices.pairs, len(model.next_state), gamma)
    width = max(_NARROWEST, _LAYERS * call(_pack, model, order, rank, packed))
    ranked, chosen = np.empty_like(values), np.zeros(states, np.int32)
    ranked[rank] = values
    policy = room(0, states, len(packed.weight), gamma)
    # A state left behind is still nudged by those ahead, so it must settle well within θ.
    improve = bind(_improve, packed, ranked, chosen, policy, theta / 30)
    follow = bind(evaluate, policy, ranked, ranked)
    backups, largest = 0, np.inf
    while largest > theta and backups < MOST_ITERATIONS * states:
        first, largest = 0, 0.0
        while first < states and backups < MOST_ITERATIONS * states:
            stop = min(first + width, states)
            backups += stop - first
            first, change = improve(first, stop)
            follow(first, stop, evaluations(backups // states))
            largest = max(largest, change)
        width *= 2
    values[:] = ranked[rank]
    return backups // states, model.choices.first_pair[order] + chosen


@kernel
def _pack(model: Model, order: Ints, rank: Ints, packed: Packed) -> int:
    """Put states in order and solve their self-loops. Gives the furthest that one looks ahead."""
    row = entry = reach = 0
    for place, state in enumerate(order):
        for pair in range(model.choices.first_pair[state], model.choices.first_pair[state + 1]):
            first, reward, stays, leaves = entry, 0.0, 0.0, 0.0
            for outcome in range(model.first_outcome[pair], model.first_outcome[pair + 1]):
                chance, following = model.probability[outcome], model.next_state[outcome]
                reward += chance * model.reward[outcome]
                if following == state and not model.terminated[outcome]:
                    stays += chance
                    continue
                leaves += chance
                if not model.terminated[outcome]:
                    packed.weight[entry], packed.successor[entry] = chance, rank[following]
                    reach = max(reach, rank[following] - place)
                    entry += 1
            if stays:  # V = r + γ · stays · V + rest, solved for V.
                repeats = 1 / max(leaves + (1 - packed.gamma) * stays, 1e-200)
                reward *= repeats
                for earlier in range(first, entry):
                    packed.weight[earlier] *= repeats
            packed.reward[row] = reward
            row += 1
            packed.first_entry[row] = entry
        packed.first_row[place + 1] = row
    return reach


@kernel
def _improve(
    packed: Packed,
    values: Floats,
    chosen: Ints,
    policy: Packed,
    theta: float,
    first: int,
    stop: int,
) -> tuple[int, float]:
    """Back up some states. Gives the first that moved by more than θ, and the most that one did."""
    moving, largest, policy.first_entry[first] = stop, 0.0, 0
    for state in range(first, stop):
        best, row = best_row(packed, state, values)
        change = abs(best - values[state])
        if change > max(theta, ROUNDING * abs(best)):
            moving, largest = min(moving, state), max(largest, change)
        values[state], chosen[state] = best, row - packed.first_row[state]
        adopt(policy, state, packed, row)
    return moving, largest
