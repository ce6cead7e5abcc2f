"""A planner as a process: one sweep after another, until it is time to stop."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from engine.algorithm import GAMMA, Estimate
from engine.arrays import NONE, Floats, Ints
from engine.bellman import TIE_TOLERANCE
from engine.compiled import bind
from engine.planners.accuracy import ACCURACY, STRICT_THETA, ErrorBound
from engine.planners.sweep import Progress, Rule, Tables, sweep
from engine.problem import Problem
from engine.settings import Number, Setting, Values, Whole

THETA = Setting(
    "theta", Number(0, 1e12), f"{STRICT_THETA:g}", "Stop once a sweep changes no value by more."
)
MAX_SWEEPS = Setting("max_sweeps", Whole(1, 10**9), "1000000", "Give up after so many sweeps.")
SETTINGS = (GAMMA, THETA, MAX_SWEEPS)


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
    memo: dict[str, float] = field(default_factory=dict)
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
        self.problem, self.model, self.settings = problem, problem.model, settings
        self.gamma: float = settings["gamma"]
        self.theta: float = settings["theta"]
        self.strict = self.theta <= STRICT_THETA
        """Whether the values must also be accurate. A looser θ stops as the textbook's does."""
        self.bound = ErrorBound(self.model, self.gamma)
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
        self._sweeps: dict[str, tuple[Rule, Callable[[int], None]]] = {}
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

    def objection(self) -> str:
        """Why values that have stopped moving are not the answer, if they are not."""
        return ""

    def converge(self, reason: str) -> None:
        status, values = self.status, self.tables.values
        if np.isfinite(values[self.model.start > 0]).all():
            objection = self.objection()
            status.converged, status.stop_reason = not objection, objection or reason
        else:
            status.stop_reason = _not_finite(self.model.at_start(values))

    def review_change(self) -> str:
        """Count an iteration and bound its error. A reason to stop, if next to nothing changed."""
        progress = self.tables.progress
        self.status.iterations += 1
        self.status.error_bound = self.bound(self.gamma * progress.change, progress.size)
        if progress.unsettled > self.theta:
            return ""
        within = f"within θ = {self.theta:g}" if progress.change <= self.theta else "mere rounding"
        return f"The largest change, {progress.change:.2g}, is {within}."

    @property
    def assured(self) -> bool:
        """Whether the error bound alone promises all the accuracy that was asked for."""
        bound = self.status.error_bound
        return not self.strict or (bound is not None and bound <= ACCURACY)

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
                progress.cursor = progress.turned = 0
                progress.change = progress.unsettled = progress.size = 0
            backups = min(ticks, states - progress.cursor)
            self._sweep(status.phase)(backups)
            ticks -= backups
            if progress.cursor == states:
                status.sweeps += 1
                self.review()
                if not status.stop_reason and status.sweeps >= self.settings["max_sweeps"]:
                    status.stop_reason = f"It reached the cap of {status.sweeps:,} sweeps."

    def _sweep(self, phase: Phase) -> Callable[[int], None]:
        """Binding takes longer than a small sweep, so it is done again only for a new rule."""
        rule, bound = self._sweeps.get(phase.name + phase.reads, (None, None))
        if bound is None or rule is not phase.rule:
            read = getattr(self.tables, phase.reads)
            bound = bind(sweep, phase.rule, self.model, read, self.gamma, self.tables)
            self._sweeps[phase.name + phase.reads] = phase.rule, bound
        return bound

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
        copies = {"values": values, "previous": previous}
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
            status=replace(status, memo={}),
            previous=previous,
            read=copies[reads] if reads in copies else tables.solved.copy(),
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
        self._sweeps.clear()


def _not_finite(start_value: float) -> str:
    if start_value > 0:
        cause = "a loop earns a reward for ever"
    elif start_value < 0:
        cause = "an episode may never finish, and pays for ever"
    else:
        cause = "an episode may never finish, and its rewards add up to no limit"
    return f"At γ = 1 the start has no finite value: {cause}. Any γ below 1 gives one."
