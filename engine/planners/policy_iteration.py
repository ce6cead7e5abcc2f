"""Policy iteration (Howard, 1960; Sutton and Barto, section 4.3)."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.algorithm import GAMMA, UNLIMITED, Algorithm
from engine.arrays import Floats, Ints
from engine.compiled import kernel
from engine.dp.bellman import TINY, Bellman, backup, greedy
from engine.dp.error_bound import pair_magnitude
from engine.dp.structure import Structure
from engine.model import Model
from engine.planners.estimate import Phase
from engine.planners.planner import MAX_SWEEPS, SWEEPS, THETA, Loop, Planner
from engine.planners.policy_evaluation import AVERAGING, FOLLOW, FOLLOWING, Average
from engine.planners.safeguards.improvement import ImprovementCheck
from engine.planners.safeguards.restart import RestartFromBelow
from engine.planners.safeguards.ties import TIE_SETTINGS, TieBreaker
from engine.planners.sweep import PlannerTables, residuals
from engine.problem import Problem
from engine.settings import Values, never

MAX_PI_SWEEPS = 10_000


class PolicyIteration(Planner):
    def __init__(
        self,
        problem: Problem,
        settings: Values,
        structure: Structure | None = None,
        first_policy: Floats | None = None,
    ) -> None:
        """`first_policy` is the probability of every pair. By default, each first action."""
        restart = RestartFromBelow(structure or Structure(problem.model, settings["gamma"]))
        super().__init__(problem, settings, restart)
        self.ties = TieBreaker(self.structure, settings)
        self.check = ImprovementCheck(self.bound, self.ties, restart, self.tables.order)
        self.safeguards.append(self.check)
        self._stochastic_first_policy = None
        if first_policy is not None:
            order = self.tables.order
            self.tables.policy[order] = greedy(self.model.choices, first_policy)[order]
            if (first_policy[self.tables.policy[order]] < 1).any():
                self._stochastic_first_policy = first_policy

    @property
    def stochastic_policy(self) -> Floats | None:
        """The policy of this iteration, if it is a given one that mixes actions."""
        return self._stochastic_first_policy if self.status.iterations == 0 else None

    def loop(self) -> Loop:
        """Each `yield` has the planner run one sweep of that kind over all the states."""
        while True:
            yield self.evaluate
            yield self.improve
            policy_stable = (
                self.stochastic_policy is None and not self.tables.progress.policy_changes
            )
            self.end_iteration(float(residuals(self.model, self.tables).max()))
            if policy_stable and self._is_optimal():
                return "The policy is stable: no action improves on it."

    def _is_optimal(self) -> bool:
        """Returns whether rounding hides no gain from a stable policy, and breaks its ties."""
        if not self.check.state.reliable:
            self.discard_values("Episodes are too long to compute accurate values. Try a lower γ.")
        return self.accept(self.check.examine(self.tables, self.rounds))

    def evaluate(self) -> Phase:
        """Solve V = R + γ P V for the policy. The sweep then shows each state's own equation."""
        values = self.check.evaluate(self.tables, self.rounds, self.stochastic_policy)
        self.tables.solved[:] = values
        meaning = "Each state gets its exact value under the policy, from one linear system."
        if np.isneginf(values[self.tables.order]).any():
            meaning = (
                "From the states at −∞ this policy may never finish, and its costs never stop."
            )
        elif not self.check.state.reliable:
            meaning = "Episodes last so long that these values are only good for ranking states."
        if self.stochastic_policy is not None:
            return Phase(
                "evaluation", AVERAGING, meaning, "solved", Average(self.stochastic_policy)
            )
        return Phase("evaluation", FOLLOWING, meaning, "solved", FOLLOW, compares=False)

    def improve(self) -> Phase:
        way_out = self.structure.infinite_values.policy if self.gamma == 1 else self.tables.policy
        rule = Improve(self.model, way_out, self.check.state.magnitudes, self.check.state.margin)
        meaning = "Each state turns to the action that is best for the policy's values."
        return Phase("improvement", "π(s) ← argmax Σ p·(r + γ V(s′))", meaning, "previous", rule)


class Improve(NamedTuple):
    """π(s) ← argmax Σ p · (r + γ V(s′)), keeping the old action unless another beats it."""

    model: Model
    way_out: Ints
    """What to do where the policy never finishes, and every action looks infinitely bad."""
    magnitudes: Floats
    """By state, the policy's value if every reward counted as positive."""
    margin: float
    """The relative tolerance: an action must win by this share of the magnitude."""

    @kernel
    def back_up(self, bellman: Bellman, state: int, read: Floats, tables: PlannerTables) -> float:
        best, pair, _ = backup(bellman, state, read, tables.q)
        old = tables.q[tables.policy[state]]
        if best == -np.inf:
            tables.policy[state] = self.way_out[state]
        elif old != best:
            size = pair_magnitude(self.model, pair, self.magnitudes, bellman.gamma)
            size = max(size, self.magnitudes[state])
            if not old >= best - self.margin * size - TINY:
                tables.policy[state] = pair
        value: float = read[state]
        return value


def solved(
    problem: Problem, settings: Values, structure: Structure, policy: Ints | None = None
) -> PolicyIteration:
    """Returns policy iteration at its end, as a check on a planner with these settings."""
    exact = PolicyIteration(problem, {**settings, "max_sweeps": MAX_PI_SWEEPS}, structure)
    if policy is not None:
        exact.tables.policy[:] = policy
    exact.advance(UNLIMITED, UNLIMITED)
    return exact


POLICY_ITERATION = Algorithm(
    "pi",
    "policy iteration",
    "planner",
    "Works out a policy's exact values, turns each state to its best action, and repeats.",
    (
        GAMMA,
        replace(THETA, applies=never("evaluation is exact, so it meets any θ")),
        replace(MAX_SWEEPS, default=str(MAX_PI_SWEEPS)),
        SWEEPS,
        *TIE_SETTINGS,
    ),
    lambda problem, settings, first: PolicyIteration(problem, settings, first_policy=first),
    starts_from_policy=True,
)
