"""A small change is not a small error. These say how far from the answer values can be."""

import math
from functools import cached_property

import numpy as np

from engine.arrays import Floats
from engine.model import Model
from engine.planners.sweep import ROUNDING

ACCURACY = 1e-6
STRICT_THETA = 1e-12
"""With this θ or a smaller one, a planner converges only if it is accurate."""
_DIGITS = 1e-12
"""The share of a large value that counts as accurate, since a float has only 16 digits."""


def accurate(values: Floats, exact: Floats) -> bool:
    return bool((np.abs(values - exact) <= np.maximum(ACCURACY, _DIGITS * np.abs(exact))).all())


class ErrorBound:
    """The most that one more backup could add, times the most moves over which that adds up."""

    def __init__(self, model: Model, gamma: float) -> None:
        self.model, self.gamma = model, gamma

    def __call__(self, residual: float, size: float) -> float | None:
        """`size` is the largest |V|. None where there is no bound."""
        residual += ROUNDING * size
        moves = 1 / (1 - self.gamma) if self.gamma < 1 else math.inf
        if moves > 1000:
            # Where each move has a cost, a value limits the number of moves.
            cost, prize = self._stakes
            if cost > residual:
                moves = min(moves, 1 + (prize + size + residual) / (cost - residual))
        return residual * moves if math.isfinite(moves) else None

    @cached_property
    def _stakes(self) -> tuple[float, float]:
        """The least cost of a move that does not end the episode, and the largest reward."""
        reward = self.model.reward
        mildest = reward.max(where=~self.model.terminated, initial=-math.inf)
        return -float(mildest), float(reward.max(initial=0))
