"""Baird's counterexample, the two rules that are tried on it, and runs that diverge."""

import json
from dataclasses import replace

import numpy as np
import pytest

import engine
from engine.compiled import never_compiling
from engine.learners.agent import Move
from engine.learners.loop import learn_from
from engine.problem import FeatureMatrix
from engine.runs.result import Result
from tests.engine.running import start

SOLID_MOVES = [Move(state, 2 * state + 1, 0.0, 6, False, False) for state in range(7)]


def finished(problem, algo, **settings):
    with never_compiling():
        run = start(problem, algo, **settings)
        run.advance()
        return Result(run)


def with_features(rows, x, weights=None, **details):
    matrix = FeatureMatrix(np.array(x, float), weights=weights)
    return replace(engine.from_outcomes(rows, **details), features={"own": lambda: matrix})


def expected_sweeps(algo, sweeps):
    """Returns the weights after so many mean updates. A solid move from a state has p = 1/49."""
    learner = start("baird", algo, policy="solid").learner
    tables = [learner.agent.table, *([learner.rule.errors] if algo == "tdc" else [])]
    weights = np.array([table.weights for table in tables])
    for _ in range(sweeps):
        before = weights.copy()
        for move in SOLID_MOVES:
            for table, kept in zip(tables, before, strict=True):
                table.weights[:] = kept
            learn_from(learner.agent, learner.rule, move)
            weights += (np.array([table.weights for table in tables]) - before) / 49
    return weights[0]


@pytest.mark.parametrize(
    ("algo", "upper", "lower", "shared"),
    [("off-policy-td", 1.256735, 9.998188, 1.766580), ("tdc", 1.126213, 9.884677, 1.147992)],
)
def test_the_mean_updates_on_bairds_counterexample_are_the_books(algo, upper, lower, shared):
    with never_compiling():
        assert expected_sweeps(algo, 10) == pytest.approx([upper] * 6 + [lower, shared], abs=1e-6)


def test_the_mean_weights_of_off_policy_td_differ_from_dps_since_moves_are_linked():
    """A move is a linear map of the weights, so their mean in each state can be carried forward."""
    learner = start("baird", "off-policy-td", policy="solid").learner
    weights = learner.agent.table.weights
    by_state, solid = np.tile(weights / 7, (7, 1)), np.zeros((7, 8, 8))
    for move in SOLID_MOVES:
        for column, unit in enumerate(np.eye(8)):
            weights[:] = unit
            learn_from(learner.agent, learner.rule, move)
            solid[move.state, :, column] = weights
    for _ in range(1000):
        lower = np.einsum("sij,sj->i", solid, by_state) / 7
        by_state = np.array([*[by_state.sum(axis=0) / 7] * 6, lower])
    assert by_state[:, 7].sum() == pytest.approx(331.602364, abs=1e-6)


def test_w_to_2w_multiplies_the_weight_at_each_update():
    rows = [("w", "go", "2w", 1, 0), ("2w", "go", "2w", 1, 0)]
    problem = with_features(rows, [[1], [2]], np.array([10.0]), gamma=0.99, time_limit=1)
    result = finished(problem, "td-evaluation", features="own", alpha=0.1, episodes=10)
    assert result.estimate.weights == pytest.approx([25.469675], abs=1e-6)


def test_bairds_counterexample_stops_cleanly_and_blames_the_features():
    with never_compiling():
        result = engine.train("baird")
    assert result.summary["diverged"]
    assert not result.converged
    assert 1e6 < np.abs(result.values).max() < 1e9
    assert "off-policy updates: no step size is small enough" in result.advice[0]
    assert np.isfinite(result.curve["error"]).all()
    json.dumps(result.summary, allow_nan=False)


def test_where_the_expected_update_is_stable_the_step_size_is_blamed():
    result = finished("baird", "off-policy-td", policy="solid", gamma=0.5, alpha=1)
    assert "The step size is too large" in result.advice[0]


@pytest.mark.parametrize(
    ("algo", "settings"),
    [
        ("off-policy-td", {"features": "table", "initial_q": 10}),
        ("off-policy-td", {"behaviour_epsilon": 0}),
        ("off-policy-mc-evaluation", {}),
        ("tdc", {}),
    ],
)
def test_the_lower_states_value_falls_without_any_one_of_the_deadly_triad(algo, settings):
    result = finished("baird", algo, policy="solid", episodes=20, **settings)
    assert result.values[6] < 10


@pytest.mark.parametrize("algo", ["mc-evaluation", "td-lambda", "q-learning", "reinforce"])
def test_a_step_size_that_is_too_large_is_blamed_before_anything_overflows(algo):
    problem = with_features([("s", "go", "s", 1, 1)], [[30]], gamma=0.5)
    settings = {"mc-evaluation": {"visits": "every"}, "reinforce": {"baseline_alpha": 0.5}}
    result = finished(problem, algo, features="own", alpha=0.5, **settings.get(algo, {}))
    assert (result.summary["episodes"], result.summary["diverged"]) == (1, True)
    assert np.abs(result.values).max() < 1e15
    assert "step size is too large" in result.advice[0]
