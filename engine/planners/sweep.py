"""The sweep that every planner runs, one backup at a time or all at once."""

from typing import NamedTuple, Protocol

import numpy as np

from engine.arrays import NONE, Floats, Ints
from engine.compiled import Record, kernel
from engine.dp.bellman import ROUNDING, Bellman, greedy
from engine.dp.error_bound import ErrorBound, Errors
from engine.model import Model


class SweepProgress(Record):
    """How far the present sweep has got, and what it has changed."""

    cursor: int
    change: float
    unsettled: float
    """The largest change that is more than rounding."""
    size: float
    """The largest |V| written."""
    policy_changes: int

    def add(self, change: float, unsettled: float, size: float, policy_changes: int) -> None:
        self.change, self.unsettled = max(self.change, change), max(self.unsettled, unsettled)
        self.size = max(self.size, size)
        self.policy_changes += policy_changes


class PlannerTables(NamedTuple):
    values: Floats
    previous: Floats
    """The values as the present sweep found them."""
    solved: Floats
    """The values from a direct solution, for a sweep to read."""
    q: Floats
    policy: Ints
    order: Ints
    """The states to back up, ascending: those that are not terminal and have a finite value."""
    progress: SweepProgress


def distances(tables: PlannerTables, others: Floats) -> Floats:
    """Returns each state's distance from other values, or 0 where its own is not finite."""
    with np.errstate(invalid="ignore"):
        apart = np.abs(tables.values - others)
    apart[~np.isfinite(tables.values)] = 0
    return apart


def residuals(model: Model, tables: PlannerTables) -> Floats:
    """Returns |max Q − V| by state, after a sweep that compared all actions and kept V."""
    best = greedy(model.choices, tables.q)
    return distances(tables, np.where(best == NONE, 0, tables.q[best]))


def errors_after_sweep(bound: ErrorBound, tables: PlannerTables) -> Errors:
    """Returns the error bounds that follow from the changes of a sweep that maximised."""
    magnitudes = bound.magnitudes(tables.policy, tables.values)
    return bound.errors(distances(tables, tables.previous), magnitudes, swept=True)


class BackupRule(Protocol):
    """A named tuple whose one method is a kernel."""

    def back_up(self, bellman: Bellman, state: int, read: Floats, tables: PlannerTables) -> float:
        """Returns the state's new value. It may write the state's action values and policy too."""


@kernel
def sweep(
    rule: BackupRule, bellman: Bellman, read: Floats, tables: PlannerTables, first: int, stop: int
) -> tuple[float, float, float, int]:
    """Backs up a range of the order. Returns what `SweepProgress.add` takes."""
    change, unsettled, size, policy_changes = 0.0, 0.0, 0.0, 0
    for place in range(first, stop):
        state = tables.order[place]
        action, old = tables.policy[state], tables.values[state]
        tables.values[state] = new = rule.back_up(bellman, state, read, tables)
        moved = abs(new - old)
        change = moved if moved > change else change
        unsettled = moved if moved > unsettled and moved > ROUNDING * abs(new) else unsettled
        size = abs(new) if abs(new) > size else size
        policy_changes += tables.policy[state] != action
    return change, unsettled, size, policy_changes
