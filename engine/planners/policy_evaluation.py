"""Iterative policy evaluation (Sutton and Barto, section 4.1)."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.algorithm import Algorithm
from engine.arrays import Floats, Ints
from engine.compiled import kernel
from engine.dp.bellman import Bellman, backup, greedy, pair_value
from engine.dp.error_bound import Errors, magnitudes_of
from engine.dp.linear_system import MAX_EXPECTED_STEPS, Solution
from engine.dp.markov_chain import chain_values, induced_chain
from engine.dp.reachability import graph_of
from engine.dp.undiscounted import infinite_values
from engine.planners.estimate import Phase
from engine.planners.planner import SETTINGS, Loop, Planner
from engine.planners.sweep import PlannerTables, distances
from engine.problem import Problem
from engine.settings import Values

PATIENCE = 1000
"""After so many sweeps the rest are replaced by the linear system that they approach."""


class Average(NamedTuple):
    """V(s) ← Σ π(a | s) Σ p · (r + γ V(s′))"""

    probs: Floats

    @kernel
    def back_up(self, bellman: Bellman, state: int, read: Floats, tables: PlannerTables) -> float:
        backup(bellman, state, read, tables.q)
        value = 0.0
        for pair in range(bellman.first_pair[state], bellman.first_pair[state + 1]):
            if self.probs[pair]:
                value += self.probs[pair] * tables.q[pair]
        return value


class Follow(NamedTuple):
    """V(s) ← Σ p · (r + γ V(s′)) for the action that the policy takes."""

    @kernel
    def back_up(self, bellman: Bellman, state: int, read: Floats, tables: PlannerTables) -> float:
        pair = tables.policy[state]
        tables.q[pair] = value = pair_value(bellman, pair, read)
        return value


FOLLOW = Follow()
AVERAGING = "V(s) ← Σ π(a|s) Σ p·(r + γ V(s′))"
FOLLOWING = "V(s) ← Σ p·(r + γ V(s′)) for π(s)"


class PolicyEvaluation(Planner):
    probs: Floats
    sweeps_from_zero = True

    def __init__(self, problem: Problem, settings: Values, probs: Floats | None) -> None:
        assert probs is not None
        self.probs, self.chain = probs, induced_chain(problem.model, probs)
        self.average = Average(probs)
        super().__init__(problem, settings)

    def initial_values(self, policy: Ints) -> Floats:
        policy[:] = greedy(self.model.choices, self.probs)
        return (
            infinite_values(graph_of(self.chain)).values
            if self.gamma == 1
            else np.zeros(len(policy))
        )

    def loop(self) -> Loop:
        patience = max(PATIENCE, self.settings["sweeps"] or 0)
        while not self._change_is_small() and self.status.sweeps < patience:
            yield self.sweep
            self.end_iteration()
        changes = distances(self.tables, self.tables.previous)
        errors = self.bound.errors(changes, self._magnitudes(), swept=True)
        if self._change_is_small() and (errors.accurate or not self.strict):
            self.report_errors(errors)
            return self.describe_change()

        yield self.solve
        tables = self.tables
        self.end_iteration(float(distances(tables, tables.solved).max()))
        if np.isnan(tables.values[tables.order]).any():
            self.discard_values(
                f"This policy all but never finishes: episodes last "
                f"over {MAX_EXPECTED_STEPS:.0e} moves."
            )
        magnitudes = self._solution.magnitudes
        bounds = self.bound.errors(distances(tables, tables.solved), magnitudes)
        self.report_errors(Errors(magnitudes, bounds.absolute))
        return "The linear system is solved."

    def sweep(self) -> Phase:
        meaning = "Each state takes the value of what the policy does there."
        return Phase("sweep", AVERAGING, meaning, "previous", self.average)

    def solve(self) -> Phase:
        values, reliable, _ = self._solution
        self.tables.solved[:] = values if reliable else np.nan
        meaning = "Sweeps cannot be sure of the answer soon, so one linear system finishes the job."
        return self.sweep()._replace(meaning=meaning, reads="solved")

    def limit(self) -> tuple[Floats, Ints]:
        values, reliable, _ = self._solution
        unknown = self._nonterminal & np.isfinite(values) & (not reliable)
        return np.where(unknown, np.nan, values), self.tables.policy

    @cached_property
    def _solution(self) -> Solution:
        return chain_values(self.chain, self.gamma)

    def _magnitudes(self) -> Floats:
        only_pairs = greedy(self.chain.choices, np.zeros(self.chain.choices.pairs))
        return magnitudes_of(self.chain, only_pairs, self.tables.values, self.gamma)

    def _change_is_small(self) -> bool:
        return self.status.sweeps > 0 and self.tables.progress.unsettled <= self.theta


POLICY_EVALUATION = Algorithm(
    "policy-evaluation",
    "policy evaluation",
    "planner",
    "Sweeps the states until each holds its exact value under a given policy.",
    SETTINGS,
    PolicyEvaluation,
    evaluates=True,
)
