"""Modified policy iteration with span stopping, for a model whose episodes never end."""

import numpy as np

from engine.arrays import Floats
from engine.compiled import bind, call, kernel
from engine.dp.bellman import ROUNDING, greedy
from engine.dp.fast.packed import (
    MAX_ITERATIONS,
    Packed,
    allocate,
    append_row,
    best_row,
    evaluate,
    evaluation_work,
    evaluations,
    row_value,
)
from engine.model import Model


def solve_by_span(model: Model, values: Floats, gamma: float, theta: float) -> int:
    """Stops once all values change equally, and adds the rest of that change (MacQueen, 1966).

    Of more than two actions, improvements look only at the close ones. Returns the iterations.
    """
    choices, states, entries = model.choices, len(values), len(model.reward)
    call(_expect, model, rewards := np.empty(choices.pairs), work=entries)
    outcomes = model.first_outcome, rewards, model.probability, model.next_state
    packed = Packed(choices.first_pair, *outcomes, gamma)
    close = allocate(states, choices.pairs, entries, gamma)
    policy = allocate(0, states, entries, gamma)
    values[:], spare = rewards[greedy(choices, rewards)], np.empty(states)
    follow = bind(evaluate, policy, values, spare, work=evaluation_work(model))
    first_span = np.ptp(values) or 1.0
    listed, margin, span = values.copy(), -1.0, first_span
    improve = bind(_improve, packed, spare, values, policy, work=entries)
    improve_close = bind(_improve, close, spare, values, policy, work=entries)
    for iteration in range(1, MAX_ITERATIONS + 1):
        # An action cannot gain on another by more than the values have moved apart.
        uses_shortlist = iteration > 1 and choices.pairs > 2 * states
        if uses_shortlist and np.ptp(values - listed) > margin:
            listed, margin = values.copy(), float(span) / 2
            call(_shortlist, packed, values, margin, close, np.empty(choices.pairs), work=entries)
        spare[:] = values
        (improve_close if uses_shortlist else improve)()
        changes = values - spare
        low, high = changes.min(), changes.max()
        values += (low + high) / 2 * gamma / (1 - gamma)
        span = high - low
        if span / 2 <= max(theta, ROUNDING * np.abs(values).max()):
            return iteration
        # As in Newton's method, an improvement about squares the error. Evaluate no further.
        enough = max(theta, span * min(0.05, span / first_span / 10))
        for _ in range(evaluations(iteration)):
            follow(0, states, 2)
            if np.ptp(values - spare) <= enough:
                break
    return MAX_ITERATIONS


@kernel
def _expect(model: Model, rewards: Floats) -> None:
    """`Model.expectation` of the reward, without its array as large as the model."""
    for pair in range(len(rewards)):
        total = 0.0
        for outcome in range(model.first_outcome[pair], model.first_outcome[pair + 1]):
            total += model.probability[outcome] * model.reward[outcome]
        rewards[pair] = total


@kernel
def _shortlist(packed: Packed, values: Floats, margin: float, close: Packed, q: Floats) -> None:
    """Copy the rows that are within a margin of their state's best."""
    kept = 0
    for state in range(len(values)):
        first, stop, best = packed.first_row[state], packed.first_row[state + 1], -np.inf
        for row in range(first, stop):
            q[row - first] = value = row_value(packed, row, values)
            best = value if value > best else best
        for row in range(first, stop):
            if q[row - first] >= best - margin:
                append_row(close, kept, packed, row)
                kept += 1
        close.first_row[state + 1] = kept


@kernel
def _improve(packed: Packed, read: Floats, write: Floats, policy: Packed) -> None:
    for state in range(len(read)):
        write[state], row = best_row(packed, state, read)
        append_row(policy, state, packed, row)
