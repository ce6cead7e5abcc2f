"""Planners that approach the optimum sweep by sweep, and must tell when they are there."""

import numpy as np

from engine.algorithm import ENDLESS
from engine.planners.accuracy import accurate
from engine.planners.optimiser import Optimiser
from engine.planners.planner import Phase
from engine.planners.policy_iteration import MOST_SWEEPS, PolicyIteration
from engine.planners.sweep import ROUNDING

_SWING_WATCH = 240
"""Iterations between two looks at whether values only swing. Many periods divide it."""


class Approach(Optimiser):
    def next_phase(self) -> Phase:
        raise NotImplementedError

    def plan(self) -> Phase:
        self.restart_if_due()
        if self.status.memo.get("restart") != self.status.sweeps:
            return self.next_phase()
        meaning = "A free loop kept wrong values alive, so they start again from below."
        return self.next_phase()._replace(meaning=meaning)

    def review(self) -> None:
        if reason := self.review_change():
            self.converge(reason)
        elif self.gamma == 1 and self.status.iterations % _SWING_WATCH == 0 and self._swings():
            self.order_restart()

    def _swings(self) -> bool:
        """Whether wrong values may be going round a free loop: they fall, and no less than ever."""
        tables, memo = self.tables, self.status.memo
        before, memo["change"] = memo.get("change", np.inf), tables.progress.change
        if memo["change"] <= 0.999 * before or not (tables.values < tables.previous).any():
            return False
        return bool(self.graph.closed(self.prospects.rests & ~self.graph.ends).any())

    def objection(self) -> str:
        """Where no bound vouches for the values, policy iteration checks them."""
        if self.assured:
            return ""
        exact = PolicyIteration(self.problem, {**self.settings, "max_sweeps": MOST_SWEEPS})
        exact.tables.policy[:] = self.tables.policy
        exact.advance(ENDLESS, ENDLESS)
        if not exact.status.converged:
            return f"The values barely move, but checking them failed. {exact.status.stop_reason}"
        error = self.error(exact.tables.values, exact.tables.q)
        self.status.error_bound = error + ROUNDING * exact.tables.progress.size
        order = self.tables.order
        if not accurate(self.tables.values[order], exact.tables.values[order]):
            return f"The values barely move, yet are {error:.2g} from the answer. Try pi."
        if self.settings["ties"] == "auto" and self.gamma == 1:
            self.tables.policy[:] = exact.tables.policy
        return ""
