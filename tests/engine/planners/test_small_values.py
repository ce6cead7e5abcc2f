"""Ties and accuracy follow the problem's own scale, however small its values or far its goal."""

import numpy as np
import pytest

import engine
from engine.compiled.stopwatch import working_time
from engine.planners import value_iteration
from tests.engine.running import OPTIMISERS

EXACT = ["pi", "fastest"]


def best_actions(result, state):
    problem = result.problem
    pairs = problem.choices.pairs_of(list(problem.state_names).index(state))
    return [problem.action_names[problem.choices.action[p]] for p in pairs if result.best[p]]


def corridor(length, step=-1, prize=-1):
    """Going back is the first action, so a careless tie never finishes."""
    rows = [(s, "back", max(0, s - 1), 1, step) for s in range(length)]
    rows += [(s, "on", s + 1, 1, prize if s == length - 1 else step) for s in range(length)]
    return engine.from_outcomes(rows)


@pytest.mark.parametrize("algo", OPTIMISERS)
def test_a_rare_failure_is_told_from_a_rarer_one(algo):
    rows = [
        ("s", action, *outcome)
        for action, p in (("risky", 9e-10), ("safe", 1e-12))
        for outcome in (("fail", p, -1), ("ok", 1 - p, 0))
    ]
    result = engine.solve(engine.from_outcomes(rows), algo, gamma=1)
    assert best_actions(result, "s") == ["safe"]
    assert result.policy_return == pytest.approx(-1e-12, rel=1e-9, abs=0)


@pytest.mark.parametrize("algo", ["vi", "fastest"])
def test_a_hopeless_gambler_does_as_well_as_bold_play(algo):
    problem = engine.load("gambler", p=0.05, goal=1000, start=1)
    result, bold = engine.solve(problem, algo), engine.grade(problem, "bold").policy_value
    assert bold == pytest.approx(9.8e-14, rel=0.01, abs=0)
    for found in (result.start_value, result.policy_return, result.optimal_return):
        assert found == pytest.approx(bold, rel=1e-6, abs=0)


@pytest.mark.parametrize("ties", ["auto", "smallest"])
@pytest.mark.parametrize("algo", OPTIMISERS)
def test_a_goal_that_the_discount_hides_is_still_reached(algo, ties):
    assert engine.solve(corridor(200), algo, gamma=0.5, ties=ties).policy_return == -200


def test_a_long_corridor_is_walked_at_the_usual_gamma():
    assert engine.solve(corridor(2999), gamma=0.99).policy_return == pytest.approx(-2999)


def test_a_sample_maze_is_solved_at_a_low_gamma(samples):
    assert engine.solve(samples / "maze/grid100.txt", gamma=0.5).policy_return == -60


def test_a_prize_whose_value_underflows_is_preferred_to_a_nearer_end():
    rows = [(s, "quit", "end", 1, 0) for s in range(400)]
    rows += [(s, "on", s + 1, 1, float(s == 399)) for s in range(400)]
    assert engine.solve(engine.from_outcomes(rows), gamma=0.1).policy_return == 1


@pytest.mark.parametrize("algo", OPTIMISERS)
def test_a_gamma_that_truly_gives_up_on_the_goal_still_does(algo):
    result = engine.solve(corridor(80, prize=-3), algo, gamma=0.5)
    assert result.converged
    assert result.summary["policy_finishes"] == 0


def test_far_cells_of_a_large_grid_head_for_the_goal():
    result = engine.solve(engine.load("grid", size=150), gamma=0.9, evaluate=True)
    assert result.policy_return == pytest.approx(result.optimal_return, rel=1e-3)


@pytest.mark.parametrize("algo", EXACT)
def test_actions_that_lead_to_values_far_apart_do_not_tie(algo):
    rows = [("s", "worse", "s", 1, 1), ("s", "better", "s", 1, 1.0005)]
    result = engine.solve(engine.from_outcomes(rows), algo, gamma=0.999999)
    assert best_actions(result, "s") == ["better"]


def test_the_tiny_value_of_a_large_lake_has_its_digits():
    lake = engine.load("lake", size=75, map_seed=1)
    results = [engine.solve(lake, algo) for algo in ("fastest", "vi-in-place")]
    exact = engine.solve(lake, "pi", policy=results[0])
    assert exact.start_value < 1e-8
    for result in results:
        assert result.values == pytest.approx(exact.values, rel=1e-6, abs=0)
        assert abs(result.start_value - exact.start_value) <= result.estimate.status.start_error


def test_the_time_of_value_iteration_leaves_out_its_check(monkeypatch):
    solve, readings = value_iteration.solved, []

    def slow_solve(*arguments):
        readings.append(working_time())
        monkeypatch.setattr("engine.compiled.stopwatch.perf_counter", lambda: readings[0] + 1e9)
        return solve(*arguments)

    monkeypatch.setattr(value_iteration, "solved", slow_solve)
    monkeypatch.setattr(
        "engine.compiled.stopwatch._excused", type(engine.compiled.stopwatch._excused)()
    )
    assert engine.solve("blackjack", "vi").seconds < 1e6
    assert readings


def test_changing_a_result_does_not_change_later_grades():
    problem = engine.load("maze-small", slip=0.123)
    result = engine.solve(problem)
    right = result.start_value
    for array in (result.values, result.estimate.q, result.estimate.policy, result.best):
        array[:] = np.zeros(1, array.dtype)
    grade = engine.grade(problem, "optimal")
    assert (grade.optimal_value, grade.losses) == (right, ())
