from random import Random

import numpy as np
import pytest

from engine.casino.coach import coach_for
from engine.casino.deal import Decision
from engine.casino.players import named_player
from engine.evaluation.evaluator import evaluator_for
from engine.files import Source
from engine.problems.blackjack import HIT, STICK
from engine.problems.casino.rules import DOUBLE, SPLIT, SURRENDER
from tests.engine.casino.rounds import LIBERAL, played_out, round_of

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


@pytest.mark.parametrize("rules", ["plain", "casino"])
def test_coach_agrees_with_the_planners_in_every_state(rules):
    coach = coach_for(rules)
    assert np.abs(coach.q - evaluator_for(coach.problem).optimum(1.0).q).max() < 1e-10


@pytest.mark.parametrize("rules", ["plain", LIBERAL])
def test_odds_are_whole_and_account_for_the_value(rules):
    coach = coach_for(rules)
    states = [s for s in range(0, coach.problem.choices.states, 23) if len(coach.actions(s)) > 1]
    for number in [*coach.rules.cells, *states]:
        explanation = coach.explain(number)
        assert list(explanation.dealer) == ["17", "18", "19", "20", "21", "bust"]
        assert sum(explanation.dealer.values()) == pytest.approx(1)
        for action, win, push, loss, value in explanation.odds:
            stake = {DOUBLE: 2, SURRENDER: 0.5}.get(action, 1)
            assert abs(win + push + loss - 1) < 1e-9
            assert action == SPLIT or abs(stake * (win - loss) - value) < 1e-9


def test_a_split_hand_is_explained_as_that_hand_alone():
    first, alone = (
        round_of(*cards, "casino") for cards in (("8 8 3", "6", "split"), ("8 3", "6", ""))
    )
    explained = [np.array(coach_for("casino").explain(deal.state).odds) for deal in (first, alone)]
    assert first.state != alone.state
    assert explained[0] == pytest.approx(explained[1])
    assert explained[0][DOUBLE, -1] == pytest.approx(0.667380, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "bust"),
    [("hard 11 v 5", 0), ("soft 20 v 5", 0), ("hard 16 v 10", 8 / 13), ("hard 21 v A", 1)],
)
def test_probability_of_busting_counts_the_cards_that_do(name, bust):
    assert COACH.explain(state(name)).bust == pytest.approx(bust)


@pytest.mark.parametrize(("cards", "rules"), [("K 8", "plain"), ("8 8", "casino")])
def test_dealt_cards_bear_out_the_odds_of_the_best_move(cards, rules):
    coach, random, first = coach_for(rules), Random(0), round_of(cards, "9", rules=rules)
    player = named_player(Source("optimal"), coach)
    deals = [played_out(player, random, deal=first) for _ in range(2500)]
    results = np.sign([deal.payout(hand) for deal in deals for hand in deal.hands])
    _, *shares, _ = coach.explain(first.state).odds[coach.best[first.state]]
    assert [(results == sign).mean() for sign in (1, 0, -1)] == pytest.approx(shares, abs=0.025)


def test_review_begins_with_the_costliest_decision():
    deal = round_of("A 8 A 2", "6 K 5", "hit hit stand")
    names = [COACH.problem.state_names[decision.state] for decision in COACH.review(deal)]
    assert names == ["soft 20 v 6", "soft 19 v 6", "hard 12 v 6"]
