"""Bounds on how far values are from the exact answer.

Errors are judged against each state's *magnitude*: what its value would be if every reward
counted as positive. So they follow the scale of the rewards, and a state far from the goal is held
to its own small size.
"""

import math
from typing import NamedTuple

import numpy as np

from engine.arrays import NONE, Floats, Ints
from engine.compiled import call, kernel
from engine.dp.bellman import RESOLUTION, ROUNDING, TINY, Rewards
from engine.model import Model

ACCURACY = 1e-6
"""An accurate value is within this of the answer, and within this share of its magnitude."""
STRICT_THETA = 1e-12
"""With this θ or a smaller one, a planner converges only if it is accurate."""
_DIGITS = 1e-12
"""The share of a large value that counts as accurate, since a float has only 16 digits."""
_MAX_MAGNITUDE_SWEEPS = 100


def magnitudes_of(model: Model, policy: Ints, values: Floats, gamma: float) -> Floats:
    """Roughly, the discounted sum of |reward| under a policy. 0 where the value is not finite."""
    finite = np.isfinite(values)
    magnitudes = np.where(finite, np.abs(values), 0)
    policy = np.where(finite, policy, np.int32(NONE))
    call(_raise_magnitudes, model, policy, magnitudes, gamma, work=model.outcomes)
    return magnitudes


@kernel
def pair_magnitude(model: Model, pair: int, magnitudes: Floats, gamma: float) -> float:
    """Σ p · (|r| + γ M(s′))"""
    total = 0.0
    for outcome in range(model.first_outcome[pair], model.first_outcome[pair + 1]):
        future = 0.0 if model.terminated[outcome] else magnitudes[model.next_state[outcome]]
        total += model.probability[outcome] * (abs(model.reward[outcome]) + gamma * future)
    return total


@kernel
def _raise_magnitudes(model: Model, policy: Ints, magnitudes: Floats, gamma: float) -> None:
    """Sweeps forwards and backwards until no magnitude grows tenfold."""
    for sweep in range(_MAX_MAGNITUDE_SWEEPS):
        grew = False
        for place in range(len(policy)):
            state = len(policy) - 1 - place if sweep % 2 else place
            if policy[state] != NONE:
                new = pair_magnitude(model, policy[state], magnitudes, gamma)
                grew |= new > 10 * magnitudes[state]
                magnitudes[state] = max(new, magnitudes[state])
        if not grew:
            return


def smallest_magnitude(magnitudes: Floats) -> float:
    """Returns the smallest magnitude that is not 0, or ∞ if all are."""
    return float(magnitudes.min(where=magnitudes > TINY, initial=math.inf))


def allowed_error(magnitudes: Floats) -> Floats:
    """By state, the largest error that counts as accurate."""
    allowed: Floats = np.maximum(ACCURACY * np.minimum(1, magnitudes), _DIGITS * magnitudes)
    return allowed + TINY


class Errors(NamedTuple):
    """How far off each value may be: no more than `absolute`, nor `relative` × its magnitude."""

    magnitudes: Floats
    absolute: float = math.inf
    relative: float = RESOLUTION

    def by_state(self) -> Floats:
        if self.relative == math.inf:
            return np.full(len(self.magnitudes), self.absolute)
        return np.minimum(self.absolute, self.relative * self.magnitudes)

    @property
    def accurate(self) -> bool:
        return self.relative <= _DIGITS or max(self.absolute, self.relative) <= ACCURACY


class ErrorBound:
    """The Bellman residual, times the largest number of moves over which it can add up."""

    def __init__(self, model: Model, rewards: Rewards, gamma: float) -> None:
        self.model, self.rewards, self.gamma = model, rewards, gamma
        self.largest_reward = max(rewards.highest, -rewards.lowest)
        self.reward_scale = min(1.0, self.largest_reward)
        """What a strict θ is multiplied by."""

    def __call__(self, residual: float, size: float) -> float | None:
        """Returns the bound, or None if there is none. `size` is the largest |V|."""
        residual += ROUNDING * size
        moves = 1 / (1 - self.gamma) if self.gamma < 1 else math.inf
        if moves > 1000:
            # Where each move has a cost, a value limits the number of moves.
            cost, prize = -self.rewards.highest_continuing, max(0.0, self.rewards.highest)
            if cost > residual:
                moves = min(moves, 1 + (prize + size + residual) / (cost - residual))
        return residual * moves if math.isfinite(moves) else None

    def errors(self, residuals: Floats, magnitudes: Floats, swept: bool = False) -> Errors:
        """Returns the bounds that follow from each state's Bellman residual.

        If `swept`, the residuals are from before the last sweep. That shrank the largest by γ,
        though not each state's own.
        """
        largest, smallest = float(magnitudes.max()), smallest_magnitude(magnitudes)
        absolute = self(float(residuals.max()) * (self.gamma if swept else 1), largest)
        if absolute is None:
            return Errors(magnitudes, math.inf, math.inf)
        if smallest == math.inf:
            return Errors(magnitudes, absolute, math.inf if absolute else 0.0)
        relative = absolute / smallest
        if relative > ACCURACY and self.gamma < 1:
            # After t moves, the discounted magnitude ahead is at most the state's own, and at
            # most γᵗ times the largest. Summed over t, that is so many times the state's own.
            moves = (1 + math.log(largest) - math.log(smallest)) / (1 - self.gamma)
            with np.errstate(over="ignore"):
                share = float((residuals / (magnitudes + TINY / _DIGITS)).max()) + ROUNDING
            relative = min(relative, share * moves)
        return Errors(magnitudes, absolute, relative)

    def magnitudes(self, policy: Ints, values: Floats) -> Floats:
        """Returns `magnitudes_of`. Where no rewards cancel, those are the values' own sizes."""
        if self.rewards.lowest >= 0 or self.rewards.highest <= 0:
            sizes = np.abs(values)
            if np.array_equal(sizes > 0, policy != NONE) and sizes.max() < math.inf:
                return sizes
        return magnitudes_of(self.model, policy, values, self.gamma)
