"""What a finished run found, as arrays, curves and a summary of its measures."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import NONE, Floats, Ints
from engine.dp.error_bound import STRICT_THETA
from engine.errors import InputError
from engine.evaluation.grading import returns_in_brief
from engine.evaluation.held_out import held_out
from engine.evaluation.summary import Summary, finite
from engine.formats.keys import on_map
from engine.learners.estimate import LearnerEstimate, playable_policy
from engine.learners.feature_settings import feature_names, uses_features
from engine.learners.linear import LinearPolicy
from engine.planners.estimate import PlannerEstimate
from engine.planners.fastest import FASTEST
from engine.runs.curve import Columns
from engine.runs.finished_run import FinishedRun
from engine.runs.measures import final_values
from engine.runs.run import Run

_CHART_BUDGET = 75_000_000
"""The most outcomes to visit in evaluating the policies of a printed chart."""


class Result(FinishedRun):
    """The values, policy and measures of a run as it stands.

    With `evaluate`, its policy is evaluated even on a problem so large that this is costly.
    If the run `stays` where it is while the result is read, its tables are copied only if needed.
    """

    def __init__(self, run: Run, evaluate: bool = False, stays: bool = False) -> None:
        self.run, process = run, run.process
        super().__init__(
            run.problem,
            run.algorithm,
            run.settings,
            process.estimate,
            run.answers,
            run.focus,
            run.wanted,
            run.curve,
            run.seconds,
            run.value_gamma,
            process.rounds,
            process.reproducible,
            evaluate or run.evaluator.affordable,
        )
        estimate = None if stays and run.algorithm.learns else self.estimate
        self._ending = (
            estimate if isinstance(estimate, PlannerEstimate) else run.learner
        ).summary()
        # The evaluator would find the same optimum, so sharing it changes no result.
        solves_as_evaluator = (
            run.algorithm is FASTEST
            and set(run.spec.settings) <= {"gamma"}
            and self.estimate.stopping_threshold == STRICT_THETA
        )
        if solves_as_evaluator:
            run.evaluator.adopt(run.gamma, self.estimate)

    def __repr__(self) -> str:
        algorithm = self.run.algorithm
        parts = [f"{algorithm.units.iteration}s {self.estimate.iterations:,}"]
        if (start_value := self.start_value) is not None:
            parts.append(f"start value {start_value:.6g}")
        if self._evaluates_policy:
            parts.append(returns_in_brief(self.policy_return, self.optimal_return))
        return f"<Result of {algorithm.name} on {self.problem.name}: {', '.join(parts)}>"

    def plot(self, kind: str | None = None) -> Any:
        """Returns a figure: `curves` (a learner's default), `values`, `policy` or `paths`."""
        from engine.reports.plots import plot_result

        return plot_result(self, kind)

    @property
    def value_map(self) -> Floats:
        """V by variable, or by row and column, with NaN in a cell that holds no state."""
        return on_map(self.problem, self.values)

    @property
    def policy_map(self) -> Ints:
        """The action by variable, or by row and column, with −1 in a cell that has none."""
        return on_map(self.problem, self.policy, NONE)

    @cached_property
    def q(self) -> Floats | None:
        """Q by state and action, with NaN where an action is not offered."""
        if self.estimate.q is None:
            return None
        choices = self.problem.choices
        q = np.full((choices.states, len(self.problem.action_names)), np.nan)
        q[choices.state_of_pair(), choices.action] = self.estimate.q
        return q

    @cached_property
    def weights(self) -> dict[str, float]:
        """A learner's weights by feature, and by action if each has its own. A table has none."""
        if not (isinstance(self.estimate, LearnerEstimate) and uses_features(self.settings)):
            return {}
        names, weights = feature_names(self.problem, self.settings), self.estimate.weights.tolist()
        if len(weights) > len(names):
            names = [f"{action}: {name}" for action in self.problem.action_names for name in names]
        return dict(zip(names, weights, strict=False))

    def act(self, observation: ArrayLike) -> int:
        """Returns the best action for a real observation, by the features that were learned."""
        policy = playable_policy(self.estimate, self.problem.choices, self.target_policy)
        if not isinstance(policy, LinearPolicy):
            raise InputError("This run learned no policy of real observations. Use `policy`.")
        return int(policy.values_at(np.array(observation, np.float64).reshape(1, -1)).argmax())

    @cached_property
    def curve(self) -> Columns:
        if self._reproducible:
            self.recorded.evaluate_all(self._rounds)
            self.recorded.evaluate_continuing(self._rounds, self.value_gamma)
        return self.recorded.columns(self._rounds)

    def evaluate_for_chart(self, columns: int) -> None:
        """Evaluates the policy at no more points of `recorded` than a terminal's chart can show."""
        if self._reproducible:
            stride = 1 + self.recorded.points_up_to(self._rounds) // (2 * columns)
            self.recorded.evaluate_all(self._rounds, stride, _CHART_BUDGET)

    @cached_property
    def summary(self) -> Summary:
        """What was run, how it ended, and the final value of each wanted measure that it has."""
        summary = {
            "problem": self.problem.name,
            "algo": self.algorithm.name,
            "gamma": self.gamma,
            **self._ending,
            **final_values(self),
        }
        if "policy_return" in summary:
            summary["capped_return"] = self.capped_return
            if self.return_stats:
                summary |= self.evaluator.problem_measures(self.probs, self.return_stats)
        if self.problem.log and self.target_policy is None:
            checked = held_out(self.problem.log, self.value_gamma)._asdict()
            summary |= {name: finite(number) for name, number in checked.items()}
        if (state := self.focus.state) is not None and self.wanted.final("action"):
            action = self.problem.choices.action[self.estimate.policy[state]]
            summary["action"] = self.problem.action_names[action]
        return summary


def advice_on(results: Sequence[Result]) -> tuple[str, ...]:
    """Returns the advice of the first seed that has any."""
    return next((result.advice for result in results if result.advice), ())
