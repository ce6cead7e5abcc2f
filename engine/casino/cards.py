"""Cards, from an infinite deck."""

from functools import lru_cache
from itertools import accumulate
from random import Random
from typing import NamedTuple

from engine.problems.blackjack import CARD_PROBABILITIES, Hand, card_name, hand_of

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
_BY_RANK = [[card for card in DECK.values() if card.rank == rank] for rank in CARD_PROBABILITIES]
_CUMULATIVE = list(accumulate(CARD_PROBABILITIES.values()))


def card_of(rank: int, random: Random) -> Card:
    return random.choice(_BY_RANK[rank - 1])


def draw(random: Random) -> Card:
    return random.choice(random.choices(_BY_RANK, cum_weights=_CUMULATIVE)[0])


_hand_of = lru_cache(maxsize=20_000)(hand_of)
"""Exporting a long record would otherwise spend most of its time adding up the same cards."""


def held(cards: tuple[Card, ...]) -> Hand:
    return _hand_of(tuple([_RANKS[card.face] for card in cards]))
