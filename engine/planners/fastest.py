"""The quickest way to the optimum: solve by shortcuts, then check with one plain sweep."""

from dataclasses import replace

import numpy as np

from engine.algorithm import Algorithm
from engine.arrays import NONE, Ints
from engine.bellman import first_of
from engine.graph import graph_of
from engine.planners.accuracy import ACCURACY, STRICT_THETA
from engine.planners.optimiser import MAXIMUM
from engine.planners.planner import THETA, Phase
from engine.planners.policy_iteration import POLICY_ITERATION, PolicyIteration
from engine.planners.span import solve_by_span
from engine.planners.window import solve_in_place
from engine.problem import Problem
from engine.settings import Values

SMALL = 5000
"""Up to so many states, full precision costs nothing, and tells close actions from tied ones."""


class Fastest(PolicyIteration):
    """Where no bound vouches for the shortcuts' values, policy iteration takes over."""

    def __init__(self, problem: Problem, settings: Values) -> None:
        given = settings["theta"]
        super().__init__(problem, {**settings, "theta": STRICT_THETA if given is None else given})
        if given is None and problem.choices.states > SMALL:
            self.theta = max(STRICT_THETA, 0.9 * ACCURACY * (1 - self.gamma))

    def plan(self) -> Phase:
        if self.status.sweeps:
            return super().plan()
        self._solve()
        self.tables.values[:] = self.tables.solved
        meaning = "The values were solved in one go; this sweep checks them."
        return Phase("check", MAXIMUM, meaning, "solved", self.maximise)

    def review(self) -> None:
        if self.status.sweeps > 1:
            super().review()
        elif (reason := self.review_change()) and self.assured:
            self.converge(reason)
        elif self.gamma == 1:
            self.make_policy_finish()

    def _solve(self) -> None:
        model, gamma, values = self.model, self.gamma, self.tables.solved
        values[:] = self.tables.values
        if gamma < 1 and len(self.tables.order) == len(values) and not model.terminated.any():
            self.status.iterations = solve_by_span(model, values, gamma, self.theta)
            return
        order, worst = self._from_the_end(), min(0, model.reward.min())
        if gamma < 1:
            values[order] = worst / (1 - gamma)
        elif not self.prospects.seesaws:
            rests = first_of(model.choices, self.prospects.rests) != NONE
            values[order] = np.where(rests[order], 0, worst * len(order))
        self.status.iterations, _ = solve_in_place(model, order, values, gamma, self.theta)

    def _from_the_end(self) -> Ints:
        """The states to back up, those nearest to the end of an episode first."""
        # Below γ = 1 the graph is not needed again, and its memory is.
        graph = self.graph if self.gamma == 1 else graph_of(self.model)
        swept = np.zeros(self.model.choices.states, np.bool_)
        swept[self.tables.order] = True
        pairs = np.repeat(swept, np.diff(self.model.choices.first_pair))
        found = graph.search(pairs, np.zeros_like(swept), or_end=True)
        return np.append(found.order, np.flatnonzero(swept & ~found.reached).astype(np.int32))


_THETA = replace(
    THETA,
    parse=lambda text: None if text.lower() == "auto" else THETA.parse(text),
    default="auto",
    help=f"{THETA.help} With auto, once the error is below {ACCURACY:g}.",
)
FASTEST = Algorithm(
    "fastest",
    "the fastest solver",
    "planner",
    "Goes straight to the exact answer, with little to watch on the way.",
    tuple(_THETA if s.name == "theta" else s for s in POLICY_ITERATION.settings),
    lambda problem, settings, _: Fastest(problem, settings),
)
