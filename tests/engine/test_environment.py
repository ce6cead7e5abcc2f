import pytest
from gymnasium.error import InvalidAction, ResetNeeded
from gymnasium.utils.env_checker import check_env

import engine
from engine.catalog import PROBLEMS
from engine.environment import ProblemEnv
from engine.problems.gambler import GAMBLER


def gambler(**settings):
    env = ProblemEnv(GAMBLER.problem({"goal": "10", "start": "2", "p": "1", **settings}))
    return env, env.reset(seed=0)[1]


def test_the_mask_marks_the_offered_actions():
    _, info = gambler()
    assert (info["state_name"], info["action_mask"].tolist()) == ("2", [1, 1, 0, 0, 0])


def test_an_action_that_is_not_offered_becomes_the_nearest_that_is():
    env, _ = gambler()
    state, _, _, _, info = env.step(4)
    assert (state, info["action"]) == (4, 1)


def test_an_action_outside_the_space_is_an_error():
    env, _ = gambler()
    with pytest.raises(InvalidAction, match="0 to 4"):
        env.step(5)


def test_the_time_limit_truncates_and_then_a_reset_is_needed():
    env, _ = gambler(time_limit="2")
    assert [env.step(0)[2:4] for _ in range(2)] == [(False, False), (False, True)]
    with pytest.raises(ResetNeeded):
        env.step(0)


@pytest.mark.parametrize("name", [*PROBLEMS, "gym:Taxi-v4", "gym:MountainCar-v0"])
def test_every_problem_passes_gymnasiums_checker(name):
    env = engine.make_env(name)
    check_env(env, skip_render_check=True)
    assert env.reset(seed=5)[0] == env.reset(seed=5)[0]
