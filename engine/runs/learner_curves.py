"""A learner's curves, worked out from copies of its tables for many points at once."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.arrays import Flags, Floats
from engine.learners.agent import Agent
from engine.learners.history import ALPHA, EPISODES, EPSILON, STEPS, TOTAL_RETURN, Tables
from engine.learners.schedule import typical_rates
from engine.problem import Problem
from engine.runs.answers import Answers
from engine.runs.learner_points import LearnerPoints, first_pairs
from engine.runs.measures import curve_values
from engine.runs.tracking import Focus
from engine.runs.wanted import Wanted


@dataclass(frozen=True, eq=False)
class LearnerCurves:
    problem: Problem
    focus: Focus
    wanted: Wanted
    answers: Answers

    def totals(self, agent: Agent, tables: Tables) -> dict[str, Floats]:
        """Returns the curves of the episodes, moves, return and updates so far, and of α and ε."""
        clock = tables.clock
        return {
            "round": clock[:, EPISODES],
            "total_steps": clock[:, STEPS],
            "total_return": clock[:, TOTAL_RETURN],
            **dict(self._rates_and_updates(agent, tables)),
        }

    def points(self, agent: Agent, tables: Tables, earlier: Floats | None) -> LearnerPoints:
        holds_q = agent.table.holds_q
        return LearnerPoints(tables, holds_q, earlier, self.problem, self.focus, self.answers)

    def comparisons(self, points: LearnerPoints) -> dict[str, Floats]:
        """Returns the curves that read the whole table."""
        return curve_values(points, self.wanted) | dict(self._move_counts(points))

    def _rates_and_updates(self, agent: Agent, tables: Tables) -> Iterator[tuple[str, Floats]]:
        def rates(column: int) -> Floats:
            return np.where(tables.clock[:, STEPS] > 0, tables.clock[:, column], np.nan)

        if self.wanted.final("alpha"):
            counts, prior = tables.updates, agent.step_sizes.prior_visits
            yield "alpha", typical_rates(agent.step_sizes.schedule, rates(ALPHA), counts, prior)
        if self.wanted.final("epsilon"):
            schedule, epsilons = agent.policies.behaviour.epsilon, rates(EPSILON)
            if schedule.counts_visits:
                visits = np.add.reduceat(tables.taken, first_pairs(self.problem.choices), axis=1)
                epsilons = typical_rates(schedule, epsilons, visits)
            yield "epsilon", epsilons
        if self.wanted.final("total_updates"):
            yield "total_updates", np.einsum("ij->i", tables.updates).astype(np.float64)

    def _move_counts(self, points: LearnerPoints) -> Iterator[tuple[str, Floats]]:
        """Yields the moves counted so far, of which the curves show shares."""
        choices, (state, action) = self.problem.choices, self.focus
        if not self.wanted.final("action_share", "optimal_share"):
            return
        pairs = slice(None) if state is None else slice(*choices.first_pair[state : state + 2])

        def moves_by(chosen: Flags) -> Floats:
            counts = points.tables.taken[:, pairs].take(chosen.nonzero()[0], axis=1)
            return np.asarray(np.einsum("ij->i", counts), np.float64)

        if state is None:
            yield "tracked_moves", points.tables.clock[:, STEPS]
        else:
            yield "tracked_moves", moves_by(choices.action[pairs] >= 0)
        if action is not None:
            yield "action_moves", moves_by(choices.action[pairs] == action)
        if self.wanted.final("optimal_share") and (optimum := points.optimum_for_moves):
            yield "optimal_moves", moves_by(optimum.best[pairs])
