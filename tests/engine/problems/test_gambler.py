import numpy as np
import pytest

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
