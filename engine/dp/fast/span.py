"""Modified policy iteration with span stopping, for a model whose episodes never end."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np

from engine.arrays import NONE, Floats, Ints
from engine.compiled import bind, call, kernel
from engine.dp.bellman import ROUNDING, Bellman, greedy, pair_value
from engine.dp.fast.packed import MAX_ITERATIONS, allocate, append_pair, best_pair, evaluations
from engine.dp.threads import in_threads
from engine.model import Model

_MIN_SHORTLISTED = 5
"""With fewer actions a state, listing the close ones takes longer than it saves."""

_Range: TypeAlias = tuple[float, float]
"""The least and the greatest change of a value in a sweep."""


def solve_by_span(model: Model, bellman: Bellman, values: Floats, theta: float) -> int:
    """Stops once all values change equally, and adds the rest of that change (MacQueen, 1966).

    Of many actions, improvements look only at the close ones. Returns the iterations.
    """
    choices, states, outcomes, gamma = model.choices, len(values), model.outcomes, bellman.gamma
    actions, chosen = choices.pairs / states, greedy(choices, bellman.reward)
    close = allocate(states, choices.pairs, outcomes, gamma)
    policy = allocate(0, states, outcomes, gamma)
    values[:], spare = bellman.reward[chosen], np.empty(states)
    there = bind(_follow, policy, values, spare, work=outcomes / actions)
    back = bind(_follow, policy, spare, values, work=outcomes / actions)

    def among(offered: Bellman) -> tuple[Callable[[], _Range], Callable[[], None]]:
        """Returns the improvement among some pairs, and the copying of those that it chose."""
        work = int(offered.first_outcome[offered.first_pair[states]])
        improve = bind(_improve, offered, values, spare, chosen, work=work)
        copied = np.full(states, NONE, np.int32)
        copy_chosen = bind(_copy_chosen, offered, chosen, copied, policy, work=work)
        return partial(_sweep, improve, states, work), copy_chosen

    span = first_span = float(np.ptp(values)) or 1.0
    listed, margin, (improve, copy_chosen) = values.copy(), -1.0, among(bellman)
    for iteration in range(1, MAX_ITERATIONS + 1):
        # An action cannot gain on another by more than the values have moved apart.
        if iteration > 1 and actions >= _MIN_SHORTLISTED and np.ptp(values - listed) > margin:
            listed, margin, q = values.copy(), span / 2, np.empty(choices.pairs)
            call(_shortlist, bellman, values, margin, close, q, work=outcomes)
            improve, copy_chosen = among(close)
        low, high = improve()
        np.add(spare, (low + high) / 2 * gamma / (1 - gamma), out=values)
        span = high - low
        if span / 2 <= max(theta, ROUNDING * max(values.max(), -values.min())):
            return iteration
        copy_chosen()
        # As in Newton's method, an improvement about squares the error. Evaluate no further.
        enough = max(theta, span * min(0.3, span / first_span))
        for _ in range(evaluations(iteration, actions)):
            _sweep(there, states, outcomes / actions)
            low, high = _sweep(back, states, outcomes / actions)
            if high - low <= enough:
                break
    return MAX_ITERATIONS


def _sweep(back_up: Callable[[int, int], _Range], states: int, work: float) -> _Range:
    lows, highs = zip(*in_threads(back_up, 0, states, work), strict=True)
    return min(lows), max(highs)


@kernel
def _follow(policy: Bellman, read: Floats, write: Floats, first: int, stop: int) -> _Range:
    """Backs up under a policy."""
    low, high = np.inf, -np.inf
    for state in range(first, stop):
        write[state] = value = pair_value(policy, state, read)
        change = value - read[state]
        low, high = change if change < low else low, change if change > high else high
    return low, high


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
) -> _Range:
    """Backs up by the best pair."""
    low, high = np.inf, -np.inf
    for state in range(first, stop):
        write[state], chosen[state] = best_pair(bellman, state, read)
        change = write[state] - read[state]
        low, high = change if change < low else low, change if change > high else high
    return low, high


@kernel
def _copy_chosen(bellman: Bellman, chosen: Ints, copied: Ints, policy: Bellman) -> None:
    """Copies the chosen pairs, from the first that is not the one copied last time."""
    first = 0
    while first < len(chosen) and chosen[first] == copied[first]:
        first += 1
    for state in range(first, len(chosen)):
        copied[state] = chosen[state]
        append_pair(policy, state, bellman, chosen[state])
