"""The figures are from the book's examples, worked out apart from this code."""

import numpy as np
import pytest

import engine
from engine.compiled import never_compiling
from engine.dp.approximation import Bootstrapping
from engine.dp.bellman import best_pairs
from engine.evaluation.evaluator import evaluator_for
from engine.runs.run import Run
from tests.engine.learners.test_off_policy_td import with_features
from tests.engine.running import start

WALK = engine.load("random-walk", states=1000, jump=100, left_reward=-1)


def near(expected):
    return pytest.approx(expected, abs=1e-6)


def answers_of(problem, algo, **settings):
    return engine.train(problem, algo, episodes=0, **settings).answers.approximation


def eigenvalues_of(answers, gamma):
    return answers._linear_fit.eigenvalues(answers._moves, gamma, Bootstrapping())


def test_the_walks_share_of_time_and_limits_with_ten_groups():
    result = engine.train(WALK, "td-evaluation", episodes=0, features="groups", groups=10)
    answers, summary = result.answers.approximation, result.summary
    assert answers.exact[[1, 100, 250, 500]] == near([-0.921960, -0.754177, -0.472702, -0.000943])
    assert answers.share[[1, 500]] == near([0.000147, 0.013692])
    best, fixed = answers.best_fit.values[1:-1:100], answers.fixed_point.values[100::100]
    assert best[:5] == near([-0.830053, -0.651636, -0.466144, -0.279073, -0.086689])
    assert best[5:] == near([0.092824, 0.279102, 0.466143, 0.651636, 0.830053])
    assert fixed[:5] == near([-0.693224, -0.480506, -0.303327, -0.145828, -0.000943])
    assert fixed[5:] == near([0.122381, 0.249718, 0.388059, 0.543689, 0.730535])
    names = ("value_error", "error", "mse", "best_fit_error", "fixed_point_error")
    assert [*map(summary.get, names)] == near([0.405436, 0.543478, 0.543478**2, 0.054377, 0.116735])
    assert summary["stable"] is True
    assert answers.exact[::-1] == near(-answers.exact) and result.return_stats.steps == near(
        83.152449
    )
    assert eigenvalues_of(answers, 1).real.min() == near(0.001480)


def test_lstd_ends_at_the_limit_of_td_and_not_at_the_best_fit():
    assert answers_of(WALK, "lstd", features="groups").fixed_point.error == near(0.116735)


def test_fifty_tilings_have_rank_250_and_the_limits_of_groups_of_four():
    tiles = answers_of(WALK, "td-evaluation", features="tiles", tiles=5, tilings=50)
    groups = answers_of(WALK, "td-evaluation", features="groups", groups=250)
    assert len(eigenvalues_of(tiles, 1)) == 250
    assert tiles.best_fit.values == near(groups.best_fit.values)
    assert tiles.fixed_point.values == near(groups.fixed_point.values)


@pytest.mark.parametrize(
    ("lambda_", "error"), [(0, 0.116735), (0.4, 0.087321), (0.8, 0.060015), (1, 0.054377)]
)
def test_the_fixed_point_nears_the_best_fit_as_lambda_grows(lambda_, error):
    answers = answers_of(WALK, "td-lambda", features="groups", **{"lambda": lambda_})
    assert (answers.fixed_point.error, answers.stable) == (near(error), True)


@pytest.mark.parametrize(
    ("settings", "errors"),
    [
        ({"features": "groups", "groups": 20}, (0.027323, 0.048234)),
        ({"features": "polynomial", "order": 5}, (0.001000, 0.001016)),
        ({"features": "polynomial", "order": 10}, (0.000418, 0.000419)),
        ({"features": "polynomial", "order": 20}, (0.000230, 0.000231)),
        ({"features": "fourier", "order": 5}, (0.007826, 0.007924)),
        ({"features": "fourier", "order": 10}, (0.002789, 0.002816)),
        ({"features": "fourier", "order": 20}, (0.000743, 0.000744)),
        ({"features": "tiles", "tiles": 5, "tilings": 1}, (0.104947, 0.233465)),
        ({"features": "tiles", "tiles": 5, "tilings": 50}, (0.002098, 0.002250)),
    ],
)
def test_the_walks_limits_with_other_features(settings, errors):
    answers = answers_of(WALK, "td-evaluation", **settings)
    assert (answers.best_fit.error, answers.fixed_point.error) == near(errors)
    assert answers.stable


