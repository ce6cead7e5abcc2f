"""The Bellman backup, the best actions and their ties. Every planner and view calls these."""

from typing import NamedTuple

import numpy as np

from engine.arrays import NONE, Flags, Floats, Ints
from engine.compiled import call, kernel
from engine.dp.threads import by_ranges
from engine.model import Model, StateActions, offsets

ROUNDING = 4 * float(np.finfo(np.float64).eps)
"""The share of a value by which rounding alone may change it in one backup."""
RESOLUTION = 1e-13
"""Exact values that differ by less than this share of their magnitude cannot be told apart."""
TINY = 1e-290
"""Below this, a float begins to lose its digits."""


class Rewards(NamedTuple):
    """A model's expected reward r(s, a) by pair, and the range of its outcomes' rewards."""

    expected: Floats
    lowest: float
    highest: float
    highest_continuing: float
    """Among the outcomes that do not end the episode."""


class Bellman(NamedTuple):
    """The Bellman operator: what a backup reads of a model. Nothing follows an episode's end."""

    first_pair: Ints
    first_outcome: Ints
    reward: Floats
    """By pair, the expected reward."""
    probability: Floats
    next_state: Ints
    gamma: float


def rewards_of(model: Model) -> Rewards:
    expected = np.empty(model.choices.pairs)
    ranges = by_ranges(_expect, model, expected, count=len(expected), work=model.outcomes)
    lowest, highest, highest_continuing = zip(*ranges, strict=True)
    return Rewards(expected, min(lowest), max(highest), max(highest_continuing))


@kernel
def _expect(model: Model, expected: Floats, first: int, stop: int) -> tuple[float, float, float]:
    lowest, highest, highest_continuing = np.inf, -np.inf, -np.inf
    for pair in range(first, stop):
        total = 0.0
        for outcome in range(model.first_outcome[pair], model.first_outcome[pair + 1]):
            reward = model.reward[outcome]
            total += model.probability[outcome] * reward
            lowest = reward if reward < lowest else lowest
            highest = reward if reward > highest else highest
            if reward > highest_continuing and not model.terminated[outcome]:
                highest_continuing = reward
        expected[pair] = total
    return lowest, highest, highest_continuing


def bellman_of(model: Model, rewards: Floats, gamma: float, zero_at_end: bool = True) -> Bellman:
    """Returns a model's operator, with these rewards by pair.

    `zero_at_end` promises that V is 0 in terminal states. Outcomes that lead to those then add
    nothing, so the model's own arrays serve. Otherwise, ending outcomes are left out of a copy.
    """
    choices, ending = model.choices, model.terminated
    first, probability, next_state = model.first_outcome, model.probability, model.next_state
    if not zero_at_end or choices.nonterminal()[next_state[ending]].any():
        first, probability, next_state = (
            offsets(~ending)[first],
            probability[~ending],
            next_state[~ending],
        )
    return Bellman(choices.first_pair, first, rewards, probability, next_state, float(gamma))


@kernel
def pair_value(bellman: Bellman, pair: int, values: Floats) -> float:
    """Q(s, a) = r(s, a) + γ Σ p · V(s′)"""
    p, following, future = bellman.probability, bellman.next_state, 0.0
    k, stop = bellman.first_outcome[pair] + 0, bellman.first_outcome[pair + 1]
    while k + 1 < stop:  # Two outcomes at a time, which makes every planner a tenth quicker.
        future = future + p[k] * values[following[k]] + p[k + 1] * values[following[k + 1]]
        k += 2
    if k < stop:
        future += p[k] * values[following[k]]
    value: float = bellman.reward[pair] + bellman.gamma * future
    return value


@kernel
def backup(bellman: Bellman, state: int, values: Floats, q: Floats) -> tuple[float, int, float]:
    """Returns max Q(s, ·), the first pair with that value, and the best value before that pair.

    It leaves each action's value in `q`.
    """
    best, best_pair, earlier = -np.inf, bellman.first_pair[state] + 0, -np.inf
    for pair in range(bellman.first_pair[state], bellman.first_pair[state + 1]):
        q[pair] = value = pair_value(bellman, pair, values)
        if value > best:
            best, best_pair, earlier = value, pair, best
    return best, best_pair, earlier


@kernel
def _value_pairs(bellman: Bellman, values: Floats, q: Floats, first: int, stop: int) -> None:
    for pair in range(first, stop):
        q[pair] = pair_value(bellman, pair, values)


def pair_values(bellman: Bellman, values: Floats) -> Floats:
    q = np.empty(len(bellman.reward))
    by_ranges(_value_pairs, bellman, values, q, count=len(q), work=len(bellman.probability))
    return q


def action_values(model: Model, values: Floats, gamma: float) -> Floats:
    """Returns Q by pair. The values of terminal states count as 0."""
    bellman = bellman_of(model, model.expectation(model.reward), gamma)
    return pair_values(bellman, np.where(model.choices.nonterminal(), values, 0.0))


def best_values(choices: StateActions, q: Floats) -> Floats:
    """max Q(s, ·) for each state, and 0 for a terminal one."""
    values, nonterminal = np.zeros(choices.states), choices.nonterminal()
    values[nonterminal] = np.fmax.reduceat(q, choices.first_pair[:-1][nonterminal])
    return values


def best_pairs(choices: StateActions, q: Floats, tolerance: float = RESOLUTION) -> Flags:
    """Which pairs tie for the best of their state, within a share of |V|."""
    best = best_values(choices, q)
    slack = tolerance * np.abs(np.nan_to_num(best, posinf=0, neginf=0))
    return q >= np.repeat(best - slack, np.diff(choices.first_pair))


def first_of(choices: StateActions, marked: Flags) -> Ints:
    """Returns the first marked pair of each state, or NONE."""
    return _marked_pairs(choices, marked, last=False)


def last_of(choices: StateActions, marked: Flags) -> Ints:
    return _marked_pairs(choices, marked, last=True)


def _marked_pairs(choices: StateActions, marked: Flags, last: bool) -> Ints:
    policy = np.full(choices.states, NONE, np.int32)
    call(_take_marked, choices.first_pair, marked, last, policy, work=len(marked))
    return policy


@kernel
def _take_marked(first_pair: Ints, marked: Flags, last: bool, policy: Ints) -> None:
    for state in range(len(policy)):
        for pair in range(first_pair[state], first_pair[state + 1]):
            if marked[pair]:
                policy[state] = pair
                if not last:
                    break


def greedy(choices: StateActions, q: Floats) -> Ints:
    """Returns the first pair of highest value in each state."""
    policy = np.empty(choices.states, np.int32)
    call(_take_best, choices.first_pair, q, policy, work=len(q))
    return policy


@kernel
def _take_best(first_pair: Ints, q: Floats, policy: Ints) -> None:
    for state in range(len(policy)):
        first, stop = first_pair[state], first_pair[state + 1]
        best, value = first if first < stop else NONE, -np.inf
        for pair in range(first, stop):
            best = pair if q[pair] > value else best
            value = q[pair] if q[pair] > value else value
        policy[state] = best


def taken_by(choices: StateActions, policy: Ints) -> Flags:
    """Returns which pairs a policy takes, given one pair for each state."""
    taken = np.zeros(choices.pairs, np.bool_)
    taken[policy[policy != NONE]] = True
    return taken


def one_hot(choices: StateActions, policy: Ints) -> Floats:
    """Turns a policy that names one pair for each state into the probability of every pair."""
    return taken_by(choices, policy).astype(np.float64)
