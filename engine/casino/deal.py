"""One hand, card by card."""

from dataclasses import dataclass, replace
from functools import lru_cache
from random import Random
from typing import Literal, NamedTuple, TypeAlias

from engine.problems.blackjack import (
    CARD_PROBABILITIES,
    HIT,
    STATE_NUMBERS,
    STICK,
    Hand,
    card_name,
    dealer_draws,
    hand_of,
    payout,
)

Kind: TypeAlias = Literal["plain", "hinted", "drilled", "policy"]
"""Only a plain hand, which the player plays unaided, counts in the record."""

SUITS = "shdc"
_RANKS = {card_name(rank): rank for rank in CARD_PROBABILITIES} | dict.fromkeys("JQK", 10)


class Card(NamedTuple):
    face: str
    suit: str

    @property
    def rank(self) -> int:
        return _RANKS[self.face]

    def __str__(self) -> str:
        return self.face + self.suit


DECK = {face + suit: Card(face, suit) for face in _RANKS for suit in SUITS}
"""The cards by name, such as `10h` or `Qs`."""


def card_of(rank: int, random: Random) -> Card:
    return random.choice([card for card in DECK.values() if card.rank == rank])


def draw(random: Random) -> Card:
    return card_of(
        random.choices(list(CARD_PROBABILITIES), list(CARD_PROBABILITIES.values()))[0], random
    )


_hand_of = lru_cache(maxsize=20_000)(hand_of)
"""Exporting a long record would otherwise spend most of its time adding up the same cards."""


def held(cards: tuple[Card, ...]) -> Hand:
    return _hand_of(tuple(_RANKS[card.face] for card in cards))


class Decision(NamedTuple):
    state: int
    action: int


@dataclass(frozen=True)
class Deal:
    """A hand. The deck is infinite, so the dealer's hidden card is drawn only when it is turned."""

    player: tuple[Card, ...]
    dealer: tuple[Card, ...]
    actions: tuple[int, ...] = ()

    @property
    def over(self) -> bool:
        return STICK in self.actions or held(self.player).bust

    @property
    def state(self) -> int:
        """The current state. The hand must not be over."""
        return self._state_with(len(self.player))

    @property
    def decisions(self) -> list[Decision]:
        dealt = len(self.player) - self.actions.count(HIT)
        return [Decision(self._state_with(n), a) for n, a in enumerate(self.actions, dealt)]

    def _state_with(self, cards: int) -> int:
        return STATE_NUMBERS[held(self.player[:cards]), self.dealer[0].rank]

    def reward(self, rules: str) -> float:
        """Returns the payout. The hand must be over."""
        return payout(rules, held(self.player), held(self.dealer))

    def after(self, action: int, random: Random) -> "Deal":
        played = replace(self, actions=(*self.actions, action))
        if action == HIT:
            return replace(played, player=(*self.player, draw(random)))
        dealer = self.dealer
        while dealer_draws(held(dealer)):
            dealer = (*dealer, draw(random))
        return replace(played, dealer=dealer)


def new_deal(random: Random) -> Deal:
    return Deal((draw(random), draw(random)), (draw(random),))
