"""Solves V = R + γ P V to full precision, or says that it could not."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from engine.arrays import Counts, Flags, Floats
from engine.model import Model
from engine.stopwatch import off_the_clock

if TYPE_CHECKING:
    from scipy.sparse import csr_array

LONGEST_WAIT = 1e10
"""A policy whose episodes take more moves than this all but never finishes."""
_MOST_REFINEMENTS, _MOST_STEPS = 20, 300


class Solution(NamedTuple):
    values: Floats
    reliable: bool
    """If not, the policy all but never finishes, and `values` only rank the states."""


class _System(NamedTuple):
    """I − γ P as flows between states and leaks out of them.

    A tiny chance of ending is lost in 1 − Σ p, so it is never worked out that way (Grassmann,
    Taksar and Heyman, 1985).
    """

    tails: Counts
    heads: Counts
    flows: Floats
    leaks: Floats

    def times(self, values: Floats) -> Floats:
        moved = self.flows * (values[self.tails] - values[self.heads])
        return self.leaks * values + np.bincount(self.tails, moved, len(values))


def totals(chain: Model, unknown: Flags, gamma: float, longest: float = LONGEST_WAIT) -> Solution:
    """The discounted reward until an episode ends or leaves `unknown`, and 0 outside it.

    `chain` has one action in each state. Waiting `longest` moves or more counts as never ending.
    """
    values, rewards = np.zeros(len(unknown)), np.zeros(len(unknown))
    if not unknown.any():
        return Solution(values, True)
    rewards[chain.choices.live()] = chain.expectation(chain.reward)
    values[unknown], wait = _solve(_system(chain, unknown, gamma), rewards[unknown])
    if wait == np.inf:
        shortened = _system(chain, unknown, min(gamma, 1 - 1 / LONGEST_WAIT))
        values[unknown], _ = _solve(shortened, rewards[unknown])
    return Solution(values, wait < longest)


def _system(chain: Model, unknown: Flags, gamma: float) -> _System:
    tails, heads = chain.choices.owners()[chain.outcome_pairs()], chain.next_state
    inside = unknown[tails] & unknown[heads] & ~chain.terminated
    leaks = np.bincount(tails, chain.probability * np.where(inside, 1 - gamma, 1), len(unknown))
    moves, place = inside & (tails != heads), np.cumsum(unknown) - 1
    flows = gamma * chain.probability[moves]
    return _System(place[tails[moves]], place[heads[moves]], flows, leaks[unknown].astype(float))


def _solve(system: _System, rewards: Floats) -> tuple[Floats, float]:
    """The values, and the longest expected wait: ∞ if rounding swamps the solution."""
    with off_the_clock():
        from scipy.sparse import csr_array, eye_array
        from scipy.sparse.csgraph import reverse_cuthill_mckee
        from scipy.sparse.linalg import splu

    size, sides = len(rewards), (rewards, np.ones(len(rewards)))
    leaving = system.leaks + np.bincount(system.tails, system.flows, size)
    shares = (system.flows / leaving[system.tails], (system.tails, system.heads))
    matrix = eye_array(size, format="csr") - csr_array(shares, shape=(size, size))

    def refined(roughly: Callable[[Floats], Floats]) -> tuple[Floats, float]:
        values, waits = found = np.zeros((2, size))
        for _ in range(_MOST_REFINEMENTS):
            for x, side in zip(found, sides, strict=True):
                x += (added := roughly((side - system.times(x)) / leaving))
            if (np.abs(added) < 1e-13 * waits).all():
                return values, float(waits.max())
        raise RuntimeError("Refinement does not settle.")

    # The factors of a large, well-mixed chain fill in densely, but iteration solves it at once.
    place = np.argsort(reverse_cuthill_mckee(matrix))
    band = int(np.abs(place[system.tails] - place[system.heads]).max(initial=0))
    with np.errstate(all="ignore"):
        if size > 1000 and band**2 > 25 * size:
            with suppress(RuntimeError):
                return refined(partial(_iterate, matrix))
        with suppress(RuntimeError):
            return refined(splu(matrix.tocsc()).solve)
    return rewards, np.inf


def _iterate(matrix: "csr_array", side: Floats) -> Floats:
    """BiCGSTAB (van der Vorst, 1992). SciPy's runs on BLAS threads, whose sums vary by machine."""
    dot = partial(np.einsum, "i,i")
    found, residual, direction = np.zeros(len(side)), side, side
    shadow = np.random.default_rng(0).random(len(side))
    overlap, enough = dot(shadow, residual), 1e-16 * dot(side, side)
    for _ in range(_MOST_STEPS):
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
