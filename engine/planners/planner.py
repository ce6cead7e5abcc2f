"""A planner as a process: one sweep after another, until it is time to stop."""

import math
import pickle
from abc import abstractmethod
from collections.abc import Callable, Generator
from dataclasses import replace
from itertools import islice
from typing import Any, NoReturn, Protocol, TypeAlias

import numpy as np

from engine.algorithm import GAMMA, Process
from engine.arrays import NONE, Floats, Ints
from engine.compiled import bind
from engine.dp.bellman import RESOLUTION, pair_values
from engine.dp.error_bound import STRICT_THETA, Errors
from engine.dp.structure import Structure
from engine.dp.threads import in_threads
from engine.planners.estimate import Finding, Phase, PlannerEstimate, Status
from engine.planners.safeguards.restart import RestartFromBelow
from engine.planners.sweep import BackupRule, PlannerTables, SweepProgress, distances, sweep
from engine.problem import Problem
from engine.settings import Integer, Number, OrNone, Setting, Values

THETA = Setting(
    "theta",
    Number(0, 1e12),
    f"{STRICT_THETA:g}",
    "Stop once a sweep changes no value by more.",
    label="Threshold θ",
    symbol="θ",
    study_values="1 0.01 1e-06",
)
MAX_SWEEPS = Setting(
    "max_sweeps",
    Integer(1, 10**9),
    "1000000",
    "Give up after so many sweeps.",
    label="Most sweeps",
    study_values="5 20 100",
)
SWEEPS = Setting(
    "sweeps",
    OrNone(Integer(1, 10**9)),
    "none",
    "Stop after so many sweeps, which is no failure.",
    label="Stop after sweeps",
    study_values="1 3 10",
)
SETTINGS = (GAMMA, THETA, MAX_SWEEPS, SWEEPS)
_DIVERGING_SWEEPS = 100
"""Sweeps that cannot converge are shown for this long, unless a number was asked for."""


Step: TypeAlias = Callable[[], Phase]
Loop: TypeAlias = Generator[Step, None, str]


class NotConvergedError(Exception):
    """A planner's loop gives up, for this reason."""


class Safeguard(Protocol):
    """A collaborator of a loop. Its `state` is saved in keyframes."""

    state: Any


