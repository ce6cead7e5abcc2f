"""Recorders, which add points to a run's curves while its planner or learner works."""

from typing import Protocol

import numpy as np

from engine.algorithm import UNLIMITED
from engine.arrays import Floats
from engine.compiled import never_abandoned
from engine.learners.history import EPISODES, STEPS, Tables, view_of
from engine.learners.learner import Learner
from engine.planners.planner import Planner
from engine.runs.answers import Reference
from engine.runs.curve import Curve
from engine.runs.learner_curves import LearnerCurves
from engine.runs.learner_points import LearnerPoints

_MAX_ENTRIES, _MIN_COMPARISONS = 10_000_000, 20
"""The most table entries that a run's curves read, and the fewest points that they still get."""
_MAX_POLICY_NUMBERS = 4_000_000
"""How many of its policies' probabilities or weights a curve keeps. Past that, it skips points."""


class CurveRecorder(Protocol):
    """An object that adds points to a run's curves as the run advances.

    The run makes a new recorder whenever it restarts or loads a keyframe.
    """

    def next_stop(self, is_driven: bool) -> tuple[int, int]:
        """Returns the counts of ticks and of rounds that the next advance must not pass."""

    def record(self, seconds: float) -> None:
        """Takes a point if one is due. `seconds` is the time that the run has taken so far."""

    def flush(self) -> None:
        """Adds to the curves any points that the recorder still holds."""


class PlannerRecorder:
    """A recorder that takes a point at each of a planner's checkpoints.

    `exact` holds the values against which errors are measured.
    """

    def __init__(self, planner: Planner, curve: Curve, exact: Reference | None) -> None:
        self._planner, self._curve, self._exact = planner, curve, exact
        self._due = planner.rounds

    def next_stop(self, is_driven: bool) -> tuple[int, int]:
        return UNLIMITED, self._due

    def record(self, seconds: float) -> None:
        planner, curve = self._planner, self._curve
        if planner.rounds < self._due and not planner.finished:
            return
        self._due = planner.checkpoint_after(planner.rounds)
        if planner.rounds > curve.last_round:
            point = {"round": planner.rounds, **planner.curve_point(), "seconds": seconds}
            if self._exact:
                point["error"] = planner.error(self._exact.values)
            curve.add_point(point)
            if curve.keeps_policies:
                policy = planner.policy()
                curve.add_policies(policy[planner.model.choices.nonterminal()][None])

    def flush(self) -> None:
        pass


class LearnerRecorder:
    """A recorder that gathers copies of a learner's tables, and measures many at once.

    The compiled loop makes the copies, unless the learner has to stop at each point anyway.
    """

    def __init__(self, learner: Learner, curve: Curve, curves: LearnerCurves) -> None:
        self._learner, self._curve, self._curves = learner, curve, curves
        self._history = learner.history
        self._history.cursor.rows = 0
        self._history.cursor.next = int(self._history.points.searchsorted(learner.rounds))
        self._last_copied = -1
        self._earlier: Floats | None = None
        self._ticks: list[int] = []
        self._seconds: list[float] = []
        self._optimal_moves: dict[int, int] = {}
        """By episode, for a problem that drifts: the tables do not tell."""

    def next_stop(self, is_driven: bool) -> tuple[int, int]:
        learner, history, cursor = self._learner, self._history, self._history.cursor
        # From `max_steps` on, the learner pauses at each point to decide whether it gives up.
        ticks = (
            int(learner.max_steps) if learner.ticks < learner.max_steps < UNLIMITED else UNLIMITED
        )
        if not history.free_rows:
            self.flush()
        if history.free_rows > 1 and not is_driven and not learner.pauses_at_points:
            cursor.stop = min(cursor.next + history.free_rows, len(history.points))
            return ticks, int(history.points[cursor.stop - 1])
        return ticks, int(history.points[cursor.next])

    def record(self, seconds: float) -> None:
        learner, history, cursor = self._learner, self._history, self._history.cursor
        if cursor.stop and cursor.rows:
            self._last_copied = int(history.tables.clock[cursor.rows - 1, EPISODES])
        cursor.stop = 0
        is_due = cursor.next < len(history.points) and learner.rounds == history.points[cursor.next]
        if not cursor.rows:  # The times of moves that are far from any point are of no use.
            del self._ticks[:-1], self._seconds[:-1]
        self._ticks.append(learner.ticks)
        self._seconds.append(seconds)
        if learner.rounds > self._last_copied and (is_due or learner.finished):
            self._take_point()
            self._last_copied = learner.rounds
            cursor.next += int(is_due)

    def _take_point(self) -> None:
        learner, history = self._learner, self._history
        if learner.optimal_moves is not None:
            self._optimal_moves[learner.rounds] = learner.optimal_moves
        if len(history.tables.clock) > 1:
            history.add(learner.agent)
            return
        points = len(history.points)
        stride = 1 + min(points * learner.choices.pairs // _MAX_ENTRIES, points // _MIN_COMPARISONS)
        self._measure(view_of(learner.agent), history.cursor.next % stride == 0 or learner.finished)

    def flush(self) -> None:
        if self._history.cursor.rows:
            with never_abandoned():
                self._measure(self._history.take(), compares=True)

    def _measure(self, tables: Tables, compares: bool) -> None:
        # After going back, the curve already has the first few of these points, or all of them.
        known = int(tables.clock[:, EPISODES].searchsorted(self._curve.last_round, "right"))
        if known < len(tables.clock):
            new = Tables._make(table[known:] for table in tables) if known else tables
            columns = self._curves.totals(self._learner.agent, new)
            earlier = tables.values[known - 1] if known else self._earlier
            points = self._curves.points(self._learner.agent, new, earlier)
            if compares:
                columns |= self._curves.comparisons(points)
            if self._optimal_moves:
                counts = [self._optimal_moves[int(episode)] for episode in columns["round"]]
                columns["optimal_moves"] = np.array(counts, np.float64)
                columns["tracked_moves"] = columns["total_steps"]
            self._add(points, columns)
        if compares:
            self._earlier = tables.values[-1].copy()
        del self._ticks[:-1], self._seconds[:-1]

    def _add(self, points: LearnerPoints, columns: dict[str, Floats]) -> None:
        curve, curves, tables = self._curve, self._curves, points.tables
        if curves.wanted.curve("seconds", "seconds_per_iteration"):
            # Compiled code cannot read the clock, so time is shared out evenly among its moves.
            columns["seconds"] = np.interp(tables.clock[:, STEPS], self._ticks, self._seconds)
        curve.add(columns)
        if not curve.keeps_policies:
            return
        learner, linear = self._learner, self._learner.linear_policy()
        rows = tables.policy_weights if linear else tables.target_policy
        stride = 1 + len(self._history.points) * rows.shape[1] // _MAX_POLICY_NUMBERS
        if linear:
            curve.add_linear_policies(linear, rows, stride, learner.finished)
        elif learner.agent.table.holds_q:
            curve.add_policies(points.greedy_pairs)
        else:
            curve.add_stochastic_policies(rows, stride, learner.finished)
