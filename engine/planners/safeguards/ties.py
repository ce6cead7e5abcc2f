"""Which actions tie for the best once a planner has converged, and which of them to take."""

import numpy as np

from engine.arrays import NONE, Flags, Floats, Ints
from engine.compiled import kernel
from engine.dp.bellman import RESOLUTION, TINY, first_of, last_of, pair_values, taken_by
from engine.dp.error_bound import STRICT_THETA, Errors, pair_magnitude
from engine.dp.fast.gauss_seidel import Threshold
from engine.dp.proper_policy import fewest_steps_policy, proper_policy
from engine.dp.reachability import plainly_ends
from engine.dp.structure import Structure
from engine.dp.threads import by_ranges
from engine.model import Model, offsets
from engine.planners.estimate import Finding
from engine.planners.sweep import PlannerTables
from engine.settings import Choice, Number, OrAuto, Setting, Values

TIE_SETTINGS = (
    Setting(
        "ties",
        Choice(("auto", "smallest", "largest")),
        "auto",
        "Which of several best actions to take. Where it matters, auto takes the quickest.",
        label="Tied action to take",
    ),
    Setting(
        "tie_tolerance",
        OrAuto(Number(0, 1)),
        "auto",
        "Actions tie within this share of their values. With auto, only if they are equal.",
        study_values="0 1e-09 0.001",
    ),
)
SMALL = 5000
"""Up to so many states an exact solution costs little, so near ties are settled by one."""
_ASSUMED_ERROR = 1e-9
"""The share of a value by which ties may differ, where no bound says how accurate it is."""
_UNDERFLOW = 1e20 * TINY
"""Smaller values have too few digits left to tell their actions apart."""


def tied_pairs(
    model: Model,
    q: Floats,
    gamma: float,
    errors: Errors,
    tolerance: float = RESOLUTION,
    largest_reward: float | None = None,
) -> Flags:
    """By pair, whether it is within the tolerance of the best, allowing for the values' errors."""
    if largest_reward is None:
        largest_reward = max(model.reward.max(), -model.reward.min())
    tied, largest = np.empty(len(q), np.bool_), float(errors.magnitudes.max() + largest_reward)
    state = model, q, gamma, errors, tolerance, largest, tied
    by_ranges(_mark_ties, *state, count=model.choices.states, work=model.outcomes)
    return tied


@kernel
def _slack(errors: Errors, tolerance: float, magnitude: float) -> float:
    return tolerance * magnitude + 2 * min(errors.absolute, errors.relative * magnitude) + TINY


@kernel
def _mark_ties(
    model: Model,
    q: Floats,
    gamma: float,
    errors: Errors,
    tolerance: float,
    largest: float,
    tied: Flags,
    first_state: int,
    stop_state: int,
) -> None:
    magnitudes, widest = errors.magnitudes, _slack(errors, tolerance, largest)
    for state in range(first_state, stop_state):
        first, stop = model.choices.first_pair[state], model.choices.first_pair[state + 1]
        best, best_pair = -np.inf, first
        for pair in range(first, stop):
            best_pair = pair if q[pair] > best else best_pair
            best = q[pair] if q[pair] > best else best
        for pair in range(first, stop):
            gap = best - q[pair]
            tied[pair] = q[pair] == best
            # An action that is clearly worse is ruled out without reading its outcomes.
            if 0 < gap <= widest:
                size = pair_magnitude(model, pair, magnitudes, gamma)
                size = max(size, pair_magnitude(model, best_pair, magnitudes, gamma))
                tied[pair] = gap <= _slack(errors, tolerance, size)


