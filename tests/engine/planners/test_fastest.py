"""Each of the fastest solver's methods, held to the Bellman equation."""

import numpy as np
import pytest

import engine
from benchmarks import models
from engine.algorithm import UNLIMITED
from engine.dp.fast.banded import narrow_band
from engine.dp.reachability import topological_order
from engine.planners.safeguards.episode_bound import errors_until_end
from engine.planners.sweep import errors_after_sweep
from tests.engine.running import start


def residual(result):
    model, gamma = result.problem.model, result.run.gamma
    q = model.expectation(
        model.reward + gamma * result.values[model.next_state] * ~model.terminated
    )
    nonterminal = model.choices.nonterminal()
    best = np.maximum.reduceat(q, model.choices.first_pair[:-1][nonterminal])
    return np.abs(best - result.values[nonterminal]).max()


@pytest.mark.parametrize("problem", [models.queue(600), models.inventory(320)])
def test_a_narrow_band_is_solved_in_a_few_iterations(problem):
    result = engine.solve(problem, gamma=0.9999)
    assert narrow_band(problem.model)
    assert result.converged
    assert result.estimate.iterations < 30  # Sweeps would use up all their 150.
    assert residual(result) < 1e-9


def test_a_model_that_mixes_well_has_no_narrow_band():
    assert narrow_band(models.random_problem(400, 2, 2).model) is None


def test_a_model_without_cycles_is_solved_in_one_pass():
    """Every state may also quit, so the distance from the end gives no useful order."""
    order = np.random.default_rng(0).permutation(400).tolist()
    rows = [(s, "quit", "end", 1, 0) for s in range(400)]
    rows += [(s, "on", t, 1, 1) for s, t in zip(order, [*order[1:], "end"], strict=True)]
    result = engine.solve(engine.from_outcomes(rows), gamma=0.999)
    assert result.values.max() == pytest.approx((1 - 0.999**400) / 0.001)
    assert result.estimate.iterations <= 4
    assert topological_order(engine.load("cliff").model) is None


def test_policy_iteration_on_a_large_grid_is_exact():
    result = engine.solve(engine.load("grid", size=72), "pi")
    assert result.converged
    assert residual(result) < 1e-10


@pytest.mark.parametrize("gamma", [0.95, 1 - 1e-9])
def test_a_longer_river_takes_no_more_iterations(gamma):
    for states in (400, 4000):
        result = engine.solve(engine.load("river-swim", states=states), gamma=gamma)
        assert result.converged
        assert result.estimate.iterations < 20


def test_the_middle_of_a_river_has_all_the_digits_of_its_tiny_values():
    river = engine.load("river-swim", states=300)
    fastest, exact = engine.solve(river, gamma=0.6), engine.solve(river, "pi", gamma=0.6)
    assert fastest.values.min() < 1e-40
    assert fastest.values == pytest.approx(exact.values, rel=1e-12, abs=0)
    assert fastest.estimate.status.sweeps == 1


def test_a_band_may_have_terminal_states_and_outcomes_that_end():
    rows = [(s, "on", s + step, 0.5, -1) for s in range(1, 400) for step in (1, 0)]
    rows += [(s, "back", s - 1, 0.9, 0.5) for s in range(1, 400)]
    rows += [(s, "back", 200, 0.1, -s, True) for s in range(1, 400)]
    result = engine.solve(engine.from_outcomes(rows), gamma=0.99)
    assert narrow_band(result.problem.model)
    assert result.estimate.status.sweeps == 1
    assert residual(result) < 1e-10


def test_where_every_policy_ends_an_undiscounted_answer_has_an_error_bound():
    gambler = engine.load("gambler", goal=320)
    fastest, exact = engine.solve(gambler), engine.solve(gambler, "pi")
    assert fastest.estimate.status.sweeps == 1
    assert (
        np.abs(fastest.values - exact.values).max() <= fastest.estimate.status.error_bound < 1e-13
    )
    assert np.array_equal(fastest.best, exact.best)


def test_values_that_are_off_get_no_smaller_bound_than_their_error():
    walk = [(s, "go", s + step, 0.5, 1) for s in range(1, 8) for step in (-1, 1)]
    solver = start(engine.from_outcomes(walk, gamma=1), "vi").process
    solver.advance(UNLIMITED, 330)
    known = errors_after_sweep(solver.bound, solver.tables)
    errors = errors_until_end(solver.structure, solver.tables, known)
    off = np.abs(solver.tables.values - engine.solve(solver.problem).values)
    assert 1e-11 < off.max() < errors.absolute < 10 * off.max()
    assert (off <= errors.by_state()).all()
