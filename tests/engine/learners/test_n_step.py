import numpy as np
import pytest

from tests.engine.learners.test_rules import LOOP, PATH, after, begin
from tests.engine.running import start


@pytest.mark.parametrize("algo", ["n-step-sarsa", "n-step-td"])
@pytest.mark.parametrize(
    ("n", "first", "second"),
    [(1, [1, 2, 4], [2, 4, 6]), (2, [2, 4, 4], [3.5, 6, 6]), (9, [3, 4, 4], [4.5, 6, 6])],
)
def test_a_target_is_n_rewards_and_then_an_estimate(algo, n, first, second):
    run = begin(PATH, algo, n=n)
    assert list(after(run, 1).values[:3]) == first
    assert list(after(run, 2).values[:3]) == second


def test_after_a_time_limit_every_waiting_move_bootstraps_from_the_same_estimate():
    # The targets are 4 + ½ · 4 + ¼ · 16 and 4 + ½ · 16.
    assert after(begin(LOOP, "n-step-td", 2, n=5, initial_q=16), 1).values[0] == 12.5


def test_one_step_is_sarsa():
    settings = {"episodes": 3, "alpha": 0.5, "epsilon": 0.2}
    ours, sarsa = (
        start("cliff", "n-step-sarsa", n=1, **settings),
        start("cliff", "sarsa", **settings),
    )
    assert np.array_equal(after(ours, 3).q, after(sarsa, 3).q)
