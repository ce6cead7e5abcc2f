"""The quickest way to the optimum: solve by shortcuts, then check with one plain sweep."""

from dataclasses import replace

import numpy as np

from engine.algorithm import Algorithm
from engine.arrays import NONE
from engine.compiled import compiling_at_once
from engine.dp.bellman import RESOLUTION, first_of
from engine.dp.error_bound import ACCURACY, STRICT_THETA
from engine.dp.fast.banded import narrow_band, solve_banded
from engine.dp.fast.gauss_seidel import Threshold, solve_in_place
from engine.dp.fast.span import solve_by_span
from engine.dp.linear_system import MAX_DENSE
from engine.planners.estimate import Phase
from engine.planners.planner import SWEEPS, THETA, Loop
from engine.planners.policy_iteration import POLICY_ITERATION, PolicyIteration
from engine.planners.safeguards.episode_bound import errors_until_end
from engine.planners.safeguards.ties import SMALL
from engine.planners.sweep import errors_after_sweep
from engine.planners.value_iteration import MAXIMUM, maximise
from engine.problem import Problem
from engine.settings import OrAuto, Values


class Fastest(PolicyIteration):
    """If no bound shows that the shortcuts' values are accurate, policy iteration takes over."""

    def __init__(self, problem: Problem, settings: Values) -> None:
        given = settings["theta"]
        super().__init__(problem, {**settings, "theta": STRICT_THETA if given is None else given})
        if given is None and problem.choices.states > SMALL:
            self.theta = max(STRICT_THETA, 0.9 * ACCURACY * (1 - self.gamma))

    def advance(self, ticks: int, until_round: int) -> None:
        # A small problem is solved sooner than numba loads.
        with compiling_at_once(False):
            super().advance(ticks, until_round)

    def loop(self) -> Loop:
        if self.status.sweeps == 0:
            yield self.solve_and_check
            if self._is_answer(self.end_iteration()):
                return self.describe_change()
        return (yield from super().loop())

    def solve_and_check(self) -> Phase:
        self.status.iterations = self._solve()
        self.tables.values[:] = self.tables.previous[:] = self.tables.solved
        meaning = "The values were solved in one go; this sweep checks them."
        rule = maximise(self.settings["ties"], self.settings["tie_tolerance"])
        return Phase("check", MAXIMUM, meaning, "solved", rule)

    def _is_answer(self, delta: float) -> bool:
        """Returns whether the checked values are final. Either way, this sets the policy."""
        tables = self.tables
        errors = errors_after_sweep(self.bound, tables)
        if not errors.accurate and len(tables.order) > MAX_DENSE and self.structure.always_ends:
            errors = errors_until_end(self.structure, tables, errors)
        chosen, earned = self.ties.choose_policy(tables, errors)
        rounding = RESOLUTION * tables.progress.size  # That of a direct solution.
        settled = earned and delta <= max(self.theta, rounding)
        if settled and not self.ties.needs_exact_values(tables, chosen, errors):
            return self.accept(chosen.with_errors(errors))
        return self.accept(chosen.not_final())

    def _solve(self) -> int:
        """Chooses a method by the model's structure: a narrow band, no end, or else an end.

        Returns its number of iterations.
        """
        model, gamma, values, structure = self.model, self.gamma, self.tables.solved, self.structure
        values[:] = self.tables.values
        theta = self.theta * self.bound.reward_scale if self.strict else self.theta
        threshold, worst = Threshold(theta), min(0, structure.rewards.lowest)
        if self.strict and worst == 0:  # With no costs, values far from a reward are very small.
            threshold = Threshold(theta, max(self.theta / 100, RESOLUTION))
        if gamma < 1 and (band := narrow_band(model)):
            return solve_banded(structure, band, values, threshold)
        if gamma < 1 and len(self.tables.order) == len(values) and not model.terminated.any():
            return solve_by_span(model, self.bellman, values, theta)
        order = structure.sweep_order(self.tables.order)
        if gamma < 1:
            values[order] = worst / (1 - gamma)
        elif worst and not structure.infinite_values.oscillates:
            free = first_of(model.choices, structure.infinite_values.zero_reward_pairs)
            values[order] = np.where(free[order] != NONE, 0, worst * len(order))
        return solve_in_place(model, self.bellman, order, values, threshold)[0]


_THETA = replace(
    THETA,
    parse=OrAuto(THETA.parse),
    default="auto",
    help=f"{THETA.help} With auto, once the error is below {ACCURACY:g}.",
)
FASTEST = Algorithm(
    "fastest",
    "the fastest solver",
    "planner",
    "Goes straight to the exact answer, with little to watch on the way.",
    tuple(_THETA if s.name == "theta" else s for s in POLICY_ITERATION.settings if s is not SWEEPS),
    lambda problem, settings, _: Fastest(problem, settings),
)
