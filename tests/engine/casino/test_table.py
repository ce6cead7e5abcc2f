from collections import Counter, deque
from random import Random

import numpy as np
import pytest

from engine.casino.cards import held
from engine.casino.coach import coach_for
from engine.casino.deal import Decision
from engine.casino.drill import Drill
from engine.casino.players import named_player
from engine.casino.statistics import HandStats
from engine.casino.table import HANDS_BEFORE_RETURN, Table
from engine.files import Source
from engine.problems.blackjack import HIT, STICK
from engine.problems.casino.rules import DOUBLE, SPLIT, SURRENDER
from tests.engine.casino.rounds import LIBERAL, round_of

COACH = coach_for("plain")


class Notebook:
    def __init__(self, coach=COACH):
        self.stats, self.kinds, self.unfinished, self.counted = HandStats(coach), [], {}, []
        self.latest = deque()

    def claim(self):
        return dict(self.unfinished)

    def hold(self, ticket, deal):
        self.unfinished[ticket] = deal

    def add(self, deal, kind, ticket):
        self.kinds.append(kind)
        if kind == "plain":
            self.unfinished.pop(ticket, None)
            self.counted.append(deal)
            self.stats = self.stats.plus(deal)


@pytest.fixture
def table():
    table = Table(Notebook(), seed=0)
    table.deal_next()
    return table


def erring_in(states, coach=COACH):
    times = Counter(map(coach.runner_up, states))
    return HandStats(coach, times=times, staked=times)


def test_same_seed_deals_the_same_cards(table):
    twin, other = Table(Notebook(), seed=0), Table(Notebook(), seed=1)
    twin.deal_next()
    other.deal_next()
    assert twin.deal == table.deal != other.deal


def test_dealer_stops_at_the_first_17(table):
    for _ in range(200):
        table.act(STICK)
        assert held(table.deal.dealer[:-1]).total < 17 <= held(table.deal.dealer).total
        table.deal_next()


def test_helped_hand_is_practice_and_comes_back_to_count(table):
    asked = table.deal
    table.take_help()
    for _ in range(1 + HANDS_BEFORE_RETURN):
        table.act(STICK)
        table.deal_next()
    assert table.ledger.kinds == ["hinted", *["plain"] * HANDS_BEFORE_RETURN]
    assert (table.deal, table.kind, table.returned) == (asked, "plain", True)


def test_asking_for_help_on_every_bad_hand_dodges_none(table):
    dealt = Counter()
    for _ in range(500):
        if not table.returned:
            dealt[table.deal.state] += 1
            if COACH.q[2 * table.deal.state] < 0:
                table.take_help()
        table.act(STICK)
        table.deal_next()
    ledger = table.ledger
    kept = [d.decisions[0].state for d in ledger.counted]
    kept += [deal.state for deal in ledger.unfinished.values()]
    dealt[table.deal.state] += not table.returned
    assert Counter(kept) == dealt
    assert len(ledger.unfinished) <= 1 + HANDS_BEFORE_RETURN


def test_hand_that_was_left_is_on_the_table_at_the_next_visit(table):
    while held(table.deal.cards).total > 11:
        table.act(STICK)
        table.deal_next()
    table.act(HIT)
    assert Table(table.ledger, seed=5).in_play == table.deal


@pytest.mark.parametrize("policy", [None, "random"])
def test_drill_or_policy_leaves_the_record_and_the_hand_as_they_were(table, policy):
    interrupted = table.deal
    table.seat(policy and named_player(Source(policy), COACH), drill=not policy)
    for _ in range(10):
        table.deal_next()
        table.act(STICK)
    assert table.ledger.stats.hands == 0
    assert table.stats.hands == (10 if policy else 0)
    table.seat(None)
    table.deal_next()
    assert table.deal == interrupted


def test_policy_in_the_seat_plays_by_its_rule(table):
    player = named_player(Source("stick-on-20"), COACH)
    table.seat(player)
    for _ in range(300):
        table.let_policy_move()
    assert table.stats.hands > 50
    assert all(player.policy[COACH.pair(decision)] for decision in table.stats.times)


def test_a_move_that_is_not_on_offer_changes_nothing():
    ledger = Notebook(coach_for("casino"))
    ledger.unfinished["ticket"] = deal = round_of("2 3 4", "6", "hit", "casino")
    table = Table(ledger)
    for action in (DOUBLE, SPLIT, SURRENDER):
        table.act(action)
    assert table.deal == ledger.unfinished["ticket"] == deal


def test_a_blackjack_that_ends_the_round_on_the_deal_counts():
    table = Table(Notebook(coach_for("casino")), seed=0)
    for _ in range(100):
        table.deal_next()
        while table.in_play:
            table.act(STICK)
    assert (table.stats.hands, table.sitting.hands, table.ledger.unfinished) == (100, 100, {})
    assert any(not deal.decisions for deal in table.ledger.counted)


def test_a_hand_keeps_the_bet_with_which_it_was_dealt(table):
    for _ in range(9):
        table.shift_bet(1)
    table.take_help()
    bets = []
    for _ in range(1 + HANDS_BEFORE_RETURN):
        table.act(STICK)
        table.deal_next()
        bets.append(table.deal.bet)
    assert bets == [500, 500, 10]
    assert table.stats.bets.tolist() == [500, 500]


@pytest.mark.parametrize("rules", ["plain", LIBERAL, "casino double_after_split=false"])
def test_drill_can_deal_the_hand_of_any_mistake(rules):
    coach = coach_for(rules)
    states = range(0, coach.problem.choices.states, 1 if rules == "plain" else 31)
    drill = Drill(HandStats(coach))
    for state in (state for state in states if len(coach.actions(state)) > 1):
        drill._weights.clear()
        drill.mark(coach.runner_up(state))
        deal = drill.deal(1, Random(state))
        situation, showing = coach.rules.parts_of(state)
        assert (deal.situation.hand, deal.dealer[0].rank) == (situation.hand, showing)
        assert rules != "plain" or deal.state == state


def test_drill_turns_to_what_still_goes_wrong():
    drill, random = Drill(erring_in([10, 120])), Random(0)
    for _ in range(3):
        drill.mark(Decision(10, COACH.best[10]))
    dealt = Counter(drill.deal(1, random).state for _ in range(200))
    assert set(dealt) == {10, 120}
    assert dealt[120] > 4 * dealt[10]


def test_drill_without_mistakes_deals_close_calls():
    drill, random = Drill(HandStats(COACH)), Random(0)
    gaps = COACH.costs.reshape(-1, 2).max(axis=1)
    assert max(gaps[drill.deal(1, random).state] for _ in range(50)) < np.quantile(gaps, 0.1)
