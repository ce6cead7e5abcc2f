import numpy as np
import pytest

import engine
from engine.errors import InputError
from engine.problems.gambler import GAMBLER


def test_stakes_run_from_one_to_what_is_held_or_needed():
    problem = GAMBLER.problem({"goal": "7"})
    choices = problem.choices
    stakes = [
        [problem.action_names[choices.action[k]] for k in choices.pairs_of(s)] for s in range(8)
    ]
    assert list(map("".join, stakes)) == ["", "1", "12", "123", "123", "12", "1", ""]


@pytest.mark.parametrize("p", ["0", "1"])
def test_a_certain_coin_has_one_outcome(p):
    model = GAMBLER.problem({"p": p}).model
    assert np.array_equal(model.probability, np.ones(model.choices.pairs))


def test_a_huge_goal_is_refused():
    with pytest.raises(InputError, match="goal cannot be '1000000000'"):
        GAMBLER.problem({"goal": "1000000000"})


def test_the_start_lies_below_the_goal():
    assert GAMBLER.problem({"start": "25"}).model.start[25] == 1
    with pytest.raises(InputError, match="below the goal of 100"):
        GAMBLER.problem({"start": "100"})


@pytest.mark.parametrize(("name", "stakes"), [("timid", [1] * 6), ("bold", [1, 2, 3, 3, 2, 1])])
def test_timid_stakes_the_least_and_bold_the_most(name, stakes):
    problem = GAMBLER.problem({"goal": "7"})
    taken = problem.choices.action[problem.policies[name]() == 1]
    assert problem.layout.amounts[taken].tolist() == stakes


def best_stakes(result):
    choices = result.problem.choices
    return [
        [int(choices.action[pair]) + 1 for pair in choices.pairs_of(state) if result.best[pair]]
        for state in range(choices.states)
    ]


@pytest.mark.parametrize("algo", [None, "vi", "pi"])
class TestKnownAnswers:
    def test_goal_100_has_the_known_values_and_ties(self, algo):
        result = engine.solve("gambler", algo)
        values = [0.002065625, 0.16, 0.4, 0.64, 0.964332967]
        assert result.values[[1, 25, 50, 75, 99]] == pytest.approx(values, abs=1e-9)
        stakes = best_stakes(result)
        assert (stakes[51], stakes[64]) == ([1, 49], [11, 14, 36])
        assert sum(len(best) > 1 for best in stakes) == 72

    def test_goal_1023_has_only_bold_play(self, algo):
        stakes = best_stakes(engine.solve(engine.load("gambler", goal=1023), algo))
        assert stakes[1:-1] == [[min(s, 1023 - s)] for s in range(1, 1023)]

    def test_goal_1024_stakes_the_largest_power_of_two_in_the_capital(self, algo):
        result = engine.solve(engine.load("gambler", goal=1024), algo)
        assert sum(len(best) > 1 for best in best_stakes(result)) == 1004
        assert (result.policy[1:-1] + 1).tolist() == [s & -s for s in range(1, 1024)]

    def test_a_favourable_coin_has_only_timid_play(self, algo):
        assert best_stakes(engine.solve(engine.load("gambler", p=0.55), algo))[1:-1] == [[1]] * 99


@pytest.mark.parametrize("algo", ["q-learning", "sarsa", "dyna-q"])
def test_learners_come_within_five_percent_by_default(algo):
    result = engine.train("gambler", algo)
    assert result.policy_return >= 0.95 * result.optimal_return
