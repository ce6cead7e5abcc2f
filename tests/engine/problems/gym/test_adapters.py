from pathlib import Path

import gymnasium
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
