import numpy as np
import pytest

import engine
from engine.arrays import NONE
from engine.learners.agent import EPSILON_GREEDY, FROM_PROBS, Behaviour
from engine.learners.exploration import choose, expected_value
from engine.learners.learner import new_agent
from engine.learners.policies import Policies
from engine.learners.schedule import FIXED, Schedule

Q = np.array([1.0, 8, 8, 4])
PROBS = np.array([0.5, 0.25, 0.25, 0])


@pytest.mark.parametrize(
    ("kind", "forbidden", "shares"),
    [
        (EPSILON_GREEDY, [], [0.1, 0.4, 0.4, 0.1]),
        (EPSILON_GREEDY, [0, 1, 1, 0], [0.2, 0, 0, 0.8]),
        (FROM_PROBS, [], PROBS),
        (FROM_PROBS, [1, 0, 0, 0], [0, 0.5, 0.5, 0]),
        (FROM_PROBS, [1, 1, 1, 0], [0, 0, 0, 1]),
    ],
)
def test_the_expected_value_is_the_mean_over_the_actions_that_are_chosen(kind, forbidden, shares):
    problem = engine.from_outcomes([("a", door, "end", 1, 0) for door in range(4)])
    policies = Policies(Behaviour(kind, Schedule(FIXED, 0.4), PROBS), np.zeros(0))
    agent = new_agent(problem, {"seed": 0}, policies)._replace(forbidden=np.array(forbidden, bool))
    agent.table.values[:] = Q
    agent.clock.epsilon = 0.4
    chosen = np.zeros(4)
    for _ in range(4000):
        agent.clock.pair = NONE
        chosen[choose(agent, 0)] += 1
    assert chosen / 4000 == pytest.approx(shares, abs=0.03)
    assert expected_value(agent, 0) == pytest.approx(Q @ shares)
