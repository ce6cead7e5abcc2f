"""A run at its end, which measures are computed from. Each part is found when first asked for."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.algorithm import Algorithm, Estimate
from engine.arrays import Flags, Floats, Ints
from engine.dp.bellman import action_values, best_pairs, first_of, one_hot
from engine.evaluation.evaluator import Evaluator
from engine.evaluation.returns import ReturnStats
from engine.evaluation.summary import finite
from engine.learners.estimate import LearnerEstimate, playable_policy
from engine.planners.fastest import FASTEST
from engine.problem import Problem
from engine.runs.answers import Answers
from engine.runs.curve import (
    CONTINUING,
    POLICY_CURVES,
    SETTLED_FLOOR,
    Columns,
    Curve,
    iterations_of,
)
from engine.runs.tracking import Focus
from engine.runs.wanted import Wanted
from engine.settings import Values

GOOD_SHARE = 0.1
"""The share of the best possible return by which a good policy may fall short of it."""
SHORT_PATH = 1.2
"""The most moves that a short path may take, as a multiple of the optimal policy's."""
# Evaluating every point of a curve would cost a study twenty times as much as a short run itself.
_STUDY_STRIDE = {"planner": 1, "learner": 6}
_STUDY_BUDGET = 100_000_000
"""The most outcomes to visit in evaluating the policies of one run of a study."""


class Work(NamedTuple):
    """The episodes, moves and updates up to some point, or None for a point never reached."""

    episodes: int | None = None
    moves: int | None = None
    updates: int | None = None


