"""Episodes that are cut off after some moves: what a policy earns, and the most that any can."""

import math
from collections.abc import Iterable
from copy import copy
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.compiled import Record, bind, call, kernel
from engine.dp.bellman import TINY, Bellman, backup, bellman_of, pair_value
from engine.dp.markov_chain import induced_chain
from engine.model import Model, offsets

NEGLIGIBLE = 1e-14
"""Episodes count as over once their next move could add no more than this share of the return."""
_MOVES_AT_ONCE = 8
_MIN_JUMPED, _ROWS_AT_ONCE = 10_000, 256
_MIN_SPREAD, _MIN_GATHERED = 8, 100_000
"""Once episodes may be in one state of so many, and so many outcomes have been followed, each
move sums what arrives at every state. That is ten times as quick for each outcome."""
_SAME_SHAPE = 1e-14
"""Two distributions have the same shape if no probability differs by more than this share."""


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
    distribution: Floats
    """The probability of being in each state after the last move."""


class _StateDistribution(NamedTuple):
    """The states that an episode may be in at one move, and the probability of every state."""

    states: Ints
    probability: Floats


class _Arrivals(NamedTuple):
    """A chain with its moves reversed, and by state its expected reward and |reward|."""

    reverse: Bellman
    reward: Floats
    magnitude: Floats


class _Totals(Record):
    moves: int
    states: int
    """How many states the episode may be in now."""
    reward: float
    magnitude: float
    unfinished: float
    largest_reward: float
    negligible: float
    """The probability of being unfinished below which episodes count as over."""
    outcomes_visited: int


def expectations_within(model: Model, probs: Floats, moves: int) -> Expectations:
    """Carries the distribution of states forward from the start, one move at a time.

    Once the distribution keeps its shape and only shrinks, the remaining moves are a geometric sum.
    """
    # Taken from the model, so that the result depends only on the states that the policy visits.
    largest = float(np.abs(model.reward).max())
    return _expectations(induced_chain(model, probs), moves, largest)


