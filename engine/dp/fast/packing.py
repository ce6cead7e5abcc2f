"""Keeps a stretch of a model packed, in sweep order, as a window slides along it."""

import numpy as np

from engine.arrays import Ints
from engine.compiled import kernel
from engine.dp.fast.packed import Packed
from engine.model import Model

_FETCHED = 32


@kernel
def pack_ahead(model: Model, order: Ints, rank: Ints, packed: Packed, begin: int, stop: int) -> int:
    """Packs states in order, solving their self-loops. Returns how far ahead their outcomes go."""
    row = packed.first_row[begin]
    entry, reach = packed.first_entry[row], 0
    for place in range(begin, stop):
        if place % _FETCHED == 0:  # The sum is stored only so that the reading is not left out.
            packed.reward[row] = _fetch(model, order, place, min(place + _FETCHED, stop))
        state = order[place]
        for pair in range(model.choices.first_pair[state], model.choices.first_pair[state + 1]):
            first, reward, stays, leaves = entry, 0.0, 0.0, 0.0
            for outcome in range(model.first_outcome[pair], model.first_outcome[pair + 1]):
                probability, following = model.probability[outcome], model.next_state[outcome]
                reward += probability * model.reward[outcome]
                if following == state and not model.terminated[outcome]:
                    stays += probability
                    continue
                leaves += probability
                if not model.terminated[outcome]:
                    packed.weight[entry], packed.successor[entry] = probability, rank[following]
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
def _fetch(model: Model, order: Ints, first: int, stop: int) -> float:
    """Prefetches some states, so that the waits for memory overlap. This halves the time."""
    total, first_pair = 0.0, model.choices.first_pair
    for place in range(first, stop):
        low = np.int64(model.first_outcome[first_pair[order[place]]])
        high = model.first_outcome[first_pair[order[place] + 1]] - 1
        for outcome in (low, (low + high) // 2, high):
            total += model.probability[outcome] + model.reward[outcome]
            total += model.next_state[outcome] + model.terminated[outcome]
    return total


def drop_behind(packed: Packed, first: int, stop: int) -> None:
    """Moves the window's rows to the front, since new memory costs more than copying them."""
    row, end_row = packed.first_row[first], packed.first_row[stop]
    if 2 * row > end_row:
        entry, end = packed.first_entry[row], packed.first_entry[end_row]
        packed.weight[: end - entry] = packed.weight[entry:end]
        packed.successor[: end - entry] = packed.successor[entry:end]
        packed.reward[: end_row - row] = packed.reward[row:end_row]
        packed.first_entry[: end_row - row + 1] = packed.first_entry[row : end_row + 1] - entry
        packed.first_row[first : stop + 1] -= row
