"""The Bellman backup, the best actions and their ties. Every planner and view calls these."""

import numpy as np

from engine.arrays import NONE, Flags, Floats, Ints
from engine.compiled import call, kernel
from engine.model import Model, StateActions

ROUNDING = 4 * float(np.finfo(np.float64).eps)
"""The share of a value by which rounding alone may change it in one backup."""
RESOLUTION = 1e-13
"""Exact values that differ by less than this share of their magnitude cannot be told apart."""
TINY = 1e-290
"""Below this, a float begins to lose its digits."""


@kernel
def future_value(model: Model, outcome: int, values: Floats) -> float:
    """V(s′), which is 0 once the episode has ended."""
    return 0.0 if model.terminated[outcome] else values[model.next_state[outcome]]


@kernel
def term(model: Model, outcome: int, values: Floats, gamma: float) -> float:
    """p · (r + γ V(s′))"""
    future = future_value(model, outcome, values)
    share: float = model.probability[outcome] * (model.reward[outcome] + gamma * future)
    return share


@kernel
def pair_value(model: Model, pair: int, values: Floats, gamma: float) -> float:
    """Q(s, a) = Σ p · (r + γ V(s′))"""
    total = 0.0
    for outcome in range(model.first_outcome[pair], model.first_outcome[pair + 1]):
        total += term(model, outcome, values, gamma)
    return total


@kernel
def backup(model: Model, state: int, values: Floats, gamma: float, q: Floats) -> float:
    """max Q(s, ·), leaving each action's value in `q`."""
    best = -np.inf
    for pair in range(model.choices.first_pair[state], model.choices.first_pair[state + 1]):
        q[pair] = value = pair_value(model, pair, values, gamma)
        best = value if value > best else best
    return best


@kernel
def _back_up_all(model: Model, values: Floats, gamma: float, q: Floats) -> None:
    for state in range(len(values)):
        backup(model, state, values, gamma, q)


def action_values(model: Model, values: Floats, gamma: float) -> Floats:
    q = np.empty(model.choices.pairs)
    call(_back_up_all, model, values, float(gamma), q, work=model.outcomes)
    return q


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


def one_hot(choices: StateActions, policy: Ints) -> Floats:
    """Turns a policy that names one pair for each state into the probability of every pair."""
    probs = np.zeros(choices.pairs)
    probs[policy[policy != NONE]] = 1
    return probs
