from functools import reduce
from random import Random

import numpy as np
import pytest

from engine.casino.coach import coach_for
from engine.casino.deal import DECK, Deal, held, new_deal
from engine.casino.players import named_player, recorded_player
from engine.casino.simulation import simulate
from engine.casino.statistics import HandStats, Parts
from engine.files import Source
from engine.problems.blackjack import HIT, RULES, STICK

COACH = coach_for("plain")
SIXTEEN = (DECK["Ks"], DECK["6h"])
STUCK = Deal(SIXTEEN, (DECK["Qd"], DECK["9c"]), (STICK,))
BUSTED = Deal((*SIXTEEN, DECK["9d"]), (DECK["Qd"],), (HIT,))


def careless_hand(random):
    deal = new_deal(random)
    while not deal.over:
        deal = deal.after(
            HIT if held(deal.player).total < random.randint(11, 21) else STICK, random
        )
    return deal


def stats_of(deals, coach=COACH):
    return reduce(HandStats.plus, deals, HandStats(coach))


def surprises(deal, coach):
    """How far each card moved the player's expected return, summed."""
    arrived = [*(coach.q[d.state].max() for d in deal.decisions), deal.reward(coach.rules)]
    awaited = [coach.optimal_return, *(coach.q[d] for d in deal.decisions)]
    return sum(arrived) - sum(awaited)


@pytest.mark.parametrize("rules", RULES)
def test_three_parts_add_up_to_the_total(rules):
    coach, random = coach_for(rules), Random(1)
    deals = [careless_hand(random) for _ in range(300)]
    parts = stats_of(deals, coach).parts
    assert parts.expected == pytest.approx(300 * coach.optimal_return)
    assert parts.mistakes == pytest.approx(-sum(map(coach.cost_of, deals)))
    assert parts.luck == pytest.approx(sum(surprises(deal, coach) for deal in deals))
    assert sum(parts) == pytest.approx(sum(deal.reward(rules) for deal in deals), abs=1e-12)


def test_rounded_parts_add_up_too():
    assert Parts(-0.334, -0.334, -0.332).rounded(2) == (-0.33, -0.33, -0.34)


def test_luck_averages_to_zero_over_many_players():
    random = Random(2)
    players = [stats_of(careless_hand(random) for _ in range(20)) for _ in range(600)]
    _, mistakes, luck = np.array([player.parts for player in players]).T
    error = luck.std(ddof=1) / np.sqrt(len(luck))
    assert abs(luck.mean()) < 3 * error
    assert mistakes.mean() < -9 * error


def test_margin_covers_the_expected_return_nineteen_times_in_twenty():
    player = named_player(Source("stick-on-17"), COACH)
    all_stats = [
        HandStats(COACH, hands) for hands in simulate(player, 50_000).rewards.reshape(-1, 50)
    ]
    covered = [abs(stats.average - player.expected_return) <= stats.margin for stats in all_stats]
    assert np.mean(covered) == pytest.approx(0.95, abs=0.02)


def test_a_few_equal_results_claim_no_certainty():
    assert stats_of([BUSTED] * 4).margin == pytest.approx(0.98)


def test_habits_rank_by_what_they_cost_in_all():
    timid = Deal((DECK["5s"], DECK["6h"]), STUCK.dealer, (STICK,))
    habits = stats_of([STUCK, STUCK, BUSTED, timid]).habits
    names = [COACH.problem.state_names[habit.decision.state] for habit in habits]
    assert names == ["hard 11 v 10", "hard 16 v 10"]
    assert habits[1][1:] == pytest.approx((2, 3, 2 * 0.006475), abs=2e-6)


def test_player_differs_from_the_best_only_where_they_erred():
    you = recorded_player(stats_of([STUCK, BUSTED]))
    assert [(d.hand.name, d.action, d.showing) for d in you.deviations] == [
        ("hard 16", STICK, [10])
    ]
    assert COACH.optimal_return - 0.001 < you.expected_return < COACH.optimal_return


@pytest.mark.parametrize("name", ["optimal", "stick-on-20", "random"])
def test_simulated_hands_agree_with_the_expected_return(name):
    player = named_player(Source(name), coach_for("natural"))
    stats = simulate(player)
    assert stats.average == pytest.approx(player.expected_return, abs=0.01)
    assert bool(stats.parts.mistakes) == (name != "optimal")
