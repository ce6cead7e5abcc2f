"""The safeguard for rounding and small values: a small change does not prove a small error."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.compiled.stopwatch import off_the_clock
from engine.dp.bellman import RESOLUTION
from engine.dp.error_bound import allowed_error, smallest_magnitude
from engine.planners.planner import NotConvergedError
from engine.planners.safeguards.control import ControlPlanner


class ExactAnswer(NamedTuple):
    values: Floats
    magnitudes: Floats
    policy: Ints
    best: Flags


@dataclass
class ConvergenceState:
    threshold: float
    """The values are not checked until the largest change is this small."""
    answer: ExactAnswer | None = None


class ConvergenceCheck:
    """Confirms that a planner whose changes are within θ may stop.

    Where the error bound does not show that the values are accurate, policy iteration finds the
    exact ones, and sweeps go on until they agree. This is not the algorithm's own work, so it is
    not timed.
    """

    def __init__(
        self, planner: ControlPlanner, solve_exactly: Callable[[ControlPlanner], ExactAnswer]
    ) -> None:
        self.planner, self.solve_exactly = planner, solve_exactly
        self.state = ConvergenceState(planner.theta)
        planner.safeguards.append(self)

    def confirms(self) -> bool:
        planner = self.planner
        if planner.tables.progress.unsettled > self.state.threshold:
            return False
        with off_the_clock():
            errors = planner.errors_after_sweep()
            if not planner.choose_policy(errors) and self._tries_again():
                return False
            if planner.needs_exact_values(errors):
                return self._agrees_with_exact_answer()
            planner.report_errors(errors)
            return True

    def _tries_again(self) -> bool:
        """No policy earns the values. With very small rewards, they may just be too rough yet."""
        planner = self.planner
        finer = planner.theta * planner.bound.reward_scale
        if planner.strict and planner.tables.progress.unsettled > finer:
            self.state.threshold, planner.status.best = finer, None
            return True
        return planner.start_again()

    def _agrees_with_exact_answer(self) -> bool:
        planner, tables, status = self.planner, self.planner.tables, self.planner.status
        own_ties, status.best = status.best, None
        answer = self.state.answer = self.state.answer or self.solve_exactly(planner)
        differences = planner.distances(answer.values)
        # A value that tends to exactly 0 never gets there, so it is held to the smallest other one.
        smallest = min(smallest_magnitude(answer.magnitudes), planner.bound.reward_scale)
        magnitudes = np.maximum(answer.magnitudes, smallest)
        errors = differences + RESOLUTION * answer.magnitudes
        status.error_bound = float(errors.max())
        if (differences > allowed_error(magnitudes)).any():
            self._keep_sweeping(status.error_bound)
            return False
        planner.report_errors_by_state(errors)
        ties = planner.tie_breaker
        status.best = answer.best if ties.tolerance is None else own_ties
        if ties.tolerance is None or ties.rule == "auto":
            tables.policy[:] = answer.policy
        return True

    def _keep_sweeping(self, error: float) -> None:
        """Check again when the changes are much smaller, unless sweeps can never get there."""
        planner, change = self.planner, self.planner.tables.progress.unsettled
        reach = planner.tables.progress.change * planner.settings["max_sweeps"]
        rounding = RESOLUTION * planner.tables.progress.size
        if not change or error > reach + rounding:
            raise NotConvergedError(
                f"The values barely move, yet are {error:.2g} from the answer. Try pi."
            )
        self.state.threshold = change / 100