@dataclass(eq=False, repr=False)
class FinishedRun:
    problem: Problem
    algorithm: Algorithm
    settings: Values
    _make_estimate: Callable[[], Estimate]
    answers: Answers
    focus: Focus
    wanted: Wanted
    recorded: Curve
    seconds: float
    value_gamma: float
    """The γ at which policies are valued: the run's, or for average reward the problem's."""
    _rounds: int
    _reproducible: bool
    _evaluates_policy: bool

    @cached_property
    def estimate(self) -> Estimate:
        return self._make_estimate()

    @property
    def iterations(self) -> int:
        """The iterations or episodes that are complete."""
        return self._rounds if self.algorithm.learns else self.estimate.iterations

    @property
    def evaluator(self) -> Evaluator:
        return self.answers.evaluator

    @property
    def gamma(self) -> float:
        return self.answers.gamma

    @property
    def target_policy(self) -> Floats | None:
        """The probability of every pair, if the algorithm was given a policy to evaluate."""
        return self.answers.target_policy

    @property
    def values(self) -> Floats:
        """The estimated value of each state."""
        return self.estimate.values

    @property
    def policy(self) -> Ints:
        """The action of each state, and −1 in a terminal one."""
        return self.problem.choices.actions_of(self.estimate.policy)

    @cached_property
    def best(self) -> Flags:
        """Which pairs tie for the best, or which a target policy ever takes."""
        return self.estimate.tied(self.problem.choices, self.target_policy)

    @cached_property
    def probs(self) -> Floats:
        return self.estimate.policy_probs(self.problem.choices, self.target_policy)

    @property
    def converged(self) -> bool:
        """Whether the algorithm neither gave up nor, as a planner, found no finite answer."""
        return self.estimate.converged

    @cached_property
    def advice(self) -> tuple[str, ...]:
        """Sentences on what went wrong with a learner's run, and which settings to try."""
        if isinstance(self.estimate, LearnerEstimate) and self.estimate.clock.diverged:
            approximation = self.answers.approximation
            return self.estimate.why_diverged(approximation.stable if approximation else None)

        def returns() -> tuple[float | None, float | None]:
            known = self._evaluates_policy and self.problem.exact
            best = self.evaluator.stationary_return(self.gamma) if known else None
            return self.capped_return, best

        return self.estimate.advice(self.problem, self.settings, returns)

    @property
    def settled_at(self) -> int | None:
        """The iteration or episode from which the return stays put. None if nothing was learned."""
        # Trials in a live environment would take longer than the run, and mostly show noise.
        if not self._reproducible:
            return None
        if (self.algorithm.learns and self.estimate.failed) or self.estimate.saw_no_reward:
            return None
        if self.algorithm is FASTEST:  # It has no policy until it has finished.
            return self.estimate.iterations if self.evaluator.affordable else None
        settled = self.recorded.settled_at(self._rounds)
        return None if settled == 0 and self.advice else settled

    @property
    def start_value(self) -> float | None:
        known = self.problem.exact or not self.algorithm.learns
        return finite(self.problem.model.at_start(self.values)) if known else None

    @property
    def mean_value(self) -> float | None:
        """The mean of V over the states that are not terminal."""
        with np.errstate(invalid="ignore"):
            return finite(self.values[self.problem.choices.nonterminal()].mean())

    @cached_property
    def _capped(self) -> ReturnStats | None:
        if not self._evaluates_policy:
            return None
        policy = playable_policy(self.estimate, self.problem.choices, self.target_policy)
        return self.evaluator.capped(policy, self.estimate.stages)

    @cached_property
    def return_stats(self) -> ReturnStats | None:
        return self.evaluator.return_stats(self.probs, self._capped) if self._capped else None

    @property
    def capped_return(self) -> float | None:
        """The return within the time limit or step cap, which even a stuck policy has."""
        return finite(self._capped.expected_return) if self._capped else None

    @property
    def policy_return(self) -> float | None:
        return finite(self.return_stats.expected_return) if self.return_stats else None

    @property
    def optimal_return(self) -> float | None:
        return finite(self.evaluator.optimal_return) if self._evaluates_policy else None

    @property
    def is_continuing(self) -> bool:
        """Whether the policy is judged by its average reward, since the problem never ends."""
        return self.return_stats is not None and self.evaluator.never_ends

    @cached_property
    def average_reward(self) -> float | None:
        """The policy's long-run reward a move, or else the algorithm's own estimate of it."""
        if self.is_continuing:
            return finite(self.evaluator.average_reward(self.probs))
        if isinstance(self.estimate, LearnerEstimate):
            return self.estimate.terms.get("mean_reward")
        return self.start_value

    @property
    def policy_value(self) -> float:
        """The policy's exact discounted value at the start."""
        exact = self.evaluator.values_of(self.probs, self._gamma_of_values)
        return self.problem.model.at_start(exact.values)

    @property
    def optimal_value(self) -> float:
        return self.problem.model.at_start(self.evaluator.optimum(self._gamma_of_values).values)

    @property
    def _gamma_of_values(self) -> float:
        return self.value_gamma if self.is_continuing else self.gamma

    @property
    def shortfall(self) -> float | None:
        """The best possible return less the policy's, or the same for the average reward."""
        earned, best = self.policy_return, self.optimal_return
        if self.is_continuing:
            earned, best = self.average_reward, finite(self.evaluator.optimal_average_reward)
        if earned is None or best is None:
            return None
        # Rounding must not look like a gain or a loss.
        return 0.0 if math.isclose(best, earned) else best - earned

    @property
    def policy_is_optimal(self) -> bool:
        """Whether no policy is worth more from the start, at the run's γ."""
        assert self._capped
        if self.gamma == 1 or self.algorithm.criterion == "average reward":
            # Without a discount, a policy can take only best actions and yet never finish.
            if self.is_continuing:
                return self.shortfall == 0
            best = self.evaluator.stationary_return(1.0)
            return math.isclose(self._capped.expected_return, best, abs_tol=1e-12)
        reached = self._capped.visits[self.problem.choices.state_of_pair()] > 0
        return bool(self.answers.optimum.best[reached & (self.probs > 0)].all())

    @cached_property
    def last_point(self) -> dict[str, float]:
        """The last value of each recorded curve, with shares taken over the whole run."""
        return self.recorded.totals(self._rounds)

    @cached_property
    def study_curves(self) -> Columns:
        """The wanted curves, with the policy evaluated at as many points as a study can afford."""
        recorded, rounds, wanted = self.recorded, self._rounds, self.wanted
        if wanted.curve(*POLICY_CURVES):
            recorded.evaluate_all(rounds, _STUDY_STRIDE[self.algorithm.family], _STUDY_BUDGET)
        if wanted.curve(*CONTINUING):
            recorded.evaluate_continuing(rounds, self.value_gamma)
        curves = recorded.columns(rounds, wanted)
        if not wanted.curve("seconds_per_iteration"):
            return curves
        done, seconds = iterations_of(curves), curves["seconds"]
        with np.errstate(divide="ignore", invalid="ignore"):
            each = np.where(done > 0, (seconds - seconds[0]) / done, np.nan)
        return {**curves, "seconds_per_iteration": each}

    def mean_over_rounds(self, name: str) -> float | None:
        """Returns a curve's mean. Each point stands for the rounds since the last known one."""
        curves = self.study_curves
        known = ~np.isnan(curves[name])
        rounds, points = curves["round"][known], curves[name][known]
        if len(rounds) < 2:
            return None
        return finite(((rounds[1:] - rounds[:-1]) * points[1:]).sum() / (rounds[-1] - rounds[0]))

    @property
    def late_return(self) -> float:
        """The mean return over the last tenth of training."""
        episodes, total = self.study_curves["round"], self.study_curves["total_return"]
        since = np.searchsorted(episodes, 0.9 * episodes[-1], side="right") - 1
        return float((total[-1] - total[since]) / (episodes[-1] - episodes[since]))

    @property
    def best_on_curve(self) -> float | None:
        """The best possible return, as the curve `policy_return` measures it."""
        return self.evaluator.capped_optimum if self.is_continuing else self.optimal_return

    @property
    def good_at(self) -> int | None:
        """The first iteration or episode whose policy is good, even if it worsens later."""
        if (best := self.best_on_curve) is None:
            return None
        enough, earned = _good_return(best), self.study_curves.get("policy_return", np.zeros(0))
        if not len(good := np.flatnonzero(earned >= enough)):
            return None
        after = int(np.flatnonzero(earned[: good[0]] < enough).max(initial=-1)) + 1
        first = bisect_left(
            range(good[0]), True, after, key=lambda p: self.recorded.evaluate(p)[0] >= enough
        )
        return int(iterations_of(self.study_curves)[first])

    @cached_property
    def work_to_solve(self) -> Work:
        """The work until the policy is good and its path is short, as in Example 8.4."""
        curves = self.study_curves
        optimal = self.evaluator.capped(one_hot(self.problem.choices, self.answers.optimum.policy))
        enough, max_steps = _good_return(optimal.expected_return), SHORT_PATH * optimal.steps
        for point in range(len(curves["round"])):
            found = self.recorded.evaluate(point)
            if found.expected_return >= enough and found.steps <= max_steps:
                totals = ("round", "total_steps", "total_updates")
                return Work(*(int(curves[name][point]) for name in totals))
        return Work()

    @property
    def tied_states(self) -> int:
        """The number of states with several best actions."""
        choices = self.problem.choices
        return int((np.bincount(choices.state_of_pair(), self.best, choices.states) > 1).sum())

    @property
    def wrong_states(self) -> int:
        """The number of states whose action is not optimal."""
        policy = self.estimate.policy[self.problem.choices.nonterminal()]
        return int((~self.answers.optimum.best[policy]).sum())

    @property
    def later_ties(self) -> int:
        """The number of states that take an optimal action other than the first."""
        choices, optimal = self.problem.choices, self.answers.optimum.best
        nonterminal = choices.nonterminal()
        policy, first = self.estimate.policy[nonterminal], first_of(choices, optimal)[nonterminal]
        return int((optimal[policy] & (policy != first)).sum())

    @property
    def wrong_greedy_states(self) -> int:
        """The number of states where an action that is greedy in the values is not optimal."""
        choices, q = (
            self.problem.choices,
            action_values(self.problem.model, self.values, self.gamma),
        )
        wrong = best_pairs(choices, q) & ~self.answers.optimum.best
        return len(np.unique(choices.state_of_pair()[wrong]))


def _good_return(best: float) -> float:
    return best - max(GOOD_SHARE * abs(best), SETTLED_FLOOR)