@pytest.mark.parametrize(
    ("algo", "settings"),
    [
        ("mc-evaluation", {"visits": "first", "alpha": 0.01}),
        ("td-lambda", {"traces": "replacing"}),
        ("td-evaluation", {"alpha": "1/n"}),
    ],
)
def test_no_fixed_point_is_claimed_for_updates_that_lead_elsewhere(algo, settings):
    answers = answers_of(WALK, algo, features="groups", **settings)
    assert answers.best_fit and (answers.fixed_point, answers.stable) == (None, None)


def test_easy21s_closest_values_make_a_poor_policy():
    result = engine.train("easy21", "sarsa-lambda", features="coarse", episodes=0)
    summary, choices = result.summary, result.problem.choices
    assert (summary["mse"], summary["best_fit_error"] ** 2) == near((0.099613, 0.020470))
    assert (summary["fixed_point_error"], summary["stable"]) == (None, None)
    best = best_pairs(choices, result.answers.approximation.best_fit.q, 1e-9).reshape(-1, 2)
    probs = (best / best.sum(axis=1, keepdims=True)).ravel()
    assert evaluator_for(result.problem).return_stats(probs).expected_return == near(0.034228)
    hit = result.problem.action_names.index("hit")
    hits = {name for name, row in zip(result.problem.state_names, best, strict=False) if row[hit]}
    assert hits == {
        f"{total} v {dealer}"
        for dealer in range(1, 11)
        for total in range(7, 16)
        if dealer >= 7 or total not in (10, 11, 12)
    }
    optimal = result.answers.optimum.best.reshape(-1, 2)
    assert (best & ~optimal).any(axis=1).sum() == 55


def test_a_time_limit_shifts_the_share_of_time():
    problem = engine.load("random-walk", time_limit=2)
    share = answers_of(problem, "td-evaluation", features="groups").share
    assert share == near(np.array([0, 0, 1, 2, 1, 0, 0]) / 4)


def test_a_table_reports_its_errors_but_no_fit():
    summary = engine.train("random-walk", "td-evaluation", episodes=0).summary
    assert summary["value_error"] == near(np.sqrt((2 * 1 / 9 + 4 * 1 / 36) / 9))
    assert not {"best_fit_error", "fixed_point_error", "stable"} & summary.keys()


@pytest.mark.parametrize(
    ("rates", "sweeps", "weights", "error"),
    [
        ({"alpha": 0.01}, 1, (1.025371, 9.999829, 1.075771), 5.428843),
        ({"alpha": 0.01}, 10, (1.256735, 9.998188, 1.766580), 6.469824),
        ({"alpha": 0.01}, 100, (3.894886, 9.971199, 9.627054), 19.545527),
        ({"alpha": 0.01}, 1000, (114.433716, 6.850030, 335.001209), 581.355105),
        ({"alpha": 0.005, "beta": 0.05}, 10, (1.126213, 9.884677, 1.147992), 5.577321),
        ({"alpha": 0.005, "beta": 0.05}, 100, (1.846715, 7.737572, -0.984711), 3.322961),
        ({"alpha": 0.005, "beta": 0.05}, 1000, (2.135314, 6.628051, -2.337956), 1.935465),
    ],
)
def test_sweeps_on_bairds_counterexample(rates, sweeps, weights, error):
    result = engine.solve("baird", "policy-evaluation", sweeps=sweeps, **rates)
    assert result.estimate.weights == near([weights[0]] * 5 + [*weights])
    assert result.curve["value_error"][[0, -1]] == near([5.318432, error])
    assert result.summary["stopped_as_asked"]


def test_the_projected_bellman_error_of_expected_tdc_falls_to_nothing():
    curve = engine.solve("baird", "policy-evaluation", sweeps=1000, alpha=0.005, beta=0.05).curve
    errors = dict(zip(curve["round"], curve["projected_error"], strict=True))
    assert [errors[0], errors[10], errors[1000]] == near([8.221408, 8.016288, 0.007379])
    sooner = engine.solve("baird", "policy-evaluation", sweeps=100, alpha=0.005, beta=0.05)
    assert sooner.curve["projected_error"][-1] == near(2.779166)


