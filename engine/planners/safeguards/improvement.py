"""Policy iteration's safeguards against rounding, which can both invent a gain and hide one."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from engine.arrays import NONE, Floats, Ints
from engine.dp.bellman import RESOLUTION, ROUNDING, TINY, one_hot
from engine.dp.error_bound import Errors, allowed_error, magnitudes_of
from engine.dp.fast.gauss_seidel import Threshold, solve_in_place
from engine.dp.fast.packed import MAX_ITERATIONS
from engine.dp.linear_system import Solution
from engine.dp.markov_chain import chain_values, induced_chain
from engine.dp.shaping import improve_by_shaping
from engine.model import Model, restrict
from engine.planners.planner import NotConvergedError
from engine.planners.safeguards.control import ControlPlanner
from engine.planners.safeguards.ties import SMALL, tied_pairs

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
    def __init__(self, planner: ControlPlanner) -> None:
        self.planner, self.state = planner, ImprovementState()
        planner.safeguards.append(self)
        model = planner.model
        self._sweeps_suit = (
            model.choices.states > SMALL
            and planner.gamma <= _MAX_SWEPT_GAMMA
            and model.terminated.any()
        )
        if self._sweeps_suit:
            self.state.margin = RESOLUTION

    def evaluate(self, probs: Floats | None = None) -> Floats:
        """Returns the values of `probs`, or else of the planner's policy.

        If the last improvement did not raise them, the margin widens.
        """
        planner, state = self.planner, self.state
        comparable = state.reliable and not planner.restart.is_due(planner.status.sweeps)
        values, state.reliable, state.magnitudes = self._values_of(planner.tables.policy, probs)
        if comparable and state.reliable:
            new, old = values[planner.tables.order], planner.tables.solved[planner.tables.order]
            new, old = np.maximum(new, -1 / TINY), np.maximum(old, -1 / TINY)
            # Each state counts by its own size, so that rounding in large values hides no rise.
            if ((new - old) / (np.abs(new) + np.abs(old) + TINY)).sum() <= 0:
                state.margin *= 4
        return values

    def confirm_optimum(self) -> bool:
        """Whether a policy that no improvement changes is the optimum. If so, breaks its ties."""
        planner, tables = self.planner, self.planner.tables
        if not self.state.reliable:
            tables.values[tables.order], planner.status.error_bound = np.nan, None
            raise NotConvergedError(
                "Episodes are too long to compute accurate values. Try a lower γ."
            )
        magnitudes = self.state.magnitudes
        bounds = planner.bound.errors(planner.residuals(), magnitudes)
        if not bounds.accurate and self._takes_hidden_gains(magnitudes):
            return False
        stable, doubt = planner.policy(), min(self.state.margin, _MAX_DOUBT)
        if not planner.choose_policy(Errors(magnitudes, relative=doubt)) and planner.start_again():
            return False
        if planner.tie_breaker.rule == "auto":
            self._undo_costly_ties(stable, magnitudes)
        planner.report_errors(Errors(magnitudes, bounds.absolute))
        return True

    def _takes_hidden_gains(self, magnitudes: Floats) -> bool:
        """Adopt gains that are too small to show in one backup, if they add up to a real one."""
        planner, tables, model = self.planner, self.planner.tables, self.planner.model
        # Rounding can hide a gain only among actions that all but tie.
        close = tied_pairs(model, tables.q, planner.gamma, Errors(magnitudes), _MAX_TIE_LOSS)
        close[tables.policy[tables.policy != NONE]] = True
        pairs = np.flatnonzero(close).astype(np.int32)
        among_close = np.where(tables.policy == NONE, NONE, np.searchsorted(pairs, tables.policy))
        better = improve_by_shaping(
            restrict(model, close), tables.values, among_close, planner.gamma, self.state.margin
        )
        if (better == NONE).all():
            return False
        policy = np.where(better == NONE, tables.policy, pairs[better])
        rise, noise = self._rise(policy), RESOLUTION * magnitudes[tables.order] + TINY
        if not ((rise >= -noise).all() and (rise > noise).any()):
            return False
        tables.policy[:] = policy
        tables.progress.policy_changes = int(np.count_nonzero(better != NONE))
        return True

    def _undo_costly_ties(self, stable: Ints, magnitudes: Floats) -> None:
        """Over very long episodes, the tiny losses of near ties can add up."""
        tables = self.planner.tables
        if (stable != tables.policy).any():
            allowed = np.minimum(allowed_error(magnitudes), _MAX_TIE_LOSS * magnitudes + TINY)
            if not (self._rise(tables.policy) >= -allowed[tables.order]).all():
                tables.policy[:] = stable

    def _rise(self, policy: Ints) -> Floats:
        """By state of the sweep's order, how much more another policy is worth."""
        tables = self.planner.tables
        return self._values_of(policy).values[tables.order] - tables.values[tables.order]

    def _values_of(self, policy: Ints, probs: Floats | None = None) -> Solution:
        model, gamma = self.planner.model, self.planner.gamma
        chain = induced_chain(model, one_hot(model.choices, policy) if probs is None else probs)
        if self._sweeps_suit and (solution := self._solve_by_sweeps(chain)):
            return solution
        values, reliable, magnitudes = chain_values(chain, gamma, max_steps=np.inf)
        if gamma == 1:
            # Where the optimum is finite, a sum with no limit counts as the worst.
            known = self.planner.structure.infinite_values.values
            values[~np.isfinite(values)] = -np.inf
            np.copyto(values, known, where=~np.isfinite(known))
        return Solution(values, reliable, magnitudes)

    def _solve_by_sweeps(self, chain: Model) -> Solution | None:
        """Solves a large system from the last policy's values, faster than by factoring it."""
        planner = self.planner
        values, (lowest, highest) = planner.tables.values.copy(), planner.bound.reward_range
        # Where rewards cancel, a value near 0 carries the rounding of much larger ones.
        threshold = Threshold(ROUNDING * min(-lowest, highest) if lowest < 0 < highest else 0.0)
        iterations, pairs = solve_in_place(
            chain, self._sweep_order, values, planner.gamma, threshold
        )
        if iterations >= MAX_ITERATIONS:
            return None
        policy = np.full(len(values), NONE, np.int32)
        policy[self._sweep_order] = pairs
        return Solution(values, True, magnitudes_of(chain, policy, values, planner.gamma))

    @cached_property
    def _sweep_order(self) -> Ints:
        return self.planner.structure.sweep_order(self.planner.tables.order)
