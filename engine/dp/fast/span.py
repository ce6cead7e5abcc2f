"""Modified policy iteration with span stopping, for a model whose episodes never end."""

import numpy as np

from engine.arrays import Floats
from engine.compiled import bind, call, kernel
from engine.dp.bellman import ROUNDING, Bellman, greedy, pair_value
from engine.dp.fast.packed import (
    MAX_ITERATIONS,
    allocate,
    append_pair,
    best_pair,
    evaluate,
    evaluation_work,
    evaluations,
)
from engine.model import Model


def solve_by_span(model: Model, bellman: Bellman, values: Floats, theta: float) -> int:
    """Stops once all values change equally, and adds the rest of that change (MacQueen, 1966).

    Of more than two actions, improvements look only at the close ones. Returns the iterations.
    """
    choices, states, entries, gamma = model.choices, len(values), model.outcomes, bellman.gamma
    close = allocate(states, choices.pairs, entries, gamma)
    policy = allocate(0, states, entries, gamma)
    values[:], spare = bellman.reward[greedy(choices, bellman.reward)], np.empty(states)
    follow = bind(evaluate, policy, values, spare, work=evaluation_work(model))
    first_span = np.ptp(values) or 1.0
    listed, margin, span = values.copy(), -1.0, first_span
    improve = bind(_improve, bellman, spare, values, policy, work=entries)
    improve_close = bind(_improve, close, spare, values, policy, work=entries)
    for iteration in range(1, MAX_ITERATIONS + 1):
        # An action cannot gain on another by more than the values have moved apart.
        uses_shortlist = iteration > 1 and choices.pairs > 2 * states
        if uses_shortlist and np.ptp(values - listed) > margin:
            listed, margin = values.copy(), float(span) / 2
            call(_shortlist, bellman, values, margin, close, np.empty(choices.pairs), work=entries)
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
        for _ in range(evaluations(iteration, choices.pairs / states)):
            follow(0, states, 2)
            if np.ptp(values - spare) <= enough:
                break
    return MAX_ITERATIONS


@kernel
def _shortlist(bellman: Bellman, values: Floats, margin: float, close: Bellman, q: Floats) -> None:
    """Copies the pairs that are within a margin of their state's best."""
    kept = 0
    for state in range(len(values)):
        first, stop, best = bellman.first_pair[state], bellman.first_pair[state + 1], -np.inf
        for pair in range(first, stop):
            q[pair - first] = value = pair_value(bellman, pair, values)
            best = value if value > best else best
        for pair in range(first, stop):
            if q[pair - first] >= best - margin:
                append_pair(close, kept, bellman, pair)
                kept += 1
        close.first_pair[state + 1] = kept


@kernel
def _improve(bellman: Bellman, read: Floats, write: Floats, policy: Bellman) -> None:
    for state in range(len(read)):
        write[state], pair = best_pair(bellman, state, read)
        append_pair(policy, state, bellman, pair)
