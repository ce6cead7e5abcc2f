"""Copies of a learner's tables at many points of its run, which its curves are computed from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Flags, Floats, Ints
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
        with np.errstate(invalid="ignore"):
            changes: Floats = np.abs(np.diff(values, axis=0, prepend=before[None])).max(axis=1)
        return changes

    def rms_error(self) -> Floats | None:
        return None if self.mse is None else np.sqrt(self.mse)

    def value_error(self) -> Floats | None:
        approximation = self.answers.approximation
        return approximation.errors(self.tables.values) if approximation else None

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
        errors = (estimates - exact).compress(finite, axis=1)
        mse: Floats = np.einsum("ij,ij->i", errors, errors) / errors.shape[1]
        return mse

    def start_value(self) -> Floats | None:
        return self._mean_value(self.problem.model.start) if self.problem.exact else None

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
            return (self._mean_value(weights) - true_value) ** 2

    def regret(self) -> Floats | None:
        """Returns Σ V*(s) − Q*(s, a), over the moves so far."""
        if not (optimum := self.optimum_for_moves) or optimum.q is None:
            return None
        taken, state_of_pair = self.tables.taken, self.problem.choices.state_of_pair()
        with np.errstate(invalid="ignore"):
            gaps = np.where(optimum.best, 0, optimum.values[state_of_pair] - optimum.q)
        regret = _weighted_sums(taken, np.where(np.isfinite(gaps), gaps, 0))
        return np.where(taken[:, gaps == np.inf].any(axis=1), np.inf, regret)

    @property
    def optimum_for_moves(self) -> Reference | None:
        """The optimal Q and best actions by which moves are judged, or None if they are unknown."""
        optimum = self.answers.for_moves
        return optimum if optimum and optimum.q is not None and optimum.best.any() else None

    @cached_property
    def state_values(self) -> Floats:
        """V of the states that are not terminal, with a row for each point."""
        if self.holds_q:
            return np.fmax.reduceat(allowed_q(self.tables), first_pairs(self.problem.choices), 1)
        return self.tables.values.compress(self._nonterminal, axis=1)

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


def allowed_q(tables: Tables) -> Floats:
    if not tables.forbidden.size:
        return tables.values
    return np.where(tables.forbidden, -np.inf, tables.values)


def _weighted_sums(rows: np.ndarray, weights: Floats) -> Floats:
    """Returns each row's weighted sum. A matrix product's rounding would vary with the rows."""
    used = weights != 0
    sums = np.einsum("ij,j->i", rows.compress(used, axis=1), weights[used])
    return np.asarray(sums, np.float64)
