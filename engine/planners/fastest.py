"""The quickest way to the optimum: solve by shortcuts, then check with one plain sweep."""

import numpy as np

from engine.algorithm import Algorithm
from engine.bellman import action_values, best_values
from engine.planners.optimiser import SETTINGS
from engine.planners.planner import Phase
from engine.planners.policy_iteration import PolicyIteration
from engine.planners.shortcuts import solve_by_span, solve_in_place
from engine.planners.value_iteration import MAXIMUM
from engine.problem import Problem

SMALL = 5000
"""Up to so many states, full precision costs nothing, and tells close actions from tied ones."""
ERROR = 1e-6


class Fastest(PolicyIteration):
    """Where the shortcuts fall short, policy iteration takes over from their policy."""

    def plan(self) -> Phase:
        if self.status.sweeps:
            return super().plan()
        self.status.iterations = self._solve()
        meaning = "The values were solved in one go; this sweep checks them."
        return Phase("check", MAXIMUM, meaning, "solved", self.maximise)

    def review(self) -> None:
        tables = self.tables
        if self.status.sweeps > 1:
            super().review()
        else:
            checked = tables.values[tables.order] - tables.solved[tables.order]
            tables.progress.change = np.abs(checked).max()
            self.review_change()

    def _solve(self) -> int:
        model, gamma, values = self.model, self.gamma, self.tables.solved
        values[:] = self.tables.values
        if gamma < 1 and not model.terminated.any():
            return solve_by_span(model, values, gamma, self.theta)
        swept = np.zeros(len(values), np.bool_)
        swept[self.tables.order] = True
        found = self.graph.search(swept[self.graph.owner], np.zeros_like(swept), or_end=True)
        order = np.append(found.order, np.flatnonzero(swept & ~found.reached).astype(np.int32))
        best_rewards = best_values(model.choices, action_values(model, np.zeros(len(values)), 0))
        if gamma < 1:
            values[order] = min(0, best_rewards.min()) / (1 - gamma)
        elif not self.prospects.seesaws:
            values[order] = min(0, best_rewards.min()) * len(order)
            values[self.graph.owner[self.prospects.rests & swept[self.graph.owner]]] = 0
        return solve_in_place(model, order, values, gamma, self.theta)[0]


def _theta(problem: Problem) -> dict[str, str]:
    if problem.choices.states <= SMALL or problem.gamma == 1:
        return {}
    return {"theta": f"{0.99 * ERROR * (1 - problem.gamma):.2g}"}


FASTEST = Algorithm(
    "fastest",
    "the fastest solver",
    "planner",
    "Goes straight to the exact answer, with little to watch on the way.",
    SETTINGS,
    lambda problem, settings, _: Fastest(problem, settings),
    suggests=_theta,
)
