"""Backward induction, relative value iteration, a first policy, and a fixed number of sweeps."""

import numpy as np
import pytest

import engine
from engine.files import Source
from engine.reports.export import write_results
from engine.runs.result import Result
from engine.runs.run import Run
from engine.runs.spec import RunSpec
from engine.studies import read_study


def river(**settings):
    """Osband's RiverSwim."""
    rows = [(s, "left", max(0, s - 1), 1, 0.005 * (s == 0)) for s in range(6)]
    rows += [(0, "right", 0, 0.4, 0), (0, "right", 1, 0.6, 0)]
    rows += [(5, "right", 4, 0.4, 1), (5, "right", 5, 0.6, 1)]
    steps = ((-1, 0.05), (0, 0.6), (1, 0.35))
    rows += [(s, "right", s + step, p, 0) for s in range(1, 5) for step, p in steps]
    return engine.from_outcomes(rows, **settings)


def test_the_policy_that_watches_the_clock_earns_the_best_total():
    result = engine.solve(river(time_limit=20), "finite-horizon")
    for found in (result.start_value, result.policy_return, result.optimal_return):
        assert found == pytest.approx(3.397264, abs=1e-6)
    first, *_, last = result.estimate.stages
    assert result.problem.choices.actions_of(first.policy)[0] == 1
    assert result.problem.choices.actions_of(last.policy)[0] == 0


def test_a_discounted_finite_horizon_policy_is_graded_by_what_it_earns():
    rows = [("s", "now", "end", 1, 1), ("s", "wait", "t", 1, 0), ("t", "go", "end", 1, 3)]
    result = engine.solve(engine.from_outcomes(rows, time_limit=2), "finite-horizon", gamma=0.5)
    assert (result.start_value, result.policy_return) == (1.5, 3)


def test_the_policy_by_moves_left_is_exported(tmp_path):
    (file := tmp_path / "p.csv").write_text(
        "state,action,next_state,probability,reward\ns,now,end,1,1\ns,wait,t,1,0\nt,go,end,1,3"
    )
    run = Run(RunSpec(Source.read(file), "finite-horizon", {"time_limit": "2"}))
    run.finish()
    write_results(tmp_path / "out", [Result(run)])
    rows = (tmp_path / "out/moves-left.csv").read_text("utf-8-sig").split()
    assert rows == ["moves_left,state,action", "2,s,wait", "2,t,go", "1,s,now"]


def test_backward_induction_asks_for_a_time_limit():
    with pytest.raises(engine.InputError, match="--set time_limit"):
        engine.solve(river(), "finite-horizon")


@pytest.mark.parametrize("algo", ["relative-vi", "fastest"])
def test_a_problem_that_never_ends_has_an_average_reward(algo):
    summary = engine.solve(river(), algo).summary
    assert summary["average_reward"] == pytest.approx(7203 / 16805, abs=1e-9)
    assert summary["optimal_average_reward"] == pytest.approx(7203 / 16805, abs=1e-9)


def test_a_myopic_policy_is_compared_by_average_reward_and_value():
    summary = engine.solve(river(), gamma=0.1).summary
    assert summary["average_reward"] == pytest.approx(0.005)
    assert summary["policy_value"] == pytest.approx(0.005 / 0.9)


def test_relative_value_iteration_converges_on_a_periodic_chain():
    problem = engine.from_outcomes([("a", "go", "b", 1, 1), ("b", "go", "a", 1, 0)])
    result = engine.solve(problem, "relative-vi")
    assert (result.converged, result.start_value) == (True, pytest.approx(0.5))


def test_the_average_reward_of_several_recurrent_classes_is_their_mean():
    rows = [("s", "go", "a", 0.25, 9), ("s", "go", "b", 0.75, 9)]
    rows += [("a", "go", "a", 1, 4), ("b", "go", "c", 1, 2), ("c", "go", "b", 1, 0)]
    summary = engine.solve(engine.from_outcomes(rows)).summary
    assert summary["average_reward"] == pytest.approx(0.25 * 4 + 0.75 * 1)


def test_policy_iteration_starts_from_a_given_policy():
    assert engine.solve("grid-easy", "pi", policy="optimal").estimate.iterations == 1
    first = next(engine.snapshots("grid-easy", "pi", policy="random")).estimate.values
    evaluated = engine.solve("grid-easy", "policy-evaluation", policy="random")
    assert first == pytest.approx(evaluated.values)
    result = engine.solve("grid-easy", "pi", policy="random")
    assert result.values == pytest.approx(engine.solve("grid-easy").values)


@pytest.mark.parametrize(
    ("algo", "given"), [('"pi"', True), ('["pi", "policy-evaluation"]', False)]
)
def test_a_study_starts_from_a_policy_only_if_no_evaluator_is_meant(algo, given, tmp_path):
    (file := tmp_path / "s.toml").write_text(f'problem = "cliff"\nalgo = {algo}\npolicy = "random"')
    assert bool(next(iter(read_study(file).jobs)).spec.policy) == given


def test_asking_for_five_sweeps_is_not_a_failure():
    result = engine.solve("cliff", "vi", gamma=1, sweeps=5)
    assert (result.converged, result.estimate.failed) == (False, False)
    assert np.min(result.values) == -5
    assert engine.solve("cliff", "vi", max_sweeps=5).estimate.failed
