"""The sweep that every planner runs, one backup at a time or all at once."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

import numpy as np

from engine.algorithm import GAMMA, Estimate
from engine.arrays import NONE, Floats, Ints
from engine.bellman import TIE_TOLERANCE
from engine.compiled import Record, bind, kernel
from engine.model import Model
from engine.problem import Problem
from engine.settings import Number, Setting, Values, Whole

THETA = Setting("theta", Number(0, 1e12), "1e-12", "Stop once a sweep changes no value by more.")
MAX_SWEEPS = Setting("max_sweeps", Whole(1, 10**9), "1000000", "Give up after so many sweeps.")
SETTINGS = (GAMMA, THETA, MAX_SWEEPS)

ROUNDING = 4 * float(np.finfo(np.float64).eps)
"""The share of a value by which rounding alone may change it."""


class Progress(Record):
    """Through the present sweep."""

    cursor: int
    change: float
    size: float
    """The largest |V| written."""
    turned: int


class Tables(NamedTuple):
    values: Floats
    previous: Floats
    """The values as the present sweep found them."""
    solved: Floats
    """The values from a direct solution, for a sweep to read."""
    q: Floats
    policy: Ints
    order: Ints
    """The states to back up, ascending: those that are not terminal and have a finite value."""
    progress: Progress


class Rule(Protocol):
    """A named tuple whose one method is a kernel."""

    def back_up(
        self, model: Model, state: int, read: Floats, gamma: float, tables: Tables
    ) -> float:
        """The state's new value. It may write the state's action values and policy too."""


@kernel
def sweep(
    rule: Rule, model: Model, read: Floats, gamma: float, tables: Tables, backups: int
) -> None:
    progress = tables.progress
    first, stop = progress.cursor, progress.cursor + backups
    change, size, turned = progress.change, progress.size, progress.turned
    for place in range(first, stop):
        state = tables.order[place]
        action, old = tables.policy[state], tables.values[state]
        tables.values[state] = new = rule.back_up(model, state, read, gamma, tables)
        change = abs(new - old) if abs(new - old) > change else change
        size = abs(new) if abs(new) > size else size
        turned += tables.policy[state] != action
    progress.cursor, progress.change, progress.size, progress.turned = stop, change, size, turned


class Phase(NamedTuple):
    """One kind of sweep."""

    name: str
    formula: str
    meaning: str
    reads: Literal["previous", "values", "solved"]
    rule: Rule
    compares: bool = True
    """Whether it works out every action's value, or only the policy's."""


@dataclass
class Status:
    phase: Phase | None = None
    """Of the present sweep, or between sweeps of the last."""
    sweeps: int = 0
    iterations: int = 0
    converged: bool = False
    stop_reason: str = ""
    error_bound: float | None = None
    memo: dict[str, int] = field(default_factory=dict)
    """Whatever else a planner carries from sweep to sweep."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Plan(Estimate):
    status: Status
    previous: Floats
    read: Floats
    """What the present sweep's backups draw on."""
    order: Ints
    cursor: int
    """How many states of `order` the present sweep has backed up."""
    largest_change: float
    turned: int
    theta: float
    gamma: float
    chances: Floats | None
    """Of the policy under evaluation, if one was given."""


