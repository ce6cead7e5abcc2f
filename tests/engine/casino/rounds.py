"""Rounds written as text, for tests."""

from engine.casino.cards import DECK
from engine.casino.deal import new_deal, replayed
from engine.casino.rules import rules_named
from engine.problems.casino.rules import ACTIONS

LIBERAL = "casino pays=6:5 resplit_aces=true soft17=hit surrender=true"
FOUR_HANDS = ("8 8 8 8 3 K 9 A 4 10", "6 K 2", "split split split double stand stand hit")
"""8 3 K doubled, 8 9, 8 A, and 8 4 10, against 18."""


def round_of(player, dealer, actions="", rules="plain", bet=10):
    """The player's cards are in the order dealt."""
    ours, theirs = ([DECK[face + "s"] for face in cards.split()] for cards in (player, dealer))
    moves = [ACTIONS.index(action) for action in actions.split()]
    return replayed(rules_named(rules), ours, theirs, moves, bet)


def played_out(player, random, bet=1, deal=None):
    deal = deal or new_deal(player.coach.rules, bet, random)
    while not deal.over:
        deal = deal.after(player.choose(deal.state, random), random)
    return deal