class Planner(Process):
    """Runs the sweeps that a subclass's `loop` asks for, a few backups at a time.

    A planner that seeks the optimum gives a `restart`, which knows where values start at γ = 1.
    """

    probs: Floats | None = None
    sweeps_from_zero = False
    """Whether the textbook repeats `sweep` from V = 0. Such a planner also has a `limit`."""
    shares_sweeps = True
    """Whether threads may share a sweep that is not in place. Its rule must remember nothing."""
    _next_step: Step | None

    def __init__(
        self, problem: Problem, settings: Values, restart: RestartFromBelow | None = None
    ) -> None:
        self.problem, self.model, self.settings = problem, problem.model, settings
        self.gamma: float = settings["gamma"]
        self.theta: float = settings["theta"]
        self.strict = self.theta <= STRICT_THETA
        """Whether the values must also be accurate. A looser θ stops as the textbook's does."""
        self.structure = restart.structure if restart else Structure(self.model, self.gamma)
        self.bellman, self.bound = self.structure.bellman, self.structure.bound
        self.restart = restart
        self.safeguards: list[Safeguard] = [restart] if restart else []
        choices = self.model.choices
        self._nonterminal = nonterminal = choices.nonterminal()
        policy = np.where(nonterminal, choices.first_pair[:-1], np.int32(NONE))
        values = self.initial_values(policy)
        self.status = Status()
        # At γ = 1 the first values may be the limits already, which would hide the sweeps.
        wants_sweeps = settings.get("sweeps") or not math.isfinite(self.model.at_start(values))
        self._unguarded = bool(self.sweeps_from_zero and wants_sweeps and values.any())
        if self._unguarded:
            self.status.divergence = _divergence(values)
            values = np.zeros(choices.states)
        order = np.flatnonzero(nonterminal & np.isfinite(values)).astype(np.int32)
        solved, q = np.zeros(choices.states), np.zeros(choices.pairs)
        progress = SweepProgress(cursor=len(order))
        self.tables = PlannerTables(values, values.copy(), solved, q, policy, order, progress)
        self._forget_loop()
        if not len(order):
            q[:] = pair_values(self.bellman, values)
            self._converge("")

    def initial_values(self, policy: Ints) -> Floats:
        """Returns the first values, and may change `policy`. Values that are not finite stay."""
        if self.restart is None or self.gamma < 1:
            return np.zeros(len(policy))
        values, policy[:] = self.restart.first_values(policy)
        return values

    @abstractmethod
    def loop(self) -> Loop:
        """The algorithm. For each sweep it yields the method that prepares it.

        It returns the reason why it has converged, or raises `NotConvergedError`. After a rewind
        it is started again and taken to the same sweep of its iteration, so it keeps nothing in
        local variables, and changes nothing between the sweeps of one iteration.
        """

    def sweep(self) -> Phase:
        raise NotImplementedError

    def limit(self) -> tuple[Floats, Ints]:
        """Returns the exact values, of which some are not finite, and a policy that earns them."""
        raise NotImplementedError

    def _unguarded_loop(self) -> Loop:
        """The textbook's sweeps, with no test of convergence. Their limit then replaces them."""
        status, tables = self.status, self.tables
        while status.sweeps <= (self.settings["sweeps"] or _DIVERGING_SWEEPS):
            yield self.sweep
            if status.phase and status.phase.compares:
                self.end_iteration()
            status.error_bound = None
        tables.values[:], tables.policy[:] = self.limit()
        tables.previous[:] = tables.values
        tables.q[:] = pair_values(self.bellman, tables.values)
        status.divergence = ""
        return ""

    def end_iteration(self, residual: float | None = None) -> float:
        """Counts an iteration and bounds its error. Returns Δ, the largest change beyond rounding.

        `residual` is the most that one more backup could change a value: by default γΔ.
        """
        status, progress = self.status, self.tables.progress
        status.iterations += 1
        status.sweeps_in_iteration = 0
        if residual is None:
            residual = self.gamma * progress.change
        status.error_bound = self.bound(residual, progress.size)
        return progress.unsettled

    def describe_change(self) -> str:
        """Returns the reason to stop, for when the last sweep changed almost nothing."""
        change = self.tables.progress.change
        within = f"within θ = {self.theta:g}" if change <= self.theta else "mere rounding"
        return f"The largest change, {change:.2g}, is {within}."

    def accept(self, finding: Finding) -> bool:
        """Takes over a safeguard's policy and error bounds. Returns whether they are final."""
        status, tables = self.status, self.tables
        tables.policy[:], tables.q[:], status.best = finding.policy, finding.q, finding.best
        tables.progress.policy_changes += finding.policy_changes
        if finding.error_bound is not None:
            status.error_bound = finding.error_bound
        if finding.errors is not None:
            status.start_error = self.model.at_start(finding.errors)
            status.mean_error = float(finding.errors[tables.order].mean())
        if finding.failure:
            raise NotConvergedError(finding.failure)
        return finding.best is not None

    def report_errors(self, errors: Errors) -> None:
        """Records how far off the final values may be, for a planner that breaks no ties."""
        self.accept(Finding(self.tables.policy, self.tables.q).with_errors(errors))

    def discard_values(self, reason: str) -> NoReturn:
        """Gives up with NaN for every value, since none can be trusted."""
        self.tables.values[self.tables.order], self.status.error_bound = np.nan, None
        raise NotConvergedError(reason)

    @property
    def ticks(self) -> int:
        cursor = 0 if self.between_rounds else self.tables.progress.cursor
        return self.status.sweeps * len(self.tables.order) + cursor

    @property
    def rounds(self) -> int:
        return self.status.sweeps

    @property
    def iterations(self) -> int:
        return self.status.iterations

    @property
    def between_rounds(self) -> bool:
        return self.tables.progress.cursor == len(self.tables.order)

    @property
    def finished(self) -> bool:
        return bool(self.status.stop_reason)

    def advance(self, ticks: int, until_round: int) -> None:
        status, progress, states = self.status, self.tables.progress, len(self.tables.order)
        while ticks and status.sweeps < until_round and not status.stop_reason:
            if progress.cursor == states or status.phase is None:
                status.phase = self._begin_sweep()
            backups = min(ticks, states - progress.cursor)
            self._back_up(status.phase, backups)
            ticks -= backups
            if progress.cursor == states:
                self._end_sweep()

    def _prepare(self, step: Step) -> Phase:
        """Returns the sweep that the loop asked for, after a restart if one is due."""
        if not (self.restart and self.restart.is_due(self.status.sweeps)):
            return step()
        tables = self.tables
        tables.values[:], tables.policy[:] = self.restart.from_below()
        tables.previous[:] = tables.values
        meaning = "A free loop kept wrong values alive, so they start again from below."
        return step()._replace(meaning=meaning)

    def _begin_sweep(self) -> Phase:
        tables, progress = self.tables, self.tables.progress
        step = self._next_step or next(islice(self._loop, self.status.sweeps_in_iteration, None))
        tables.previous[:] = tables.values
        phase = self._prepare(step)
        progress.cursor = progress.policy_changes = 0
        progress.change = progress.unsettled = progress.size = 0
        if not phase.compares:
            self.status.error_bound = None
        return phase

    def _end_sweep(self) -> None:
        status = self.status
        status.sweeps += 1
        status.sweeps_in_iteration += 1
        try:
            self._next_step = next(self._loop)
        except StopIteration as stop:
            self._converge(stop.value)
        except NotConvergedError as error:
            status.stop_reason = str(error)
        else:
            if status.sweeps == self.settings.get("sweeps"):
                status.stop_reason = f"It stopped at sweep {status.sweeps:,}, as asked."
                status.stopped_as_asked = True
            elif status.sweeps >= self.settings["max_sweeps"]:
                status.stop_reason = f"It reached the cap of {status.sweeps:,} sweeps."
        if status.stop_reason and not math.isfinite(self.model.at_start(self.tables.values)):
            status.error_bound = None

    def _converge(self, reason: str) -> None:
        status, values = self.status, self.tables.values
        status.converged = bool(np.isfinite(values[self.model.start > 0]).all())
        if status.converged:
            status.stop_reason = reason
        else:
            status.stop_reason = _not_finite(self.model.at_start(values))

    def _forget_loop(self) -> None:
        self._loop = self._unguarded_loop() if self._unguarded else self.loop()
        self._next_step = None
        self._sweeps: dict[str, tuple[BackupRule, Callable[[int, int], Any]]] = {}

    def _back_up(self, phase: Phase, backups: int) -> None:
        """Backs up the next states of a sweep."""
        progress, outcomes = self.tables.progress, self.model.outcomes / len(self.tables.order)
        # Binding takes longer than a small sweep, so it is done again only for a new rule.
        rule, run = self._sweeps.get(phase.name + phase.reads, (None, None))
        if run is None or rule is not phase.rule:
            state = phase.rule, self.bellman, getattr(self.tables, phase.reads), self.tables
            run = bind(sweep, *state, work=lambda first, stop: (stop - first) * outcomes)
            self._sweeps[phase.name + phase.reads] = phase.rule, run
        shared = backups * outcomes if self.shares_sweeps and phase.reads != "values" else 0
        for changes in in_threads(run, progress.cursor, progress.cursor + backups, shared):
            progress.add(*changes)
        progress.cursor += backups

    def checkpoint_after(self, rounds: int) -> int:
        return rounds + max(1, rounds // 48)

    def policy(self) -> Ints:
        return self.tables.policy.copy()

    def estimate(self) -> PlannerEstimate:
        tables, status = self.tables, self.status
        cursor = tables.progress.cursor if status.phase else 0
        known = np.ones(len(tables.values), np.bool_)
        known[tables.order[cursor:]] = status.sweeps > 0
        values, previous = tables.values.copy(), tables.previous.copy()
        copies = {"values": values, "previous": previous}
        reads = status.phase.reads if status.phase else "values"
        with np.errstate(invalid="ignore"):
            change = np.where(values == previous, 0, values - previous)
        tolerance = self.settings.get("tie_tolerance")
        return PlannerEstimate(
            values=values,
            q=tables.q.copy(),
            policy=self.policy(),
            known=known,
            change=change,
            tie_tolerance=RESOLUTION if tolerance is None else tolerance,
            status=replace(status, best=None if status.best is None else status.best.copy()),
            bellman=self.bellman,
            previous=previous,
            read=copies[reads] if reads in copies else tables.solved.copy(),
            order=tables.order,
            cursor=cursor,
            largest_change=tables.progress.change,
            policy_changes=tables.progress.policy_changes,
            theta=self.theta,
            gamma=self.gamma,
            probs=self.probs,
        )

    def curve_point(self) -> dict[str, float]:
        values = self.tables.values[self._nonterminal]
        progress = self.tables.progress
        with np.errstate(invalid="ignore"):
            return {
                "iteration": self.status.iterations,
                "mean_value": float(values.mean()),
                "max_value": float(values.max()),
                "start_value": self.model.at_start(self.tables.values),
                "largest_change": progress.change if self.rounds else np.nan,
                "arrows_changed": progress.policy_changes if self.rounds else np.nan,
            }

    def error(self, values: Floats) -> float:
        """Returns the largest error of any value."""
        return float(distances(self.tables, values)[self.tables.order].max(initial=0))

    def save(self) -> bytes:
        return pickle.dumps((self.tables, self.status, [each.state for each in self.safeguards]))

    def load(self, saved: bytes) -> None:
        self.tables, self.status, states = pickle.loads(saved)
        for safeguard, state in zip(self.safeguards, states, strict=True):
            safeguard.state = state
        self._forget_loop()


def _divergence(limits: Floats) -> str:
    """Returns what becomes of the values whose limits are not finite, if there are any."""
    fates = {
        "grow for ever": np.isposinf(limits).any(),
        "fall for ever": np.isneginf(limits).any(),
        "have no limit": np.isnan(limits).any(),
    }
    found = " or ".join(fate for fate, happens in fates.items() if happens)
    return f"At γ = 1 some values {found}, so the sweeps never converge." if found else ""


def _not_finite(start_value: float) -> str:
    if start_value > 0:
        cause = "a loop earns a reward for ever"
    elif start_value < 0:
        cause = "an episode may never finish, and pays for ever"
    else:
        cause = "an episode may never finish, and its rewards add up to no limit"
    return f"At γ = 1 the start has no finite value: {cause}. Any γ below 1 gives one."
