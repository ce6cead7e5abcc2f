"""Iterative policy evaluation (Sutton and Barto, section 4.1)."""

from typing import NamedTuple

import numpy as np

from engine.algorithm import Algorithm
from engine.arrays import Floats, Ints
from engine.bellman import backup, greedy
from engine.chain import chain_values, follow
from engine.compiled import kernel
from engine.endless import prospects
from engine.graph import graph_of
from engine.linear import LONGEST_WAIT
from engine.model import Model
from engine.planners.planner import SETTINGS, Phase, Planner
from engine.planners.sweep import Tables
from engine.problem import Problem
from engine.settings import Values

PATIENCE = 1000
"""After so many sweeps the rest are replaced by the linear system that they approach."""


class Average(NamedTuple):
    """V(s) ← Σ π(a | s) Σ p · (r + γ V(s′))"""

    chances: Floats

    @kernel
    def back_up(
        self, model: Model, state: int, read: Floats, gamma: float, tables: Tables
    ) -> float:
        backup(model, state, read, gamma, tables.q)
        value = 0.0
        for pair in range(model.choices.first_pair[state], model.choices.first_pair[state + 1]):
            if self.chances[pair]:
                value += self.chances[pair] * tables.q[pair]
        return value


class PolicyEvaluation(Planner):
    chances: Floats

    def __init__(self, problem: Problem, settings: Values, chances: Floats | None) -> None:
        assert chances is not None
        self.chances, self.chain = chances, follow(problem.model, chances)
        self.average = Average(chances)
        super().__init__(problem, settings)

    def opening(self, policy: Ints) -> Floats:
        policy[:] = greedy(self.model.choices, self.chances)
        return prospects(graph_of(self.chain)).values if self.gamma == 1 else np.zeros(len(policy))

    def plan(self) -> Phase:
        formula = "V(s) ← Σ π(a|s) Σ p·(r + γ V(s′))"
        meaning = "Each state takes the value of what the policy does there."
        phase = Phase("sweep", formula, meaning, "previous", self.average)
        if self.status.sweeps < PATIENCE and "stalled" not in self.status.memo:
            return phase
        self.tables.solved[:], self.status.memo["reliable"] = chain_values(self.chain, self.gamma)
        meaning = "Sweeps cannot be sure of the answer soon, so one linear system finishes the job."
        return phase._replace(meaning=meaning, reads="solved")

    def review(self) -> None:
        status, tables, reason = self.status, self.tables, self.review_change()
        if "reliable" not in status.memo:
            if reason and self.assured:
                self.converge(reason)
            elif reason:
                status.memo["stalled"] = True
        elif status.memo["reliable"]:
            residual = self.error(tables.solved, tables.q)
            status.error_bound = self.bound(residual, tables.progress.size)
            self.converge("The linear system is solved.")
        else:
            tables.values[tables.order], status.error_bound = np.nan, None
            status.stop_reason = (
                f"This policy all but never finishes: episodes last over {LONGEST_WAIT:.0e} moves."
            )


POLICY_EVALUATION = Algorithm(
    "policy-evaluation",
    "policy evaluation",
    "planner",
    "Sweeps the states until each holds its exact value under a given policy.",
    SETTINGS,
    PolicyEvaluation,
    evaluates=True,
)
