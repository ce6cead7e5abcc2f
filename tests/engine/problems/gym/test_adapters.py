from pathlib import Path

import gymnasium
import numpy as np
import pytest

import engine


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)


@pytest.mark.parametrize("name", ["OldApi", "TableOnWrapper"])
def test_older_interface_and_table_on_a_wrapper_are_solved_exactly(name):
    result = engine.solve(f"gym:older_envs:{name}", gamma=1)
    assert result.problem.exact
    assert result.start_value == result.policy_return == -2


def test_whole_board_as_the_observation_is_learned():
    result = engine.train("gym:older_envs:OneHot", episodes=300)
    assert result.problem.choices.states == 25
    assert result.policy_return == -8


def test_environment_object_keeps_its_options_and_time_limit():
    env = gymnasium.make("FrozenLake-v1", is_slippery=False, max_episode_steps=7)
    result = engine.solve(env)
    assert result.start_value == pytest.approx(0.99**5)
    assert (result.problem.time_limit, result.problem.exact) == (7, True)


def test_environment_object_keeps_its_wrappers():
    env = gymnasium.make("FrozenLake-v1", is_slippery=False)
    assert engine.solve(gymnasium.wrappers.TransformReward(env, lambda r: 5 * r)).policy_return == 5


@pytest.mark.parametrize("options", ["start=0,goal=4", {"start": 0, "goal": 4}])
def test_reset_is_given_its_options(options):
    problem = engine.load("gym:unusual_envs:OptionsHall", reset_options=options)
    assert engine.train(problem, episodes=200).policy_return == -4


def test_gymnasiums_own_environment_keeps_its_bins_with_reset_options():
    problem = engine.load("gym:CartPole-v1", reset_options="low=0.04,high=0.04")
    simulator = problem.simulator()
    simulator.reset(np.random.default_rng(0))
    assert simulator.observation == pytest.approx([0.04] * 4)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("FrozenLake-v1", "start=3", "takes no reset_options"),
        ("older_envs:OldApi", "start=3", "takes no reset_options"),
        ("CartPole-v1", "lwo=0.04", "no CartPole-v1 reset option 'lwo'. Did you mean 'low'"),
        ("MountainCar-v0", "low=-0.5,High=0", "'High'. Did you mean 'high'"),
        ("Acrobot-v1", {0: 1}, "'0'. Choose from low, high"),
        ("Pendulum-v1", "x_init=1", "its actions are a Box space"),
        ("unusual_envs:OptionsHall", "3", "must be like start=0,goal=4"),
    ],
)
def test_reset_options_that_can_have_no_effect_are_refused(name, options, message):
    with pytest.raises(engine.InputError, match=message):
        engine.load(f"gym:{name}", reset_options=options)


def test_dictionary_of_a_picture_a_heading_and_a_sentence_is_learned():
    assert engine.train("gym:unusual_envs:DictHall", episodes=200).policy_return == -4


def test_start_that_is_drawn_as_an_array_is_exact():
    result = engine.solve("gym:unusual_envs:Deal", gamma=1)
    assert result.problem.exact
    assert result.start_value == pytest.approx(0, abs=1e-12)


def test_opening_an_environment_leaves_gymnasiums_logger_as_it_was():
    engine.load("gym:FrozenLake-v1")
    engine.load("gym:unusual_envs:OptionsHall").simulator().reset(np.random.default_rng(0))
    with pytest.warns(UserWarning, match="mind the gap"):
        gymnasium.logger.warn("mind the gap")
