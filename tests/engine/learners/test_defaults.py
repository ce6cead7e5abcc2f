from statistics import median

import pytest

import engine

MAPS = ("grid-easy", "grid-hard", "maze-small", "maze-large", "grid")


def shortfall(problem, algo, seeds):
    results = [engine.train(problem, algo, seed=seed) for seed in range(seeds)]
    return median(result.optimal_return - result.policy_return for result in results)


@pytest.mark.parametrize("algo", ["q-learning", "sarsa"])
@pytest.mark.parametrize("name", MAPS)
def test_main_learners_end_within_five_points_of_the_optimum(name, algo):
    assert shortfall(name, algo, seeds=3) <= 5


@pytest.mark.parametrize("algo", ["expected-sarsa", "double-q", "sarsa-lambda", "dyna-q"])
def test_other_temporal_difference_learners_master_the_hard_grid(algo):
    assert shortfall("grid-hard", algo, seeds=1) <= 5


def test_monte_carlo_masters_the_large_maze():
    assert shortfall("maze-large", "mc-control", seeds=1) <= 5


@pytest.mark.parametrize("algo", ["q-learning", "sarsa"])
@pytest.mark.parametrize("text", ["SFFF\nFHFH\nFFFH\nHFFG", "2 0 0\n1 1 0\n3 0 0"])
def test_defaults_learn_a_users_own_map(tmp_path, text, algo):
    (tmp_path / "mine.txt").write_text(text)
    assert shortfall(tmp_path / "mine.txt", algo, seeds=1) <= 0.05


def test_on_the_cliff_q_learning_finds_the_edge_and_sarsa_earns_more_meanwhile():
    bold, careful = engine.train("cliff", "q-learning"), engine.train("cliff", "sarsa")
    assert bold.policy_return == pytest.approx(-13)
    assert -17.001 <= careful.policy_return <= -14.999
    assert careful.summary["average_return"] > bold.summary["average_return"] + 15
