"""Keeps a stretch of a model packed, in sweep order, as a window slides along it."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.compiled import kernel
from engine.dp.bellman import Bellman
from engine.model import Model

_FETCHED = 32


class Window(NamedTuple):
    """Copies of pairs, called rows here. States go by their rank in the sweep order."""

    rows: Bellman
    pair: Ints
    """By row, the model's own pair."""


@kernel
def pack_ahead(
    model: Model, rewards: Floats, order: Ints, rank: Ints, window: Window, begin: int, stop: int
) -> int:
    """Packs states in order, solving their self-loops. Returns how far ahead their outcomes go."""
    rows = window.rows
    row = rows.first_pair[begin] + 0
    filled, reach = rows.first_outcome[row] + 0, 0
    for place in range(begin, stop):
        if place % _FETCHED == 0:  # The sum is stored only so that the reading is not left out.
            rows.reward[row] = _fetch(model, rewards, order, place, min(place + _FETCHED, stop))
        state = order[place]
        for pair in range(model.choices.first_pair[state], model.choices.first_pair[state + 1]):
            first, reward, stays, leaves = filled, rewards[pair], 0.0, 0.0
            if reward == -np.inf:
                continue
            for outcome in range(model.first_outcome[pair], model.first_outcome[pair + 1]):
                probability, following = model.probability[outcome], model.next_state[outcome]
                if following == state and not model.terminated[outcome]:
                    stays += probability
                    continue
                leaves += probability
                if not model.terminated[outcome]:
                    rows.probability[filled], rows.next_state[filled] = probability, rank[following]
                    reach = max(reach, rank[following] - place)
                    filled += 1
            if stays:  # V = r + γ · stays · V + rest, solved for V.
                repeats = 1 / max(leaves + (1 - rows.gamma) * stays, 1e-200)
                reward *= repeats
                for earlier in range(first, filled):
                    rows.probability[earlier] *= repeats
            rows.reward[row], window.pair[row] = reward, pair
            row += 1
            rows.first_outcome[row] = filled
        rows.first_pair[place + 1] = row
    return reach


@kernel
def _fetch(model: Model, rewards: Floats, order: Ints, first: int, stop: int) -> float:
    """Prefetches some states, so that the waits for memory overlap. This halves the time."""
    total, first_pair = 0.0, model.choices.first_pair
    for place in range(first, stop):
        total += rewards[first_pair[order[place]]]
        low = np.int64(model.first_outcome[first_pair[order[place]]])
        high = model.first_outcome[first_pair[order[place] + 1]] - 1
        for outcome in (low, (low + high) // 2, high):
            total += model.probability[outcome]
            total += model.next_state[outcome] + model.terminated[outcome]
    return total


def drop_behind(window: Window, first: int, stop: int) -> None:
    """Moves the window's rows to the front, since new memory costs more than copying them."""
    rows = window.rows
    row, end_row = rows.first_pair[first], rows.first_pair[stop]
    if 2 * row > end_row:
        outcome, end = rows.first_outcome[row], rows.first_outcome[end_row]
        for by_outcome in (rows.probability, rows.next_state):
            by_outcome[: end - outcome] = by_outcome[outcome:end]
        for by_row in (rows.reward, window.pair):
            by_row[: end_row - row] = by_row[row:end_row]
        rows.first_outcome[: end_row - row + 1] = rows.first_outcome[row : end_row + 1] - outcome
        rows.first_pair[first : stop + 1] -= row
