from functools import reduce
from random import Random

import numpy as np
import pytest

from engine.casino.coach import coach_for
from engine.casino.deal import new_deal
from engine.casino.players import named_player, recorded_player
from engine.casino.simulation import simulate
from engine.casino.statistics import HandStats, Parts, Streak
from engine.files import Source
from engine.problems.blackjack import RULES, STICK
from tests.engine.casino.rounds import FOUR_HANDS, LIBERAL, round_of

COACH = coach_for("plain")
STUCK = round_of("K 6", "Q 9", "stand")
BUSTED = round_of("K 6 9", "Q", "hit")


def careless_hand(random, coach=COACH):
    deal = new_deal(coach.rules, random.choice([1, 10, 25]), random)
    while not deal.over:
        best = coach.best[deal.state]
        deal = deal.after(random.choice([best, best, *deal.situation.actions]), random)
    return deal


def stats_of(deals, coach=COACH):
    return reduce(HandStats.plus, deals, HandStats(coach))


def surprises(deal, coach):
    """How far the cards between one decision and the next moved the expected return, summed."""
    values = [coach.q[coach.problem.choices.pairs_of(d.state)].max() for d in deal.decisions]
    awaited = [coach.optimal_return, *(coach.q[coach.pair(d)] for d in deal.decisions)]
    return sum(values) + deal.reward - sum(awaited)


@pytest.mark.parametrize("rules", [*RULES, LIBERAL])
def test_three_parts_add_up_to_the_total_in_bets_and_in_dollars(rules):
    coach, random = coach_for(rules), Random(1)
    deals = [careless_hand(random, coach) for _ in range(300)]
    stats = stats_of(deals, coach)
    by_hand = [(coach.optimal_return, -coach.cost_of(d), surprises(d, coach)) for d in deals]
    bets, rewards = np.array([(deal.bet, deal.reward) for deal in deals]).T
    assert stats.parts == pytest.approx(np.sum(by_hand, axis=0))
    assert stats.dollar_parts == pytest.approx(bets @ by_hand)
    assert sum(stats.parts) == pytest.approx(rewards.sum(), abs=1e-12)
    assert sum(stats.dollar_parts) == pytest.approx(stats.bankroll - 1000) == bets @ rewards


def test_accuracy_and_streaks_count_decisions():
    stats = stats_of([BUSTED, BUSTED, STUCK, BUSTED])
    assert (stats.accuracy, stats.streak) == (0.75, Streak(current=1, longest=2))


def test_a_mistake_in_a_split_hand_is_a_habit_of_its_cell():
    coach = coach_for("casino")
    (habit,) = stats_of([round_of(*FOUR_HANDS, "casino")], coach).habits
    assert coach.problem.state_names[habit.decision.state] == "hard 12 v 6"
    assert habit.dollars == pytest.approx(10 * habit.cost)


def test_rounded_parts_add_up_too():
    assert Parts(-0.334, -0.334, -0.332).rounded(2) == (-0.33, -0.33, -0.34)


@pytest.mark.parametrize("rules", ["plain", LIBERAL])
def test_luck_averages_to_zero_over_many_players(rules):
    coach, random = coach_for(rules), Random(2)
    players = [
        stats_of((careless_hand(random, coach) for _ in range(20)), coach) for _ in range(300)
    ]
    _, mistakes, luck = np.array([player.dollar_parts for player in players]).T
    error = luck.std(ddof=1) / np.sqrt(len(luck))
    assert abs(luck.mean()) < 3 * error
    assert mistakes.mean() < -9 * error


def test_margin_covers_the_expected_return_nineteen_times_in_twenty():
    player = named_player(Source("stick-on-17"), COACH)
    all_stats = [
        HandStats(COACH, each) for each in simulate(player, 50_000).rewards.reshape(-1, 50)
    ]
    covered = [abs(stats.average - player.expected_return) <= stats.margin for stats in all_stats]
    assert np.mean(covered) == pytest.approx(0.95, abs=0.02)


def test_a_few_equal_results_claim_no_certainty():
    assert stats_of([BUSTED] * 4).margin == pytest.approx(0.98)


def test_habits_rank_by_what_they_cost_in_all():
    timid = round_of("5 6", "Q 9", "stand")
    habits = stats_of([STUCK, STUCK, BUSTED, timid]).habits
    names = [COACH.problem.state_names[habit.decision.state] for habit in habits]
    assert names == ["hard 11 v 10", "hard 16 v 10"]
    assert habits[1][1:] == pytest.approx((2, 3, 2 * 0.006475, 20 * 0.006475), rel=2e-4)


def test_player_differs_from_the_best_only_where_they_erred():
    you = recorded_player(stats_of([STUCK, BUSTED]))
    assert [(d.hand, d.action, d.showing) for d in you.deviations] == [("hard 16", STICK, [10])]
    assert COACH.optimal_return - 0.001 < you.expected_return < COACH.optimal_return


@pytest.mark.parametrize("name", ["optimal", "stick-on-20", "random"])
def test_simulated_hands_agree_with_the_expected_return(name):
    player = named_player(Source(name), coach_for("natural"))
    stats = simulate(player)
    assert stats.average == pytest.approx(player.expected_return, abs=0.01)
    assert bool(stats.parts.mistakes) == (name != "optimal")


def test_simulated_hands_count_only_the_moves_that_were_choices():
    coach = coach_for("casino")
    stats = simulate(named_player(Source("optimal"), coach), 2000)
    assert min(len(coach.actions(state)) for state, _ in stats.times) == 2
    assert set(stats.visits) <= set(coach.rules.cells)
