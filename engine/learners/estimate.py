"""What a learner believes at one moment, how it got there, and what to try if it went badly."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from engine.algorithm import Estimate, Returns
from engine.arrays import NONE, Counts, Flags, Floats
from engine.dp.bellman import best_pairs
from engine.learners.agent import Clock
from engine.learners.feature_settings import best_return_with, uses_features
from engine.learners.features import Features
from engine.learners.linear import Linear, LinearPolicy
from engine.learners.record import LastUpdate, Wording
from engine.learners.schedule import FIXED, Schedule
from engine.learners.traits import Target, Traits
from engine.model import StateActions
from engine.problem import Problem
from engine.settings import Values
from engine.typed_text import with_minus

_FAR = 0.2
"""A policy is far from the best if it falls short by this share of the best return."""
_SMALL_ALPHA = 0.1
_ENOUGH_STEPS = 10
"""Step sizes that add up to this much have made an estimate forget where it began."""


@dataclass(frozen=True, eq=False, kw_only=True)
class LearnerEstimate(Estimate):
    features: Features
    weights: Floats
    linear_policy: LinearPolicy | None
    """The policy itself, if it acts on real observations. `policy` is that of the bins' centres."""
    visits: Counts
    updates: Counts
    """By pair, or by state where there is no `q`."""
    taken: Counts
    """By pair, how often it has been played."""
    clock: Clock
    last: LastUpdate
    terms: Mapping[str, float]
    """The numbers of the last update, by the names that `wording` uses."""
    episodes: int
    gamma: float
    epsilon: float
    """Averaged over visits, if it depends on them."""
    temperature: float | None
    """Like `epsilon`, if it explores by softmax."""
    wording: Wording
    traits: Traits

    def policy_probs(self, choices: StateActions, target_policy: Floats | None) -> Floats:
        if self.stochastic_policy is None:
            return super().policy_probs(choices, target_policy)
        return self.stochastic_policy

    def tied(self, choices: StateActions, target_policy: Floats | None) -> Flags:
        """Returns the pairs that tie. In a learned stochastic policy, those are the likeliest."""
        if self.stochastic_policy is None or target_policy is not None:
            return super().tied(choices, target_policy)
        return best_pairs(choices, self.stochastic_policy, 0.0)

    @property
    def iterations(self) -> int:
        return self.clock.episodes

    @property
    def ticks_in_round(self) -> int:
        return self.clock.length

    @property
    def converged(self) -> bool:
        return not (self.gave_up or self.clock.diverged)

    @property
    def divergence(self) -> str:
        return self.why_diverged(stable=None)[0] if self.clock.diverged else ""

    def why_diverged(self, stable: bool | None) -> tuple[str, str]:
        """Returns the cause of a run's divergence, and what to try.

        `stable` says whether the expected update converges for a small α, if that is known.
        Otherwise α is blamed if the last update overshot its target by more than its error.
        """
        last, traits = self.last, self.traits
        finding = f"Its weights diverged, so it stopped after {self.clock.steps:,} moves."
        off_policy = traits.bootstraps_off_policy or traits.target is Target.BEST_ACTION
        error = last.target - last.old
        overshot = error != 0 and (last.new - last.old) / error > 2
        if not (off_policy and isinstance(self.features, Linear)) or stable:
            return f"{finding} The step size is too large.", "Try a smaller alpha."
        remedy = "tdc" if self.q is None else "sarsa"
        triad = "features, with bootstrapping and off-policy updates"
        if stable is not None:
            cause = f"The cause is its {triad}: no step size is small enough."
            return f"{finding} {cause}", f"Try {remedy}, or features=table."
        if overshot:
            cause = "Its last update overshot, so the step size is too large."
            return f"{finding} {cause}", f"Try a smaller alpha, or if that fails {remedy}."
        cause = f"The likely cause is its {triad}."
        return f"{finding} {cause}", f"Try {remedy}, or features=table, or a smaller alpha."

    @property
    def last_state(self) -> int:
        return self.last.state if self.clock.steps else NONE

    @property
    def agent_state(self) -> int:
        return self.clock.state if self.clock.length else NONE

    @property
    def visit_counts(self) -> Counts:
        return self.visits

    @property
    def update_counts(self) -> Counts:
        return self.updates

    @property
    def saw_no_reward(self) -> bool:
        return self.clock.episodes > 0 and self.clock.total_squares == 0

    def advice(self, problem: Problem, settings: Values, returns: Returns) -> tuple[str, ...]:
        clock, traits = self.clock, self.traits
        finds_policy = traits.target is not Target.GIVEN_POLICY
        earned, best = returns() if finds_policy else (None, None)
        if (allowed := best_return_with(problem, settings)) is not None:
            best = allowed
        unrewarded = finds_policy and self.saw_no_reward and best != 0
        if self.gave_up:
            finding = (
                f"It gave up after {clock.episodes:,} of {self.episodes:,} episodes: at "
                f"{clock.steps / clock.episodes:,.0f} moves each, they had used up max_steps."
            )
        elif unrewarded:
            finding = "It never saw a reward, so it has learned nothing."
        elif finds_policy and clock.episodes and _is_far(earned, best):
            ours, optimal = (with_minus(f"{value:.4g}") for value in (earned, best))
            whose = "of an optimal one" if allowed is None else "that its features allow"
            finding = f"Its policy earns {ours}, far from the {optimal} {whose}."
            if uses_features(settings) and allowed is None:
                return finding, "Its features may allow no better: compare with features=table."
        else:
            return ()

        remedies = ["max_steps=none" if self.gave_up else "more episodes"]
        if problem.exact and finds_policy and not settings["exploring_starts"]:
            remedies.append("exploring_starts=yes")
        if unrewarded:
            if settings["initial_q"] <= 0 and self.q is not None:
                remedies.append("an initial_q as high as the reward")
        elif traits.target is Target.RETURN:
            remedies.append("q-learning, which learns within an episode")
        elif finds_policy and not self.gave_up:
            if _steps_are_too_small(settings["alpha"], self):
                remedies.append("a larger alpha, such as 0.5")
            remedies += _better_rates(settings, self)
        return finding, f"Try {', or '.join(remedies)}."