def _expectations(chain: Model, moves: int, largest: float) -> Expectations:
    states = chain.choices.states
    starts = np.flatnonzero(chain.start)
    now = _StateDistribution(np.empty(states, np.int32), chain.start.copy())
    now.states[: len(starts)] = starts
    following = _StateDistribution(np.empty(states, np.int32), np.zeros(states))
    visits = np.zeros(states)
    totals = _Totals(states=len(starts), unfinished=1.0, largest_reward=largest)
    state = now, following, visits, totals
    propagate = bind(_propagate, chain, *state, work=lambda moves: moves * chain.outcomes)
    gathers = False
    while totals.moves < moves and totals.unfinished > totals.negligible:
        is_spread = _MIN_SPREAD * totals.states > states
        if not gathers and is_spread and totals.outcomes_visited > _MIN_GATHERED + 10 * states:
            gathers, propagate = True, bind(_gather, _arrivals(chain), *state, work=_MIN_GATHERED)
        left = moves - totals.moves
        if 32 * totals.outcomes_visited > states**3 and _is_long(totals, states, left):
            so_far = _summed(totals, visits, now)
            whole = _joined(so_far, _by_matrix_powers(chain, so_far.distribution, left))
            totals.magnitude = whole.magnitude
            _count_move(totals, whole.unfinished)
            return whole._replace(cut_off=whole.unfinished > totals.negligible)
        # An even number of moves leaves the newest distribution in `now`.
        propagate(min(_MOVES_AT_ONCE + totals.moves // 8 * 2, left))
        if moves - totals.moves > _MOVES_AT_ONCE and totals.unfinished > totals.negligible:
            before, visits_before = now.probability.copy(), visits.copy()
            totals_before = copy(totals)
            propagate(2)
            ratio = totals.unfinished / totals_before.unfinished
            shrunk = ratio * before
            if ratio and (np.abs(now.probability - shrunk) <= _SAME_SHAPE * shrunk).all():
                _repeat(totals, totals_before, visits, visits_before, (moves - totals.moves) // 2)
                now.probability[:] *= totals.unfinished / (ratio * totals_before.unfinished)
    return _summed(totals, visits, following if totals.moves % 2 else now)


def _arrivals(chain: Model) -> _Arrivals:
    states, goes_on = chain.choices.states, ~chain.terminated
    tails = chain.choices.state_of_pair()[chain.outcome_pairs()]
    heads, rewards = chain.next_state[goes_on], chain.probability * chain.reward
    order, first = np.argsort(heads, kind="stable"), offsets(np.bincount(heads, minlength=states))
    sources = chain.probability[goes_on][order], tails[goes_on][order]
    return _Arrivals(
        Bellman(np.arange(states + 1, dtype=np.int32), first, np.zeros(states), *sources, 1.0),
        np.bincount(tails, rewards, states).astype(np.float64),
        np.bincount(tails, np.abs(rewards), states).astype(np.float64),
    )


def _summed(totals: _Totals, visits: Floats, now: _StateDistribution) -> Expectations:
    return Expectations(
        totals.reward,
        totals.magnitude,
        totals.unfinished,
        totals.unfinished > totals.negligible,
        totals.outcomes_visited,
        visits,
        now.probability,
    )


def _joined(first: Expectations, then: Expectations) -> Expectations:
    return then._replace(
        total_reward=first.total_reward + then.total_reward,
        magnitude=first.magnitude + then.magnitude,
        outcomes_visited=first.outcomes_visited + then.outcomes_visited,
        visits=first.visits + then.visits,
    )


def expectations_by_stage(model: Model, stages: Iterable[tuple[int, Floats]]) -> Expectations:
    """For a policy that watches the clock: so many moves by each policy in turn."""
    total = Expectations(0.0, 0.0, 1.0, True, 0, np.zeros(len(model.start)), model.start)
    for moves, probs in stages:
        if total.unfinished > 0:
            started = model._replace(start=total.distribution)
            total = _joined(total, expectations_within(started, probs, moves))
    return total


def _is_long(so_far: _Totals, states: int, moves: int) -> bool:
    """Whether so many more moves cost more than squaring the chain's dense matrix."""
    ahead = moves * so_far.outcomes_visited / so_far.moves
    return moves > _MIN_JUMPED and 4 * ahead > states**3


def _by_matrix_powers(chain: Model, start: Floats, moves: int) -> Expectations:
    """Sums start · (I + P + P² + …) in blocks, whose length doubles each time that P is squared."""
    states, nonterminal = chain.choices.states, chain.choices.nonterminal()
    matrix = np.zeros((states, states))
    tails = chain.choices.state_of_pair()[chain.outcome_pairs()]
    np.add.at(matrix, (tails, chain.next_state), chain.probability * ~chain.terminated)
    now, block, visits = start, start, np.zeros(states)
    while moves:
        # Squaring takes as long as jumping over states / 8 blocks.
        squares = 4 * moves > states
        if moves % 2 or not squares:
            visits, now, moves = block + visits @ matrix, now @ matrix, moves - 1
        if squares:
            block, matrix, moves = block + block @ matrix, _squared(matrix), moves // 2
    reward, magnitude = (
        float(visits[nonterminal] @ chain.expectation(rewards))
        for rewards in (chain.reward, np.abs(chain.reward))
    )
    return Expectations(reward, magnitude, float(now.sum()), True, states**3 // 4, visits, now)


def _squared(matrix: Floats) -> Floats:
    """Multiplies a few rows at a time, and only where they are not 0, as most of a band is."""
    square = np.zeros_like(matrix)
    for first in range(0, len(matrix), _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        between = _extent(matrix[rows])
        columns = _extent(matrix[between])
        square[rows, columns] = matrix[rows, between] @ matrix[between, columns]
    square[square < math.sqrt(TINY)] = 0  # Subnormal products are slow.
    return square


def _extent(rows: Floats) -> slice:
    used = np.flatnonzero(rows.any(axis=0))
    return slice(used[0], used[-1] + 1) if len(used) else slice(0)


def _repeat(
    totals: _Totals, before: _Totals, visits: Floats, visits_before: Floats, times: int
) -> None:
    """Adds the last two moves so many times more, shrinking each time as they did."""
    ratio = totals.unfinished / before.unfinished
    if abs(1 - ratio) <= _SAME_SHAPE:
        ratio, factor = 1.0, float(times)
    else:
        factor = ratio * -math.expm1(times * math.log(max(ratio, TINY))) / (1 - ratio)
    totals.reward += factor * (totals.reward - before.reward)
    totals.magnitude += factor * (totals.magnitude - before.magnitude)
    visits += factor * (visits - visits_before)
    totals.unfinished *= ratio**times
    totals.moves += 2 * times


@kernel
def _propagate(
    chain: Model,
    now: _StateDistribution,
    following: _StateDistribution,
    visits: Floats,
    totals: _Totals,
    moves: int,
) -> None:
    first_pair, first_outcome = chain.choices.first_pair, chain.first_outcome
    reward, magnitude, visited = totals.reward, totals.magnitude, 0
    while moves and totals.unfinished > totals.negligible:
        too_small, unfinished, reached = _too_small(totals), 0.0, 0
        for place in range(totals.states):
            state = now.states[place]
            here, now.probability[state] = now.probability[state], 0.0
            visits[state] += here
            if here <= too_small:
                continue
            for outcome in range(
                first_outcome[first_pair[state]], first_outcome[first_pair[state + 1]]
            ):
                probability = here * chain.probability[outcome]
                reward += probability * chain.reward[outcome]
                magnitude += probability * abs(chain.reward[outcome])
                visited += 1
                if probability and not chain.terminated[outcome]:
                    there = chain.next_state[outcome]
                    if not following.probability[there]:
                        following.states[reached] = there
                        reached += 1
                    following.probability[there] += probability
                    unfinished += probability
        now, following = following, now
        moves -= 1
        totals.states, totals.reward, totals.magnitude = reached, reward, magnitude
        _count_move(totals, unfinished)
    totals.outcomes_visited += visited


@kernel
def _gather(
    arrivals: _Arrivals,
    now: _StateDistribution,
    following: _StateDistribution,
    visits: Floats,
    totals: _Totals,
    moves: int,
) -> None:
    """Does what `_propagate` does, for every state, and keeps no list of those reached."""
    while moves and totals.unfinished > totals.negligible:
        too_small, unfinished, reward, magnitude = _too_small(totals), 0.0, 0.0, 0.0
        for state in range(len(visits)):
            here = now.probability[state]
            visits[state] += here
            reward += here * arrivals.reward[state]
            magnitude += here * arrivals.magnitude[state]
            arriving = pair_value(arrivals.reverse, state, now.probability)
            following.probability[state] = arriving if arriving > too_small else 0.0
            unfinished += arriving
        now, following = following, now
        moves -= 1
        totals.reward += reward
        totals.magnitude += magnitude
        totals.outcomes_visited += len(visits)
        _count_move(totals, unfinished)


@kernel
def _too_small(totals: _Totals) -> float:
    """Returns the probability below which a state is dropped, before it is subnormal and slow."""
    return 1e-16 * totals.negligible + TINY


@kernel
def _count_move(totals: _Totals, unfinished: float) -> None:
    totals.moves += 1
    totals.unfinished = unfinished
    totals.negligible = negligible_probability(totals.magnitude, totals.largest_reward)


@kernel
def negligible_probability(magnitude: float, largest_reward: float) -> float:
    """Returns the probability of unfinished episodes below which they count as over."""
    return NEGLIGIBLE * min(1.0, magnitude / largest_reward) if largest_reward else NEGLIGIBLE


def backward_induction(model: Model, moves: int) -> float:
    """Returns the best return in so many moves, for a policy that knows how many are left."""
    bellman = bellman_of(model, model.expectation(model.reward), 1)
    (values, later), q = np.zeros((2, model.choices.states)), np.empty(model.choices.pairs)
    call(_back_up_to_horizon, bellman, values, later, q, moves, work=moves * model.outcomes)
    return model.at_start(values)


@kernel
def _back_up_to_horizon(
    bellman: Bellman, values: Floats, later: Floats, q: Floats, moves: int
) -> None:
    for _ in range(moves):
        for state in range(len(values)):
            later[state] = values[state]
        settled = True
        for state in range(len(values)):
            if bellman.first_pair[state] < bellman.first_pair[state + 1]:
                values[state] = backup(bellman, state, later, q)[0]
                settled &= values[state] == later[state]
        if settled:
            return
