"""The base of the planners that seek the optimum. It gives them their safeguards."""

import numpy as np

from engine.arrays import NONE, Floats, Ints
from engine.dp.bellman import RESOLUTION, greedy
from engine.dp.error_bound import Errors
from engine.dp.structure import Structure
from engine.planners import planner
from engine.planners.estimate import Phase
from engine.planners.planner import Planner, Step
from engine.planners.safeguards.restart import RestartFromBelow
from engine.planners.safeguards.ties import SMALL, TIE_SETTINGS, TieBreaker
from engine.problem import Problem
from engine.settings import Values

SETTINGS = (*planner.SETTINGS, *TIE_SETTINGS)
_ASSUMED_ERROR = 1e-9
"""The share of a value by which ties may differ, where no bound says how accurate it is."""


class ControlPlanner(Planner):
    """`structure` is given by a planner that has already analysed the same model."""

    def __init__(
        self, problem: Problem, settings: Values, structure: Structure | None = None
    ) -> None:
        self.structure = structure or Structure(problem.model)
        super().__init__(problem, settings)
        self.tie_breaker = TieBreaker(self.structure, self.gamma, settings)
        self.restart = RestartFromBelow(self.structure, self.gamma)
        self.safeguards.append(self.restart)

    def initial_values(self, policy: Ints) -> Floats:
        if self.gamma < 1:
            return np.zeros(len(policy))
        known = self.structure.infinite_values
        np.copyto(policy, known.policy, where=~np.isfinite(known.values))
        return self.structure.lower_bound() if known.oscillates else known.values.copy()

    def prepare(self, step: Step) -> Phase:
        if not self.restart.is_due(self.status.sweeps):
            return step()
        self.restart.carry_out(self.tables)
        meaning = "A free loop kept wrong values alive, so they start again from below."
        return step()._replace(meaning=meaning)

    def residuals(self) -> Floats:
        """By state, |max Q − V|, after a sweep that compared all actions and left V as it was."""
        best = greedy(self.model.choices, self.tables.q)
        return self.distances(np.where(best == NONE, 0, self.tables.q[best]))

    def choose_policy(self, errors: Errors) -> bool:
        """Break ties for the final policy. False if, at γ = 1, no policy earns these values."""
        if not errors.accurate:
            errors = Errors(errors.magnitudes, relative=_ASSUMED_ERROR)
        zero = 0.0 if self.strict else self.theta
        self.status.best, earned = self.tie_breaker.settle(self.tables, errors, zero)
        return earned

    def start_again(self) -> bool:
        """From below, at the next sweep. False if that has been tried already."""
        if not self.restart.request(self.status.sweeps):
            return False
        self.status.best = None
        return True

    def needs_exact_values(self, errors: Errors) -> bool:
        """Whether the bounds leave the values in doubt or, on a small problem, the ties."""
        if not self.strict:
            return False
        if not errors.accurate:
            return True
        if errors.relative <= 4 * RESOLUTION:  # They are as exact as a linear solve's.
            return False
        assert self.status.best is not None
        has_ties = np.count_nonzero(self.status.best) > len(self.tables.order)
        return bool(has_ties) and self.model.choices.states <= SMALL
