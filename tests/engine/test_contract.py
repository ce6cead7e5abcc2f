"""What every algorithm in the catalog promises on every built-in problem."""

import json

import numpy as np
import pytest

import engine
from engine import catalog
from engine.runs.result import Result
from tests.engine.running import start


@pytest.mark.parametrize("name", catalog.PROBLEMS)
def test_a_built_in_model_is_well_formed(name):
    problem = engine.load(name)
    model, nonterminal = problem.model, problem.choices.nonterminal()
    assert len(set(problem.state_names)) == model.choices.states == problem.choices.states
    assert model.expectation(np.ones(len(model.reward))) == pytest.approx(1, abs=1e-12)
    assert (model.probability > 0).all()
    assert model.start[nonterminal].sum() == pytest.approx(1)
    assert model.terminated[~nonterminal[model.next_state]].all()
    assert model.choices.action.max() < len(problem.action_names)


@pytest.mark.parametrize("name", catalog.PROBLEMS)
def test_a_problem_has_defaults_only_for_settings_that_exist(name):
    for owner, defaults in engine.load(name).defaults.items():
        users = [a for a in catalog.ALGORITHMS.values() if owner in (a.name, a.family)]
        assert defaults.keys() <= {setting.name for user in users for setting in user.settings}


@pytest.mark.parametrize("algo", catalog.ALGORITHMS)
@pytest.mark.parametrize("name", catalog.PROBLEMS)
def test_an_algorithm_runs_to_a_sound_result(name, algo):
    learns = catalog.ALGORITHMS[algo].family == "learner"
    run = start(name, algo, **({"episodes": 3} if learns else {}))
    before = run.snapshot()
    run.finish()
    result, choices = Result(run), run.problem.choices
    nonterminal = choices.nonterminal()

    assert (before.rounds, before.ticks, before.finished) == (0, 0, False)
    assert not before.estimate.known[nonterminal].any()
    assert np.isfinite(result.values).all()
    assert not result.values[~nonterminal].any()
    assert (
        choices.state_of_pair()[result.estimate.policy[nonterminal]] == np.flatnonzero(nonterminal)
    ).all()
    assert (result.policy[~nonterminal] == -1).all()
    assert result.converged
    if learns:
        summary = json.loads(json.dumps(result.summary, allow_nan=False))
        assert summary["episodes"] == 3
        assert 3 <= summary["steps"] <= 3 * run.problem.horizon
        assert set(map(len, result.curve.values())) == {4}
    else:
        evaluator = run.evaluator
        exact = evaluator.values_of(result.probs, run.gamma).values
        assert result.values == pytest.approx(exact, abs=1e-6)
        if run.probs is None:
            assert result.values == pytest.approx(evaluator.optimum(run.gamma).values, abs=1e-6)
