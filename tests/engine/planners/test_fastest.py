"""Each of the fastest solver's methods, held to the Bellman equation."""

import numpy as np
import pytest

import engine
from benchmarks import models
from engine.dp.fast.banded import narrow_band
from engine.dp.reachability import graph_of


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
    assert graph_of(engine.load("cliff").model).topological_order() is None


def test_policy_iteration_on_a_large_grid_is_exact():
    result = engine.solve(engine.load("grid", size=72), "pi")
    assert result.converged
    assert residual(result) < 1e-10
