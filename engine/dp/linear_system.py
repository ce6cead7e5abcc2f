"""Solves V = R + γ P V to full precision, or says that it could not."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from engine.arrays import Counts, Flags, Floats
from engine.compiled.stopwatch import off_the_clock
from engine.dp.bellman import RESOLUTION, ROUNDING, TINY
from engine.model import Model

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MAX_EXPECTED_STEPS = 1e10
"""A policy whose episodes take more moves than this all but never finishes."""
_MAX_REFINEMENTS, _MAX_ITERATIONS = 20, 300
MAX_DENSE = 300
"""Up to so many states, a dense inverse takes less time than importing SciPy."""

_Solver: TypeAlias = Callable[[Floats], Floats]


class Solution(NamedTuple):
    values: Floats
    reliable: bool
    """If not, the policy all but never finishes, and `values` only rank the states."""
    magnitudes: Floats
    """What the values would be if every reward counted as positive."""


class _System(NamedTuple):
    """I − γ P as flows between states and leaks out of them.

    A tiny probability of ending is lost in 1 − Σ p, so it is never worked out that way (Grassmann,
    Taksar and Heyman, 1985).
    """

    tails: Counts
    heads: Counts
    flows: Floats
    leaks: Floats

    @property
    def leaving(self) -> Floats:
        """The diagonal."""
        return self.leaks + np.bincount(self.tails, self.flows, len(self.leaks))

    def times(self, values: Floats) -> Floats:
        moved = self.flows * (values[self.tails] - values[self.heads])
        return self.leaks * values + np.bincount(self.tails, moved, len(values))


def solve_values(
    chain: Model, unknown: Flags, gamma: float, max_steps: float = MAX_EXPECTED_STEPS
) -> Solution:
    """Returns the discounted reward until an episode ends or leaves `unknown`, and 0 outside it.

    `chain` has one action in each state. Taking `max_steps` on average counts as never ending.
    """
    values, magnitudes, rewards, sizes = np.zeros((4, len(unknown)))
    if not unknown.any():
        return Solution(values, True, magnitudes)
    nonterminal = chain.choices.nonterminal()
    rewards[nonterminal], sizes[nonterminal] = map(
        chain.expectation, (chain.reward, np.abs(chain.reward))
    )
    # The steps are counted too, unless they need no limit and rounding would show without them.
    counts = gamma == 1 and (max_steps < np.inf or not sizes[unknown].all())
    sides = np.array([np.ones(len(unknown)), sizes, rewards][0 if counts else 1 :])[:, unknown]
    found = _solve(_system(chain, unknown, gamma), sides)
    reliable = found is not None and (not counts or found[0].max() < max_steps)
    if found is None:
        found = _solve(_system(chain, unknown, min(gamma, 1 - 1 / MAX_EXPECTED_STEPS)), sides)
    magnitudes[unknown], values[unknown] = (sides if found is None else found)[-2:]
    return Solution(values, bool(reliable), magnitudes)


def expected_visits(chain: Model, among: Flags, gamma: float, rounds: int = 3) -> Floats:
    """By state, the discounted visits from the start, until an episode ends or leaves `among`.

    This solves the transposed system, d = start + γ Pᵀ d. NaN if rounding swamps the solution.
    Each of the `rounds` of refinement adds about eight digits.
    """
    visits = np.where(among, np.nan, 0)
    if not among.any():
        return visits
    system, start = _system(chain, among, gamma), chain.start[among]
    leaving = system.leaving
    with np.errstate(all="ignore"):
        for approximate in _solvers(system, transposed=True):
            with suppress(RuntimeError):
                found = np.zeros(len(start))
                for _ in range(rounds):
                    moved = system.flows * found[system.tails]
                    arriving = start + np.bincount(system.heads, moved, len(start))
                    residual = arriving - leaving * found
                    if (np.abs(residual) <= ROUNDING * arriving).all():
                        break
                    found += approximate(residual) / leaving
                visits[among] = np.maximum(found, 0)
                break
    return visits


def _system(chain: Model, unknown: Flags, gamma: float) -> _System:
    tails, heads = chain.choices.state_of_pair()[chain.outcome_pairs()], chain.next_state
    inside = unknown[tails] & unknown[heads] & ~chain.terminated
    leaks = np.bincount(tails, chain.probability * np.where(inside, 1 - gamma, 1), len(unknown))
    moves, place = inside & (tails != heads), np.cumsum(unknown) - 1
    flows = gamma * chain.probability[moves]
    return _System(place[tails[moves]], place[heads[moves]], flows, leaks[unknown].astype(float))


def _solve(system: _System, sides: Floats) -> Floats | None:
    """Returns the solutions for some rewards, the last being |r| and r. None if rounding wins.

    An approximate solution is refined until even the smallest value has all its digits. Rewards of
    both signs may cancel, so it is all but the last that have to settle.
    """
    signs = [sign for sign in (1, -1) if np.array_equal(sign * sides[-2], sides[-1])]
    leaving, positive = system.leaving, slice(len(sides) - 1)
    sides = sides[positive] if signs else sides
    with np.errstate(all="ignore"):
        for approximate in _solvers(system):
            found = np.zeros(sides.shape)
            with suppress(RuntimeError):
                for _ in range(_MAX_REFINEMENTS):
                    residuals = sides - [system.times(x) for x in found]
                    added = np.array([approximate(residual) for residual in residuals / leaving])
                    found += added
                    if (np.abs(added) <= RESOLUTION * np.abs(found) + TINY)[positive].all():
                        return np.vstack([found, signs[0] * found[-1] + 0.0]) if signs else found
    return None


def _solvers(system: _System, transposed: bool = False) -> Iterator[_Solver]:
    """Yields approximate solvers, the quickest first. Each row is divided by its diagonal."""
    size = len(system.leaks)
    shares = system.flows / system.leaving[system.tails]
    if size <= MAX_DENSE:
        dense = np.eye(size)
        np.subtract.at(dense, (system.tails, system.heads), shares)
        with suppress(np.linalg.LinAlgError):
            # The columns of the transpose are diagonally dominant, so LAPACK swaps no rows.
            inverse = np.linalg.inv(dense.T)
            yield partial(np.einsum, "ij,j->i" if transposed else "ji,j->i", inverse)

    with off_the_clock():
        from scipy.sparse import csr_array, eye_array
        from scipy.sparse.csgraph import reverse_cuthill_mckee
        from scipy.sparse.linalg import splu

    flows = csr_array((shares, (system.tails, system.heads)), shape=(size, size))
    matrix = eye_array(size, format="csr") - flows
    # The factors of a large, well-mixed chain fill in densely, but iteration solves it at once.
    if size > 1000:
        place = np.argsort(reverse_cuthill_mckee(matrix))
        band = int(np.abs(place[system.tails] - place[system.heads]).max(initial=0))
        if band**2 > 25 * size:
            yield partial(_iterate, matrix.T.tocsr() if transposed else matrix)
    try:
        # The diagonal dominates, so it needs no pivoting, which would cost small values digits.
        factors = splu(matrix.tocsc(), diag_pivot_thresh=0)
    except RuntimeError:  # Singular to working precision.
        return
    yield partial(factors.solve, trans="T" if transposed else "N")


def _iterate(matrix: "csr_array", side: Floats) -> Floats:
    """BiCGSTAB (van der Vorst, 1992). SciPy's runs on BLAS threads, whose sums vary by machine."""
    dot = partial(np.einsum, "i,i")
    found, residual, direction = np.zeros(len(side)), side, side
    shadow = np.random.default_rng(0).random(len(side))
    overlap, enough = dot(shadow, residual), 1e-16 * dot(side, side)
    for _ in range(_MAX_ITERATIONS):
        if dot(residual, residual) <= enough:
            return found
        moved = matrix @ direction
        stride = overlap / dot(shadow, moved)
        half = residual - stride * moved
        bent = matrix @ half
        weight = np.nan_to_num(dot(bent, half) / dot(bent, bent))
        found += stride * direction + weight * half
        residual = half - weight * bent
        before, overlap = overlap, dot(shadow, residual)
        direction = residual + overlap / before * stride / weight * (direction - weight * moved)
    raise RuntimeError("Iteration is slow here.")
