# ruff: noqa: NPY002

import random
from random import random as imported_random

import numpy as np
import pytest

import engine
from tests.engine.problems.gym import users_envs as envs


@pytest.mark.parametrize(
    ("maker", "best"),
    [
        (envs.Corridor, -2),
        (envs.TableOnWrapper, -2),
        (envs.Slippery, -8 / 3),
        (envs.NearStart, -1.25),
        (envs.RandomLake, 1),
        (envs.Shortcut, -2),
        (envs.limited, 0.036583),
        (envs.clipped, 0.744190),
        (envs.recorded, 0.744190),
    ],
)
def test_a_table_that_is_the_whole_truth_is_exact(register, maker, best):
    result = engine.solve(register(maker), gamma=1)
    assert result.problem.exact
    assert result.optimal_return == pytest.approx(best, abs=1e-6)


@pytest.mark.parametrize(
    "slips",
    [
        lambda env: 0.75 <= env.rng.uniform(),  # noqa: SIM300
        lambda env: env.np_random.integers(4) == 0,
        lambda env: env.np_random.choice(2, p=[0.75, 0.25]),
        lambda env: np.random.rand() < 0.5 and np.random.randint(1, 3) == 1,
        lambda env: random.choices([False, True], weights=[3, 1])[0],
        lambda env: env.dice.randint(1, 4) == 4,
        lambda env: env.action_space.sample() and random.random() > 0.5,
    ],
)
def test_probabilities_are_verified_however_they_are_drawn(register, slips):
    assert engine.load(register(envs.slipping(slips))).exact


@pytest.mark.parametrize(
    "maker",
    [
        envs.Jackpot,
        envs.Tiring,
        envs.Curriculum,
        envs.policy_changes,
        envs.slipping(lambda env: env.np_random.random() < 0.2501),
        envs.slipping(lambda env: env.np_random.random() < 0.25 or env.rng.normal() > 5),
        envs.slipping(lambda env: env.np_random.random() < 0.25 or imported_random() < 1e-9),
        envs.slipping(lambda env: random.random() < 0.25 or np.random.default_rng().random() == 0),
    ],
)
def test_a_table_is_not_exact_however_rarely_the_environment_may_depart_from_it(register, maker):
    problem = engine.load(register(maker))
    assert problem.model_note and not problem.exact


@pytest.mark.parametrize(
    ("maker", "earned"),
    [(envs.scaled, 74.0), (envs.Bonus, 100), (envs.OwnLimit, -1), (envs.Holder, 0)],
)
def test_a_policy_from_an_untrue_table_is_measured_in_the_environment(register, maker, earned):
    result = engine.solve(register(maker), gamma=1)
    error = result.return_stats.standard_error
    assert result.optimal_return is None and error < 5
    assert result.policy_return == pytest.approx(earned, abs=3 * error + 0.01 * abs(earned))


def test_a_learner_meets_the_environment_and_not_its_untrue_table(register):
    class Dear(envs.Corridor):
        def step(self, a):
            s, reward, *rest = super().step(a)
            return s, 100 * reward, *rest

    assert engine.train(register(Dear), episodes=300, gamma=1).values[0] == pytest.approx(-200)


def test_an_untrue_table_does_not_decide_where_episodes_end(register):
    env = engine.make_env(register(envs.mirrored))
    assert env.reset()[0] == 15
    moves = [env.step(action)[:3] for action in (1, 1, 2, 1, 2, 2)]
    assert moves[0] == (11, 0, False) and moves[-1] == (0, 1, True)


@pytest.mark.parametrize(("asked", "limit"), [("none", 30), (100, 30), (10, 10)])
def test_the_lower_of_the_inner_and_the_set_time_limit_holds(register, asked, limit):
    assert engine.load(register(envs.limited), time_limit=asked).time_limit == limit


def test_a_random_map_is_the_same_each_time_it_is_made(register):
    first, second = (engine.load(register(envs.RandomLake)) for _ in range(2))
    assert first is not second
    assert np.array_equal(first.model.next_state, second.model.next_state)


def test_gymnasiums_random_lake_is_solved_exactly():
    lake = engine.load("gym:FrozenLake-v1", map_name=None, is_slippery=False)
    assert lake.exact and engine.solve(lake).policy_return == 1
