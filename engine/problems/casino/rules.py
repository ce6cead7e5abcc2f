"""The casino's rules: what a player may do with a hand, and what the hand pays."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from engine.problems.blackjack import Hand, card_name, dealer_probabilities, hand_of, payout

ACTIONS = ("stand", "hit", "double", "split", "surrender")
STAND, HIT, DOUBLE, SPLIT, SURRENDER = range(5)
LETTERS = "SHDPR"
"""What a strategy card writes for each action."""
PAYS = {"3:2": 1.5, "6:5": 1.2}
SURRENDER_REWARD = -0.5
UP_CARDS = (2, 3, 4, 5, 6, 7, 8, 9, 10, 1)
"""The dealer's face-up cards, in the order of a strategy card."""


class Split(NamedTuple):
    """Which hand of a split is being played. Each later hand waits with one card of the rank."""

    rank: int
    number: int
    hands: int

    @property
    def name(self) -> str:
        return f"split {card_name(self.rank)}s: hand {self.number} of {self.hands}"


class Situation(NamedTuple):
    """A state, less the dealer's card."""

    hand: Hand
    actions: tuple[int, ...]
    split: Split | None = None

    @property
    def pair(self) -> int | None:
        """The rank of the two cards, if they may be split."""
        if SPLIT not in self.actions:
            return None
        return 1 if self.hand.soft else self.hand.total // 2

    @property
    def has_one_card(self) -> bool:
        return self.actions == (HIT,)

    @property
    def hand_name(self) -> str:
        if self.pair:
            return "-".join(2 * [card_name(self.pair)])
        if self.split and self.has_one_card:
            return f"one {card_name(self.split.rank)}"
        if self == DEALER_BLACKJACK:
            return "dealer's blackjack"
        return "blackjack" if self.hand.natural else self.hand.name


PLAYER_BLACKJACK = Situation(hand_of([1, 10]), (STAND,))
DEALER_BLACKJACK = Situation(Hand(), (STAND,))
"""The dealer has peeked and found a blackjack, and the player has none."""


@dataclass(frozen=True)
class CasinoRules:
    """The fields are the problem's settings."""

    soft17: str
    pays: str
    double_after_split: bool
    max_hands: int
    surrender: bool
    resplit_aces: bool

    @property
    def hits_soft_17(self) -> bool:
        return self.soft17 == "hit"

    def situation(
        self, hand: Hand, cards: int, split: Split | None = None, pair: bool = False
    ) -> Situation:
        """Returns the situation of a hand of so many cards that has not bust."""
        if hand.natural:
            return PLAYER_BLACKJACK
        actions = self._actions(hand, cards, split, pair)
        # The last hand of a split is like any other, unless it can be split again or is an ace.
        if split and split.number == split.hands and cards > 1 and SPLIT not in actions:
            split = split if split.rank == 1 else None
        return Situation(hand, actions, split)

    def _actions(self, hand: Hand, cards: int, split: Split | None, pair: bool) -> tuple[int, ...]:
        if cards == 1:
            return (HIT,)
        split_aces = split is not None and split.rank == 1
        draws = hand.total < 21 and not split_aces
        splits = pair and (split.hands if split else 1) < self.max_hands
        offered = {
            STAND: True,
            HIT: draws,
            DOUBLE: draws and cards == 2 and (not split or self.double_after_split),
            SPLIT: splits and (not split_aces or self.resplit_aces),
            SURRENDER: draws and cards == 2 and not split and self.surrender,
        }
        return tuple(action for action, allowed in offered.items() if allowed)

    def payout(self, player: Hand, dealer: Hand) -> float:
        """Returns what a finished hand wins for each unit staked on it."""
        if player.natural != dealer.natural:
            return PAYS[self.pays] if player.natural else -1.0
        return payout("plain", player, dealer)

    def dealer_probabilities(self, showing: int) -> Mapping[Hand, float]:
        """Returns the probability of each final hand of a dealer who has no blackjack."""
        endings = dict(dealer_probabilities(showing, self.hits_soft_17))
        rest = 1 - endings.pop(PLAYER_BLACKJACK.hand, 0.0)
        return {hand: probability / rest for hand, probability in endings.items()}
