"""Policy iteration for a model whose moves go only a few states up or down, such as a queue.

Such a chain mixes slowly, so sweeps take long, but its linear system is quick to solve.
"""

from typing import NamedTuple

import numpy as np

from engine.arrays import NONE, Floats, Ints
from engine.compiled import bind, call, kernel
from engine.dp.bellman import ROUNDING, TINY, Bellman, greedy
from engine.dp.fast.gauss_seidel import Threshold
from engine.dp.fast.packed import MAX_ITERATIONS, best_pair
from engine.dp.structure import Structure
from engine.model import Model

_MIN_STATES = 120
"""Below this, any method is quick."""
_SWEEPS_A_SOLVE = 30
"""A band is narrow if solving its system costs no more than about so many sweeps."""
_CREEPING = 10
"""After so many iterations, news of a distant reward is probably spreading one state at a time."""


class Bandwidths(NamedTuple):
    """The furthest that an outcome leads below and above its own state."""

    below: int
    above: int


class _Elimination(NamedTuple):
    """Each state's equation, once the states below it have been substituted away."""

    steps: Ints
    """How many of the states just above it are left in the equation."""
    flows: Floats
    """To those states. Each state has room for as many as the band allows."""
    leaks: Floats
    row: Floats
    """By next state, the flows of the equation that is being worked on."""


def narrow_band(model: Model) -> Bandwidths | None:
    states = model.choices.states
    if states < _MIN_STATES:
        return None
    widest = int((_SWEEPS_A_SOLVE * model.outcomes / states) ** 0.5)
    band = Bandwidths(*call(_measure_band, model, widest, work=model.outcomes))
    return band if sum(band) <= widest else None


def solve_banded(
    structure: Structure, band: Bandwidths, values: Floats, threshold: Threshold
) -> int:
    """Solves for `values` in place, and returns the number of iterations."""
    model, bellman, states = structure.model, structure.bellman, len(values)
    policy = greedy(model.choices, bellman.reward)
    room = _Elimination(
        np.empty_like(policy), np.empty(states * band.above), *np.zeros((2, states))
    )
    evaluate = bind(_evaluate, model, bellman, policy, band, room, values, work=model.outcomes)
    improve = bind(_improve, bellman, values, policy, work=model.outcomes)
    for iteration in range(1, MAX_ITERATIONS + 1):
        evaluate()
        if iteration == _CREEPING:
            # Each state takes the better of this policy and one that heads for the best state.
            before, every_pair = values.copy(), np.ones(model.choices.pairs, np.bool_)
            route = structure.graph.backward_search(every_pair, values == values.max(), False).route
            np.copyto(policy, route, where=route != NONE)
            evaluate()
            np.maximum(values, before, out=values)
        change, share = improve()
        rounding = 4 * ROUNDING * np.abs(values).max()
        if change <= max(threshold.absolute, rounding) and share <= threshold.relative:
            return iteration
    return MAX_ITERATIONS


@kernel
def _measure_band(model: Model, widest: int) -> tuple[int, int]:
    """Stops early once the band is wider than `widest`."""
    first_pair, below, above = model.choices.first_pair, 0, 0
    for state in range(len(first_pair) - 1):
        first = model.first_outcome[first_pair[state]]
        for outcome in range(first, model.first_outcome[first_pair[state + 1]]):
            step = model.next_state[outcome] - state
            if not -below <= step <= above and not model.terminated[outcome]:
                below, above = max(below, -step), max(above, step)
        if below + above > widest:
            break
    return below, above


@kernel
def _improve(bellman: Bellman, values: Floats, policy: Ints) -> tuple[float, float]:
    """Backs up each state in place. Returns the largest change, and the largest relative one."""
    change = share = 0.0
    for state in range(len(values)):
        if policy[state] != NONE:
            best, policy[state] = best_pair(bellman, state, values)
            moved = abs(best - values[state])
            # Rounding is not passed on, since it would add up along the sweep.
            if moved > 4 * ROUNDING * abs(best) + TINY:
                values[state], change = best, max(change, moved)
                share = max(share, moved / max(abs(best), moved))
    return change, share


@kernel
def _evaluate(
    model: Model,
    bellman: Bellman,
    policy: Ints,
    band: Bandwidths,
    room: _Elimination,
    values: Floats,
) -> None:
    """Solves V = R + γ P V by Gaussian elimination.

    Each diagonal is a sum of flows and leaks, never a difference, so small values keep their digits
    (Grassmann, Taksar and Heyman, 1985).
    """
    flows, row, top = room.flows, room.row, 0
    for state in range(len(values)):
        pair, reward, leak, top = policy[state], 0.0, 1 - bellman.gamma, max(top, state)
        if pair != NONE:
            reward = bellman.reward[pair]
            for outcome in range(model.first_outcome[pair], model.first_outcome[pair + 1]):
                flow = bellman.gamma * model.probability[outcome]
                if model.terminated[outcome]:
                    leak += flow
                else:
                    row[model.next_state[outcome]] += flow
                    top = max(top, model.next_state[outcome])
        for lower in range(max(0, state - band.below), state):
            flow, row[lower] = row[lower], 0.0
            reward, leak = reward + flow * values[lower], leak + flow * room.leaks[lower]
            for step in range(room.steps[lower]):
                row[lower + 1 + step] += flow * flows[lower * band.above + step]
        leaving, row[state], room.steps[state] = leak, 0.0, top - state
        for step in range(top - state):
            leaving += row[state + 1 + step]
        for step in range(top - state):
            flows[state * band.above + step] = row[state + 1 + step] / leaving
            row[state + 1 + step] = 0.0
        values[state], room.leaks[state] = reward / leaving, leak / leaving
    for state in range(len(values) - 1, -1, -1):
        for step in range(room.steps[state]):
            values[state] += flows[state * band.above + step] * values[state + 1 + step]
