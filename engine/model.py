"""A sparse model: the outcomes of each state and action.

A *pair* is a state together with one action that it offers. Pairs are numbered state by state,
and outcomes pair by pair. Action values and policies are flat arrays by pair. A terminal state has
no pairs.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import NONE, Flags, Floats, Ints
from engine.errors import InputError

MAX_STATES = 11_000_000
MAX_OUTCOMES = 180_000_000
MAX_REWARD = 1e12
SUM_TOLERANCE = 0.005
"""Probabilities whose sum is this close to 1 were rounded, and are rescaled."""


class OutcomeError(InputError):
    """A fault in one of the entries given to `build_model`, which a reader can trace to a line."""

    def __init__(self, message: str, entry: int = 0) -> None:
        super().__init__(message)
        self.entry = entry


class StateActions(NamedTuple):
    """The actions that each state offers. This is all that a learner is told about a problem."""

    first_pair: Ints
    """State s owns the pairs from `first_pair[s]` up to `first_pair[s + 1]`."""
    action: Ints
    """By pair; ascending within a state."""

    @property
    def states(self) -> int:
        return len(self.first_pair) - 1

    @property
    def pairs(self) -> int:
        return len(self.action)

    def pairs_of(self, state: int) -> range:
        return range(self.first_pair[state], self.first_pair[state + 1])

    def state_of_pair(self) -> Ints:
        """The state of each pair."""
        return np.repeat(np.arange(self.states, dtype=np.int32), np.diff(self.first_pair))

    def nonterminal(self) -> Flags:
        """Which states are not terminal."""
        return self.first_pair[1:] > self.first_pair[:-1]

    def actions_of(self, pairs: Ints) -> Ints:
        """The action of each given pair, and NONE for NONE."""
        return np.append(self.action, np.int32(NONE))[pairs]


class Model(NamedTuple):
    """Every probability is above 0, and every outcome into a terminal state is `terminated`."""

    choices: StateActions
    first_outcome: Ints
    """Pair k owns the outcomes from `first_outcome[k]` up to `first_outcome[k + 1]`."""
    probability: Floats
    next_state: Ints
    reward: Floats
    terminated: Flags
    start: Floats
    """The probability that an episode starts in each state."""

    @property
    def outcomes(self) -> int:
        return len(self.probability)

    def outcomes_of(self, pair: int) -> range:
        return range(self.first_outcome[pair], self.first_outcome[pair + 1])

    def outcome_pairs(self) -> Ints:
        """The pair of each outcome."""
        return np.repeat(np.arange(self.choices.pairs, dtype=np.int32), np.diff(self.first_outcome))

    def expectation(self, by_outcome: Floats | Flags) -> Floats:
        """For each pair, the mean of a quantity over its outcomes."""
        return np.add.reduceat(self.probability * by_outcome, self.first_outcome[:-1])

    def at_start(self, values: Floats) -> float:
        """Values averaged over the start states."""
        possible = self.start > 0
        starts = slice(None) if possible.all() else possible.nonzero()[0]
        with np.errstate(invalid="ignore"):
            return float(np.sum(self.start[starts] * values[starts]))


def every_action(states: int, actions: int) -> StateActions:
    """Choices in which every state offers every action."""
    check_size(states, states * actions)
    return StateActions(
        np.arange(states + 1, dtype=np.int32) * np.int32(actions),
        np.tile(np.arange(actions, dtype=np.int32), states),
    )


def check_size(states: int, outcomes: int) -> None:
    """Refuse a problem past the limits. Call it before allocating."""
    for count, limit, what in (
        (states, MAX_STATES, "states"),
        (outcomes, MAX_OUTCOMES, "outcomes"),
    ):
        if count > limit:
            raise InputError(f"This problem needs {count:,} {what}; the limit is {limit:,}.")


def build_model(
    state_names: Sequence[str],
    action_names: Sequence[str],
    *,
    state: ArrayLike,
    action: ArrayLike,
    probability: ArrayLike,
    next_state: ArrayLike,
    reward: ArrayLike,
    terminated: ArrayLike = False,
    start: ArrayLike,
) -> Model:
    """A checked model from one entry for each outcome, in any order. Scalars are repeated.

    A state with no outcomes is terminal, and an action with none is not offered. `start` holds a
    weight for each state.
    """
    states, actions = len(state_names), len(action_names)
    key = np.asarray(state, np.int64) * actions + np.asarray(action, np.int64)
    check_size(states, key.size)
    if not key.size:
        raise InputError("The problem has no transitions.")
    shape = key.shape
    order = np.argsort(key, axis=None, kind="stable")

    def ordered(column: ArrayLike) -> np.ndarray:
        return np.broadcast_to(column, shape).ravel()[order]

    key = ordered(key)
    probability = ordered(probability).astype(np.float64, copy=False)
    reward = ordered(reward).astype(np.float64, copy=False)
    firsts = np.flatnonzero(np.diff(key, prepend=-1))

    def refuse(outcome: int, fault: str) -> InputError:
        s, a = divmod(int(key[outcome]), actions)
        message = f"State {state_names[s]}, action {action_names[a]}: {fault}."
        return OutcomeError(message, int(order[outcome]))

    if (bad := _first(~(probability >= 0))) != NONE:
        raise refuse(bad, f"{probability[bad]:g} is not a probability")
    if (bad := _first(~(np.abs(reward) <= MAX_REWARD))) != NONE:
        raise refuse(bad, f"a reward must lie within ±{MAX_REWARD:g}, not {reward[bad]:g}")
    sums = np.add.reduceat(probability, firsts)
    if (bad := _first(np.abs(sums - 1) > SUM_TOLERANCE + 1e-12)) != NONE:
        raise refuse(firsts[bad], f"the probabilities sum to {sums[bad]:g}, not 1")
    probability /= np.repeat(sums, np.diff(firsts, append=len(key)))

    state_of_pair, pair_actions = np.divmod(key[firsts], actions)
    choices = StateActions(
        offsets(np.bincount(state_of_pair, minlength=states)), pair_actions.astype(np.int32)
    )
    possible = probability > 0
    following = ordered(next_state).astype(np.int32, copy=False)[possible]
    if (bad := _first((following < 0) | (following >= states))) != NONE:
        raise refuse(np.flatnonzero(possible)[bad], f"there is no next state {following[bad]}")
    return Model(
        choices,
        offsets(np.add.reduceat(possible, firsts, dtype=np.int64)),
        probability[possible],
        following,
        reward[possible],
        ordered(terminated).astype(np.bool_)[possible] | ~choices.nonterminal()[following],
        _start(np.asarray(start, np.float64), choices, state_names),
    )


def restrict(model: Model, offered: Flags) -> Model:
    """The model with only some of its pairs. A state that is left with none becomes terminal."""
    pairs = np.flatnonzero(offered)
    first_pair = pairs.searchsorted(model.choices.first_pair).astype(np.int32)
    choices = StateActions(first_pair, model.choices.action[pairs])
    firsts = model.first_outcome[pairs]
    sizes = model.first_outcome[pairs + 1] - firsts
    first_outcome = offsets(sizes)
    kept = np.arange(first_outcome[-1]) + np.repeat(firsts - first_outcome[:-1], sizes)
    following = model.next_state[kept]
    return Model(
        choices,
        first_outcome,
        model.probability[kept],
        following,
        model.reward[kept],
        model.terminated[kept] | ~choices.nonterminal()[following],
        model.start,
    )


def offsets(sizes: np.ndarray) -> Ints:
    """Returns where blocks of these sizes begin when laid end to end, and where the last ends."""
    firsts = np.zeros(len(sizes) + 1, np.int32)
    np.cumsum(sizes, out=firsts[1:])
    return firsts


def _first(flags: Flags) -> int:
    return int(flags.argmax()) if flags.any() else NONE


def _start(weights: Floats, choices: StateActions, state_names: Sequence[str]) -> Floats:
    if weights.shape != (choices.states,) or not ((weights >= 0).all() and weights.sum() > 0):
        raise InputError("The start must give a weight of 0 or more to each state, not all 0.")
    if (state := _first((weights > 0) & ~choices.nonterminal())) != NONE:
        raise InputError(f"The start state {state_names[state]} is terminal: it has no actions.")
    return weights / float(weights.sum())
