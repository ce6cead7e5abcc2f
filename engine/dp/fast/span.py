"""Modified policy iteration with span stopping, for a model whose episodes never end."""

from functools import partial

import numpy as np

from engine.arrays import Floats, Ints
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
from engine.dp.threads import by_ranges, in_threads
from engine.model import Model


def solve_by_span(model: Model, bellman: Bellman, values: Floats, theta: float) -> int:
    """Stops once all values change equally, and adds the rest of that change (MacQueen, 1966).

    Of more than two actions, improvements look only at the close ones. Returns the iterations.
    """
    choices, states, outcomes, gamma = model.choices, len(values), model.outcomes, bellman.gamma
    close = allocate(states, choices.pairs, outcomes, gamma)
    policy, chosen = allocate(0, states, outcomes, gamma), greedy(choices, bellman.reward)
    values[:], spare = bellman.reward[chosen], np.empty(states)
    there, back = (
        bind(evaluate, policy, *both, work=evaluation_work(model))
        for both in ((values, spare), (spare, values))
    )
    first_span = np.ptp(values) or 1.0
    listed, margin, span, offered = values.copy(), -1.0, first_span, bellman
    for iteration in range(1, MAX_ITERATIONS + 1):
        # An action cannot gain on another by more than the values have moved apart.
        if iteration > 1 and choices.pairs > 2 * states and np.ptp(values - listed) > margin:
            listed, margin, offered = values.copy(), float(span) / 2, close
            q = np.empty(choices.pairs)
            call(_shortlist, bellman, values, margin, close, q, work=outcomes)
        spare[:], work = values, offered.first_outcome[offered.first_pair[states]]
        by_ranges(_improve, offered, spare, values, chosen, count=states, work=int(work))
        changes = values - spare
        low, high = changes.min(), changes.max()
        values += (low + high) / 2 * gamma / (1 - gamma)
        span = high - low
        if span / 2 <= max(theta, ROUNDING * np.abs(values).max()):
            return iteration
        call(_copy_chosen, offered, chosen, policy, work=int(work))
        # As in Newton's method, an improvement about squares the error. Evaluate no further.
        enough = max(theta, span * min(0.05, span / first_span / 10))
        for _ in range(evaluations(iteration, choices.pairs / states)):
            for follow in (there, back):
                in_threads(partial(follow, 1), 0, states, policy.first_outcome[states])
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
def _improve(
    bellman: Bellman, read: Floats, write: Floats, chosen: Ints, first: int, stop: int
) -> None:
    for state in range(first, stop):
        write[state], chosen[state] = best_pair(bellman, state, read)


@kernel
def _copy_chosen(bellman: Bellman, chosen: Ints, policy: Bellman) -> None:
    for state in range(len(chosen)):
        append_pair(policy, state, bellman, chosen[state])
