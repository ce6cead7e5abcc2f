from statistics import median

import gymnasium
import numpy as np
import pytest

import engine
from engine.errors import InputError
from engine.problems.cartpole import CARTPOLE, CartPoleLayout
from engine.simulator import HasObservation

RIGHT = 1


def test_pushing_right_from_rest_topples_the_pole_at_step_nine():
    cart, rng = CARTPOLE.problem({}).simulator(), np.random.default_rng(0)
    assert isinstance(cart, HasObservation)
    fallen = [cart.step(RIGHT, rng)[2]]
    assert cart.observation == pytest.approx([0, 0.19512195, 0, -0.29268293])
    fallen += [cart.step(RIGHT, rng)[2] for _ in range(8)]
    assert fallen == [False] * 8 + [True]


def test_the_physics_follows_gymnasium_step_for_step():
    cart, rng = CARTPOLE.problem({}).simulator(), np.random.default_rng(0)
    env = gymnasium.make("CartPole-v1")
    for seed in range(30):
        env.reset(seed=seed)
        cart.observation[:] = env.unwrapped.state
        terminated = False
        while not terminated:
            action = int(rng.integers(2))
            observation, reward, terminated, _, _ = env.step(action)
            assert cart.step(action, rng)[1:3] == (reward, terminated)
            assert cart.observation == pytest.approx(observation, rel=2e-7, abs=1e-12)


def test_each_variable_has_its_own_bins():
    problem = CARTPOLE.problem(
        {"position_bins": "1", "velocity_bins": "2:-1..1", "angle_bins": "-0.2,-0.01,0.01,0.2"}
    )
    assert isinstance(problem.layout, CartPoleLayout)
    assert problem.layout.bins.shape == (1, 2, 3, 15)
    start = problem.model.start.reshape(problem.layout.bins.shape)
    assert start.sum(axis=(0, 1, 3)) == pytest.approx([0.4, 0.2, 0.4])


def test_the_model_is_called_an_estimate_and_is_the_same_every_time():
    first, second = (CARTPOLE.problem({"samples": "16"}) for _ in range(2))
    assert "estimate" in first.model_note and not first.exact
    assert np.array_equal(first.model.probability, second.model.probability)


def test_too_many_bins_are_refused():
    with pytest.raises(InputError, match="the limit is"):
        CARTPOLE.problem({"position_bins": "10000", "velocity_bins": "10000"})


def test_planned_policies_balance_gymnasiums_own_pole():
    planned = {algo: engine.solve("cartpole", algo) for algo in ("vi", "pi")}
    env, edges = gymnasium.make("CartPole-v1"), planned["vi"].problem.layout.bins.edges
    for policy in {tuple(result.policy.tolist()) for result in planned.values()}:
        earned = 0.0
        for seed in range(100):
            (observation, _), over = env.reset(seed=seed), False
            while not over:
                observation, reward, *endings, _ = env.step(policy[edges.state_of(observation)])
                earned, over = earned + reward, any(endings)
        assert earned / 100 >= 495


@pytest.mark.parametrize("algo", ["q-learning", "sarsa"])
def test_learners_balance_the_pole_in_5000_episodes(algo):
    results = [engine.train("cartpole", algo, episodes=5000, seed=seed) for seed in range(10)]
    assert median(result.policy_return for result in results) >= 475
