"""How near a run's features can come to the exact values, and how near its updates will."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from engine.arrays import Floats
from engine.dp.approximation import (
    Bootstrapping,
    Fit,
    LinearFit,
    TooLargeError,
    transition_matrix,
    weighted_error,
)
from engine.dp.bellman import best_values
from engine.dp.markov_chain import induced_chain
from engine.evaluation.evaluator import ExactValues, evaluator_for
from engine.evaluation.returns import finite_horizon_return
from engine.learners.feature_settings import (
    FEATURE_SETTINGS,
    USERS_FEATURES,
    linear_features,
    uses_features,
)
from engine.learners.learner import Learner
from engine.problem import Problem
from engine.settings import Values

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class _Updates(NamedTuple):
    """All that decides where an algorithm's updates lead. Policies are their arrays' bytes."""

    features: tuple[tuple[str, Hashable], ...]
    """The settings that choose the features and their first weights."""
    gamma: float
    by_pair: bool = False
    target_policy: bytes = b""
    behaviour: bytes = b""
    """Empty if no one policy decides the share of time: in sweeps, and in control."""
    exploring_starts: bool = False
    bootstrapping: Bootstrapping | None = None


@dataclass(frozen=True, eq=False)
class Approximation:
    """The exact answers for a run's features. Each is None if it is unknown or too costly.

    A learner that seeks the best policy keeps changing its own, and so has no share of time and no
    fixed point. Its features are fitted to the optimal values, with all entries counting equally.
    """

    problem: Problem
    _exact_values: ExactValues
    _updates: _Updates

    @property
    def has_features(self) -> bool:
        """False for a table, whose best fit and fixed point are the exact values themselves."""
        return uses_features(dict(self._updates.features))

    @property
    def exact(self) -> Floats:
        """The exact value of each entry of the algorithm's table."""
        return self._exact_values.q if self._updates.by_pair else self._exact_values.values

    @cached_property
    def share(self) -> Floats | None:
        """The weight of each entry in the error. None if an entry that counts has no value."""
        problem, updates, finite = self.problem, self._updates, np.isfinite(self.exact)
        nonterminal = problem.choices.nonterminal()
        if not updates.behaviour:
            counts = (finite if updates.by_pair else finite & nonterminal).astype(np.float64)
        elif updates.exploring_starts:
            model = problem.model._replace(start=nonterminal / nonterminal.sum())
            counts = finite_horizon_return(model, _probs(updates.behaviour), problem.horizon).visits
        else:
            counts = evaluator_for(problem).capped(_probs(updates.behaviour)).visits
        return counts / counts.sum() if counts.any() and not counts[~finite].any() else None

    def errors(self, tables: Floats) -> Floats | None:
        """Returns the value error of each row of estimates."""
        return None if self.share is None else weighted_error(tables, self.exact, self.share)

    def projected_errors(self, tables: Floats) -> Floats | None:
        """Returns the RMS projected Bellman error of each row of estimates of a given policy."""
        if self._projection is None:
            return None
        with np.errstate(all="ignore"):
            errors = np.where(np.isfinite(self.exact), self.exact - tables, 0)
            return np.asarray(
                np.linalg.norm(np.einsum("ij,kj->ik", errors, self._projection), axis=1)
            )

    @cached_property
    def _projection(self) -> Floats | None:
        with suppress(TooLargeError):
            if self.has_features and self._updates.target_policy and self._linear_fit:
                return self._linear_fit.projection(self._moves, self._updates.gamma)
        return None

    @cached_property
    def _moves(self) -> "csr_array":
        """The target policy's P."""
        probs = _probs(self._updates.target_policy)
        return transition_matrix(induced_chain(self.problem.model, probs))

    @cached_property
    def best_fit(self) -> Fit | None:
        """The values with the least error that the features can make."""
        if not self.has_features:
            return Fit(self._exact_values.values, 0.0)
        with suppress(TooLargeError):
            if self._linear_fit:
                return self._by_state(self._linear_fit.best_fit())
        return None

    @property
    def fixed_point(self) -> Fit | None:
        """The values at which the algorithm's updates cancel, on average."""
        return self._limit[0]

    @property
    def stable(self) -> bool | None:
        """Whether updates with a small enough α lead to the fixed point."""
        return self._limit[1]

    @cached_property
    def _limit(self) -> tuple[Fit | None, bool | None]:
        updates = self._updates
        if updates.bootstrapping is None or self.share is None:
            return None, None
        if not self.has_features:
            return self.best_fit, True
        with suppress(TooLargeError):
            if self._linear_fit:
                return self._linear_fit.fixed_point(
                    self._moves, updates.gamma, updates.bootstrapping
                )
        return None, None

    @cached_property
    def _linear_fit(self) -> LinearFit | None:
        if self.share is None:
            return None
        settings, by_pair = dict(self._updates.features), self._updates.by_pair
        matrix = linear_features(self.problem, settings).matrix(by_pair)
        first = matrix @ first_weights(self.problem, settings, by_pair)
        same_span = _chebyshev(self.problem, settings, by_pair)
        return LinearFit(matrix, first, self.exact, self.share, same_span)

    def solved(self) -> "Approximation":
        """Returns itself with all its answers found, so that no screen has to wait for them."""
        _ = self.best_fit, self.fixed_point
        return self

    def _by_state(self, fit: Fit) -> Fit:
        if not self._updates.by_pair:
            return fit
        return Fit(best_values(self.problem.choices, fit.values), fit.error, q=fit.values)


