"""Modified policy iteration in place, working back from the end of an episode."""

from typing import NamedTuple

import numpy as np

from engine.arrays import NONE, Floats, Ints
from engine.compiled import bind, call, kernel
from engine.dp.bellman import ROUNDING, TINY, Bellman, pair_value
from engine.dp.fast.packed import MAX_ITERATIONS, allocate, append_pair, best_pair, evaluations
from engine.dp.fast.packing import Window, drop_behind, pack_ahead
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
    model: Model,
    bellman: Bellman,
    order: Ints,
    values: Floats,
    threshold: Threshold,
    max_iterations: int = MAX_ITERATIONS,
) -> tuple[int, Ints]:
    """Solves for `values` at the states of `order`, in place. It is quickest from a lower bound.

    The rewards and γ are the operator's, and a pair whose reward is −∞ is left out.

    States depend mostly on those before them in `order`, so a window slides along it and leaves
    settled states behind. Returns the iterations for each state, and the pair that each takes.
    """
    states, rank = len(order), np.full(len(values), len(order), np.int32)
    rank[order] = np.arange(states, dtype=np.int32)
    rank[rank == states] = np.arange(states, len(rank), dtype=np.int32)
    pairs, outcomes = model.choices.pairs, model.outcomes
    rows = allocate(states, pairs, outcomes, bellman.gamma)
    window = Window(rows, np.empty(pairs, np.int32))
    ranked, chosen = np.empty_like(values), np.full(states, NONE, np.int32)
    ranked[rank] = values
    policy = allocate(0, states, outcomes, bellman.gamma)
    pack = bind(pack_ahead, model, bellman.reward, order, rank, window, work=2 * outcomes)
    improve = bind(_improve, window, ranked, chosen, policy, threshold, work=outcomes)
    follow = bind(
        _evaluate,
        policy,
        ranked,
        work=lambda sweeps, first, stop: sweeps * (stop - first) * outcomes / pairs,
    )
    backups, layers, reach = 0, _LAYERS, 0
    while True:
        first = stop = 0
        moved, rows.first_pair[0], rows.first_outcome[0] = False, 0, 0
        while backups < max_iterations * states:
            drop_behind(window, first, stop)
            width = max(_NARROWEST, layers * reach)
            ahead = min(first + width, states)
            reach, stop = max(reach, pack(stop, ahead)), ahead
            backups += stop - first
            moving = improve(first, stop)
            moved = moving < stop or (moved and first > 0)
            if moving == states:
                break
            # A state has not settled while those near it move, or depend on states not yet packed.
            front = stop - width // 2 if stop < states else stop
            first = max(first, min(moving - 3 * reach, front))
            if moving < stop:
                actions = (rows.first_pair[stop] - rows.first_pair[first]) / (stop - first)
                follow(evaluations(backups // states, actions), first, stop)
        np.take(ranked, rank, out=values, mode="clip")
        layers *= 2
        if not moved or call(_is_settled, bellman, rank, states, values, threshold, work=outcomes):
            return backups // states, chosen


@kernel
def _is_settled(
    bellman: Bellman, rank: Ints, states: int, values: Floats, threshold: Threshold
) -> bool:
    for state in range(len(values)):
        if rank[state] < states:
            best, _ = best_pair(bellman, state, values)
            if _moves(threshold, values[state], best):
                return False
    return True


@kernel
def _improve(
    window: Window,
    values: Floats,
    chosen: Ints,
    policy: Bellman,
    threshold: Threshold,
    first: int,
    stop: int,
) -> int:
    """Backs up some states. Returns the first that has not settled, or `stop` if all have."""
    moving, policy.first_outcome[first] = stop, 0
    for state in range(first, stop):
        best, row = best_pair(window.rows, state, values)
        if state < moving and _moves(threshold, values[state], best):
            moving = state
        values[state], chosen[state] = best, window.pair[row]
        append_pair(policy, state, window.rows, row)
    return moving


@kernel
def _evaluate(policy: Bellman, values: Floats, sweeps: int, first: int, stop: int) -> None:
    """Sweeps under a policy, whose pair for each state has that state's number."""
    for _ in range(sweeps):
        for state in range(first, stop):
            values[state] = pair_value(policy, state, values)
