"""Policy iteration (Howard, 1960), and its modified form (Puterman and Shin, 1978)."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.algorithm import GAMMA, Algorithm
from engine.arrays import NONE, Floats, Ints
from engine.bellman import backup, best_pairs, best_values, chances_of, first_of
from engine.chain import LONGEST_WAIT, chain_values, follow
from engine.compiled import kernel
from engine.model import Model
from engine.planners.optimiser import SETTINGS, TIE_SETTINGS, Follow, Optimiser
from engine.planners.planner import MAX_SWEEPS, ROUNDING, THETA, Phase, Tables
from engine.planners.value_iteration import MAXIMUM
from engine.settings import Setting, Whole

FOLLOWING = "V(s) ← Σ p·(r + γ V(s′)) for π(s)"
_CLEAR_GAIN = 1e-12
"""An action must win by this share of max(1, |V|), or rounding would swap ties for ever."""


class Improve(NamedTuple):
    """π(s) ← argmax Σ p · (r + γ V(s′)), keeping the old action unless another beats it."""

    way_out: Ints
    """What to do where the policy never finishes, and every action looks infinitely bad."""

    @kernel
    def back_up(
        self, model: Model, state: int, read: Floats, gamma: float, tables: Tables
    ) -> float:
        best = backup(model, state, read, gamma, tables.q)
        if best == -np.inf:
            tables.policy[state] = self.way_out[state]
        elif not tables.q[tables.policy[state]] >= best - _CLEAR_GAIN * max(1.0, abs(best)):
            pair = model.choices.first_pair[state]
            while tables.q[pair] != best:
                pair += 1
            tables.policy[state] = pair
        value: float = read[state]
        return value


class PolicyIteration(Optimiser):
    def plan(self) -> Phase:
        tables, last = self.tables, self.status.phase
        if last and last.name == "evaluation":
            meaning = "Each state turns to the action that is best for the policy's values."
            rule = Improve(self.prospects.policy if self.gamma == 1 else tables.policy)
            return Phase(
                "improvement", "π(s) ← argmax Σ p·(r + γ V(s′))", meaning, "previous", rule
            )
        self.restart_if_due()
        chain = follow(self.model, chances_of(self.model.choices, tables.policy))
        tables.solved[:], self.status.memo["reliable"] = chain_values(chain, self.gamma)
        if self.gamma == 1:
            # Where the optimum is finite, a sum with no limit counts as the worst.
            tables.solved[~np.isfinite(tables.solved)] = -np.inf
            np.copyto(tables.solved, tables.values, where=~np.isfinite(self.prospects.values))
        meaning = "Each state gets its exact value under the policy, from one linear system."
        if np.isneginf(tables.solved[tables.order]).any():
            meaning = "From the states at −∞ this policy may never finish, and pays for ever."
        elif not self.status.memo["reliable"]:
            meaning = "This policy all but never finishes, so its values only rank the states."
        return Phase("evaluation", FOLLOWING, meaning, "solved", Follow(), compares=False)

    def review(self) -> None:
        status, tables = self.status, self.tables
        if status.phase and status.phase.name == "evaluation":
            return
        status.iterations += 1
        if self.gamma < 1:
            gain = np.abs(best_values(self.model.choices, tables.q) - tables.values).max()
            status.error_bound = float(gain + ROUNDING * tables.progress.size) / (1 - self.gamma)
        if tables.progress.turned:
            return
        if status.memo["reliable"]:
            self._break_ties()
            self.converge("The policy is stable: no action improves on it.")
        else:
            status.stop_reason = (
                f"Episodes last over {LONGEST_WAIT:.0e} moves, too long to add up at γ = 1."
            )

    def _break_ties(self) -> None:
        choices, order = self.model.choices, self.tables.order
        if self.settings["ties"] != "auto":
            tied = best_pairs(choices, self.tables.q, self.tie_tolerance)
            chosen = first_of(choices, tied)
            if self.settings["ties"] == "largest":
                chosen[:] = NONE
                np.maximum.at(chosen, choices.owners()[tied], np.flatnonzero(tied))
            self.tables.policy[order] = chosen[order]


class Modified(Optimiser):
    def plan(self) -> Phase:
        since = self.status.sweeps - self.status.memo.get("restart", 0)
        self.restart_if_due()
        if since % (self.settings["evaluations"] + 1) == 0:
            meaning = "Each state turns to its best action, and takes that action's value."
            return Phase("improvement", MAXIMUM, meaning, "previous", self.maximise)
        meaning = "A cheap sweep: each state backs up only the action that it has chosen."
        return Phase("evaluation", FOLLOWING, meaning, "previous", Follow(), compares=False)

    def review(self) -> None:
        if self.status.phase and self.status.phase.name == "improvement":
            self.review_change()
        else:
            self.status.error_bound = None


POLICY_ITERATION = Algorithm(
    "pi",
    "policy iteration",
    "planner",
    "Works out a policy's exact values, turns each state to its best action, and repeats.",
    (
        GAMMA,
        replace(THETA, help="No effect: evaluation is exact, so it meets any θ."),
        replace(MAX_SWEEPS, default="10000"),
        *TIE_SETTINGS,
    ),
    lambda problem, settings, _: PolicyIteration(problem, settings),
)
MODIFIED = Algorithm(
    "modified-pi",
    "modified policy iteration",
    "planner",
    "Policy iteration that makes do with a few cheap sweeps in place of exact evaluation.",
    (
        *SETTINGS,
        Setting("evaluations", Whole(0, 10_000), "5", "Evaluation sweeps after each improvement."),
    ),
    lambda problem, settings, _: Modified(problem, settings),
)