class TieBreaker:
    """Turns converged values into a policy that earns them."""

    def __init__(self, structure: Structure, settings: Values) -> None:
        self.structure, self.model, self.gamma = structure, structure.model, settings["gamma"]
        self.rule: str = settings["ties"]
        self.tolerance: float | None = settings["tie_tolerance"]
        self._strict: bool = settings["theta"] <= STRICT_THETA
        self._zero: float = 0.0 if self._strict else settings["theta"]
        """Values this close to 0 count as 0."""

    def tied(self, q: Floats, errors: Errors, tolerance: float = RESOLUTION) -> Flags:
        largest = self.structure.bound.largest_reward
        return tied_pairs(self.model, q, self.gamma, errors, tolerance, largest)

    def choose_policy(self, tables: PlannerTables, errors: Errors) -> tuple[Finding, bool]:
        """Returns the final policy with the best pairs, and whether that policy earns the values.

        At γ = 1 it may not, if a free loop keeps wrong values alive.
        """
        if not errors.accurate:
            errors = Errors(errors.magnitudes, relative=_ASSUMED_ERROR)
        tables = tables._replace(policy=tables.policy.copy())
        choices, infinite = self.model.choices, ~np.isfinite(tables.values)
        if infinite.any():
            unswept = infinite[choices.state_of_pair()]
            q = pair_values(self.structure.bellman, tables.values)
            tables = tables._replace(q=np.where(unswept, q, tables.q))
        best = options = self.tied(tables.q, errors)
        if self.tolerance is not None:
            best = self.tied(tables.q, Errors(errors.magnitudes, 0.0, 0.0), self.tolerance)
            # A tie's small loss recurs at every move, so a free choice is held to the closer ties.
            options = best & options if self.rule == "auto" else best
        if infinite.any():
            options = options & ~unswept
        if self.rule != "auto" or choices.states <= SMALL:
            choose = last_of if self.rule == "largest" else first_of
            tables.policy[tables.order] = choose(choices, options)[tables.order]
        earned = True
        if self.gamma == 1:
            earned = self._finish_undiscounted(tables, options, errors)
        elif np.count_nonzero(options) > len(tables.order) and self.model.terminated.any():
            self._finish_discounted(tables, options, errors.magnitudes)
        return Finding(tables.policy, tables.q, best), earned

    def needs_exact_values(self, tables: PlannerTables, chosen: Finding, errors: Errors) -> bool:
        """Returns whether the bounds leave the values in doubt or, on a small problem, the ties."""
        if not self._strict:
            return False
        if not errors.accurate:
            return True
        if errors.relative <= 4 * RESOLUTION:  # They are as exact as a linear solve's.
            return False
        assert chosen.best is not None
        has_ties = np.count_nonzero(chosen.best) > len(tables.order)
        return bool(has_ties) and self.model.choices.states <= SMALL

    def _finish_undiscounted(self, tables: PlannerTables, options: Flags, errors: Errors) -> bool:
        """Choose tied actions that end the episode, or that stay in a free loop if that is best."""
        structure, free = self.structure, self.structure.infinite_values.zero_reward_pairs
        free_policy = np.full(len(tables.policy), NONE, np.int32)
        if free.any():
            owners = structure.graph.state_of_pair
            zero = np.maximum(self._zero, RESOLUTION * errors.magnitudes + errors.by_state())
            if (tables.values < -zero)[owners[free]].any():
                return False
            free = structure.graph.closed(free & (tables.values <= zero)[owners])
            free_policy = first_of(self.model.choices, free & options)
        wanted = tables.policy
        # If every move costs the same, all best policies are equally quick.
        if self.rule == "auto" and not structure.rewards.lowest == structure.rewards.highest < 0:
            wanted = fewest_steps_policy(structure, options, free_policy != NONE, wanted)
        policy = proper_policy(structure, options, free_policy, wanted)
        np.copyto(tables.policy, policy, where=policy != NONE)
        return bool((policy[tables.order] != NONE).all())

    def _finish_discounted(self, tables: PlannerTables, options: Flags, magnitudes: Floats) -> None:
        """Far from the end, the discount hides which way it lies. Take tied actions that get there.

        Only ties are changed, so a γ at which the end is not worth reaching still gives it up.
        """
        structure, choices, policy = self.structure, self.model.choices, tables.policy
        nowhere = np.zeros(choices.states, np.bool_)
        offered = np.diff(choices.first_pair)
        ties = np.diff(offsets(options)[choices.first_pair])
        indifferent = (ties == offered) & (offered > 1)
        underflowed = (ties > 1) & (magnitudes < _UNDERFLOW)
        if self.rule == "auto" and (indifferent & ~underflowed).any():
            policy[:] = fewest_steps_policy(structure, options, nowhere, policy, Threshold(0.01))
        if underflowed.any():
            rewarding = structure.graph.backward_search(options, tables.values >= _UNDERFLOW, False)
            _head_for(policy, rewarding.route, underflowed)
        if not plainly_ends(self.model, taken := taken_by(choices, policy)):
            finishes = structure.graph.backward_search(taken, nowhere, or_end=True).reached
            if not finishes[offered > 0].all():
                route = structure.graph.backward_search(options, finishes, or_end=True).route
                _head_for(policy, route, ~finishes)


def _head_for(policy: Ints, route: Ints, where: Flags) -> None:
    np.copyto(policy, route, where=where & (route != NONE))
