from collections import Counter
from random import Random

import numpy as np
import pytest

from engine.casino.cards import held
from engine.casino.coach import coach_for
from engine.casino.deal import replayed
from engine.casino.players import named_player
from engine.files import Source
from engine.problems.casino.rules import ACTIONS, STAND
from tests.engine.casino.rounds import FOUR_HANDS, LIBERAL, played_out, round_of


@pytest.mark.parametrize(
    ("player", "dealer", "actions", "rules", "payouts"),
    [
        ("A K", "9 5", "", "casino", [1.5]),
        ("A K", "9 5", "", LIBERAL, [1.2]),
        ("A K", "K A", "", "casino", [0]),
        ("6 5", "A K", "", "casino", [-1]),
        ("6 5 2", "6 K 9", "double", "casino", [2]),
        ("K 6 K", "6", "double", "casino", [-2]),
        ("K 6", "K", "surrender", LIBERAL, [-0.5]),
        ("A A K A", "K K", "split", "casino", [1, -1]),
        ("A A A K 9 5", "K K", "split split", LIBERAL, [1, 0, -1]),
        (*FOUR_HANDS, "casino", [2, -1, 1, -1]),
    ],
)
def test_each_hand_is_paid_by_the_rules(player, dealer, actions, rules, payouts):
    deal = round_of(player, dealer, actions, rules)
    assert deal.over
    assert list(map(deal.payout, deal.hands)) == payouts


@pytest.mark.parametrize(
    ("player", "actions", "rules", "offered"),
    [
        ("K 10", "", "casino", "stand hit double split"),
        ("2 3 4", "hit", LIBERAL, "stand hit"),
        ("8 8 3", "split", LIBERAL, "stand hit double"),
        ("8 8 8", "split", "casino double_after_split=false", "stand hit split"),
        ("8 8 8 8 8", "split split split", "casino", "stand hit double"),
        ("A A A", "split", LIBERAL, "stand split"),
        ("8 8", "", "plain", "stand hit"),
    ],
)
def test_a_hand_offers_what_the_rules_allow(player, actions, rules, offered):
    deal = round_of(player, "6", actions, rules)
    assert [ACTIONS[action] for action in deal.situation.actions] == offered.split()


@pytest.mark.parametrize(
    ("player", "actions"),
    [("8 9 2 3", "split"), ("8 8", "split"), ("8 8 2 3 4 5", "split"), ("K 9", "stand stand")],
)
def test_an_impossible_round_is_refused(player, actions):
    with pytest.raises((ValueError, LookupError)):
        round_of(player, "6", actions, "casino")


@pytest.mark.parametrize(("rules", "hits"), [("casino", False), (LIBERAL, True)])
def test_dealer_who_has_peeked_has_no_blackjack_and_plays_soft_17_by_the_rules(rules, hits):
    random, deal = Random(0), round_of("K 9", "A", rules=rules)
    dealers = [held(deal.after(STAND, random).dealer) for _ in range(300)]
    assert not any(dealer.natural for dealer in dealers)
    assert any(dealer.name == "soft 17" for dealer in dealers) != hits


@pytest.mark.parametrize(("rules", "policy"), [("casino", "optimal"), (LIBERAL, "random")])
def test_dealt_rounds_agree_with_the_model_and_can_be_replayed(rules, policy):
    player, random = named_player(Source(policy), coach_for(rules)), Random(0)
    deals = [played_out(player, random) for _ in range(10_000)]
    rewards = np.array([deal.reward for deal in deals])
    assert abs(rewards.mean() - player.expected_return) < 3 * rewards.std() / 100
    assert Counter(len(deal.hands) for deal in deals)[4] > 0
    for deal in deals[:2000]:
        actions = [action for _, action in deal.decisions]
        assert replayed(deal.rules, deal.cards, deal.dealer, actions, deal.bet) == deal


def test_dealt_splits_are_worth_what_the_model_says():
    coach, random, eights = coach_for("casino"), Random(0), round_of("8 8", "6", rules="casino")
    player = named_player(Source("optimal"), coach)
    rewards = np.array([played_out(player, random, deal=eights).reward for _ in range(4000)])
    value = coach.explain(eights.state).odds[-1].value
    assert abs(rewards.mean() - value) < 3 * rewards.std() / np.sqrt(len(rewards))