def playable_policy(
    estimate: Estimate, choices: StateActions, target_policy: Floats | None
) -> Floats | LinearPolicy:
    """Returns a run's policy in the form that a simulator can play."""
    linear = estimate.linear_policy if isinstance(estimate, LearnerEstimate) else None
    return linear or estimate.policy_probs(choices, target_policy)


def _is_far(earned: float | None, best: float | None) -> bool:
    if earned is None or best is None or not math.isfinite(best):
        return False
    return best - earned > _FAR * abs(best)


def _steps_are_too_small(alpha: Schedule, estimate: LearnerEstimate) -> bool:
    """Returns whether α ends so low that it would take most of the run to move an estimate."""
    if alpha.counts_visits:
        return False
    last = alpha.first if alpha.kind == FIXED else alpha.last
    updates = estimate.updates.sum() / max(1, int(np.count_nonzero(estimate.updates)))
    return bool(last < _SMALL_ALPHA and last * updates < _ENOUGH_STEPS)


def _better_rates(settings: Values, estimate: LearnerEstimate) -> list[str]:
    traits = estimate.traits
    if traits.bonus and settings[traits.bonus]:
        return [f"a smaller {traits.bonus}, since this learner's values include its bonus"]
    if settings.get("explore", "epsilon") != "epsilon":
        rate = "temperature" if settings["explore"] == "softmax" else "ucb_c"
        return [f"another {rate}, which has to suit the size of the rewards"]
    if traits.target is Target.OWN_ACTION and estimate.epsilon > 0.01:
        return ["an epsilon that ends lower, since this learner's values include its exploration"]
    if estimate.gamma == 1 and estimate.clock.total_return > 0:
        return ["a gamma below 1, so that delay has a cost"]
    if settings["alpha"].kind == FIXED and not traits.expected_updates:
        return ["an alpha that starts high and decays, such as 0.5..0.005"]
    return []
