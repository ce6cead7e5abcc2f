"""Policies that can take the seat, and how they and the player compare."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.casino.coach import Coach
from engine.casino.statistics import HandStats, no_choices
from engine.evaluation.policies import completed_probs, policy_probs_of
from engine.files import Source
from engine.problems.blackjack import ACTIONS, STATES, Hand

TRIAL_HANDS = 100_000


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
    """The chance of each choice."""
    record: HandStats | None = None
    """Real hands. A player without them is judged by a trial."""

    @cached_property
    def worth(self) -> float:
        return self.coach.worth(self.policy)

    @cached_property
    def account(self) -> HandStats:
        return self.record or trial(self, TRIAL_HANDS, np.random.default_rng(0))

    @cached_property
    def departures(self) -> list[Deviation]:
        """The costliest first, by what they cost in the hands played."""
        found: dict[tuple[Hand, int], Deviation] = {}
        lost = self.account.choices * self.coach.costs
        for state, action in np.argwhere(self.policy * self.coach.costs).tolist():
            hand, showing = STATES[state]
            _, _, cards, cost = found.get((hand, action), Deviation(hand, action, [], 0.0))
            found[hand, action] = Deviation(
                hand, action, [*cards, showing], cost + lost[state, action]
            )
        return sorted(found.values(), key=lambda departure: -departure.cost)

    @property
    def wrong_states(self) -> int:
        return sum(len(departure.showing) for departure in self.departures)


def named_player(source: Source, coach: Coach) -> Player:
    """By name, or from a policy file."""
    if source.content is None and source.name.lower() == "optimal":
        return Player("optimal", coach, coach.optimal)
    probs = policy_probs_of(source, coach.problem, coach.problem.gamma)
    return Player(source.title, coach, probs.reshape(-1, len(ACTIONS)))


def learned_player(policy: Ints, coach: Coach) -> Player:
    """From the pair that a learner chose in each state."""
    choices = coach.problem.choices
    probs = completed_probs(choices, policy)
    return Player("learned", coach, probs.reshape(-1, len(ACTIONS)))


def recorded_player(account: HandStats) -> Player:
    return Player("you", account.coach, account.policy, account)


def trial(player: Player, hands: int, generator: np.random.Generator) -> HandStats:
    """Many hands at once, drawn from the model."""
    model = player.coach.problem.model
    rewards, choices, playing = np.zeros(hands), no_choices(), np.arange(hands)

    def one_of(probs: Floats, groups: np.ndarray) -> np.ndarray:
        """The chances of each group lie end to end, and sum to 1."""
        points: Floats = groups + generator.random(len(groups))
        return probs.cumsum().searchsorted(points)

    states = one_of(model.start, np.zeros(hands))
    while len(playing):
        pairs = one_of(player.policy, states)
        outcomes = one_of(model.probability, pairs)
        choices += np.bincount(pairs, minlength=choices.size).reshape(choices.shape)
        rewards[playing] += model.reward[outcomes]
        goes_on = ~model.terminated[outcomes]
        playing, states = playing[goes_on], model.next_state[outcomes[goes_on]]
    return HandStats(player.coach, rewards, choices)
