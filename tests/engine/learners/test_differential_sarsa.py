import pytest

import engine
from engine.compiled import never_compiling
from engine.dp.bellman import greedy, one_hot
from engine.evaluation.evaluator import evaluator_for
from engine.learners.policies import uniform_probs
from tests.engine.learners.test_off_policy_td import finished
from tests.engine.running import start


def test_the_error_moves_both_q_and_the_average_reward():
    # The errors are 4, then 8 − 1 + 2 = 9, then 4 − 3.25 + 4.5 − 2 = 3.25.
    ring = engine.from_outcomes([("a", "go", "b", 1, 4), ("b", "go", "a", 1, 8)])
    settings = {"alpha": 0.5, "beta": 0.25, "exploring_starts": False, "steps": 3}
    estimate = finished(ring, "differential-sarsa", **settings).estimate
    assert (list(estimate.q), estimate.terms["mean_reward"]) == ([3.625, 4.5], 4.0625)


def test_it_finds_the_best_average_reward_where_a_discount_would_not():
    rows = [("a", "stay", "a", 1, 1), ("a", "go", "b", 1, 0), ("b", "go", "a", 1, 3)]
    problem = engine.from_outcomes(rows, gamma=0.1)
    result = finished(problem, "differential-sarsa", episodes=10, beta=0.01, epsilon="0.3..0.001")
    assert result.summary["average_reward"] == pytest.approx(1.5)
    assert result.estimate.terms["mean_reward"] == pytest.approx(1.5, abs=0.05)


def test_an_episode_that_ends_counts_as_starting_again():
    rows = [("a", "quick", "end", 1, 2), ("a", "slow", "b", 1, 0), ("b", "go", "end", 1, 3)]
    settings = {"episodes": 1000, "beta": 0.01, "epsilon": "0.3..0.001", "exploring_starts": False}
    result = finished(engine.from_outcomes(rows), "differential-sarsa", **settings)
    assert result.problem.action_names[result.policy[0]] == "quick"
    assert result.summary["average_reward"] == pytest.approx(2, abs=0.05)


def test_on_a_problem_that_never_ends_an_episode_begins_where_the_last_stopped():
    with never_compiling():
        run = start(
            "access-control", "differential-sarsa", 10**7, episodes=3, exploring_starts=False
        )
        run.advance(until_round=2)
        stopped_in = run.learner.agent.clock.state
        run.advance(5)
        q = run.process.estimate().q
        run.seek(2001)
        assert (
            run.learner.agent.last.state == stopped_in and not run.problem.model.start[stopped_in]
        )
        run.advance(4)
    assert run.process.estimate().q.tolist() == q.tolist()


def test_it_starts_again_where_it_could_be_trapped():
    rows = [("a", "stay", "a", 1, 1), ("a", "fall", "b", 1, 0), ("b", "stay", "b", 1, 0)]
    settings = {"episodes": 3, "epsilon": 1, "exploring_starts": False}
    assert (
        finished(engine.from_outcomes(rows), "differential-sarsa", **settings).estimate.taken[1]
        == 3
    )


def test_the_best_that_exploring_can_earn_on_the_queue():
    problem = engine.load("access-control")
    choices, evaluator = problem.choices, evaluator_for(problem)
    policy, near_one = choices.first_pair[:-1], 1 - 1e-7
    for _ in range(8):  # Policy iteration among ε-greedy policies.
        probs = 0.9 * one_hot(choices, policy) + 0.1 * uniform_probs(choices)
        policy = greedy(choices, evaluator.values_of(probs, near_one).q)
    assert evaluator.average_reward(probs) == pytest.approx(2.646894, abs=1e-6)
