"""What a planner has computed at one moment, and how far it has come."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from engine.algorithm import Estimate
from engine.arrays import NONE, Flags, Floats, Ints
from engine.dp.bellman import Bellman
from engine.dp.error_bound import Errors
from engine.model import StateActions
from engine.planners.sweep import BackupRule


class Phase(NamedTuple):
    """One kind of sweep."""

    name: str
    formula: str
    meaning: str
    reads: Literal["previous", "values", "solved"]
    rule: BackupRule
    compares: bool = True
    """Whether it works out every action's value, or only the policy's."""


class Finding(NamedTuple):
    """What a safeguard has found out about a planner's values. The planner `accept`s it."""

    policy: Ints
    q: Floats
    best: Flags | None = None
    """Which pairs tie for the best, or None if the values are not final."""
    error_bound: float | None = None
    """A new bound on the largest error, if there is one."""
    errors: Floats | None = None
    """The most by which each state's final value may be off."""
    policy_changes: int = 0
    """How many states have turned to a better action than the sweep found."""
    failure: str = ""
    """Why more sweeps cannot reach the answer, if that is so."""

    def with_errors(self, errors: Errors) -> "Finding":
        bound = errors.absolute if math.isfinite(errors.absolute) else None
        return self._replace(error_bound=bound, errors=errors.by_state())

    def not_final(self) -> "Finding":
        return self._replace(best=None)


@dataclass
class Status:
    """How far a planner has come, and why it stopped."""

    phase: Phase | None = None
    """The phase of the sweep under way or, between sweeps, of the last one."""
    sweeps: int = 0
    iterations: int = 0
    converged: bool = False
    stopped_as_asked: bool = False
    stop_reason: str = ""
    divergence: str = ""
    """A sentence, while the values are those of sweeps that have no finite limit."""
    error_bound: float | None = None
    start_error: float | None = None
    """The most by which the value at the start may be off, once the planner has converged."""
    mean_error: float | None = None
    """The same for the mean value."""
    sweeps_in_iteration: int = 0
    best: Flags | None = field(default=None, repr=False)
    """Which pairs tie for the best, once the planner has converged."""


@dataclass(frozen=True, eq=False, kw_only=True)
class PlannerEstimate(Estimate):
    status: Status
    bellman: Bellman
    previous: Floats
    read: Floats
    """The values that the present sweep's backups read."""
    order: Ints
    cursor: int
    """How many states of `order` the present sweep has backed up."""
    largest_change: float
    policy_changes: int
    theta: float
    gamma: float
    probs: Floats | None
    """The target policy's probability of every pair, if there is one."""
    weights: Floats | None = None
    """The weights, if the values are linear in features."""

    @property
    def iterations(self) -> int:
        return self.status.iterations

    @property
    def ticks_in_round(self) -> int:
        return 0 if self.cursor == len(self.order) else self.cursor

    @property
    def converged(self) -> bool:
        return self.status.converged

    @property
    def failed(self) -> bool:
        return not (self.status.converged or self.status.stopped_as_asked)

    @property
    def last_state(self) -> int:
        return int(self.order[self.cursor - 1]) if self.cursor else NONE

    @property
    def stopping_threshold(self) -> float:
        return self.theta

    @property
    def start_error(self) -> float | None:
        return self.status.start_error

    @property
    def divergence(self) -> str:
        return self.status.divergence

    @property
    def has_value(self) -> Flags:
        """All do, since backups read the initial values too."""
        return np.ones_like(self.known)

    @property
    def compares_actions(self) -> bool:
        return self.status.phase is None or self.status.phase.compares

    @property
    def ties_are_final(self) -> bool:
        return self.status.converged

    def summary(self) -> dict[str, Any]:
        """Returns the entries of a run's summary that only a planner has."""
        bound = self.status.error_bound
        return {
            "converged": self.converged,
            "stopped_as_asked": self.status.stopped_as_asked,
            "stop_reason": self.status.stop_reason,
            "iterations": self.iterations,
            "error_bound": float(bound) if bound is not None and math.isfinite(bound) else None,
        }

    def tied(self, choices: StateActions, target_policy: Floats | None) -> Flags:
        return (
            super().tied(choices, target_policy) if self.status.best is None else self.status.best
        )
