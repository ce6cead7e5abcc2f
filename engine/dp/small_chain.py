"""What a policy earns within some moves, by squaring its matrix, if it reaches only a few states.

The expected visits within m moves are start · (I + P + … + Pᵐ⁻¹). Doubling the number of terms
takes one squaring of P, so even a million moves take only twenty.
"""

from threading import Lock
from typing import NamedTuple

import numpy as np

from engine.arrays import NONE, Floats, Ints
from engine.compiled import Record, bind, kernel
from engine.dp.finite_horizon import Expectations, negligible_probability
from engine.model import Model

MAX_REACHED = 32
"""With more states, following the outcomes move by move is as quick."""
_USUAL_WORK = 2000
_VANISHING = 1e-145
"""A probability below this is dropped, since its square would be subnormal, and so slow."""
_NOW, _BLOCK, _VISITS, _REWARD, _SIZE, _PRODUCT = range(6)
"""The rows of `_Chain.vectors`. `_BLOCK` holds the visits within 2ᵏ moves."""


class _Totals(Record):
    states: int
    reward: float
    magnitude: float
    unfinished: float
    products: int


class _Chain(NamedTuple):
    """A policy, and its chain among the states that it reaches, in the order of finding them."""

    probs: Floats
    states: Ints
    place: Ints
    """By state, where it is in `states`, or NONE."""
    matrix: Floats
    square: Floats
    vectors: Floats
    totals: _Totals
    visits: Floats
    distribution: Floats
    """This and `visits` are by the model's states."""


class SmallChains:
    """Evaluates the policies of one model, in arrays that they all share."""

    def __init__(self, model: Model, moves: int) -> None:
        states, square = model.choices.states, (MAX_REACHED, MAX_REACHED)
        self._chain = _Chain(
            np.zeros(model.choices.pairs),
            np.zeros(MAX_REACHED, np.int32),
            np.zeros(states, np.int32),
            np.zeros(square),
            np.zeros(square),
            np.zeros((_PRODUCT + 1, MAX_REACHED)),
            _Totals(),
            np.zeros(states),
            np.zeros(states),
        )
        self._largest_reward = float(np.abs(model.reward).max())
        self._evaluate = bind(_evaluate, model, self._chain, moves, work=lambda: _USUAL_WORK)
        self._lock = Lock()

    @staticmethod
    def suit(model: Model) -> bool:
        """Whether its policies are likely to reach few states: it is small, or deterministic."""
        is_deterministic = model.outcomes == model.choices.pairs
        most = 30 * MAX_REACHED if is_deterministic else MAX_REACHED
        starts = np.count_nonzero(model.start)
        return bool(model.choices.nonterminal().sum() <= most and starts <= MAX_REACHED)

    def expectations(self, probs: Floats) -> Expectations | None:
        """Returns what `expectations_within` would, or None if the policy reaches too many."""
        chain, totals, largest = self._chain, self._chain.totals, self._largest_reward
        with self._lock:
            chain.probs[:] = probs
            if not self._evaluate():
                return None
            return Expectations(
                totals.reward,
                totals.magnitude,
                totals.unfinished,
                totals.unfinished > negligible_probability(totals.magnitude, largest),
                totals.products,
                chain.visits.copy(),
                chain.distribution.copy(),
            )


@kernel
def _evaluate(model: Model, chain: _Chain, moves: int) -> bool:
    totals, vectors = chain.totals, chain.vectors
    totals.states, totals.products = 0, 0
    if not _find_chain(model, chain):
        return False
    _sum_powers(chain, moves)
    totals.reward, totals.magnitude, totals.unfinished = 0.0, 0.0, 0.0
    for place in range(totals.states):
        visits, now = vectors[_VISITS, place], vectors[_NOW, place]
        chain.visits[chain.states[place]], chain.distribution[chain.states[place]] = visits, now
        totals.reward += visits * vectors[_REWARD, place]
        totals.magnitude += visits * vectors[_SIZE, place]
        totals.unfinished += now
    return True


@kernel
def _find_chain(model: Model, chain: _Chain) -> bool:
    """Fills in P and the mean rewards, by a search from the start. False if they do not fit."""
    vectors, first_pair, fits = chain.vectors, model.choices.first_pair, True
    for state in range(len(chain.place)):
        chain.place[state], chain.visits[state], chain.distribution[state] = NONE, 0.0, 0.0
        if model.start[state] > 0:
            fits &= _reach(chain, state)
    row = 0
    while fits and row < chain.totals.states:
        state, reward, size = chain.states[row], 0.0, 0.0
        for column in range(MAX_REACHED):
            chain.matrix[row, column] = 0.0
        for pair in range(first_pair[state], first_pair[state + 1]):
            if chain.probs[pair] > 0:
                for outcome in range(model.first_outcome[pair], model.first_outcome[pair + 1]):
                    probability = chain.probs[pair] * model.probability[outcome]
                    reward += probability * model.reward[outcome]
                    size += probability * abs(model.reward[outcome])
                    if not model.terminated[outcome]:
                        following = model.next_state[outcome] + 0
                        if not _reach(chain, following):
                            return False
                        chain.matrix[row, chain.place[following]] += probability
        vectors[_NOW, row] = vectors[_BLOCK, row] = model.start[state]
        vectors[_VISITS, row], vectors[_REWARD, row], vectors[_SIZE, row] = 0.0, reward, size
        row += 1
    return fits


@kernel
def _reach(chain: _Chain, state: int) -> bool:
    """Gives a state a place if it has none. Returns False if no place is left."""
    if chain.place[state] == NONE:
        if chain.totals.states == MAX_REACHED:
            return False
        chain.place[state], chain.states[chain.totals.states] = chain.totals.states, state
        chain.totals.states += 1
    return True


@kernel
def _sum_powers(chain: _Chain, moves: int) -> None:
    """Adds 2ᵏ moves for each binary digit k of `moves` that is 1. `matrix` is then P^(2ᵏ)."""
    matrix, square, vectors, states = chain.matrix, chain.square, chain.vectors, chain.totals.states
    while moves:
        if moves & 1:
            _multiply(chain, vectors, _VISITS, vectors, _PRODUCT)
            for place in range(states):
                vectors[_VISITS, place] = vectors[_BLOCK, place] + vectors[_PRODUCT, place]
            _multiply(chain, vectors, _NOW, vectors, _PRODUCT)
            for place in range(states):
                vectors[_NOW, place] = vectors[_PRODUCT, place]
        moves >>= 1
        _multiply(chain, vectors, _BLOCK, vectors, _PRODUCT)
        for place in range(states):
            vectors[_BLOCK, place] += vectors[_PRODUCT, place]
            _multiply(chain, matrix, place, square, place)
        for row in range(states):
            for column in range(states):
                matrix[row, column] = square[row, column]


@kernel
def _multiply(chain: _Chain, rows: Floats, row: int, products: Floats, product: int) -> None:
    """Writes a row times `chain.matrix` into a row of `products`."""
    matrix, totals, states = chain.matrix, chain.totals, chain.totals.states
    for column in range(states):
        products[product, column] = 0.0
    for place in range(states):
        weight = rows[row, place]
        if weight > _VANISHING:
            totals.products += states
            for column in range(states):
                products[product, column] += weight * matrix[place, column]
