"""Policies that can take the seat, and how they and the player compare."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.casino.coach import Coach
from engine.casino.statistics import HandStats
from engine.evaluation.policies import completed_probs, policy_probs_of
from engine.files import Source
from engine.problems.blackjack import ACTIONS, STATES, Hand


class Deviation(NamedTuple):
    """A hand that a player gets wrong by the same action against some of the dealer's cards."""

    hand: Hand
    action: int
    showing: list[int]
    cost: float


@dataclass(frozen=True, eq=False)
class Player:
    name: str
    coach: Coach
    policy: Floats
    """The probability of each action in each state."""
    stats: HandStats
    """The user's record, or the hands that were simulated for a policy so far."""
    is_user: bool = False

    @cached_property
    def expected_return(self) -> float:
        return self.coach.expected_return(self.policy)

    @cached_property
    def deviations(self) -> list[Deviation]:
        """Where the policy is not optimal, sorted by the total cost in the hands played."""
        found: dict[tuple[Hand, int], Deviation] = {}
        lost = self.stats.counts * self.coach.costs
        for state, action in np.argwhere(self.policy * self.coach.costs).tolist():
            hand, showing = STATES[state]
            _, _, cards, cost = found.get((hand, action), Deviation(hand, action, [], 0.0))
            found[hand, action] = Deviation(
                hand, action, [*cards, showing], cost + lost[state, action]
            )
        return sorted(found.values(), key=lambda deviation: -deviation.cost)

    @property
    def wrong_states(self) -> int:
        return sum(len(deviation.showing) for deviation in self.deviations)


def named_player(source: Source, coach: Coach) -> Player:
    """Returns the player for a policy's name or a policy file."""
    if source.content is None and source.name.lower() == "optimal":
        return Player("optimal", coach, coach.optimal, HandStats(coach))
    probs = policy_probs_of(source, coach.problem, coach.problem.gamma)
    return Player(source.title, coach, probs.reshape(-1, len(ACTIONS)), HandStats(coach))


def learned_player(policy: Ints, coach: Coach) -> Player:
    """Returns the player for a learner's policy, which gives a pair for each state."""
    probs = completed_probs(coach.problem.choices, policy)
    return Player("learned", coach, probs.reshape(-1, len(ACTIONS)), HandStats(coach))


def recorded_player(stats: HandStats) -> Player:
    return Player("you", stats.coach, stats.policy, stats, is_user=True)