class Planner:
    """Runs sweeps. A subclass says which kind comes next, and when to stop."""

    chances: Floats | None = None
    repeats = True

    def __init__(self, problem: Problem, settings: Values) -> None:
        self.model, self.settings = problem.model, settings
        self.gamma: float = settings["gamma"]
        self.theta: float = settings["theta"]
        self.tie_tolerance: float = settings.get("tie_tolerance", TIE_TOLERANCE)
        choices = self.model.choices
        live = choices.live()
        policy = np.where(live, choices.first_pair[:-1], np.int32(NONE))
        values = self.opening(policy)
        order = np.flatnonzero(live & np.isfinite(values)).astype(np.int32)
        solved, q = np.zeros(choices.states), np.zeros(choices.pairs)
        progress = Progress(cursor=len(order))
        self.tables = Tables(values, values.copy(), solved, q, policy, order, progress)
        self.status = Status()
        self._bound: dict[str, Callable[[int], None]] = {}
        if not len(order):
            self.converge("")

    def opening(self, policy: Ints) -> Floats:
        """The first values. One that is not finite is final. It may change the first policy."""
        raise NotImplementedError

    def plan(self) -> Phase:
        """Get ready for the next sweep, and say what kind it is."""
        raise NotImplementedError

    def review(self) -> None:
        """After a sweep: count an iteration, and `converge` if it is time."""
        raise NotImplementedError

    def converge(self, reason: str) -> None:
        values = self.tables.values
        if np.isfinite(values[self.model.start > 0]).all():
            self.status.converged, self.status.stop_reason = True, reason
        else:
            self.status.stop_reason = _not_finite(self.model.at_start(values))

    def review_change(self, bounds_error: bool = True) -> None:
        """Count an iteration, and converge if the sweep changed next to nothing."""
        change, size = self.tables.progress.change, self.tables.progress.size
        self.status.iterations += 1
        if self.gamma < 1 and bounds_error:
            self.status.error_bound = (self.gamma * change + ROUNDING * size) / (1 - self.gamma)
        if change <= self.theta:
            self.converge(f"The largest change, {change:.2g}, is within θ = {self.theta:g}.")
        elif change <= ROUNDING * size:
            self.converge(f"The largest change, {change:.2g}, is mere rounding.")

    @property
    def ticks(self) -> int:
        cursor = 0 if self.between_rounds else self.tables.progress.cursor
        return self.status.sweeps * len(self.tables.order) + cursor

    @property
    def rounds(self) -> int:
        return self.status.sweeps

    @property
    def between_rounds(self) -> bool:
        return self.tables.progress.cursor == len(self.tables.order)

    @property
    def finished(self) -> bool:
        return bool(self.status.stop_reason)

    def advance(self, ticks: int, until_round: int) -> None:
        tables, status = self.tables, self.status
        progress, states = tables.progress, len(tables.order)
        while ticks and status.sweeps < until_round and not status.stop_reason:
            if progress.cursor == states or status.phase is None:
                tables.previous[:] = tables.values
                status.phase = self.plan()
                progress.cursor = progress.change = progress.size = progress.turned = 0
            backups = min(ticks, states - progress.cursor)
            self._sweep(status.phase)(backups)
            ticks -= backups
            if progress.cursor == states:
                status.sweeps += 1
                self.review()
                if not status.stop_reason and status.sweeps >= self.settings["max_sweeps"]:
                    status.stop_reason = f"It reached the cap of {status.sweeps:,} sweeps."

    def _sweep(self, phase: Phase) -> Callable[[int], None]:
        if (key := phase.formula + phase.reads) not in self._bound:
            read = getattr(self.tables, phase.reads)
            self._bound[key] = bind(sweep, phase.rule, self.model, read, self.gamma, self.tables)
        return self._bound[key]

    def checkpoint_after(self, rounds: int) -> int:
        return rounds + max(1, rounds // 48)

    def policy(self) -> Ints:
        return self.tables.policy.copy()

    def estimate(self) -> Plan:
        tables, status = self.tables, self.status
        cursor = tables.progress.cursor if status.phase else 0
        known = np.ones(len(tables.values), np.bool_)
        known[tables.order[cursor:]] = status.sweeps > 0
        values, previous = tables.values.copy(), tables.previous.copy()
        reads = status.phase.reads if status.phase else "values"
        with np.errstate(invalid="ignore"):
            change = np.where(values == previous, 0, values - previous)
        return Plan(
            values=values,
            q=tables.q.copy(),
            policy=self.policy(),
            known=known,
            change=change,
            tie_tolerance=self.tie_tolerance,
            status=Status(**vars(status) | {"memo": {}}),
            previous=previous,
            read=tables.solved.copy()
            if reads == "solved"
            else values
            if reads == "values"
            else previous,
            order=tables.order,
            cursor=cursor,
            largest_change=tables.progress.change,
            turned=tables.progress.turned,
            theta=self.theta,
            gamma=self.gamma,
            chances=self.chances,
        )

    def figures(self) -> dict[str, float]:
        values, progress = self.tables.values[self.model.choices.live()], self.tables.progress
        with np.errstate(invalid="ignore"):
            return {
                "iteration": self.status.iterations,
                "mean_value": float(values.mean()),
                "max_value": float(values.max()),
                "start_value": self.model.at_start(self.tables.values),
                "largest_change": progress.change if self.rounds else np.nan,
                "arrows_changed": progress.turned if self.rounds else np.nan,
            }

    def error(self, values: Floats, q: Floats) -> float:
        """The largest error of any value."""
        order = self.tables.order
        return float(np.abs(self.tables.values[order] - values[order]).max(initial=0))

    def save(self) -> bytes:
        return pickle.dumps((self.tables, self.status))

    def load(self, saved: bytes) -> None:
        self.tables, self.status = pickle.loads(saved)
        self._bound.clear()


def _not_finite(start_value: float) -> str:
    if start_value > 0:
        cause = "a loop earns a reward for ever"
    elif start_value < 0:
        cause = "an episode may never finish, and pays for ever"
    else:
        cause = "an episode may never finish, and its rewards add up to no limit"
    return f"At γ = 1 the start has no finite value: {cause}. Any γ below 1 gives one."
