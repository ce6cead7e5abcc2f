"""Policies that can take the seat, and how they and the player compare."""

from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import NamedTuple

from engine.arrays import Floats, Ints
from engine.casino.coach import Coach
from engine.casino.deal import Decision
from engine.casino.statistics import HandStats
from engine.evaluation.policies import completed_probs, policy_probs_of
from engine.files import Source


class Deviation(NamedTuple):
    """A hand that a player gets wrong by the same action against some of the dealer's cards."""

    hand: str
    action: int
    showing: list[int]
    cost: float


@dataclass(frozen=True, eq=False)
class Player:
    name: str
    coach: Coach
    policy: Floats
    """The probability of each pair."""
    stats: HandStats
    """The user's record, or the hands that were simulated for a policy so far."""
    is_user: bool = False

    def choose(self, state: int, random: Random) -> int:
        pairs = self.coach.problem.choices.pairs_of(state)
        weights = self.policy[pairs.start : pairs.stop].tolist()
        return random.choices(self.coach.actions(state), weights)[0]

    @cached_property
    def expected_return(self) -> float:
        return self.coach.expected_return(self.policy)

    @cached_property
    def errors(self) -> list[Decision]:
        """The wrong choices that the user has made, or that a policy may make, by chart cell."""
        coach = self.coach
        if self.is_user:
            return sorted(habit.decision for habit in self.stats.habits)
        wrong, pairs_of = (self.policy * coach.costs > 0).tolist(), coach.problem.choices.pairs_of
        return [
            Decision(state, action)
            for state in coach.rules.cells
            for action, pair in zip(coach.actions(state), pairs_of(state), strict=True)
            if wrong[pair]
        ]

    @cached_property
    def deviations(self) -> list[Deviation]:
        """The errors, grouped by hand and sorted by their total cost in the hands played."""
        found: dict[tuple[str, int], Deviation] = {}
        lost = {habit.decision: habit.cost for habit in self.stats.habits}
        for error in self.errors:
            situation, showing = self.coach.rules.parts_of(error.state)
            key = situation.hand_name, error.action
            *_, cards, cost = found.get(key, Deviation(*key, [], 0.0))
            found[key] = Deviation(*key, [*cards, showing], cost + lost.get(error, 0.0))
        return sorted(found.values(), key=lambda deviation: -deviation.cost)

    @property
    def wrong_cells(self) -> int:
        return len({error.state for error in self.errors})


def named_player(source: Source, coach: Coach) -> Player:
    """Returns the player for a policy's name or a policy file."""
    if source.content is None and source.name.lower() == "optimal":
        return Player("optimal", coach, coach.optimal, HandStats(coach))
    probs = policy_probs_of(source, coach.problem, coach.problem.gamma)
    return Player(source.title, coach, probs, HandStats(coach))


def learned_player(policy: Ints, coach: Coach) -> Player:
    """Returns the player for a learner's policy, which gives a pair for each state."""
    return Player(
        "learned", coach, completed_probs(coach.problem.choices, policy), HandStats(coach)
    )


def recorded_player(stats: HandStats) -> Player:
    return Player("you", stats.coach, stats.policy, stats, is_user=True)
