"""A learner's curves, worked out from copies of its tables for many points at once."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.dp.bellman import greedy
from engine.learners.agent import Agent
from engine.learners.history import ALPHA, EPISODES, EPSILON, STEPS, TOTAL_RETURN, Tables
from engine.learners.schedule import typical_rates
from engine.model import StateActions
from engine.problem import Problem
from engine.runs.answers import Answers, Reference
from engine.runs.tracking import Focus
from engine.runs.wanted import Wanted, wants


@dataclass(frozen=True, eq=False)
class LearnerCurves:
    problem: Problem
    focus: Focus
    wanted: Wanted
    answers: Answers

    def totals(self, agent: Agent, tables: Tables) -> dict[str, Floats]:
        """Returns the counts so far, and the rates."""
        clock = tables.clock
        return {
            "round": clock[:, EPISODES],
            "total_steps": clock[:, STEPS],
            "total_return": clock[:, TOTAL_RETURN],
            **dict(self._rates_and_updates(agent, tables)),
        }

    def comparisons(self, tables: Tables, earlier: Floats | None) -> dict[str, Floats]:
        """`earlier` is the table of values at the point before these, if it is known."""
        return dict(self._estimates(tables, earlier)) | dict(self._actions(tables))

    def greedy_policies(self, tables: Tables) -> Ints:
        """Returns the pair of each state, with a row for each point."""
        (rows, pairs), first_pair = tables.values.shape, self.problem.choices.first_pair
        # Laid end to end, the rows are the table of a problem with more states.
        offsets = np.arange(rows, dtype=np.int32)[:, None] * np.int32(pairs)
        firsts = np.append(offsets + first_pair[:-1], np.int32(rows * pairs))
        policies = greedy(StateActions(firsts, firsts[:0]), _allowed_q(tables).ravel())
        return policies.reshape(rows, -1) - offsets

    def _rates_and_updates(self, agent: Agent, tables: Tables) -> Iterator[tuple[str, Floats]]:
        rates = np.where(tables.clock[:, STEPS, None] > 0, tables.clock, np.nan)
        if wants(self.wanted, "alpha"):
            counts, prior = tables.updates, agent.prior_visits
            yield "alpha", typical_rates(agent.alpha, rates[:, ALPHA], counts, prior)
        if wants(self.wanted, "epsilon"):
            schedule, epsilons = agent.behaviour.epsilon, rates[:, EPSILON]
            if schedule.counts_visits:
                visits = np.add.reduceat(tables.taken, self._first_pairs, axis=1)
                epsilons = typical_rates(schedule, epsilons, visits)
            yield "epsilon", epsilons
        if wants(self.wanted, "total_updates"):
            yield "total_updates", np.einsum("ij->i", tables.updates).astype(np.float64)

    def _estimates(self, tables: Tables, earlier: Floats | None) -> Iterator[tuple[str, Floats]]:
        wanted, state, values = self.wanted, self.focus.state, tables.values
        if wants(wanted, "largest_change"):
            before = np.full(values.shape[1], np.nan) if earlier is None else earlier
            with np.errstate(invalid="ignore"):
                changes = np.diff(values, axis=0, prepend=before[None])
            yield "largest_change", np.abs(changes).max(axis=1)
        if wants(wanted, "error") and (reference := self.answers.for_estimates):
            yield "error", self._rms_errors(tables, reference)
        if not wants(wanted, "start_value", "state_value", "squared_error"):
            return
        weights = self.problem.model.start if self.problem.exact else None
        if weights is not None:
            yield "start_value", (estimate := self._mean_value(tables, weights))
        if state is not None:
            weights = (np.arange(self.problem.choices.states) == state).astype(np.float64)
            yield "state_value", (estimate := self._mean_value(tables, weights))
        if weights is None or not wants(wanted, "squared_error"):
            return
        if reference := self.answers.for_estimates:
            true_value = _weighted_sums(reference.values[None], weights)
            with np.errstate(all="ignore"):
                yield "squared_error", (estimate - true_value) ** 2

    def _actions(self, tables: Tables) -> Iterator[tuple[str, Floats]]:
        """Yields the moves counted so far, of which the curves show shares, and the regret."""
        choices, (state, action), taken = self.problem.choices, self.focus, tables.taken
        if not wants(self.wanted, "action_share", "optimal_share", "regret"):
            return
        state_of_pair = choices.state_of_pair()
        counted = np.ones(choices.pairs, np.bool_) if state is None else state_of_pair == state
        yield "tracked_moves", _weighted_sums(taken, counted)
        if action is not None:
            yield "action_moves", _weighted_sums(taken, counted & (choices.action == action))
        if not wants(self.wanted, "optimal_share", "regret"):
            return
        optimum = self.answers.for_moves
        if optimum and optimum.q is not None and optimum.best.any():
            yield "optimal_moves", _weighted_sums(taken, counted & optimum.best)
            if wants(self.wanted, "regret"):
                yield "regret", _regret(taken, optimum, state_of_pair)

    def _rms_errors(self, tables: Tables, reference: Reference) -> Floats:
        """Returns the root mean square error of all estimates, including those never updated."""
        if _holds_q(tables) and reference.q is not None:
            estimates, exact = tables.values, reference.q
        else:
            estimates, exact = self._state_values(tables), reference.values[self._nonterminal]
        if not (finite := np.isfinite(exact)).any():
            return np.full(len(estimates), np.nan)
        errors = (estimates - exact).compress(finite, axis=1)
        rms: Floats = np.sqrt(np.einsum("ij,ij->i", errors, errors) / errors.shape[1])
        return rms

    def _mean_value(self, tables: Tables, weights: Floats) -> Floats:
        return _weighted_sums(self._state_values(tables), weights[self._nonterminal])

    def _state_values(self, tables: Tables) -> Floats:
        """Returns V of the states that are not terminal."""
        if _holds_q(tables):
            return np.fmax.reduceat(_allowed_q(tables), self._first_pairs, axis=1)
        return tables.values.compress(self._nonterminal, axis=1)

    @cached_property
    def _nonterminal(self) -> Flags:
        return self.problem.choices.nonterminal()

    @cached_property
    def _first_pairs(self) -> Ints:
        return self.problem.choices.first_pair[:-1][self._nonterminal]


def _holds_q(tables: Tables) -> bool:
    return not tables.target_policy.size


def _allowed_q(tables: Tables) -> Floats:
    if not tables.forbidden.size:
        return tables.values
    return np.where(tables.forbidden, -np.inf, tables.values)


def _weighted_sums(rows: np.ndarray, weights: Floats | Flags) -> Floats:
    """Unlike a matrix product, this rounds a row in the same way however many rows there are."""
    used = weights != 0
    sums = np.einsum("ij,j->i", rows.compress(used, axis=1), weights[used])
    return np.asarray(sums, np.float64)


def _regret(taken: np.ndarray, reference: Reference, state_of_pair: Ints) -> Floats:
    """Σ V*(s) − Q*(s, a), over the moves so far."""
    assert reference.q is not None
    with np.errstate(invalid="ignore"):
        gaps = np.where(reference.best, 0, reference.values[state_of_pair] - reference.q)
    regret = _weighted_sums(taken, np.where(np.isfinite(gaps), gaps, 0))
    return np.where(taken[:, gaps == np.inf].any(axis=1), np.inf, regret)
