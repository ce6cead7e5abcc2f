"""The exact answers for linear features: the best fit, TD's fixed point, and its stability.

In Sutton and Barto's terms (sections 9.4, 11.4 and 12.2), X has a row of features for each state,
P holds the target policy's moves that do not end an episode, and the diagonal D holds each state's
share of the updates. On average, TD(λ) makes the update w ← w + α (b − A w), where

    A = Xᵀ D (I − γλP)⁻¹ (I − γP) X    and    b = Xᵀ D (I − γλP)⁻¹ r.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.model import Model

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MAX_WORK = 3e9
"""The most multiplications for one step of the algebra, which is about a second's work."""
_ROUNDING = 1e-11
"""An error or an eigenvalue that is so small a share of the largest is 0."""


class TooLargeError(Exception):
    """The answer would take more than `MAX_WORK`."""


class Bootstrapping(NamedTuple):
    """The target of an algorithm that evaluates a policy, which decides where its weights end up.

    It is the λ-return, or else the n-step return. At λ = 1 that is the whole return.
    """

    lambda_: float = 0.0
    n: int = 1
    always_stable: bool = False
    """Whether it finds the fixed point by other means than TD's update, as LSTD and TDC do."""


class Fit(NamedTuple):
    values: Floats
    error: float
    """The root mean square distance from the exact values, weighted by D."""
    q: Floats | None = None
    """The fit by pair, if it is of Q. `values` then holds each state's highest."""

    def is_like(self, other: "Fit") -> bool:
        """Returns whether the two have the same values, apart from rounding."""
        return np.allclose(self.values, other.values)


class _Span(NamedTuple):
    """The changes of the values that updates can make, as columns that are orthonormal under D."""

    basis: Floats
    scales: Floats
    """The singular values of √D X. A direction learns in proportion to the square of its own."""


def weighted_error(estimates: Floats, exact: Floats, share: Floats) -> Floats:
    """Returns √(Σ D (estimate − exact)²) for each row of estimates."""
    counted = share > 0
    with np.errstate(all="ignore"):
        errors = estimates.compress(counted, axis=1) - exact[counted]
        return np.asarray(np.sqrt(np.einsum("ij,ij,j->i", errors, errors, share[counted])))


def transition_matrix(chain: Model) -> "csr_array":
    """Returns P for an `induced_chain`."""
    from scipy.sparse import csr_array

    tails, states = chain.choices.state_of_pair()[chain.outcome_pairs()], chain.choices.states
    entries = np.where(chain.terminated, 0, chain.probability), (tails, chain.next_state)
    return csr_array(entries, shape=(states, states))


@dataclass(frozen=True, eq=False)
class LinearFit:
    """Features, and the exact values that they approximate. Any method may raise `TooLargeError`.

    Redundant features leave the weights open, and so does a state that is never updated. Updates
    then keep whatever the first weights gave.
    """

    features: "csr_array"
    first_values: Floats
    """X w, for the first weights."""
    exact: Floats
    share: Floats
    same_span: "csr_array | None" = None
    """Other features that make the same values, if rounding would spoil these."""

    def best_fit(self) -> Fit:
        """Returns the values with the least error, which are gradient Monte Carlo's limit."""
        return self._solved(*self._expected_update(self._span, lambda errors: errors))

    def fixed_point(
        self, moves: "csr_array", gamma: float, target: Bootstrapping
    ) -> tuple[Fit | None, bool]:
        """Returns the solution of A w = b, if there is one, and whether small steps lead to it."""
        if target.lambda_ == 1:
            return self.best_fit(), True
        a, b = self._expected_update(self._span, partial(_td_errors, gamma * moves, target))
        if np.linalg.matrix_rank(a, _ROUNDING) < len(a):
            return None, False
        fit = self._solved(a, b)
        # A positive definite A is stable in any basis, and on-policy updates always have one.
        if target.always_stable or (np.linalg.eigvalsh(a + a.T) > 0).all():
            return fit, True
        eigenvalues = self.eigenvalues(moves, gamma, target)
        return fit, bool(eigenvalues.real.min() > -_ROUNDING * np.abs(eigenvalues).max())

    def eigenvalues(self, moves: "csr_array", gamma: float, target: Bootstrapping) -> np.ndarray:
        """Returns those of A, apart from the zeros that come from redundant features."""
        span = self._span if self.same_span is None else _span_of(self.features, self.share)
        a, _ = self._expected_update(span, partial(_td_errors, gamma * moves, target))
        return np.linalg.eigvals(span.scales[:, None] * a * span.scales)

    def projection(self, moves: "csr_array", gamma: float) -> Floats:
        """Returns the matrix that turns exact values − estimates into the projected Bellman error.

        Its result is in an orthonormal basis, so its length is √PBE (section 11.4).
        """
        weighted = self._span.basis.T * self.share
        return np.asarray(weighted - gamma * (weighted @ moves))

    @cached_property
    def _span(self) -> _Span:
        return _span_of(self.features if self.same_span is None else self.same_span, self.share)

    def _expected_update(
        self, span: _Span, td_errors: Callable[[Floats], Floats]
    ) -> tuple[Floats, Floats]:
        """Returns A and b, for changes from the first values. The rewards are r = (I − γP) V."""
        remaining = np.where(np.isfinite(self.exact), self.exact - self.first_values, 0)
        both = (span.basis.T * self.share) @ td_errors(np.column_stack([span.basis, remaining]))
        return both[:, :-1], both[:, -1]

    def _solved(self, a: Floats, b: Floats) -> Fit:
        values = self.first_values + self._span.basis @ np.linalg.solve(a, b)
        estimates = np.array([values, self.first_values])
        error, at_first = weighted_error(estimates, self.exact, self.share)
        return Fit(values, 0.0 if error <= _ROUNDING * at_first else float(error))


def _span_of(features: "csr_array", share: Floats) -> _Span:
    """Returns the span by singular values, since Xᵀ D X would square the condition number."""
    updated = features[share > 0]
    used = np.unique(updated.indices)
    rows, columns = updated.shape[0], len(used)
    _afford(features.shape[0] * columns * min(rows, columns))
    scaled = np.sqrt(share[share > 0])[:, None] * updated[:, used].toarray()
    _, scales, directions = np.linalg.svd(scaled, full_matrices=False)
    kept = scales > scales.max(initial=0) * max(rows, columns) * np.finfo(float).eps
    return _Span(features[:, used] @ (directions[kept].T / scales[kept]), scales[kept])


def _td_errors(discounted: "csr_array", target: Bootstrapping, errors: Floats) -> Floats:
    """Returns the mean of target − estimate, for each column of exact value − estimate."""
    from scipy.sparse import eye_array
    from scipy.sparse.csgraph import reverse_cuthill_mckee
    from scipy.sparse.linalg import splu

    _afford(target.n * discounted.nnz * errors.shape[1])
    ahead = errors
    for _ in range(target.n):
        ahead = discounted @ ahead
    if not target.lambda_:
        return errors - ahead
    traces = eye_array(len(errors), format="csr") - target.lambda_ * discounted
    # The factors of a matrix stay within its band.
    place, (tails, heads) = np.argsort(reverse_cuthill_mckee(traces)), traces.nonzero()
    band = int(np.abs(place[tails] - place[heads]).max())
    _afford(len(errors) * band * (band + errors.shape[1]))
    return np.asarray(splu(traces.tocsc()).solve(errors - ahead))


def _afford(work: int) -> None:
    if work > MAX_WORK:
        raise TooLargeError
