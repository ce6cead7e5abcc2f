"""Copies of a learner's tables at many points of its run, which its curves are computed from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.dp.bellman import greedy
from engine.learners.history import Tables
from engine.model import StateActions
from engine.problem import Problem
from engine.runs.answers import Answers, Reference
from engine.runs.tracking import Focus


@dataclass(frozen=True, eq=False)
class LearnerPoints:
    """A learner's tables at several points of its run, and the measures computed from them.

    Each method returns one number for each point, or None if the run has no such curve.
    """

    tables: Tables
    """The copies of the tables, with a row for each point."""
    holds_q: bool
    """Whether their values are Q by pair, and not V by state."""
    earlier: Floats | None
    """The table of values at the point before these, if it is known."""
    problem: Problem
    focus: Focus
    answers: Answers

    def largest_change(self) -> Floats:
        values = self.tables.values
        before = np.full(values.shape[1], np.nan) if self.earlier is None else self.earlier
        changes = np.empty_like(values)
        with np.errstate(invalid="ignore"):
            np.subtract(values[0], before, changes[0])
            np.subtract(values[1:], values[:-1], changes[1:])
            return np.asarray(np.abs(changes, changes).max(axis=1))

    def rms_error(self) -> Floats | None:
        return None if self.mse is None else np.sqrt(self.mse)

    def value_error(self) -> Floats | None:
        if not (approximation := self.answers.approximation):
            return None
        if self.holds_q and not self.answers.make_reference_run:
            # In control every entry counts equally, as it does in the plain error.
            return None if approximation.share is None else self.rms_error()
        return approximation.errors(self.tables.values)

    def projected_error(self) -> Floats | None:
        approximation = self.answers.approximation
        return approximation.projected_errors(self.tables.values) if approximation else None

    @cached_property
    def mse(self) -> Floats | None:
        """The mean squared error of all estimates, including those never updated."""
        if not (reference := self.answers.for_estimates):
            return None
        if self.holds_q and reference.q is not None:
            estimates, exact = self.tables.values, reference.q
        else:
            estimates, exact = self.state_values, reference.values[self._nonterminal]
        if not (finite := np.isfinite(exact)).any():
            return np.full(len(estimates), np.nan)
        errors = _columns(estimates - exact, finite)
        mse: Floats = np.einsum("ij,ij->i", errors, errors) / errors.shape[1]
        return mse

    def start_value(self) -> Floats | None:
        return self._start_value if self.problem.exact else None

    def tracked_value(self) -> Floats | None:
        return None if self.focus.state is None else self._mean_value(self._tracked_state())

    def squared_error(self) -> Floats | None:
        """Returns the squared error of V at the tracked state, or else at the start."""
        at_start = self.focus.state is None
        if (at_start and not self.problem.exact) or not (reference := self.answers.for_estimates):
            return None
        weights = self.problem.model.start if at_start else self._tracked_state()
        true_value = _weighted_sums(reference.values[None], weights)
        with np.errstate(all="ignore"):
            estimates = self._start_value if at_start else self._mean_value(weights)
            return (estimates - true_value) ** 2

    def regret(self) -> Floats | None:
        """Returns Σ V*(s) − Q*(s, a), over the moves so far."""
        if not self.optimum_for_moves:
            return None
        taken, gaps = self.tables.taken, self.answers.gaps
        regret: Floats = np.einsum("ij,j->i", taken, np.where(np.isfinite(gaps), gaps, 0))
        if (infinite := gaps == np.inf).any():
            regret[taken[:, infinite].any(axis=1)] = np.inf
        return regret

    @property
    def optimum_for_moves(self) -> Reference | None:
        """The optimal Q and best actions by which moves are judged, or None if they are unknown."""
        optimum = self.answers.for_moves
        return optimum if optimum and optimum.q is not None and optimum.best.any() else None

    @cached_property
    def state_values(self) -> Floats:
        """V of the states that are not terminal, with a row for each point."""
        if self.holds_q:
            return self._allowed_q.take(self._best_entries)
        return _columns(self.tables.values, self._nonterminal)

    @property
    def greedy_pairs(self) -> Ints:
        """The best pair of each state that is not terminal, with a row for each point."""
        return self._best_entries - self._first_entries

    @cached_property
    def _best_entries(self) -> Ints:
        """The greedy pairs, as places in all the rows of Q laid end to end."""
        q, choices = self._allowed_q, self.problem.choices
        firsts = np.append(self._first_entries + first_pairs(choices), np.int32(q.size))
        return greedy(StateActions(firsts, firsts[:0]), q.ravel()).reshape(len(q), -1)

    @property
    def _first_entries(self) -> Ints:
        rows, pairs = self.tables.values.shape
        return np.arange(0, rows * pairs, pairs, dtype=np.int32)[:, None]

    @cached_property
    def _allowed_q(self) -> Floats:
        values, forbidden = self.tables.values, self.tables.forbidden
        return np.where(forbidden, -np.inf, values) if forbidden.size else values

    @cached_property
    def _start_value(self) -> Floats:
        return self._mean_value(self.problem.model.start)

    def _mean_value(self, weights: Floats) -> Floats:
        return _weighted_sums(self.state_values, weights[self._nonterminal])

    def _tracked_state(self) -> Floats:
        """Returns weights by state, with 1 for the tracked one."""
        return np.asarray(np.arange(self.problem.choices.states) == self.focus.state, np.float64)

    @cached_property
    def _nonterminal(self) -> Flags:
        return self.problem.choices.nonterminal()


def first_pairs(choices: StateActions) -> Ints:
    """Returns the first pair of each state that is not terminal."""
    return choices.first_pair[:-1][choices.nonterminal()]


def _columns(rows: Floats, kept: Flags) -> Floats:
    return rows if kept.all() else rows.compress(kept, axis=1)


def _weighted_sums(rows: Floats, weights: Floats) -> Floats:
    """Returns each row's weighted sum. A matrix product's rounding would vary with the rows."""
    used = weights != 0
    sums = np.einsum("ij,j->i", _columns(rows, used), weights[used])
    return np.asarray(sums, np.float64)
