"""The safeguard for γ = 1, where the Bellman equation can have more than one solution.

A loop that costs nothing passes any value round for ever, right or wrong. Values that rise from a
lower bound can only reach the optimum, so a planner that is misled starts again from one.
"""

import math
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints
from engine.dp.structure import Structure
from engine.planners.sweep import PlannerTables

_WATCH_PERIOD = 240
"""Iterations between two looks at whether values oscillate. Many cycle lengths divide it."""


@dataclass
class RestartState:
    sweep: int | None = None
    """How many sweeps came before the restart, if there is one."""
    watched_change: float = math.inf


class RestartFromBelow:
    def __init__(self, structure: Structure) -> None:
        self.structure, self.gamma, self.state = structure, structure.gamma, RestartState()

    def request(self, sweeps: int) -> bool:
        """Asks for a restart at the next sweep. Returns False if there has been one already."""
        if self.state.sweep is not None:
            return False
        self.state.sweep = sweeps
        return True

    def is_due(self, sweeps: int) -> bool:
        return self.state.sweep == sweeps

    def first_values(self, policy: Ints) -> tuple[Floats, Ints]:
        """Returns the values and the policy to begin with at γ = 1. Infinite values are final."""
        known = self.structure.infinite_values
        values = self.structure.lower_bound() if known.oscillates else known.values.copy()
        return values, np.where(np.isfinite(known.values), policy, known.policy)

    def from_below(self) -> tuple[Floats, Ints]:
        """Returns the values and the policy to start again from."""
        return self.structure.lower_bound(), self.structure.infinite_values.policy

    def watch(self, tables: PlannerTables, iterations: int, sweeps: int) -> None:
        """Requests a restart if values keep falling round a free loop, by no less than before."""
        if self.gamma < 1 or iterations % _WATCH_PERIOD:
            return
        before, self.state.watched_change = self.state.watched_change, tables.progress.change
        if tables.progress.change > 0.999 * before and (tables.values < tables.previous).any():
            graph = self.structure.graph
            if graph.closed(self.structure.infinite_values.zero_reward_pairs & ~graph.ends).any():
                self.request(sweeps)
