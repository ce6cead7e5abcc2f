"""The exact answers with which a run's estimates and moves are compared."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.algorithm import Algorithm
from engine.arrays import Flags, Floats
from engine.evaluation.approximation import Approximation
from engine.evaluation.evaluator import Evaluator, ExactValues
from engine.planners.relative_value_iteration import RELATIVE_VI


class Reference(NamedTuple):
    """Values to compare a run with: the exact ones, or another run's final estimates."""

    values: Floats
    q: Floats | None
    best: Flags
    """The pairs that tie for the best."""


@dataclass(frozen=True, eq=False)
class Answers:
    """The optimum and the reference values of one run, each computed when first needed."""

    evaluator: Evaluator
    algorithm: Algorithm
    gamma: float
    target_policy: Floats | None
    make_reference_run: Callable[[], Reference] | None
    make_approximation: Callable[[ExactValues], Approximation | None]

    @cached_property
    def optimum(self) -> ExactValues:
        """The optimal values under the algorithm's criterion, such as the discounted return."""
        if self.algorithm.criterion == "discounted":
            return self.evaluator.optimum(self.gamma)
        planner = RELATIVE_VI if self.algorithm.learns else self.algorithm
        return self.evaluator.solution_by(planner, self.gamma)

    @cached_property
    def exact_values(self) -> ExactValues | None:
        """The values that the algorithm estimates, if they are known and cheap to compute."""
        if not (self.evaluator.problem.exact and self.evaluator.affordable):
            return None
        if self.algorithm.learns and self.algorithm.criterion == "average reward":
            return None  # Any constant may be added to differential values.
        if self.target_policy is None:
            return self.optimum
        return self.evaluator.values_of(self.target_policy, self.gamma)

    @cached_property
    def approximation(self) -> Approximation | None:
        """The on-policy distribution, best fit and fixed point, if the exact values are known."""
        return self.make_approximation(self.exact_values) if self.exact_values else None

    @cached_property
    def for_estimates(self) -> Reference | None:
        """The values that estimates are compared with: a reference run's, or the exact ones."""
        return self.make_reference_run() if self.make_reference_run else self._exact

    @cached_property
    def for_moves(self) -> Reference | None:
        """The optimal action values by which a learner's moves are judged, or None.

        There are none for a given policy, for a problem that changes and so has two optima, or
        where the best return is not finite and no average reward stands in for it.
        """
        evaluator = self.evaluator
        if self.target_policy is not None or evaluator.problem.change:
            return None
        if not self.exact_values:
            return self.for_estimates
        optimum = evaluator.optimum(evaluator.ranking_gamma(self.gamma))
        values, model = optimum.values, evaluator.problem.model
        if not (np.isfinite(values).all() or math.isfinite(model.at_start(values))):
            return None
        return Reference(optimum.values, optimum.q, optimum.best)

    @cached_property
    def gaps(self) -> Floats:
        """V*(s) − Q*(s, a) for each pair, if `for_moves` has Q."""
        optimum, state_of_pair = self.for_moves, self.evaluator.problem.choices.state_of_pair()
        assert optimum and optimum.q is not None
        with np.errstate(invalid="ignore"):
            return np.where(optimum.best, 0, optimum.values[state_of_pair] - optimum.q)

    @property
    def _exact(self) -> Reference | None:
        exact = self.exact_values
        return Reference(exact.values, exact.q, exact.best) if exact else None
