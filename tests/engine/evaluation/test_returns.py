import math

import numpy as np
import pytest

import engine
from engine.compiled import never_compiling
from engine.dp.bellman import one_hot
from engine.evaluation.evaluator import Evaluator
from engine.evaluation.returns import ReturnStats, monte_carlo_return

TOSS = [("s", "toss", "s", 0.5, 1), ("s", "toss", "end", 0.5, 1), ("s", "cash", "end", 1, 1.25)]
ALWAYS_TOSS = np.array([1.0, 0.0])


@pytest.mark.parametrize(
    ("time_limit", "worth", "optimum"), [(2, (1.5, 1.5, 0.75), 1.625), (None, (2, 2, 1), 2)]
)
def test_a_policy_is_priced_within_the_time_limit_and_the_optimum_watches_the_clock(
    time_limit, worth, optimum
):
    evaluator = Evaluator(engine.from_outcomes(TOSS, gamma=0.5, time_limit=time_limit))
    found = evaluator.return_stats(ALWAYS_TOSS)
    assert (found.expected_return, found.steps, found.finishes) == pytest.approx(worth)
    assert evaluator.optimal_return == pytest.approx(optimum)


def test_without_a_time_limit_the_step_cap_does_not_cut_the_return_short():
    rows = [("s", "go", "s", 0.9999, -1), ("s", "go", "end", 0.0001, -1)]
    worth = Evaluator(engine.from_outcomes(rows)).return_stats(np.ones(1))
    assert (worth.expected_return, worth.steps) == pytest.approx((-10_000, 10_000))


def test_a_policy_that_may_rest_for_ever_has_a_return_but_no_number_of_steps():
    rows = [("s", "go", "idle", 0.25, 0), ("s", "go", "end", 0.75, 4), ("idle", "go", "idle", 1, 0)]
    worth = Evaluator(engine.from_outcomes(rows)).return_stats(np.ones(2))
    assert (worth.expected_return, worth.steps, worth.finishes) == (3, math.inf, 0.75)


def test_a_measured_worth_agrees_with_the_exact_one_within_its_error():
    worth = monte_carlo_return(engine.from_outcomes(TOSS), ALWAYS_TOSS)
    assert 0 < worth.standard_error < 0.01
    assert worth.expected_return == pytest.approx(2, abs=3 * worth.standard_error)


def test_a_policy_on_a_large_problem_is_priced_only_on_request():
    result = engine.solve(engine.load("grid", size=230, slip=0))
    assert result.summary["policy_return"] is result.summary["settled_at"] is None
    assert type(result)(result.run, evaluate=True).policy_return == 100 - 457


def test_a_policy_settles_in_the_sweep_that_brings_the_news_to_the_start():
    rows = [(s, "on", s + 1, 1, 100 * (s == 4)) for s in range(5)] + [(0, "out", "end", 1, 1)]
    summary = engine.solve(engine.from_outcomes(rows), "vi").summary
    assert (summary["settled_at"], summary["iterations"]) == (5, 6)


def test_a_policy_gets_the_same_numbers_whatever_was_evaluated_before():
    problem, rng = engine.load("dyna-maze", scale=5), np.random.default_rng(0)
    first_pairs = problem.choices.first_pair[:-1][problem.choices.nonterminal()]
    shared, seen = Evaluator(problem), set()
    for _ in range(40):
        probs = one_hot(problem.choices, first_pairs + rng.integers(4, size=len(first_pairs)))
        ours, fresh = shared.capped(probs), Evaluator(problem).capped(probs)
        assert ours.expected_return == fresh.expected_return
        assert ours.visits.tolist() == fresh.visits.tolist()
        seen.add(ours)
    assert 3 < len(seen) < 40


def test_a_runs_final_policy_is_tried_only_once(monkeypatch):
    tried = []
    monkeypatch.setattr(
        "engine.evaluation.evaluator.monte_carlo_return",
        lambda *given: tried.append(given) or ReturnStats(len(tried), 1, 1, np.zeros(1), 0),
    )
    with never_compiling():
        result = engine.train("mountain-car", steps=20, tilings=1)
        assert result.policy_return == result.curve["policy_return"][-1] == 1
    assert result.curve["policy_return"][0] == len(tried) == 2