def test_expected_tdc_still_crawls_after_a_million_sweeps():
    """Every reward is 0, so a sweep is a linear map of the two sets of weights."""
    run = start("baird", "policy-evaluation", policy="solid", alpha=0.005, beta=0.05)
    planner, columns = run.process, []
    first = np.concatenate(planner.weights.state)
    for unit in np.eye(16):
        planner.weights.state = unit[:8], unit[8:]
        planner.tables.previous[:] = planner.x @ unit[:8]
        planner.tables.values[:] = 0.99 * planner.tables.previous[6]
        planner._update_weights()
        columns.append(np.concatenate(planner.weights.state))
    weights = (np.linalg.matrix_power(np.transpose(columns), 10**6) @ first)[:8]
    assert run.answers.approximation.errors((planner.x @ weights)[None]) == near([1.718992])


def test_two_eigenvalues_of_bairds_counterexample_are_negative():
    eigenvalues = np.sort(eigenvalues_of(answers_of("baird", "off-policy-td"), 0.99).real)
    assert eigenvalues == near([-0.239250, -0.022178, *[0.571429] * 5])


@pytest.mark.parametrize(("gamma", "ends"), [(0.99, 0.01), (0.8, 0.1), (1, 0.25)])
def test_a_least_squares_sweep_multiplies_the_weight_of_tsitsiklis_and_van_roy(gamma, ends):
    """With one weight, the automatic α makes each sweep the least-squares fit to its targets."""
    rows = [("w", "go", "2w", 1, 0), ("2w", "go", "2w", 1 - ends, 0), ("2w", "go", "end", ends, 0)]
    problem = with_features(rows, [[1], [2], [0]], np.array([10.0]), gamma=gamma)
    with never_compiling():
        result = engine.solve(
            problem, "policy-evaluation", policy="random", features="own", sweeps=10
        )
    assert result.estimate.weights == near([10 * (gamma * (6 - 4 * ends) / 5) ** 10])


def test_expected_tdc_ends_at_the_true_values_but_not_at_zero_weights():
    result = engine.solve("baird", "policy-evaluation", alpha=0.005, beta=0.05)
    assert result.converged and result.values == near(np.zeros(7))
    assert result.estimate.weights == near(22 / 13 * np.array([1, 1, 1, 1, 1, 1, 4, -2]))


@pytest.mark.parametrize(("gamma", "stable"), [(0.882352, True), (0.882354, False), (0.99, False)])
def test_bairds_counterexample_is_stable_only_below_15_17ths(gamma, stable):
    answers = answers_of("baird", "off-policy-td", gamma=gamma)
    assert answers.share == near(np.full(7, 1 / 7))
    assert (answers.best_fit.error, answers.stable) == (0, stable)
    assert answers.fixed_point.error == near(0)


@pytest.mark.parametrize(
    ("algo", "settings"),
    [
        ("tdc", {}),
        ("off-policy-td", {"features": "table"}),
        ("off-policy-td", {"behaviour_epsilon": 0}),
        ("off-policy-mc-evaluation", {}),
    ],
)
def test_it_is_stable_with_a_true_gradient_or_without_one_of_the_triad(algo, settings):
    assert answers_of("baird", algo, **settings).stable


@pytest.mark.parametrize(
    ("settings", "cause"), [({}, "at any step size"), ({"gamma": 0.5, "alpha": 5}, "is too large")]
)
def test_sweeps_that_diverge_name_the_cause(settings, cause):
    result = engine.solve("baird", "policy-evaluation", **settings)
    assert not result.converged and cause in result.summary["stop_reason"]


@pytest.mark.parametrize("settings", [{}, {"alpha": 1e-14}])
def test_sweeps_with_features_end_at_their_fixed_point(settings):
    problem = engine.load("random-walk", states=4)
    result = engine.solve(problem, "policy-evaluation", features="groups", groups=2, **settings)
    # Each half keeps 2 of its 4 moves: 2a = a + b/2 and 2b = b + a/2 + 1/2.
    assert result.converged and result.estimate.weights == near([1 / 3, 2 / 3])
    assert result.summary["value_error"] == near(result.summary["fixed_point_error"])


def test_a_planner_with_features_rewinds():
    spec = engine.solve("baird", "policy-evaluation", sweeps=10).run.spec
    (run := Run(spec, keyframe_budget=10**6)).finish()
    end = run.process.estimate().weights
    run.seek(ticks=24)
    assert run.process.estimate().weights[7] < end[7]
    run.finish()
    assert run.process.estimate().weights.tolist() == end.tolist()
