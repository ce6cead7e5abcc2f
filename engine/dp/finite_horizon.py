"""Episodes that are cut off after some moves: what a policy earns, and the most that any can."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Counts, Floats, Ints
from engine.compiled import bind, call, kernel
from engine.dp.bellman import TINY, backup
from engine.model import Model

NEGLIGIBLE = 1e-14
"""Episodes count as over once their next move could add no more than this share of the return."""


class Expectations(NamedTuple):
    """Over the episodes of a policy."""

    total_reward: float
    magnitude: float
    """The total if every reward counted as positive."""
    unfinished: float
    """The probability that the episode is still going."""
    cut_off: bool
    """Whether that probability is large enough to matter."""
    outcomes_visited: int
    visits: Floats


class _StateDistribution(NamedTuple):
    """The states that an episode may be in at one move, and the probability of every state."""

    states: Ints
    probability: Floats


def expectations_within(model: Model, probs: Floats, moves: int) -> Expectations:
    """Carries the distribution of states forward from the start, one move at a time."""
    taken, states = np.flatnonzero(probs), model.choices.states
    first_taken = np.searchsorted(taken, model.choices.first_pair)
    now = _StateDistribution(np.empty(states, np.int32), model.start.copy())
    following = _StateDistribution(np.empty(states, np.int32), np.zeros(states))
    visits = np.zeros(states)
    propagate = bind(_propagate, model, first_taken, taken, probs, now, following, visits)
    return Expectations(*propagate(moves), visits)


@kernel
def _propagate(
    model: Model,
    first_taken: Counts,
    taken: Counts,
    probs: Floats,
    now: _StateDistribution,
    following: _StateDistribution,
    visits: Floats,
    moves: int,
) -> tuple[float, float, float, bool, int]:
    count = cost = 0
    largest_reward = TINY
    for pair in taken:
        for outcome in range(model.first_outcome[pair], model.first_outcome[pair + 1]):
            largest_reward = max(largest_reward, abs(model.reward[outcome]))
    for state in range(len(visits)):
        now.states[count] = state
        count += now.probability[state] > 0
    earned, magnitude, going, negligible = 0.0, 0.0, 1.0, 0.0
    while moves and going > negligible:
        moves, going, reached = moves - 1, 0.0, 0
        for place in range(count):
            state = now.states[place]
            here, now.probability[state] = now.probability[state], 0.0
            visits[state] += here
            # Negligible probabilities would sink to subnormal numbers, which are slow.
            if here <= 1e-16 * negligible + TINY:
                continue
            for entry in range(first_taken[state], first_taken[state + 1]):
                pair = taken[entry]
                for outcome in range(model.first_outcome[pair], model.first_outcome[pair + 1]):
                    probability = here * probs[pair] * model.probability[outcome]
                    earned += probability * model.reward[outcome]
                    magnitude += probability * abs(model.reward[outcome])
                    cost += 1
                    if probability and not model.terminated[outcome]:
                        there = model.next_state[outcome]
                        if not following.probability[there]:
                            following.states[reached] = there
                            reached += 1
                        following.probability[there] += probability
                        going += probability
        now, following, count = following, now, reached
        negligible = NEGLIGIBLE
        if largest_reward > TINY:
            negligible *= min(1.0, magnitude / largest_reward)
    return earned, magnitude, going, going > negligible, cost


def backward_induction(model: Model, moves: int) -> float:
    """Returns the best return in so many moves, for a policy that knows how many are left."""
    values, later = np.zeros(model.choices.states), np.zeros(model.choices.states)
    call(back_up_to_horizon, model, values, later, np.empty(model.choices.pairs), moves)
    return model.at_start(values)


@kernel
def back_up_to_horizon(model: Model, values: Floats, later: Floats, q: Floats, moves: int) -> None:
    for _ in range(moves):
        for state in range(len(values)):
            later[state] = values[state]
        settled = True
        for state in range(len(values)):
            if model.choices.first_pair[state] < model.choices.first_pair[state + 1]:
                values[state] = backup(model, state, later, 1.0, q)
                settled &= values[state] == later[state]
        if settled:
            return
