"""A snapshot with the exact answer beside it: all that a screen shows of one run."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.algorithm import Algorithm, Estimate
from engine.arrays import NONE, Flags, Floats, Ints
from engine.debugger.driving import DrivenEpisode
from engine.debugger.position import Position
from engine.debugger.route import likeliest_route
from engine.debugger.weights import Weights, policy_weights_of, weights_of
from engine.dp.approximation import Fit
from engine.dp.bellman import best_values
from engine.evaluation.approximation import Approximation
from engine.evaluation.evaluator import ExactValues, evaluator_for
from engine.evaluation.regret import regrets
from engine.evaluation.returns import ReturnStats
from engine.evaluation.rollout import Rollout
from engine.learners.estimate import LearnerEstimate
from engine.problem import Problem
from engine.runs.curve import Columns
from engine.runs.measures import CURVES
from engine.runs.run import Run, Snapshot
from engine.runs.spec import RunSpec
from engine.settings import Values

_EXACT_CURVES = {name for name, measure in CURVES.items() if measure.shows_answer}
_MAX_ROUTED_STATES = 500_000
"""The most states for which a route is drawn. Building a larger model would delay the screen."""


class PolicyReport(NamedTuple):
    """A policy's return and measures within the time limit or step cap, with NaN where unknown."""

    return_stats: ReturnStats
    measures: Mapping[str, float]
    predicted_return: float
    """The return according to the model, if that is only an estimate."""
    policy: Ints
    """The policy that was evaluated. The run may have moved on since."""


class Targets(NamedTuple):
    """The optimal returns with which a policy's return is compared, or NaN where unknown."""

    best: float = np.nan
    """The most that any policy earns."""
    for_gamma: float = np.nan
    """What the optimal policy for the run's γ earns, if that is not the same."""
    with_features: float = np.nan
    """The most that a policy on the run's features earns."""


