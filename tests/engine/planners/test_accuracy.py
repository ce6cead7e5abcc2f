"""With no flags a planner is accurate to 1e-6, or says that it did not converge."""

import math

import numpy as np
import pytest
from gymnasium.envs.toy_text.frozen_lake import generate_random_map

import engine
from benchmarks.models import random_problem
from tests.engine.running import OPTIMISERS

EXACT = ["pi", "fastest"]
SWEEPING = [algo for algo in OPTIMISERS if algo not in EXACT]


def walk(length, forwards=0.5):
    """Back or forth at a cost of 1, until it is so far from the wall where it starts."""
    moves = ((-1, 1 - forwards), (1, forwards))
    rows = [(s, "go", max(0, s + move), p, -1) for s in range(length) for move, p in moves]
    return engine.from_outcomes(rows, gamma=1)


@pytest.mark.parametrize("algo", OPTIMISERS)
def test_the_two_state_example_has_its_known_values(algo):
    probs = [[[0.5, 0.5], [0.8, 0.2]], [[0, 1], [0.1, 0.9]]]
    result = engine.solve(engine.from_arrays(probs, [[5, 10], [-1, 2]], gamma=0.99), algo)
    assert result.values == pytest.approx([392.299107, 386.160714], abs=1e-6)


@pytest.mark.parametrize(
    ("algo", "length"), [*((algo, 25) for algo in SWEEPING), *((algo, 2000) for algo in EXACT)]
)
def test_a_slow_random_walk_takes_its_known_number_of_moves(algo, length):
    result = engine.solve(walk(length), algo)
    assert result.converged
    assert result.start_value == pytest.approx(-length * (length + 1), abs=1e-6)


def test_evaluating_a_slow_walk_ends_with_the_linear_system():
    result = engine.solve(walk(500), "policy-evaluation", policy="random")
    assert result.converged
    assert result.start_value == pytest.approx(-500 * 501, abs=1e-6)


@pytest.mark.parametrize("algo", [*OPTIMISERS, "policy-evaluation"])
@pytest.mark.parametrize(("gamma", "leak"), [(1, 1e-9), (1 - 1e-9, 0)])
def test_a_trickle_below_theta_is_not_taken_for_nothing(algo, gamma, leak):
    rows = [("s", "wait", "s", 1 - leak, 1e-13), ("s", "wait", "end", leak, 1e-13)]
    given = {"policy": "random"} if algo == "policy-evaluation" else {}
    result = engine.solve(engine.from_outcomes(rows, gamma=gamma), algo, **given)
    if algo in SWEEPING:
        assert not result.converged
        assert "0.0001 from the answer" in result.estimate.status.stop_reason
    else:
        assert result.converged
        assert result.start_value == pytest.approx(1e-4, rel=1e-6)


@pytest.mark.parametrize("algo", EXACT)
def test_a_near_tie_is_not_given_up_if_its_losses_add_up(algo):
    rows = [
        ("s", "quit", "end", 1, 0),
        ("s", "wait", "s", 1 - 1e-9, 1e-13),
        ("s", "wait", "end", 1e-9, 0),
    ]
    result = engine.solve(engine.from_outcomes(rows, gamma=1), algo)
    assert result.policy_return == pytest.approx(1e-4, rel=1e-6)


@pytest.mark.parametrize("algo", EXACT)
@pytest.mark.parametrize(("gamma", "leak"), [(1, 2**-27), (1 - 2**-27, 0)])
def test_a_gain_in_the_last_digit_of_a_large_value_is_taken(algo, gamma, leak):
    outcomes = (("s", 1 - leak), ("end", leak))
    rows = [("s", pay, *outcome, pay) for pay in (1, 1 + 2**-26) for outcome in outcomes]
    result = engine.solve(engine.from_outcomes(rows, gamma=gamma), algo)
    assert result.converged
    assert result.start_value == pytest.approx(2**27 + 2, abs=1e-6)
    assert result.policy[0] == 1


@pytest.mark.parametrize("algo", EXACT)
def test_episodes_too_long_to_add_up_give_no_number(algo):
    result = engine.solve(walk(80, forwards=0.3), algo)
    assert not result.converged
    assert result.start_value is None


@pytest.mark.parametrize("algo", OPTIMISERS)
def test_a_huge_value_does_not_hide_the_changes_of_a_small_one(algo):
    rows = [("small", "go", "small", 1, 1), ("huge", "go", "end", 1, 1e12)]
    result = engine.solve(engine.from_outcomes(rows, gamma=0.99), algo)
    assert result.converged
    assert result.start_value == pytest.approx(100, abs=1e-6)


@pytest.mark.parametrize("algo", OPTIMISERS)
@pytest.mark.parametrize("length", [1, 2, 7])
def test_a_free_loop_does_not_keep_a_prize_whose_bill_comes_later(algo, length):
    rows = [(s, "wait", (s + 1) % length, 1, 0) for s in range(length)]
    rows += [(0, "grab", "debt", 1, 10), ("debt", "pay", "end", 1, -20)]
    result = engine.solve(engine.from_outcomes(rows, gamma=1), algo)
    assert (result.converged, result.start_value, result.policy_return) == (True, 0, 0)


def test_a_tiny_gain_for_ever_is_seen_beside_a_huge_cost():
    rows = [("s", "go", "t", 1, 2e-6), ("t", "go", "s", 1, -1e-6), ("s", "fall", "t", 1, -1e9)]
    problem = engine.from_outcomes([*rows, ("s", "quit", "end", 1, 0)], gamma=1)
    assert engine.solve(problem).values[0] == math.inf


@pytest.mark.parametrize(("gamma", "slip"), [(0.99, 0.2), (0.9999, 0.2), (1, 0.2), (0.999, 0.55)])
def test_planners_agree_on_a_large_grid(gamma, slip):
    grid = engine.load("grid", size=90, slip=slip)
    fastest, plain = (engine.solve(grid, algo, gamma=gamma) for algo in ("fastest", "vi"))
    for result in (fastest, plain):
        assert result.converged
        assert result.estimate.status.error_bound <= 1e-6
    assert fastest.estimate.status.sweeps == 1
    assert np.abs(fastest.values - plain.values).max() <= 1e-6


@pytest.mark.parametrize("gamma", [0, 0.99, 0.9999, 0.9999999])
def test_the_exact_planners_agree_on_a_large_model_with_no_end(gamma):
    problem = random_problem(states=6000, actions=3, outcomes=4)
    fastest, exact = (engine.solve(problem, algo, gamma=gamma) for algo in ("fastest", "pi"))
    assert fastest.converged
    assert exact.converged
    assert np.abs(fastest.values - exact.values).max() <= 1e-6


@pytest.mark.parametrize("algo", OPTIMISERS)
def test_a_terminal_state_that_nothing_leads_to_stays_at_zero(algo):
    problem = engine.from_outcomes([("s", "go", "s", 1, 1), ("s", "go", "end", 0, 1)], gamma=0.5)
    assert engine.solve(problem, algo).values == pytest.approx([2, 0])


@pytest.mark.parametrize("seed", range(3))
def test_on_a_large_lake_at_gamma_1_each_policy_earns_the_optimum(seed, tmp_path):
    (file := tmp_path / "lake.txt").write_text("\n".join(generate_random_map(20, 0.9, seed)))
    results = [engine.solve(file, algo, gamma=1) for algo in ("pi", "fastest", "vi-in-place")]
    for result in results:
        assert result.converged
        assert result.values == pytest.approx(results[0].values, abs=1e-6)
        assert result.policy_return == pytest.approx(results[0].start_value, abs=1e-6)
