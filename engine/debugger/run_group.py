"""A run with its other seeds, and the evaluation of their policies in small pieces."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.debugger.run_view import PolicyReport, RunView, Targets
from engine.evaluation.rollout import Rollout, roll_out
from engine.learners.agent import policy_weights
from engine.learners.estimate import playable_policy
from engine.learners.feature_settings import best_return_with
from engine.learners.learner import Learner
from engine.learners.linear import LinearPolicy, reads_observations
from engine.planners.fastest import FASTEST
from engine.runs.run import Run

_EARLIER_SWEEPS = (1, 2, 3, 4, 8, 16, 32, 64)
_MAX_PAIRS = 3_000_000
_MAX_ROUTE_MOVES = 300


class RunGroup:
    """Runs that differ only in their seeds, with what is known of their policies' returns.

    The first run is the one on screen. Its policy is evaluated a little at a time, so that stepping
    never waits.
    """

    def __init__(self, runs: list[Run]) -> None:
        self.runs, self.run = runs, runs[0]
        self.rollout_seed = 0
        self._targets: Targets | None = None
        self._policy_report: PolicyReport | None = None
        self._rollout: Rollout | None = None
        self._route: Floats = np.zeros((0, 0))
        self._evaluated: tuple[bytes, int, int] | None = None
        self._earlier: list[Floats] = []
        self._replica: Run | None = None

    def run_view(self) -> RunView:
        """Returns the first run's view. Until `catch_up` ends, its return may be out of date."""
        rounds = self.run.process.rounds
        return replace(
            RunView.of(self.run),
            targets=self._targets or Targets(),
            policy_report=self._policy_report,
            rollout=self._rollout,
            route_observations=self._route,
            seed_curves=tuple(run.curve.columns(rounds) for run in self.runs[1:]),
            earlier_values=self._earlier_values(),
        )

    def catch_up(self) -> Iterator[None]:
        """Evaluates the current policy and then the curves, yielding after each piece of work."""
        if self._evaluated != (now := self._what_is_evaluated()):
            self._evaluate_policy()
            self._evaluated = now
            yield
        if self._targets is None:
            self.find_targets()
            yield
        while [each for each in self.runs if each.curve.evaluate_one_more(each.process.rounds)]:
            yield

    def _what_is_evaluated(self) -> tuple[bytes, int, int]:
        """Returns a key that changes whenever the policy has to be evaluated again.

        A finite-horizon policy changes with every sweep, even if its first actions do not.
        """
        process, watches_clock = self.run.process, self.run.algorithm.criterion == "finite horizon"
        agent = process.agent if isinstance(process, Learner) else None
        # A stochastic policy, or one on real observations, changes with every step of its weights.
        by_weights = agent and (not agent.table.holds_q or reads_observations(agent.features))
        policy = policy_weights(agent) if agent and by_weights else process.policy()
        return policy.tobytes(), self.rollout_seed, process.rounds if watches_clock else 0

    def _evaluate_policy(self) -> None:
        run, evaluator = self.run, self.run.evaluator
        estimate = run.process.estimate()
        probs = estimate.policy_probs(run.problem.choices, run.target_policy)
        policy = playable_policy(estimate, run.problem.choices, run.target_policy)
        self._rollout = (
            roll_out(run.problem, policy, self.rollout_seed) if self.rollout_seed else None
        )
        if isinstance(policy, LinearPolicy) and run.problem.layout.has_surface:
            self._route = np.array(roll_out(run.problem, policy, 1, _MAX_ROUTE_MOVES).observations)
        if evaluator.affordable:
            return_stats = evaluator.capped(policy, estimate.stages)
            predicted = evaluator.predicted_return(probs) if run.predicts_return else math.nan
            measures = evaluator.problem_measures(probs, return_stats)
            self._policy_report = PolicyReport(
                return_stats, measures, predicted, run.process.policy()
            )

    def detached_view(self) -> RunView:
        """Returns a fully evaluated view with a rollout, to keep after the run is discarded."""
        seed, self.rollout_seed = self.rollout_seed, self.rollout_seed or 1
        self._evaluate_policy()
        self.rollout_seed, self._evaluated = seed, None
        for run in self.runs:
            run.curve.evaluate_all(run.process.rounds)
        return self.run_view()

    def find_targets(self) -> None:
        """Computes the optimal returns with which the policy's return is compared."""
        evaluator = self.run.evaluator
        if not self.run.exact_values:
            self._targets = Targets()
            return
        best = (
            evaluator.optimal_return
            if math.isfinite(evaluator.optimal_return)
            else evaluator.capped_optimum
        )
        for_gamma = best
        if self.run.algorithm.criterion == "discounted":
            for_gamma = evaluator.stationary_return(self.run.gamma)
        allowed = best_return_with(self.run.problem, self.run.settings)
        self._targets = Targets(
            best,
            math.nan if math.isclose(for_gamma, best) else for_gamma,
            math.nan if allowed is None else allowed,
        )

    def _earlier_values(self) -> tuple[Floats, ...]:
        """Returns a planner's values after a few early sweeps, for the plot of values by state.

        A replica of the run computes them, since the run itself may have jumped past those sweeps.
        """
        run, problem = self.run, self.run.problem
        drawn = problem.layout.numeric and problem.choices.pairs <= _MAX_PAIRS
        if not drawn or run.algorithm.learns or run.algorithm is FASTEST:
            return ()
        wanted = [rounds for rounds in _EARLIER_SWEEPS if rounds < run.process.rounds]
        for rounds in wanted[len(self._earlier) :]:
            self._replica = self._replica or Run(run.spec, problem=problem)
            self._replica.advance(until_round=rounds)
            self._earlier.append(self._replica.process.estimate().values)
        return tuple(self._earlier[: len(wanted)])
