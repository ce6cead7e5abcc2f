"""A model learned from moves. It counts each pair's outcomes, so it fits stochastic problems."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from engine.arrays import NONE, Counts, Floats, Ints
from engine.compiled import Record, kernel
from engine.learners.agent import Move

_OUTCOMES_PER_PAIR = 8
_MIN_OUTCOMES = 20_000


class ModelSize(Record):
    pairs: int
    outcomes: int


class LearnedModel(NamedTuple):
    """Each pair that has been tried heads a linked list of its outcomes, one for each next state.

    An outcome keeps only its mean reward, so that lists stay short where rewards are continuous.
    """

    size: ModelSize
    tried: Ints
    """The pairs that have been tried, in the order of their first tries."""
    state: Ints
    """By pair, as are `tries` and `newest`."""
    tries: Counts
    """NONE once an outcome of the pair found no room, since its counts would then mislead."""
    newest: Ints
    older: Ints
    """By outcome, as are the fields below: the next outcome in the list, or NONE."""
    next_state: Ints
    """NONE where the episode terminated."""
    reward: Floats
    seen: Counts


def empty_model(pairs: int) -> LearnedModel:
    outcomes = max(_MIN_OUTCOMES, _OUTCOMES_PER_PAIR * pairs)
    return LearnedModel(
        ModelSize(),
        tried=np.zeros(pairs, np.int32),
        state=np.zeros(pairs, np.int32),
        tries=np.zeros(pairs, np.int64),
        newest=np.full(pairs, NONE, np.int32),
        older=np.zeros(outcomes, np.int32),
        next_state=np.zeros(outcomes, np.int32),
        reward=np.zeros(outcomes),
        seen=np.zeros(outcomes, np.int64),
    )


@kernel
def remember(model: LearnedModel, move: Move) -> None:
    pair = move.pair
    if model.tries[pair] == NONE:
        return
    if model.tries[pair] == 0:
        model.tried[model.size.pairs] = pair
        model.size.pairs += 1
        model.state[pair] = move.state
    outcome = _find_or_add(model, pair, NONE if move.terminated else move.next_state)
    if outcome == NONE:
        model.tries[pair] = NONE
        return
    model.tries[pair] += 1
    model.seen[outcome] += 1
    model.reward[outcome] += (move.reward - model.reward[outcome]) / model.seen[outcome]


@kernel
def _find_or_add(model: LearnedModel, pair: int, next_state: int) -> int:
    """Returns the pair's outcome that leads to a state, or NONE if there is no room to add it."""
    outcome: int = model.newest[pair]
    while outcome != NONE and model.next_state[outcome] != next_state:
        outcome = model.older[outcome]
    if outcome == NONE and model.size.outcomes < len(model.seen):
        outcome = model.size.outcomes
        model.size.outcomes += 1
        model.next_state[outcome] = next_state
        model.older[outcome] = model.newest[pair]
        model.newest[pair] = outcome
    return outcome


@kernel
def random_tried_pair(model: LearnedModel, rng: Generator) -> int:
    pair: int = model.tried[int(rng.random() * model.size.pairs)]
    return pair


@kernel
def can_sample(model: LearnedModel, pair: int) -> bool:
    """Returns whether the pair has been tried, and all its outcomes are in the model."""
    tries: int = model.tries[pair]
    return tries > 0


@kernel
def sample_move(model: LearnedModel, pair: int, rng: Generator) -> Move:
    """Returns a simulated move, with each outcome as likely as it has been so far."""
    to_skip = int(rng.random() * model.tries[pair])
    outcome = model.newest[pair]
    while to_skip >= model.seen[outcome]:
        to_skip -= model.seen[outcome]
        outcome = model.older[outcome]
    state, next_state = model.state[pair], model.next_state[outcome]
    return Move(state, pair, model.reward[outcome], next_state, next_state == NONE, False)