_shared_by_runs = lru_cache(maxsize=4)(Approximation)


def approximation_by_sweeps(
    problem: Problem, settings: Values, exact: ExactValues, probs: Floats | None
) -> Approximation:
    """Returns the answers for a planner, which updates every state equally often."""
    updates = _Updates(_chosen(settings), settings["gamma"])
    if probs is not None:
        bootstrapping = Bootstrapping(always_stable=bool(settings.get("beta")))
        updates = updates._replace(target_policy=probs.tobytes(), bootstrapping=bootstrapping)
    return _shared_by_runs(problem, exact, updates)


def approximation_by_samples(
    problem: Problem, settings: Values, exact: ExactValues, learner: Learner, evaluates: bool
) -> Approximation | None:
    """Returns the answers for a learner, which updates the states that its behaviour visits.

    A policy gradient has none. Its V only serves its policy, and does not aim at the exact values.
    """
    agent = learner.agent
    if not (evaluates or agent.table.holds_q):
        return None
    updates = _Updates(_chosen(settings), settings["gamma"], agent.table.holds_q)
    if evaluates:
        # A step size that shrinks with a state's visits no longer weights it by its share of time.
        reweights = uses_features(settings) and agent.step_sizes.schedule.counts_visits
        updates = updates._replace(
            target_policy=agent.policies.target.tobytes(),
            behaviour=getattr(agent.policies.behaviour, "probs", agent.policies.target).tobytes(),
            exploring_starts=settings["exploring_starts"],
            bootstrapping=None if reweights else learner.traits.bootstrapping(settings),
        )
    return _shared_by_runs(problem, exact, updates)


def first_weights(problem: Problem, settings: Values, by_pair: bool) -> Floats:
    entries = problem.choices.pairs if by_pair else problem.choices.states
    initial = np.full(entries, settings.get("initial_q", 0.0))
    return linear_features(problem, settings).new_table(by_pair, initial).weights


def _chosen(settings: Values) -> tuple[tuple[str, Hashable], ...]:
    names = ("initial_q", *(setting.name for setting in FEATURE_SETTINGS))
    chosen = [(name, settings[name]) for name in names if name in settings]
    # The user may register another function under the same name.
    return *chosen, ("function", USERS_FEATURES.get(settings.get("features", "")))


def _probs(packed: bytes) -> Floats:
    return np.frombuffer(packed).copy()


def _chebyshev(problem: Problem, settings: Values, by_pair: bool) -> "csr_array | None":
    """Returns X with Chebyshev polynomials in place of powers, if the features are powers.

    They make the same values, but powers of order 20 differ from one another by little more than
    rounding.
    """
    coordinates = problem.layout.coordinates(problem.choices)
    if settings["features"] != "polynomial" or coordinates is None:
        return None
    x = problem.choices.nonterminal().astype(np.float64)[:, None]
    for coordinate in coordinates.points.clip(0, 1).T:
        factors = chebvander(2 * coordinate - 1, settings["order"])
        x = (x[:, :, None] * factors[:, None, :]).reshape(len(x), -1)
    linear = linear_features(problem, settings)
    rows = linear.rows._replace(vectors=linear.rows.vectors._replace(x=x))
    return linear._replace(rows=rows).matrix(by_pair)
