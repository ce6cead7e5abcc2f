import numpy as np
import pytest

import engine


def test_costs_add_up_to_the_distance_from_the_optimum():
    grade = engine.grade("blackjack", "stick-on-17")
    assert grade.policy_return == pytest.approx(-0.079295, abs=1e-6)
    assert grade.optimal_return == pytest.approx(-0.046556, abs=1e-6)
    costs = [loss.cost for loss in grade.losses]
    assert costs == sorted(costs, reverse=True)
    assert sum(costs) == pytest.approx(grade.optimal_value - grade.policy_value)


def test_costs_add_up_under_a_discount_too():
    actions = engine.solve("grid-easy", gamma=0.5).policy
    grade = engine.grade("grid-easy", actions, gamma=0.9)
    gap = grade.optimal_value - grade.policy_value
    assert gap > 0
    assert sum(loss.cost for loss in grade.losses) == pytest.approx(gap)


def test_one_wrong_choice_is_priced_by_its_action_values():
    problem = engine.load("blackjack")
    actions = engine.solve(problem).policy.copy()
    actions[list(problem.state_names).index("hard 16 v 10")] = 0
    (loss,) = engine.grade(problem, actions).losses
    assert loss[:3] == ("hard 16 v 10", "stick", ("hit",))
    assert loss.cost_per_visit == pytest.approx(0.575782 - 0.569307, abs=1e-6)


@pytest.mark.parametrize("ties", ["smallest", "largest"])
def test_tied_actions_count_as_right(ties):
    assert engine.grade("gambler", engine.solve("gambler", ties=ties).policy).losses == ()


def test_policy_that_never_finishes_is_called_that():
    problem = engine.load("cliff")
    grade = engine.grade(problem, np.zeros(problem.choices.states, int))
    assert (grade.policy_return, grade.policy_value, grade.finishes) == (None, None, 0)
    assert grade.ending == "This policy never finishes."


def test_time_limit_does_not_hide_that_a_policy_never_finishes():
    grade = engine.grade("gym:Taxi-v4", np.zeros(500, int))
    assert grade.policy_return == pytest.approx(-200)
    assert grade.ending == "This policy never finishes."


def test_policy_that_is_only_slow_is_not_called_endless():
    assert engine.grade("gym:FrozenLake-v1", "optimal").ending == ""


def test_without_an_exact_model_the_return_is_measured_and_nothing_is_called_wrong():
    grade = engine.grade("cartpole", "random")
    assert 15 < grade.policy_return < 30
    assert grade.policy_return_error > 0
    assert (grade.optimal_return, grade.losses) == (None, ())


@pytest.mark.parametrize(
    ("actions", "message"),
    [([0, 1], "each of 290 states"), ([2] * 290, "does not offer the action 2")],
)
def test_actions_that_do_not_fit_are_refused(actions, message):
    with pytest.raises(engine.InputError, match=message):
        engine.grade("blackjack", actions)
