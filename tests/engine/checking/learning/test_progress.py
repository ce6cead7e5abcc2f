"""Notes on learners whose updates are right."""

import re

import pytest

from engine.checking.report import Request
from tests.engine.checking.forked import examined_in_fork

LEARNER = """
import gymnasium as gym
import numpy as np

env = gym.make({world!r})
table = np.zeros((env.observation_space.n, env.action_space.n))
epsilon = {epsilon}

for _ in range({episodes}):
    here, _ = env.reset()
    for _ in range(200):
        epsilon = max(0.01, epsilon - {fall})
        move = env.action_space.sample() if np.random.rand() < epsilon else table[here].argmax()
        there, pay, end, cut, _ = env.step(move)
        ahead = 0 if end else table[there].max()
        table[here, move] += {alpha} * ({reward} + 0.9 * ahead - table[here, move])
        here = there
        if end or cut:
            break
"""
USUAL = {
    "world": "FrozenLake-v1",
    "epsilon": 0.9,
    "fall": 0,
    "episodes": 600,
    "alpha": 0.1,
    "reward": "pay",
}


@pytest.fixture
def checked(tmp_path):
    def check(seconds=10, **changes):
        (path := tmp_path / "mine.py").write_text(LEARNER.format(**USUAL | changes))
        return examined_in_fork(Request(path), seconds)

    return check


def notes_of(report):
    assert report.verdict == "right"
    return " ".join(report.notes)


def test_exploration_is_counted(checked):
    notes = notes_of(checked(world="Taxi-v4", epsilon=0.1, episodes=8))
    assert int(re.search(r"explored in (\d+)%", notes)[1]) == pytest.approx(10, abs=3)
    assert "best action in 100%" in notes and "turn the comparison round" not in notes


def test_a_learner_that_has_learned_is_not_run_again(checked):
    notes = notes_of(checked(world="CliffWalking-v1", epsilon=0.1, alpha=1, episodes=60))
    assert "V* is −7.46, its table says −7.46, and its greedy policy is worth −7.46" in notes
    assert "engine" not in notes and "cannot settle" not in notes


def test_a_run_that_was_cut_early_is_not_called_poor(checked):
    notes = notes_of(checked(0.05, world="Taxi-v4", episodes=50_000))
    assert "of its 50,000 episodes were followed, too few" in notes and "V*" not in notes


def test_an_epsilon_that_goes_up_and_down_is_taken_for_no_schedule(checked):
    notes = notes_of(checked(fall="(epsilon - (0.01 if here else 0.5))", episodes=100))
    assert "explored in" in notes and "ε went" not in notes and "engine" not in notes


def test_a_table_of_other_rewards_is_not_held_to_the_exact_values(checked):
    notes = notes_of(checked(reward="(pay - 0.1)", episodes=100))
    assert "explored in" in notes and "V*" not in notes
