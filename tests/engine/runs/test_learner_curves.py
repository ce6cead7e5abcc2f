"""Each curve is checked against the same quantity counted by hand, one move at a time."""

import numpy as np
import pytest

import engine
from engine.errors import InputError
from engine.learners import history
from engine.runs import recorders
from engine.runs.run import Run
from tests.engine.running import start

pytestmark = pytest.mark.usefixtures("as_python")

DOORS = [("hall", "poor", "end", 1, 1), ("hall", "rich", "end", 1, 4)]


def moves_by_episode(run):
    """Replays a run. Returns each episode's pairs, and the estimate after it."""
    replay, episodes = Run(run.spec, problem=run.problem), [[]]
    estimates = [replay.process.estimate()]
    while not replay.process.finished:
        replay.advance(1)
        episodes[-1].append(replay.learner.agent.last.pair)
        if replay.process.between_rounds:
            estimates.append(replay.process.estimate())
            episodes.append([])
    return episodes[:-1], estimates


def test_curves_agree_with_counting_the_moves():
    result = engine.train("max-bias", episodes=40, epsilon=0.3, state="A", action="left", seed=3)
    episodes, estimates = moves_by_episode(result.run)
    curve, lefts = result.curve, [pairs[0] == 0 for pairs in episodes]
    q = np.array([estimate.q for estimate in estimates])
    exact = np.array([-0.1, 0, *[-0.1] * 10])
    assert 0 < sum(lefts) < 40
    assert curve["action_share"][1:].tolist() == lefts
    assert curve["optimal_share"][1:].tolist() == [not left for left in lefts]
    assert curve["regret"][1:] == pytest.approx(0.1 * np.cumsum(lefts))
    assert curve["total_updates"][1:].tolist() == np.cumsum([*map(len, episodes)]).tolist()
    assert curve["largest_change"][1:] == pytest.approx(np.abs(np.diff(q, axis=0)).max(axis=1))
    assert curve["error"] == pytest.approx(np.sqrt(((q - exact) ** 2).mean(axis=1)))
    assert curve["state_value"].tolist() == q[:, :2].max(axis=1).tolist()
    assert curve["squared_error"] == pytest.approx(q[:, :2].max(axis=1) ** 2)
    assert result.summary["action_share"] == sum(lefts) / 40
    assert result.summary["action"] == ("left", "right")[q[-1, :2].argmax()]


def test_without_a_tracked_state_every_move_counts():
    result = engine.train("max-bias", episodes=30, epsilon=1, action="left")
    lefts = result.summary["steps"] - 30
    assert result.summary["action_share"] == lefts / (30 + lefts)
    assert result.summary["optimal_share"] == 30 / (30 + lefts)


def test_each_seed_is_judged_by_its_own_testbed():
    for seed in (1, 2):
        result = engine.train("bandit", episodes=200, seed=seed)
        means, pulls = result.problem.model.reward, result.run.learner.agent.experience.taken
        assert result.summary["optimal_share"] == pulls[means.argmax()] / 200
        assert result.summary["regret"] == pytest.approx(pulls @ (means.max() - means))


def test_a_short_run_has_every_episode_and_a_long_one_the_powers_of_ten():
    assert engine.train("bandit", episodes=1000).curve["round"].tolist() == [*range(1001)]
    long = engine.train("bandit", episodes=12_345).curve["round"]
    assert {1, 10, 100, 1000, 10_000, 12_345} <= set(long) and len(long) < 500


def test_a_run_limited_by_moves_has_a_point_at_its_last_move():
    curve = engine.train("cliff", episodes=5000, steps=4321).curve
    assert curve["total_steps"][-1] == 4321


def test_another_run_may_be_the_reference():
    doors = engine.from_outcomes(DOORS, gamma=1)
    result = engine.train(doors, episodes=0, reference="q-learning episodes=0 initial_q=7")
    assert result.summary["error"] == 7
    assert engine.train(doors, episodes=0).summary["error"] == pytest.approx((17 / 2) ** 0.5)


def test_the_return_of_a_stochastic_policy_is_not_that_of_its_likeliest_action():
    result = engine.train(engine.from_outcomes(DOORS, gamma=1), "reinforce", episodes=5)
    assert result.curve["policy_return"][0] == 2.5
    assert result.curve["policy_return"][-1] == pytest.approx(result.probs @ [1, 4])


def test_a_problem_that_changes_has_no_regret():
    assert "regret" not in engine.train("blocking-maze", episodes=2).summary


def test_driving_an_earlier_episode_leaves_the_curves_of_a_fresh_run():
    run = start("max-bias", "q-learning", 10**6, episodes=20)
    run.finish()
    run.seek(rounds=5)
    run.drive(0)
    run.finish()
    (fresh := Run(run.spec, problem=run.problem)).finish()
    ours, theirs = (each.snapshot().curve["largest_change"] for each in (run, fresh))
    assert np.array_equal(ours, theirs, equal_nan=True)


@pytest.mark.parametrize(
    ("tracked", "message"),
    [
        ({"state": "C"}, "no state 'C'"),
        ({"state": "end"}, "is terminal"),
        ({"state": "B", "action": "left"}, "does not offer"),
        ({"reference": "sarsa speed=3"}, "speed"),
    ],
)
def test_what_cannot_be_tracked_is_refused_before_the_run(tracked, message):
    with pytest.raises(InputError, match=message):
        engine.train("max-bias", **tracked)


def test_a_large_table_skips_points_but_loses_no_move(monkeypatch):
    whole = engine.train("max-bias", episodes=99, epsilon=0.5, state="A")
    monkeypatch.setattr(history, "_MAX_ENTRIES", 1)
    monkeypatch.setattr(recorders, "_MAX_ENTRIES", 300)
    thin = engine.train("max-bias", episodes=99, epsilon=0.5, state="A")
    assert np.flatnonzero(np.isfinite(thin.curve["error"])).tolist() == [*range(0, 99, 5), 99]
    assert thin.curve["optimal_share"][10] == whole.curve["optimal_share"][6:11].mean()
    assert thin.curve["return"][1:].tolist() == whole.curve["return"][1:].tolist()
    assert thin.summary | {"seconds": 0} == whole.summary | {"seconds": 0}


def test_without_a_discount_or_an_end_moves_are_judged_by_the_average_reward():
    summary = engine.train("forest", gamma=1, steps=20_000, epsilon=1).summary
    assert summary["optimal_share"] == pytest.approx(0.5, abs=0.02)
    assert summary["regret"] / 20_000 == pytest.approx(3.24 - 0.73125, rel=0.03)


def test_where_the_best_return_is_infinite_no_move_is_called_optimal():
    rows = [("a", "stay", "a", 1, 1), ("a", "dawdle", "a", 1, 0), ("a", "go", "end", 1, 0)]
    summary = engine.train(engine.from_outcomes(rows, gamma=1), episodes=5).summary
    assert summary.get("optimal_share") is summary.get("regret") is None
