"""Modified policy iteration with every shortcut that keeps it exact. Speed is in fewer sweeps.

Both ways here work on a packed copy of the model: states in sweep order, the discount folded into
the probabilities, and one expected reward for each pair.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats, Ints
from engine.compiled import bind, call, kernel
from engine.model import Model
from engine.planners.planner import ROUNDING

MOST_ITERATIONS = 400

_Indices: TypeAlias = NDArray[np.uint32]
"""Unsigned, which spares compiled code a test for negative indices."""


class Packed(NamedTuple):
    first_pair: _Indices
    first_outcome: _Indices
    reward: Floats
    weight: Floats
    successor: _Indices


def solve_in_place(
    model: Model, order: Ints, values: Floats, gamma: float, theta: float
) -> tuple[int, Ints]:
    """Improve `values` at the states of `order`, each drawing on the newest. Best from below.

    Gives the number of iterations, and the pair of each state of `order`.
    """
    packed, rank = _pack(model, order, gamma, solve_stays=True)
    ranked, chosen = np.empty_like(values), np.zeros(len(order), np.int32)
    ranked[rank] = values
    policy = _room_for_policy(packed)
    improve = bind(_improve, packed, ranked, ranked, chosen, policy)
    evaluate = bind(_evaluate, policy, ranked, ranked)
    for iteration in range(1, MOST_ITERATIONS + 1):
        low, high, size = improve()
        if max(-low, high) <= max(theta, ROUNDING * size):
            break
        evaluate(_evaluations(iteration))
    values[:] = ranked[rank]
    return iteration, model.choices.first_pair[order] + chosen


def solve_by_span(model: Model, values: Floats, gamma: float, theta: float) -> int:
    """For a model with no end. Stops once all values move alike, and adds the rest of that move.

    The bounds are MacQueen's (1966). Gives the number of iterations.
    """
    packed, _ = _pack(model, np.arange(len(values), dtype=np.int32), gamma, solve_stays=False)
    other, policy = values.copy(), _room_for_policy(packed)
    improve = bind(_improve, packed, other, values, np.zeros(len(values), np.int32), policy)
    evaluate = bind(_evaluate, policy, values, other)
    for iteration in range(1, MOST_ITERATIONS + 1):
        low, high, size = improve()
        values += (low + high) / 2 * gamma / (1 - gamma)
        if (high - low) / 2 <= max(theta, ROUNDING * size):
            break
        evaluate(_evaluations(iteration) | 1)
    return iteration


def _evaluations(iteration: int) -> int:
    """A problem that takes many iterations mixes slowly, and gains from longer evaluation."""
    return 10 + iteration // 4


def _pack(model: Model, order: Ints, gamma: float, solve_stays: bool) -> tuple[Packed, _Indices]:
    """The packed model, and each state's place in it. States outside `order` come last."""
    rank = np.full(model.choices.states, len(order), np.uint32)
    rank[order] = np.arange(len(order), dtype=np.uint32)
    rank[rank == len(order)] = np.arange(len(order), len(rank), dtype=np.uint32)
    packed = _room(len(order), model.choices.pairs, len(model.next_state))
    call(_fill, model, order, rank, gamma, solve_stays, packed)
    return packed, rank


def _room(states: int, pairs: int, outcomes: int) -> Packed:
    """Pages that are never written take no memory."""
    return Packed(
        np.zeros(states + 1, np.uint32),
        np.zeros(pairs + 1, np.uint32),
        np.empty(pairs),
        np.empty(outcomes),
        np.empty(outcomes, np.uint32),
    )


def _room_for_policy(packed: Packed) -> Packed:
    return _room(0, len(packed.first_pair) - 1, len(packed.weight))


@kernel
def _fill(
    model: Model, order: Ints, rank: _Indices, gamma: float, solve_stays: bool, packed: Packed
) -> None:
    row = entry = 0
    for place, state in enumerate(order):
        for pair in range(model.choices.first_pair[state], model.choices.first_pair[state + 1]):
            first, reward, stays = entry, 0.0, 0.0
            for outcome in range(model.first_outcome[pair], model.first_outcome[pair + 1]):
                chance, following = model.probability[outcome], model.next_state[outcome]
                reward += chance * model.reward[outcome]
                if model.terminated[outcome]:
                    continue
                if solve_stays and following == state:
                    stays += gamma * chance
                else:
                    packed.weight[entry], packed.successor[entry] = gamma * chance, rank[following]
                    entry += 1
            if stays:  # V = r + stays · V + rest, solved for V.
                repeats = 1 / max(1 - stays, 1e-200)
                reward *= repeats
                for earlier in range(first, entry):
                    packed.weight[earlier] *= repeats
            packed.reward[row] = reward
            row += 1
            packed.first_outcome[row] = entry
        packed.first_pair[place + 1] = row


@kernel
def _row_value(packed: Packed, row: int, values: Floats) -> float:
    total: float = packed.reward[row]
    for entry in range(packed.first_outcome[row], packed.first_outcome[row + 1]):
        total += packed.weight[entry] * values[packed.successor[entry]]
    return total


@kernel
def _improve(
    packed: Packed, read: Floats, write: Floats, chosen: Ints, policy: Packed
) -> tuple[float, float, float]:
    """Back up every state, copying its best row to `policy`: least and most added, largest |V|."""
    low, high, size, filled = np.inf, -np.inf, 0.0, 0
    for state in range(len(chosen)):
        first = best_row = packed.first_pair[state]
        best = -np.inf
        for row in range(first, packed.first_pair[state + 1]):
            value = _row_value(packed, row, read)
            if value > best:
                best, best_row = value, row
        low, high = min(low, best - read[state]), max(high, best - read[state])
        size = max(size, abs(best))
        write[state], chosen[state] = best, best_row - first
        for entry in range(packed.first_outcome[best_row], packed.first_outcome[best_row + 1]):
            policy.weight[filled] = packed.weight[entry]
            policy.successor[filled] = packed.successor[entry]
            filled += 1
        policy.reward[state], policy.first_outcome[state + 1] = packed.reward[best_row], filled
    return low, high, size


@kernel
def _evaluate(policy: Packed, read: Floats, write: Floats, sweeps: int) -> None:
    for _ in range(sweeps):
        for state in range(len(policy.reward)):
            write[state] = _row_value(policy, state, read)
        read, write = write, read
