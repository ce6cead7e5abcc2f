"""The optimum of a problem, and the value and return of any policy. Learners never see these."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from engine.algorithm import UNLIMITED, Algorithm, Estimate, Stage
from engine.arrays import Flags, Floats, Ints
from engine.dp.bellman import RESOLUTION, action_values, best_values, first_of, greedy, one_hot
from engine.dp.error_bound import STRICT_THETA, Errors, magnitudes_of
from engine.dp.finite_horizon import backward_induction
from engine.dp.linear_system import MAX_EXPECTED_STEPS
from engine.dp.markov_chain import average_reward, chain_values, from_start, induced_chain
from engine.dp.small_chain import SmallChains
from engine.errors import InputError
from engine.evaluation.policy_cache import PolicyCache
from engine.evaluation.returns import (
    ReturnStats,
    finite_horizon_return,
    monte_carlo_return,
    staged_return,
    stats_of,
    total_return,
)
from engine.learners.linear import LinearPolicy
from engine.model import Model
from engine.planners.fastest import FASTEST
from engine.planners.safeguards.ties import tied_pairs
from engine.problem import Problem
from engine.settings import as_text, resolve

MAX_EVALUATED_STATES = 50_000
_MAX_STATE_MOVES = 2_000_000_000
_SWEEPS_AT_ONCE = 20
_NEAR_ONE = 1 - 1e-9


@dataclass(frozen=True, eq=False)
class ExactValues:
    """The exact values of the optimum, or of a given policy."""

    values: Floats
    q: Floats
    policy: Ints
    best: Flags
    """The pairs that tie for the best, by these action values."""
    magnitudes: Floats
    """By state, the size of the rewards that add up to its value."""
    start_error: float
    """The most by which the value at the start may be off."""


class Evaluator:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self._optima: dict[float, ExactValues] = {}
        self._stationary_returns: dict[float, float] = {}
        self._values: dict[float, PolicyCache[ExactValues]] = {}
        self._capped: PolicyCache[ReturnStats] = PolicyCache(problem.choices)
        self._uncapped: PolicyCache[ReturnStats] = PolicyCache(problem.choices)
        self._last_tried: tuple[object, bytes, ReturnStats] | None = None

    @property
    def affordable(self) -> bool:
        """Whether the problem is small enough to evaluate policies without being asked."""
        states = self.problem.choices.states
        small = states <= MAX_EVALUATED_STATES and states * self.problem.horizon <= _MAX_STATE_MOVES
        return (small or not self.problem.exact) and not self.problem.drifts

    def optimum(self, gamma: float) -> ExactValues:
        if gamma not in self._optima and self.problem.model.terminated.all():
            self._optima[gamma] = _one_move_optimum(self.problem.model)
        if gamma not in self._optima:
            given = {"gamma": as_text(gamma), "theta": as_text(STRICT_THETA)}
            settings = resolve(FASTEST.settings_for(self.problem), given, "planner")
            solver = FASTEST.start(self.problem, settings, None)
            solver.advance(UNLIMITED, _SWEEPS_AT_ONCE)
            while not (
                solver.finished or self._exceeds_any_episode(solver.estimate().values, gamma)
            ):
                solver.advance(UNLIMITED, solver.rounds + _SWEEPS_AT_ONCE)
            self.adopt(gamma, solver.estimate())
        return self._optima[gamma]

    def adopt(self, gamma: float, solved: Estimate) -> None:
        """Takes a solution as the optimum, which saves finding it again."""
        self._optima.setdefault(gamma, self._exact_values(solved, gamma))

    def solution_by(self, algorithm: Algorithm, gamma: float) -> ExactValues:
        """Returns the optimum of a planner that has a criterion of its own."""
        given = {"gamma": as_text(gamma)}
        settings = resolve(algorithm.settings_for(self.problem), given, algorithm.name)
        solver = algorithm.start(self.problem, settings, None)
        solver.advance(UNLIMITED, UNLIMITED)
        return self._exact_values(solver.estimate(), gamma)

    def _exact_values(self, solved: Estimate, gamma: float) -> ExactValues:
        assert solved.q is not None
        # Copies, since the solution belongs to a caller who may change it.
        values, q, model = solved.values.copy(), solved.q.copy(), self.problem.model
        best = solved.tied(model.choices, None).copy()
        gave_up = not solved.converged and math.isfinite(model.at_start(values))
        if gave_up or self._exceeds_any_episode(values, gamma):
            values, q = np.where(model.choices.nonterminal(), np.nan, 0), np.full(len(q), np.nan)
            best[:] = False
        policy, start_error = solved.policy.copy(), solved.start_error or 0.0
        magnitudes = magnitudes_of(model, policy, values, gamma)
        return ExactValues(values, q, policy, best, magnitudes, start_error)

    def _exceeds_any_episode(self, values: Floats, gamma: float) -> bool:
        """Whether the start's value is so large that its episodes must almost never finish."""
        model = self.problem.model
        most = MAX_EXPECTED_STEPS * max(0, model.reward.max())
        return gamma == 1 and 0 < most < model.at_start(values) < np.inf

    def values_of(self, probs: Floats, gamma: float) -> ExactValues:
        choices = self.problem.choices
        known = self._values.setdefault(gamma, PolicyCache(choices))
        return known.find(probs) or known.add(
            probs, choices.nonterminal(), self._values_of(probs, gamma)
        )

    def _values_of(self, probs: Floats, gamma: float) -> ExactValues:
        model = self.problem.model
        values, reliable, magnitudes = chain_values(induced_chain(model, probs), gamma)
        if not reliable:
            values[model.choices.nonterminal()] = np.nan
        q = action_values(model, values, gamma)
        errors = Errors(magnitudes)
        best, start_error = tied_pairs(model, q, gamma, errors), model.at_start(errors.by_state())
        return ExactValues(values, q, greedy(model.choices, probs), best, magnitudes, start_error)

    def capped(self, policy: Floats | LinearPolicy, stages: Sequence[Stage] = ()) -> ReturnStats:
        """Returns a policy's statistics within the time limit or, without one, the step cap.

        A policy that watches the clock is given by its `stages`.
        """
        if self.problem.drifts:
            raise InputError(f"{self.problem.name} drifts, so a policy has no return to evaluate.")
        if isinstance(policy, LinearPolicy) or not self.problem.exact:
            return self._by_trials(policy)
        return staged_return(self.problem.model, stages) if stages else self._within_horizon(policy)

    def _by_trials(self, policy: Floats | LinearPolicy) -> ReturnStats:
        """Keeps the last result, since a run's final policy is also its curve's last point."""
        features, numbers = policy[:2] if isinstance(policy, LinearPolicy) else (None, policy)
        last, content = self._last_tried, numbers.tobytes()
        if not (last and last[0] is features and last[1] == content):
            self._last_tried = last = features, content, monte_carlo_return(self.problem, policy)
        return last[2]

    def _within_horizon(self, probs: Floats) -> ReturnStats:
        if self._small_chains and (expected := self._small_chains.expectations(probs)):
            return stats_of(expected)
        if stats := self._capped.find(probs):
            return stats
        stats = finite_horizon_return(self.problem.model, probs, self.problem.horizon)
        return self._capped.add(probs, stats.visits > 0, stats)

    @cached_property
    def _small_chains(self) -> SmallChains | None:
        model = self.problem.model
        return SmallChains(model, self.problem.horizon) if SmallChains.suit(model) else None

    def return_stats(self, probs: Floats, capped: ReturnStats | None = None) -> ReturnStats:
        """Returns a policy's statistics within the time limit, if any. `capped` saves work."""
        capped = capped or self.capped(probs)
        if self.problem.time_limit or not self.problem.exact:
            return capped
        stats = self.uncapped(probs, capped)
        if stats.cut_off and -math.inf < self.optimal_return < stats.expected_return:
            # The cap leaves out the endless episodes that make this a bad policy.
            return replace(stats, expected_return=math.nan, steps=math.inf, cut_off=False)
        return stats

    def uncapped(self, probs: Floats, capped: ReturnStats) -> ReturnStats:
        """Returns a policy's exact statistics with no limit on its moves."""
        if not capped.cut_off:
            return capped
        if stats := self._uncapped.find(probs):
            return stats
        chain = from_start(induced_chain(self.problem.model, probs))
        return self._uncapped.add(probs, chain.choices.nonterminal(), total_return(chain, capped))

    @cached_property
    def never_ends(self) -> bool:
        """Whether the model is exact, and neither an outcome nor a time limit ends an episode."""
        problem = self.problem
        return problem.exact and not problem.time_limit and not problem.model.terminated.any()

    def average_reward(self, probs: Floats) -> float:
        """Returns a policy's long-run reward a move, on a problem that never ends."""
        return average_reward(induced_chain(self.problem.model, probs))

    @cached_property
    def optimal_average_reward(self) -> float:
        """That of the optimal policy for a γ so near 1 that it is the best (Blackwell, 1962)."""
        return self.average_reward(one_hot(self.problem.choices, self.optimum(_NEAR_ONE).policy))

    def ranking_gamma(self, gamma: float) -> float:
        """Returns the γ by whose values actions are ranked.

        At γ = 1, on a problem that never ends, infinite values would all tie. A γ just below 1
        ranks actions as the average reward does.
        """
        if gamma < 1 or not self.never_ends:
            return gamma
        best = self.problem.model.at_start(self.optimum(gamma).values)
        return gamma if math.isfinite(best) else _NEAR_ONE

    def predicted_return(self, probs: Floats) -> float:
        """Returns the return that an inexact model predicts."""
        return self._within_horizon(probs).expected_return

    @cached_property
    def optimal_return(self) -> float:
        """The best possible return of `return_stats`. NaN where the model is not exact."""
        if not self.problem.exact:
            return math.nan
        if self.problem.time_limit:
            return self.capped_optimum
        return self.problem.model.at_start(self.optimum(1.0).values)

    @cached_property
    def capped_optimum(self) -> float:
        """The best possible return of `capped`."""
        return backward_induction(self.problem.model, self.problem.horizon)

    def stationary_return(self, gamma: float) -> float:
        """Returns the capped return of the optimal policy for γ, which is what a learner seeks."""
        if gamma not in self._stationary_returns:
            probs = one_hot(self.problem.choices, self.optimum(gamma).policy)
            self._stationary_returns[gamma] = self.capped(probs).expected_return
        return self._stationary_returns[gamma]

    def problem_measures(self, probs: Floats, stats: ReturnStats) -> dict[str, float]:
        """Returns the problem's own measures, averaged over a policy's moves."""
        if not self.problem.measures:
            return {}
        moves = stats.visits[self.problem.choices.state_of_pair()] * probs
        amounts = self.problem.measures.items()
        return {name: float(np.average(by_pair, weights=moves)) for name, by_pair in amounts}


def _one_move_optimum(model: Model) -> ExactValues:
    """Q* is the mean reward where every move ends the episode, as each of a bandit's does."""
    choices, q = model.choices, model.expectation(model.reward)
    values = best_values(choices, q)
    magnitudes = best_values(choices, model.expectation(np.abs(model.reward)))
    best = q >= (values - RESOLUTION * magnitudes)[choices.state_of_pair()]
    start_error = RESOLUTION * model.at_start(magnitudes)
    return ExactValues(values, q, first_of(choices, best), best, magnitudes, start_error)


@lru_cache(maxsize=4)
def evaluator_for(problem: Problem) -> Evaluator:
    return Evaluator(problem)
