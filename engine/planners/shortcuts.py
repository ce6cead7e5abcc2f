"""Modified policy iteration with every shortcut that keeps it exact. Speed is in fewer sweeps."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.bellman import action_values, best_values
from engine.compiled import bind, call, kernel
from engine.model import Model
from engine.planners.sweep import ROUNDING

MOST_ITERATIONS = 150
_LAYERS, _NARROWEST = 32, 2000
"""A window spans so many moves away from the end, and at least so many states."""


class Packed(NamedTuple):
    """A model with only what a backup reads: no endings, and one expected reward for each pair."""

    first_pair: Ints
    first_outcome: Ints
    reward: Floats
    weight: Floats
    successor: Ints
    gamma: float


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
    packed = _room(states, model.choices.pairs, len(model.next_state), gamma)
    width = max(_NARROWEST, _LAYERS * call(_pack, model, order, rank, packed))
    ranked, chosen = np.empty_like(values), np.zeros(states, np.int32)
    ranked[rank] = values
    policy = _room(0, states, len(packed.weight), gamma)
    # A state left behind is still nudged by those ahead, so it must settle well within θ.
    improve = bind(_improve, packed, ranked, ranked, chosen, policy, theta / 8)
    evaluate = bind(_evaluate, policy, ranked, ranked)
    backups, largest = 0, np.inf
    while largest > theta and backups < MOST_ITERATIONS * states:
        first, largest = 0, 0.0
        while first < states and backups < MOST_ITERATIONS * states:
            stop = min(first + width, states)
            backups += stop - first
            low, high, first = improve(first, stop)
            if first < stop:
                largest = max(largest, -low, high)
                evaluate(first, stop, _evaluations(backups // states))
        width *= 2
    values[:] = ranked[rank]
    return backups // states, model.choices.first_pair[order] + chosen


def solve_by_span(model: Model, values: Floats, gamma: float, theta: float) -> int:
    """For a model with no end. Stops once all values move alike, and adds the rest of that move.

    The bounds are MacQueen's (1966). Gives the number of iterations.
    """
    states, rewards = len(values), action_values(model, values, 0)
    first_pair, first_outcome = model.choices.first_pair, model.first_outcome
    packed = Packed(first_pair, first_outcome, rewards, model.probability, model.next_state, gamma)
    other, policy = best_values(model.choices, rewards), _room(0, states, len(packed.weight), gamma)
    improve = bind(_improve, packed, other, values, np.zeros(states, np.int32), policy, 0.0)
    evaluate = bind(_evaluate, policy, values, other)
    opening = np.ptp(other) or 1.0
    for iteration in range(1, MOST_ITERATIONS + 1):
        low, high, _ = improve(0, states)
        values += (low + high) / 2 * gamma / (1 - gamma)
        if (high - low) / 2 <= max(theta, ROUNDING * np.abs(values).max()):
            break
        # As in Newton's method, an improvement about squares the error. Evaluate no further.
        enough = max(theta, (high - low) * min(0.01, (high - low) / opening / 10))
        for _ in range(_evaluations(iteration)):
            evaluate(0, states, 2)
            if np.ptp(values - other) <= enough:
                break
        other[:] = values
    return iteration


def _evaluations(iteration: int) -> int:
    """A problem that takes many iterations mixes slowly, and gains from longer evaluation."""
    return 8 + iteration // 4


def _room(states: int, pairs: int, outcomes: int, gamma: float) -> Packed:
    """Pages that are never written take no memory."""
    return Packed(
        np.zeros(states + 1, np.int32),
        np.zeros(pairs + 1, np.int32),
        np.empty(pairs),
        np.empty(outcomes),
        np.empty(outcomes, np.int32),
        gamma,
    )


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
            packed.first_outcome[row] = entry
        packed.first_pair[place + 1] = row
    return reach


@kernel
def _row_value(packed: Packed, row: int, values: Floats) -> float:
    future = 0.0
    for entry in range(packed.first_outcome[row], packed.first_outcome[row + 1]):
        future += packed.weight[entry] * values[packed.successor[entry]]
    total: float = packed.reward[row] + packed.gamma * future
    return total


@kernel
def _improve(
    packed: Packed,
    read: Floats,
    write: Floats,
    chosen: Ints,
    policy: Packed,
    theta: float,
    first: int,
    stop: int,
) -> tuple[float, float, int]:
    """Back up some states, copying each one's best row to `policy`.

    Gives the least and the most added, and the first state that moved by more than θ.
    """
    low, high, moving = np.inf, -np.inf, stop
    filled = policy.first_outcome[first] = 0
    for state in range(first, stop):
        best, best_row = -np.inf, packed.first_pair[state]
        for row in range(packed.first_pair[state], packed.first_pair[state + 1]):
            value = _row_value(packed, row, read)
            best_row = row if value > best else best_row
            best = value if value > best else best
        added = best - read[state]
        low, high = min(low, added), max(high, added)
        if state < moving and abs(added) > max(theta, ROUNDING * abs(best)):
            moving = state
        write[state], chosen[state] = best, best_row - packed.first_pair[state]
        for entry in range(packed.first_outcome[best_row], packed.first_outcome[best_row + 1]):
            policy.weight[filled] = packed.weight[entry]
            policy.successor[filled] = packed.successor[entry]
            filled += 1
        policy.reward[state], policy.first_outcome[state + 1] = packed.reward[best_row], filled
    return low, high, moving


@kernel
def _evaluate(
    policy: Packed, read: Floats, write: Floats, first: int, stop: int, sweeps: int
) -> None:
    for _ in range(sweeps):
        for state in range(first, stop):
            write[state] = _row_value(policy, state, read)
        read, write = write, read
