"""Policy iteration (Howard, 1960)."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.algorithm import GAMMA, Algorithm
from engine.arrays import NONE, Floats, Ints
from engine.bellman import backup, best_pairs, best_values, chances_of, first_of, last_of
from engine.chain import chain_values, follow
from engine.compiled import kernel
from engine.linear import Solution
from engine.model import Model
from engine.planners.accuracy import accurate
from engine.planners.close_calls import hidden_gains
from engine.planners.optimiser import FOLLOW, FOLLOWING, TIE_SETTINGS, Optimiser
from engine.planners.planner import MAX_SWEEPS, THETA, Phase
from engine.planners.sweep import ROUNDING, Tables

MOST_SWEEPS = 10_000


class Improve(NamedTuple):
    """π(s) ← argmax Σ p · (r + γ V(s′)), keeping the old action unless another beats it."""

    way_out: Ints
    """What to do where the policy never finishes, and every action looks infinitely bad."""
    margin: float
    """An action must win by this share of max(1, |V|), or rounding would swap ties for ever."""

    @kernel
    def back_up(
        self, model: Model, state: int, read: Floats, gamma: float, tables: Tables
    ) -> float:
        best = backup(model, state, read, gamma, tables.q)
        if best == -np.inf:
            tables.policy[state] = self.way_out[state]
        elif not tables.q[tables.policy[state]] >= best - self.margin * max(1.0, abs(best)):
            pair = model.choices.first_pair[state]
            while tables.q[pair] != best:
                pair += 1
            tables.policy[state] = pair
        value: float = read[state]
        return value


class PolicyIteration(Optimiser):
    def plan(self) -> Phase:
        last = self.status.phase
        return self._improvement() if last and last.name == "evaluation" else self._evaluation()

    def _evaluation(self) -> Phase:
        tables, memo = self.tables, self.status.memo
        self.restart_if_due()
        comparable = memo.get("reliable") and memo.get("restart") != self.status.sweeps
        values, memo["reliable"] = self._evaluate()
        with np.errstate(invalid="ignore"):
            rise = np.nansum((values - tables.solved)[tables.order])
        # A true improvement raises the values. After one that did not, demand a clearer gain.
        if comparable and memo["reliable"] and not rise > 0:
            memo["caution"] = 4 * memo.get("caution", 1)
        tables.solved[:] = values
        meaning = "Each state gets its exact value under the policy, from one linear system."
        if np.isneginf(values[tables.order]).any():
            meaning = "From the states at −∞ this policy may never finish, and pays for ever."
        elif not memo["reliable"]:
            meaning = "This policy all but never finishes, so its values only rank the states."
        return Phase("evaluation", FOLLOWING, meaning, "solved", FOLLOW, compares=False)

    def _evaluate(self) -> Solution:
        chain = follow(self.model, chances_of(self.model.choices, self.tables.policy))
        values, reliable = chain_values(chain, self.gamma, longest=np.inf)
        if self.gamma == 1:
            # Where the optimum is finite, a sum with no limit counts as the worst.
            values[~np.isfinite(values)] = -np.inf
            np.copyto(values, self.prospects.values, where=~np.isfinite(self.prospects.values))
        return Solution(values, reliable)

    def _improvement(self) -> Phase:
        way_out = self.prospects.policy if self.gamma == 1 else self.tables.policy
        rule = Improve(way_out, self._margin)
        meaning = "Each state turns to the action that is best for the policy's values."
        return Phase("improvement", "π(s) ← argmax Σ p·(r + γ V(s′))", meaning, "previous", rule)

    @property
    def _margin(self) -> float:
        return 2 * ROUNDING * self.status.memo.get("caution", 1)

    def review(self) -> None:
        status, tables = self.status, self.tables
        if status.phase and status.phase.name == "evaluation":
            return
        status.iterations += 1
        best, size = best_values(self.model.choices, tables.q), tables.progress.size
        if size < np.inf:
            gain = np.abs(best[tables.order] - tables.values[tables.order]).max()
            status.error_bound = self.bound(float(gain), size)
        if status.memo["reliable"] and not (tables.progress.turned or self.assured or size < 10):
            better = hidden_gains(
                self.model, tables.values, tables.policy, self.gamma, self._margin
            )
            np.copyto(tables.policy, better, where=better != NONE)
            tables.progress.turned = int(np.count_nonzero(better != NONE))
        if tables.progress.turned:
            return
        if status.memo["reliable"]:
            self._settle()
        else:
            tables.values[tables.order], status.error_bound = np.nan, None
            status.stop_reason = "Episodes last too long to add up. A lower γ would do."

    def _settle(self) -> None:
        tables, choices, order = self.tables, self.model.choices, self.tables.order
        stable, ties = self.policy(), self.settings["ties"]
        if ties != "auto":
            tied = best_pairs(choices, tables.q, self.tie_tolerance)
            choose = first_of if ties == "smallest" else last_of
            tables.policy[order] = choose(choices, tied)[order]
        self.converge("The policy is stable: no action improves on it.")
        # Over very long episodes, the tiny losses of near ties can add up.
        changed = ties == "auto" and self.finished and (stable != tables.policy).any()
        if changed and not accurate(self._evaluate().values[order], tables.values[order]):
            tables.policy[:] = stable


POLICY_ITERATION = Algorithm(
    "pi",
    "policy iteration",
    "planner",
    "Works out a policy's exact values, turns each state to its best action, and repeats.",
    (
        GAMMA,
        replace(THETA, help="No effect: evaluation is exact, so it meets any θ."),
        replace(MAX_SWEEPS, default=str(MOST_SWEEPS)),
        *TIE_SETTINGS,
    ),
    lambda problem, settings, _: PolicyIteration(problem, settings),
)
