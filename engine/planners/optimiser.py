"""What the planners that seek the optimum share: the maximum, its ties, and care at γ = 1."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.arrays import NONE, Floats, Ints
from engine.bellman import (
    TIE_TOLERANCE,
    action_values,
    backup,
    best_pairs,
    chances_of,
    first_of,
    pair_value,
)
from engine.chain import chain_values, follow
from engine.compiled import kernel
from engine.endless import Prospects, prospects
from engine.graph import Graph, graph_of
from engine.model import Model
from engine.planners import planner
from engine.planners.finishing import finishing, quickest
from engine.planners.planner import Planner
from engine.planners.sweep import ROUNDING, Tables
from engine.settings import Choice, Number, Setting

TIE_SETTINGS = (
    Setting(
        "ties",
        Choice(("auto", "smallest", "largest")),
        "auto",
        "Which of several best actions to take. At γ = 1, auto takes the quickest to finish.",
    ),
    Setting(
        "tie_tolerance",
        Number(0, 1),
        f"{TIE_TOLERANCE:g}",
        "Actions tie when their values differ by at most this share of max(1, |V|).",
    ),
)
SETTINGS = (*planner.SETTINGS, *TIE_SETTINGS)

MAXIMUM = "V(s) ← max Σ p·(r + γ V(s′))"
FOLLOWING = "V(s) ← Σ p·(r + γ V(s′)) for π(s)"


class Maximise(NamedTuple):
    """V(s) ← max Σ p · (r + γ V(s′)) (Bellman, 1957)."""

    tolerance: float
    floor: float
    """The tolerance is a share of |V|, or of this if it is larger."""
    largest: bool

    @kernel
    def back_up(
        self, model: Model, state: int, read: Floats, gamma: float, tables: Tables
    ) -> float:
        best = backup(model, state, read, gamma, tables.q)
        enough = best - self.tolerance * max(self.floor, abs(best))
        first, stop = model.choices.first_pair[state], model.choices.first_pair[state + 1]
        pair, last, step = (stop - 1, first, -1) if self.largest else (first, stop - 1, 1)
        while pair != last and not tables.q[pair] >= enough:
            pair += step
        tables.policy[state] = pair
        return best


class Follow(NamedTuple):
    """V(s) ← Σ p · (r + γ V(s′)) for the action that the policy takes."""

    unused: bool = False
    """Compiled code cannot take an empty tuple."""

    @kernel
    def back_up(
        self, model: Model, state: int, read: Floats, gamma: float, tables: Tables
    ) -> float:
        pair = tables.policy[state]
        tables.q[pair] = value = pair_value(model, pair, read, gamma)
        return value


FOLLOW = Follow()


class Optimiser(Planner):
    @cached_property
    def graph(self) -> Graph:
        return graph_of(self.model)

    @cached_property
    def prospects(self) -> Prospects:
        return prospects(self.graph)

    @cached_property
    def maximise(self) -> Maximise:
        if self.settings["ties"] == "auto":
            return Maximise(min(4 * ROUNDING, self.tie_tolerance), 0.0, largest=False)
        return Maximise(self.tie_tolerance, 1.0, largest=self.settings["ties"] == "largest")

    def opening(self, policy: Ints) -> Floats:
        if self.gamma < 1:
            return np.zeros(len(policy))
        values = self.prospects.values.copy()
        np.copyto(policy, self.prospects.policy, where=~np.isfinite(values))
        return self._lower_bound() if self.prospects.seesaws else values

    def converge(self, reason: str) -> None:
        if self.gamma < 1 or self.make_policy_finish() or not self.order_restart():
            super().converge(reason)

    def order_restart(self) -> bool:
        """At γ = 1 a free loop lets wrong values last. Rising from below, only the optimum does.

        False if the run has already started again.
        """
        first = "restart" not in self.status.memo
        self.status.memo.setdefault("restart", self.status.sweeps)
        return first

    def restart_if_due(self) -> None:
        if self.status.memo.get("restart") == self.status.sweeps:
            self.tables.policy[:] = self.prospects.policy
            self.tables.values[:] = self.tables.previous[:] = self._lower_bound()

    def _lower_bound(self) -> Floats:
        chain = follow(self.model, chances_of(self.model.choices, self.prospects.policy))
        known = self.prospects.values
        return np.where(np.isfinite(known), chain_values(chain, 1).values, known)

    def make_policy_finish(self) -> bool:
        """Choose among tied actions so that episodes end. False if no policy earns these values."""
        tables, graph, choices = self.tables, self.graph, self.model.choices
        endless = ~np.isfinite(self.prospects.values)
        if endless.any():
            unswept = endless[graph.owner]
            tables.q[unswept] = action_values(self.model, tables.values, 1)[unswept]
        # A tie's small loss recurs at every move, so a free choice is held to a closer one.
        floor = 1000 if self.settings["ties"] == "auto" else 1
        tied = best_pairs(choices, tables.q, self.tie_tolerance / floor, floor)
        tied &= ~endless[graph.owner]
        slack = max(self.theta, TIE_TOLERANCE)
        if (tables.values[graph.owner[self.prospects.rests]] < -slack).any():
            return False
        rests = graph.closed(self.prospects.rests & (tables.values <= slack)[graph.owner])
        resting = first_of(choices, rests & tied)
        wanted = tables.policy
        if self.settings["ties"] == "auto":
            wanted = quickest(graph, tied, resting != NONE, wanted)
        policy = finishing(graph, tied, resting, wanted)
        np.copyto(tables.policy, policy, where=policy != NONE)
        return bool((policy[tables.order] != NONE).all())
