"""A model with only what a backup reads, for the fastest solver's modified policy iteration."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.compiled import kernel
from engine.model import Model

MAX_ITERATIONS = 150
"""After so many iterations, exact policy iteration is quicker."""


class Packed(NamedTuple):
    """A row is a pair: its expected reward, and the outcomes that do not end the episode."""

    first_row: Ints
    first_entry: Ints
    reward: Floats
    weight: Floats
    successor: Ints
    gamma: float


def allocate(states: int, rows: int, entries: int, gamma: float) -> Packed:
    """Allocates a packed model. Pages that are never written take no memory."""
    return Packed(
        np.zeros(states + 1, np.int32),
        np.zeros(rows + 1, np.int32),
        np.empty(rows),
        np.empty(entries),
        np.empty(entries, np.int32),
        gamma,
    )


def evaluation_work(model: Model) -> Callable[[int, int, int], float]:
    """Returns the outcomes that `evaluate` visits, as a function of its integers."""
    outcomes_a_pair = model.outcomes / model.choices.pairs
    return lambda first, stop, sweeps: (stop - first) * sweeps * outcomes_a_pair


def evaluations(iteration: int) -> int:
    """Returns the sweeps to evaluate for. A model that needs many iterations gains from more."""
    return 8 + iteration // 4


@kernel
def row_value(packed: Packed, row: int, values: Floats) -> float:
    future = 0.0
    for entry in range(packed.first_entry[row], packed.first_entry[row + 1]):
        future += packed.weight[entry] * values[packed.successor[entry]]
    total: float = packed.reward[row] + packed.gamma * future
    return total


@kernel
def best_row(packed: Packed, state: int, values: Floats) -> tuple[float, int]:
    best, chosen = -np.inf, packed.first_row[state]
    for row in range(packed.first_row[state], packed.first_row[state + 1]):
        value = row_value(packed, row, values)
        chosen = row if value > best else chosen
        best = value if value > best else best
    return best, chosen


@kernel
def append_row(into: Packed, place: int, packed: Packed, row: int) -> None:
    """Copies a row to the end of another model, so that later sweeps read memory in order."""
    filled = into.first_entry[place]
    for entry in range(packed.first_entry[row], packed.first_entry[row + 1]):
        into.weight[filled], into.successor[filled] = packed.weight[entry], packed.successor[entry]
        filled += 1
    into.reward[place], into.first_entry[place + 1] = packed.reward[row], filled


@kernel
def evaluate(
    policy: Packed, read: Floats, write: Floats, first: int, stop: int, sweeps: int
) -> None:
    for _ in range(sweeps):
        for state in range(first, stop):
            write[state] = row_value(policy, state, read)
        read, write = write, read
