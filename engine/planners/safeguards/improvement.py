"""Policy iteration's safeguards against rounding, which can both invent a gain and hide one."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from engine.arrays import NONE, Floats, Ints
from engine.dp.bellman import RESOLUTION, ROUNDING, TINY, one_hot
from engine.dp.error_bound import ErrorBound, Errors, allowed_error
from engine.dp.fast.gauss_seidel import Threshold, solve_in_place
from engine.dp.fast.packed import MAX_ITERATIONS
from engine.dp.linear_system import Solution
from engine.dp.markov_chain import chain_values, induced_chain
from engine.dp.shaping import improve_by_shaping
from engine.model import restrict
from engine.planners.estimate import Finding
from engine.planners.safeguards.restart import RestartFromBelow
from engine.planners.safeguards.ties import SMALL, TieBreaker
from engine.planners.sweep import PlannerTables, residuals

_MAX_DOUBT = 1e-12
"""However wide the margin grows, ties are no wider than this share of their magnitude."""
_MAX_SWEPT_GAMMA = 0.99
"""Up to this γ, values that a sweep no longer changes are exact to `RESOLUTION`."""
_MAX_TIE_LOSS = 1e-9
"""The share of a value that breaking ties may cost."""


@dataclass
class ImprovementState:
    margin: float = 2 * ROUNDING
    """An action must win by this share of its magnitude, or rounding would swap ties for ever."""
    reliable: bool = False
    """Whether the last evaluation gave true values. If not, they only rank the states."""
    magnitudes: Floats = field(default_factory=lambda: np.zeros(0))
    """Of those values."""


class ImprovementCheck:
    """Evaluates policy iteration's policies, and confirms that a stable one is optimal.

    `order` holds the states that the planner sweeps.
    """

    def __init__(
        self, bound: ErrorBound, ties: TieBreaker, restart: RestartFromBelow, order: Ints
    ) -> None:
        self._bound, self._ties, self._restart, self._order = bound, ties, restart, order
        self._model, self._gamma, self._structure = bound.model, bound.gamma, ties.structure
        self._sweeps_suit = (
            self._model.choices.states > SMALL
            and self._gamma <= _MAX_SWEPT_GAMMA
            and self._model.terminated.any()
        )
        self.state = ImprovementState(RESOLUTION) if self._sweeps_suit else ImprovementState()

    def evaluate(self, tables: PlannerTables, sweeps: int, probs: Floats | None) -> Floats:
        """Returns the values of `probs`, or else of the tables' policy.

        If the last improvement did not raise them, the margin widens.
        """
        state = self.state
        comparable = state.reliable and not self._restart.is_due(sweeps)
        values, state.reliable, state.magnitudes = self._values_of(tables, tables.policy, probs)
        if comparable and state.reliable:
            new, old = values[tables.order], tables.solved[tables.order]
            new, old = np.maximum(new, -1 / TINY), np.maximum(old, -1 / TINY)
            # Each state counts by its own size, so that rounding in large values hides no rise.
            if ((new - old) / (np.abs(new) + np.abs(old) + TINY)).sum() <= 0:
                state.margin *= 4
        return values

    def examine(self, tables: PlannerTables, sweeps: int) -> Finding:
        """Returns a better policy than a stable one, or else that one with its ties broken."""
        magnitudes = self.state.magnitudes
        bounds = self._bound.errors(residuals(self._model, tables), magnitudes)
        if not bounds.accurate and (better := self._hidden_gains(tables, magnitudes)):
            return better
        doubt = min(self.state.margin, _MAX_DOUBT)
        chosen, earned = self._ties.choose_policy(tables, Errors(magnitudes, relative=doubt))
        if not earned and self._restart.request(sweeps):
            return chosen.not_final()
        if self._ties.rule == "auto" and self._ties_are_costly(tables, chosen.policy, magnitudes):
            chosen = chosen._replace(policy=tables.policy)
        return chosen.with_errors(Errors(magnitudes, bounds.absolute))

    def _hidden_gains(self, tables: PlannerTables, magnitudes: Floats) -> Finding | None:
        """Returns a policy whose gains are too small to show in one backup, but add up."""
        model = self._model
        # Rounding can hide a gain only among actions that all but tie.
        close = self._ties.tied(tables.q, Errors(magnitudes), _MAX_TIE_LOSS)
        close[tables.policy[tables.policy != NONE]] = True
        pairs = np.flatnonzero(close).astype(np.int32)
        among_close = np.where(tables.policy == NONE, NONE, np.searchsorted(pairs, tables.policy))
        better = improve_by_shaping(
            restrict(model, close), tables.values, among_close, self._gamma, self.state.margin
        )
        if (better == NONE).all():
            return None
        policy = np.where(better == NONE, tables.policy, pairs[better])
        rise, noise = self._rise(tables, policy), RESOLUTION * magnitudes[tables.order] + TINY
        if not ((rise >= -noise).all() and (rise > noise).any()):
            return None
        return Finding(policy, tables.q, policy_changes=int(np.count_nonzero(better != NONE)))

    def _ties_are_costly(self, tables: PlannerTables, policy: Ints, magnitudes: Floats) -> bool:
        """Returns whether the tiny losses of a policy's near ties add up, over long episodes."""
        if (policy == tables.policy).all():
            return False
        allowed = np.minimum(allowed_error(magnitudes), _MAX_TIE_LOSS * magnitudes + TINY)
        return not (self._rise(tables, policy) >= -allowed[tables.order]).all()

    def _rise(self, tables: PlannerTables, policy: Ints) -> Floats:
        """Returns how much more another policy is worth, by state of the sweep's order."""
        return self._values_of(tables, policy).values[tables.order] - tables.values[tables.order]

    def _values_of(
        self, tables: PlannerTables, policy: Ints, probs: Floats | None = None
    ) -> Solution:
        model, gamma = self._model, self._gamma
        if (
            self._sweeps_suit
            and probs is None
            and (found := self._by_sweeps(policy, tables.values))
        ):
            return found
        chain = induced_chain(model, one_hot(model.choices, policy) if probs is None else probs)
        values, reliable, magnitudes = chain_values(chain, gamma, max_steps=np.inf)
        if gamma == 1:
            # Where the optimum is finite, a sum with no limit counts as the worst.
            known = self._structure.infinite_values.values
            values[~np.isfinite(values)] = -np.inf
            np.copyto(values, known, where=~np.isfinite(known))
        return Solution(values, reliable, magnitudes)

    def _by_sweeps(self, policy: Ints, last: Floats) -> Solution | None:
        """Solves a large system from the last policy's values, faster than by factoring it."""
        values, (expected, lowest, highest, _) = last.copy(), self._structure.rewards
        # Where rewards cancel, a value near 0 carries the rounding of much larger ones.
        threshold = Threshold(ROUNDING * min(-lowest, highest) if lowest < 0 < highest else 0.0)
        rewards, taken = np.full(len(expected), -np.inf), policy[self._order]
        rewards[taken] = expected[taken]
        following = self._structure.bellman._replace(reward=rewards)
        iterations, _ = solve_in_place(self._model, following, self._sweep_order, values, threshold)
        if iterations >= MAX_ITERATIONS:
            return None
        return Solution(values, True, self._bound.magnitudes(policy, values))

    @cached_property
    def _sweep_order(self) -> Ints:
        return self._structure.sweep_order(self._order)