@dataclass(frozen=True, eq=False)
class RunView:
    """A run's snapshot with the exact answer beside it, and the arrays that screens draw."""

    spec: RunSpec
    problem: Problem
    algorithm: Algorithm
    settings: Values
    snapshot: Snapshot
    target_policy: Floats | None
    """The probability of every pair under the policy to evaluate, if there is one."""
    exact_values: ExactValues | None
    optimum: ExactValues | None
    targets: Targets = field(default_factory=Targets)
    policy_report: PolicyReport | None = None
    rollout: Rollout | None = None
    seed_curves: tuple[Columns, ...] = ()
    """The curves of the other seeds."""
    earlier_values: tuple[Floats, ...] = ()
    """The values after a few earlier sweeps."""
    driven: DrivenEpisode | None = None
    """The episode in which the user is choosing the actions, if there is one."""
    answers_hidden: bool = False
    approximation: Approximation | None = None
    """The best fit and the fixed point, if the run has features and the exact values are known."""
    weights: Weights | None = None
    """The weights behind the estimates, unless those are a plain table."""
    policy_weights: Weights | None = None
    """The weights θ behind the preferences of a learned policy, if it has features."""
    route_observations: Floats = field(default_factory=lambda: np.zeros((0, 0)))
    """The observations in one episode of the policy, if it acts on two real numbers."""

    @classmethod
    def of(cls, run: Run) -> "RunView":
        optimum = run.optimum if run.exact_values else None
        exact_values, problem = run.exact_values, run.process.problem_now(run.problem)
        if problem is not run.problem and exact_values:
            # The walls have yet to change, so show the answers of the maze as it now stands.
            evaluator = evaluator_for(problem)
            exact_values = optimum = evaluator.optimum(run.gamma)
            if run.target_policy is not None:
                exact_values = evaluator.values_of(run.target_policy, run.gamma)
        snapshot = run.snapshot()
        parts = problem, run.algorithm, run.settings, snapshot, run.target_policy
        answers = run.answers.approximation if problem is run.problem else None
        approximation = answers.solved() if answers and answers.has_features else None
        return cls(
            run.spec,
            *parts,
            exact_values,
            optimum,
            approximation=approximation,
            weights=weights_of(run, snapshot),
            policy_weights=policy_weights_of(run, snapshot),
        )

    @cached_property
    def without_answers(self) -> "RunView":
        """A copy of the view without the exact answer, or anything computed from it."""

        def measured(curve: Columns) -> Columns:
            return {name: points for name, points in curve.items() if name not in _EXACT_CURVES}

        return replace(
            self,
            snapshot=replace(self.snapshot, curve=measured(self.snapshot.curve)),
            seed_curves=tuple(map(measured, self.seed_curves)),
            exact_values=None,
            optimum=None,
            approximation=None,
            targets=Targets(),
            policy_report=None,
            answers_hidden=True,
        )

    @property
    def agent_state(self) -> int:
        """The state that the agent is in, or NONE if there is no agent to show."""
        return self.driven.state if self.driven else self.estimate.agent_state

    @property
    def trail(self) -> tuple[int, ...]:
        """The states that the agent has just left, oldest first.

        It ends in NONE after a driven episode, since the agent did not walk back to the start.
        """
        if self.driven and self.driven.over:
            moves = self.driven.moves
            return (*(move.state for move in moves), moves[-1].next_state, NONE)
        if self.driven:
            return self.driven.trail[:-1]
        return self.estimate.trail

    @property
    def observation(self) -> Floats | None:
        """The real numbers that the agent observes, if its states are bins of them."""
        if self.driven:
            return self.driven.observation
        return self.estimate.observation

    @property
    def estimate(self) -> Estimate:
        return self.snapshot.estimate

    @property
    def policy(self) -> Ints:
        return self.estimate.policy

    @property
    def position(self) -> Position:
        return Position(self.snapshot.rounds, self.estimate.ticks_in_round)

    @property
    def fits(self) -> dict[str, Fit]:
        """The best fit and the fixed point by name, as far as they are known and differ."""
        if not ((answers := self.approximation) and answers.best_fit):
            return {}
        best, fixed = answers.best_fit, answers.fixed_point
        differs = fixed and not np.allclose(fixed.values, best.values)
        return {"best fit": best} | ({"fixed point": fixed} if fixed and differs else {})

    @property
    def change(self) -> Floats:
        """What each state's own last update added, or with features what the last move did."""
        weights = self.weights
        return weights.change if weights and weights.before is not None else self.estimate.change

    @cached_property
    def probs(self) -> Floats:
        return self.estimate.policy_probs(self.problem.choices, self.target_policy)

    @cached_property
    def tied(self) -> Flags:
        """A flag for each pair: whether it ties for the best, or the evaluated policy takes it."""
        if not self.estimate.compares_actions:
            return self.probs > 0
        return self.estimate.tied(self.problem.choices, self.target_policy)

    @cached_property
    def shown_actions(self) -> Ints:
        """The action of each state. NONE where nothing is known yet, or all actions tie."""
        choices, estimate = self.problem.choices, self.estimate
        decided = estimate.known | (self.target_policy is not None)
        if self.target_policy is not None or not estimate.ties_are_final:
            some_worse = best_values(choices, np.where(self.tied, 0.0, 1.0)) > 0
            decided &= some_worse | (np.diff(choices.first_pair) == 1)
        return np.where(decided, choices.actions_of(self.policy), NONE)

    @cached_property
    def route(self) -> list[int]:
        """The likeliest states that the shown actions lead through from the start, on a map."""
        policy = np.where(self.shown_actions == NONE, NONE, self.policy)
        return self._route(policy, self.estimate.values)

    @cached_property
    def exact_route(self) -> list[int]:
        assert self.exact_values
        return self._route(self.exact_values.policy, self.exact_values.values)

    def _route(self, policy: Ints, values: Floats) -> list[int]:
        problem = self.problem
        drawn = problem.layout.shows_paths and problem.choices.states <= _MAX_ROUTED_STATES
        if not (drawn and problem.exact) or self.target_policy is not None:
            return []
        return likeliest_route(problem.model, policy, values)

    def where_known(self, amounts: Floats) -> Floats:
        return np.where(self.estimate.known & self.problem.choices.nonterminal(), amounts, np.nan)

    @cached_property
    def confidence(self) -> Floats:
        """The gap in each state between the values of its best two actions."""
        gap = self.estimate.confidence(self.problem.choices)
        return self.where_known(np.where(np.isfinite(gap), gap, np.nan))

    @cached_property
    def error(self) -> Floats:
        """Each state's estimate minus its exact value, or NaN if it is not yet known."""
        return self.where_known(self._differences())

    def _differences(self) -> Floats:
        assert self.exact_values
        values, exact = self.estimate.values, self.exact_values.values
        with np.errstate(invalid="ignore"):
            return np.where(values == exact, 0, values - exact)

    @property
    def rms_error(self) -> float:
        """The root mean square error over all states with finite values, or NaN if unknown."""
        if not self.exact_values:
            return np.nan
        errors = self._differences()[self.problem.choices.nonterminal()]
        errors = errors[np.isfinite(errors)]
        return float(np.sqrt(np.mean(errors**2))) if len(errors) else np.nan

    @cached_property
    def value_error(self) -> float:
        """The RMS error of V with features, weighted as the best fit's is, or NaN if unknown."""
        if not self.approximation or self.target_policy is None:
            return np.nan
        errors = self.approximation.errors(self.estimate.values[None])
        return np.nan if errors is None else float(errors[0])

    @cached_property
    def loss(self) -> Floats:
        """The regret of each state's action: V*(s) − Q*(s, a)."""
        assert self.optimum
        return regrets(self.problem.choices, self.optimum, self.probs)

    @cached_property
    def wrong(self) -> Flags:
        if not self.optimum:
            return np.zeros(self.problem.choices.states, np.bool_)
        if self.target_policy is not None:
            return self.loss > 0
        wrong: Flags = (self.shown_actions != NONE) & (self.loss > 0)
        return wrong

    @cached_property
    def undecided(self) -> Flags:
        """The states that have no arrow yet, although the choice there may matter."""
        choices = self.problem.choices
        if self.target_policy is not None:
            return np.zeros(choices.states, np.bool_)
        if self.optimum:
            matters = best_values(choices, np.where(self.optimum.best, 0.0, 1.0)) > 0
        else:
            matters = np.diff(choices.first_pair) > 1
        undecided: Flags = matters & (self.shown_actions == NONE)
        return undecided

    @property
    def untrained(self) -> bool:
        """Whether the run is a learner's that prefers no action anywhere, and so has no policy."""
        if not self.algorithm.learns:
            return False
        has_choice = np.diff(self.problem.choices.first_pair) > 1
        return bool(self.undecided.any() and (self.shown_actions[has_choice] == NONE).all())

    @property
    def current_return_stats(self) -> ReturnStats | None:
        """The current policy's return, or None until the background evaluation has caught up."""
        if self.policy_report and np.array_equal(self.policy_report.policy, self.policy):
            return self.policy_report.return_stats
        return None

    @cached_property
    def advice(self) -> tuple[str, ...]:
        """Sentences on what went wrong and what to try, once a learner has ended badly."""
        if not self.snapshot.finished:
            return ()
        if isinstance(self.estimate, LearnerEstimate) and self.estimate.divergence:
            return self.estimate.why_diverged(
                self.approximation.stable if self.approximation else None
            )
        earned = (
            return_stats.expected_return if (return_stats := self.current_return_stats) else None
        )
        best, for_gamma, _ = self.targets
        target = best if math.isnan(for_gamma) else for_gamma
        return self.estimate.advice(self.problem, self.settings, lambda: (earned, target))

    @property
    def optimal_for_gamma(self) -> bool:
        """Whether the policy is optimal from the start, at the run's own γ."""
        if not (self.optimum and (return_stats := self.current_return_stats)):
            return False
        if self.settings["gamma"] == 1:
            # Without a discount, a policy can take only best actions and yet never finish.
            return math.isclose(return_stats.expected_return, self.targets.for_gamma)
        return not self.loss[return_stats.visits > 0].any()

    def action_value(self, action: int) -> Floats:
        choices, values = self.problem.choices, np.full(self.problem.choices.states, np.nan)
        if self.estimate.q is not None:
            taking = choices.action == action
            values[choices.state_of_pair()[taking]] = self.estimate.q[taking]
        return self.where_known(values)

    def disagrees_with(self, other: "RunView") -> Flags:
        """Returns the states in which both runs have chosen, and their actions do not tie."""
        ours, theirs = (np.append(run_view.tied, True) for run_view in (self, other))
        chosen = (self.shown_actions != NONE) & (other.shown_actions != NONE)
        differ: Flags = chosen & ~ours[other.policy] & ~theirs[self.policy]
        return differ
