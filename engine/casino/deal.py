"""One round, card by card.

The deck is infinite, so the dealer's hidden card is drawn only when it is turned. A round that is
stored, or dealt again, therefore holds nothing that the player has not seen.
"""

from collections.abc import Callable, Sequence
from functools import partial
from random import Random
from typing import Literal, NamedTuple, TypeAlias

from engine.casino.cards import Card, draw, held
from engine.casino.rules import Rules
from engine.problems.blackjack import Hand, dealer_draws
from engine.problems.casino.rules import (
    DOUBLE,
    HIT,
    SPLIT,
    STAND,
    SURRENDER,
    SURRENDER_REWARD,
    Situation,
    Split,
)

Kind: TypeAlias = Literal["plain", "hinted", "drilled", "policy"]
"""Only a plain hand, which the player plays unaided, counts in the record."""


class Decision(NamedTuple):
    state: int
    action: int


class PlayerHand(NamedTuple):
    places: tuple[int, ...]
    """Where its cards are in `Deal.cards`."""
    ending: int | None = None
    """The action that finished it. That is HIT if it bust."""

    @property
    def stake(self) -> int:
        """In units of the bet."""
        return 2 if self.ending == DOUBLE else 1


class Deal(NamedTuple):
    """A round: one hand or, after a split, several, against one hand of the dealer."""

    rules: Rules
    bet: int
    cards: tuple[Card, ...]
    """The player's, in the order dealt."""
    dealer: tuple[Card, ...]
    hands: tuple[PlayerHand, ...]
    decisions: tuple[Decision, ...] = ()
    """The moves in which the player had a choice."""

    @property
    def over(self) -> bool:
        return self.hands[-1].ending is not None

    @property
    def turn(self) -> int:
        """Which hand is being played. The round must not be over."""
        return [hand.ending for hand in self.hands].index(None)

    @property
    def situation(self) -> Situation:
        turn, hands = self.turn, len(self.hands)
        cards = self.cards_of(self.hands[turn])
        split = Split(cards[0].rank, turn + 1, hands) if hands > 1 else None
        pair = len(cards) == 2 and cards[0].rank == cards[1].rank
        return self.rules.situation(self.value_of(cards), min(len(cards), 3), split, pair)

    @property
    def state(self) -> int:
        return self.rules.state(self.situation, self.dealer[0].rank)

    def cards_of(self, hand: PlayerHand) -> tuple[Card, ...]:
        return tuple([self.cards[place] for place in hand.places])

    def value_of(self, cards: tuple[Card, ...]) -> Hand:
        """Adds up some of the player's cards. After a split, 21 in two cards is no natural."""
        value = held(cards)
        return value._replace(natural=False) if value.natural and len(self.hands) > 1 else value

    def payout(self, hand: PlayerHand) -> float:
        """Returns what a hand won, in units of the bet. The round must be over."""
        if hand.ending == SURRENDER:
            return SURRENDER_REWARD
        return hand.stake * self.rules.payout(self.value_of(self.cards_of(hand)), held(self.dealer))

    @property
    def reward(self) -> float:
        return sum(map(self.payout, self.hands))

    def after(self, action: int, random: Random) -> "Deal":
        """Plays on to the player's next choice, or to the end of the round."""
        return _with_dealer(_chosen(self, action, partial(draw, random)), random)


def laid_out(rules: Rules, cards: Sequence[Card], showing: Card, bet: int) -> Deal:
    """Returns a round in which the player holds these cards and has yet to move."""
    return Deal(rules, bet, tuple(cards), (showing,), (PlayerHand(tuple(range(len(cards)))),))


def new_deal(rules: Rules, bet: int, random: Random) -> Deal:
    """Deals a round. A blackjack on either side may end it at once."""
    deal = laid_out(rules, (draw(random), draw(random)), draw(random), bet)
    if rules.peeks and held(peeked := (*deal.dealer, draw(random))).natural:
        return _beaten(deal)._replace(dealer=peeked)
    return _with_dealer(_forced_moves(deal, partial(draw, random)), random)


def replayed(
    rules: Rules, cards: Sequence[Card], dealer: Sequence[Card], actions: Sequence[int], bet: int
) -> Deal:
    """Rebuilds a stored round. Raises `ValueError` or `LookupError` if it is impossible."""
    # A drill may begin with three cards, and can then never be split.
    first = 2 if SPLIT in actions else len(cards) - actions.count(HIT) - actions.count(DOUBLE)
    deal, rest = laid_out(rules, cards[:first], dealer[0], bet), list(reversed(cards[first:]))
    if rules.peeks and held(tuple(dealer)).natural:
        deal = _beaten(deal)
    deal = _forced_moves(deal, rest.pop)
    for action in actions:
        deal = _chosen(deal, action, rest.pop)
    if rest or first < 2:
        raise ValueError("The cards do not match the actions.")
    return deal._replace(dealer=tuple(dealer))


def _beaten(deal: Deal) -> Deal:
    """The dealer's blackjack leaves the player no move."""
    return deal._replace(hands=(deal.hands[0]._replace(ending=STAND),))


def _chosen(deal: Deal, action: int, next_card: Callable[[], Card]) -> Deal:
    situation = deal.situation
    if action not in situation.actions:
        raise ValueError(f"Action {action} is not on offer.")
    decision = Decision(deal.rules.state(situation, deal.dealer[0].rank), action)
    deal = deal._replace(decisions=(*deal.decisions, decision))
    return _forced_moves(_moved(deal, action, next_card), next_card)


def _forced_moves(deal: Deal, next_card: Callable[[], Card]) -> Deal:
    """Makes the moves that leave no choice, such as drawing a split hand's second card."""
    while not deal.over and len(actions := deal.situation.actions) == 1:
        deal = _moved(deal, actions[0], next_card)
    return deal


def _moved(deal: Deal, action: int, next_card: Callable[[], Card]) -> Deal:
    turn = deal.turn
    places = deal.hands[turn].places
    if action in (HIT, DOUBLE):
        places = (*places, len(deal.cards))
        deal = deal._replace(cards=(*deal.cards, next_card()))
    if action == SPLIT:
        played = [PlayerHand((place,)) for place in places]
    elif action == HIT and not held(deal.cards_of(PlayerHand(places))).bust:
        played = [PlayerHand(places)]
    else:
        played = [PlayerHand(places, action)]
    return deal._replace(hands=(*deal.hands[:turn], *played, *deal.hands[turn + 1 :]))


def _with_dealer(deal: Deal, random: Random) -> Deal:
    """Plays the dealer's hand, if the player has finished and has a hand left to beat."""
    if not deal.over:
        return deal
    rules = deal.rules
    values = [deal.value_of(deal.cards_of(h)) for h in deal.hands if h.ending != SURRENDER]
    if all(value.bust for value in values):
        return deal
    dealer = (*deal.dealer, draw(random))
    while rules.peeks and held(dealer).natural:  # The peek has ruled this card out.
        dealer = (*deal.dealer, draw(random))
    paid_at_once = rules.peeks and values[0].natural
    while not paid_at_once and dealer_draws(held(dealer), rules.hits_soft_17):
        dealer = (*dealer, draw(random))
    return deal._replace(dealer=dealer)
