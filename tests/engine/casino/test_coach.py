from random import Random

import numpy as np
import pytest

from engine.casino.coach import coach_for
from engine.casino.deal import DECK, Deal, Decision
from engine.casino.players import named_player
from engine.evaluation.evaluator import evaluator_for
from engine.files import Source
from engine.problems.blackjack import HIT, STICK

COACH = coach_for("plain")
state = COACH.problem.state_names.index


@pytest.mark.parametrize(
    ("name", "stick", "hit"),
    [
        ("hard 16 v 10", -0.575782, -0.569307),
        ("hard 12 v 4", -0.211063, -0.213537),
        ("soft 18 v A", -0.377061, -0.337748),
    ],
)
def test_action_values_and_costs_are_the_reference_ones(name, stick, hit):
    odds = COACH.explain(state(name)).odds
    assert [each.value for each in odds] == pytest.approx([stick, hit], abs=1e-6)
    costs = [COACH.cost(Decision(state(name), action)) for action in (STICK, HIT)]
    assert costs == pytest.approx([max(0, hit - stick), max(0, stick - hit)], abs=1e-6)


@pytest.mark.parametrize(
    ("rules", "returns"),
    [
        ("plain", (-0.046556, -0.353554, -0.079295)),
        ("sab", (-0.043113, -0.350111, -0.075852)),
        ("natural", (-0.025729, -0.332727, -0.058468)),
    ],
)
def test_policies_have_the_reference_returns(rules, returns):
    coach, names = coach_for(rules), ("optimal", "stick-on-20", "stick-on-17")
    found = [named_player(Source(name), coach).expected_return for name in names]
    assert found == pytest.approx(returns, abs=1e-6)
    assert coach.optimal_return == pytest.approx(returns[0], abs=1e-6)


def test_coach_agrees_with_the_planners_in_every_state():
    assert COACH.q.ravel() == pytest.approx(evaluator_for(COACH.problem).optimum(1.0).q, abs=1e-12)


def test_odds_are_whole_and_account_for_the_value():
    for number in range(len(COACH.q)):
        explanation = COACH.explain(number)
        assert list(explanation.dealer) == ["17", "18", "19", "20", "21", "bust"]
        assert sum(explanation.dealer.values()) == pytest.approx(1)
        for win, draw, loss, value in explanation.odds:
            assert (win + draw + loss, win - loss) == pytest.approx((1, value))


@pytest.mark.parametrize(
    ("name", "bust"),
    [("hard 11 v 5", 0), ("soft 20 v 5", 0), ("hard 16 v 10", 8 / 13), ("hard 21 v A", 1)],
)
def test_probability_of_busting_counts_the_cards_that_do(name, bust):
    assert COACH.explain(state(name)).bust == pytest.approx(bust)


def test_dealt_cards_bear_out_the_odds():
    random, deal = Random(0), Deal((DECK["Ks"], DECK["8h"]), (DECK["9d"],))
    rewards = np.array([deal.after(STICK, random).reward("plain") for _ in range(5000)])
    seen = [(rewards == reward).mean() for reward in (1, 0, -1)]
    assert seen == pytest.approx(COACH.explain(deal.state).odds[STICK][:3], abs=0.025)


def test_review_begins_with_the_costliest_decision():
    cards = tuple(DECK[name] for name in ("As", "8h", "Ad", "2c"))
    deal = Deal(cards, (DECK["6s"], DECK["Ks"], DECK["5s"]), (HIT, HIT, STICK))
    names = [COACH.problem.state_names[decision.state] for decision in COACH.review(deal)]
    assert names == ["soft 20 v 6", "soft 19 v 6", "hard 12 v 6"]
