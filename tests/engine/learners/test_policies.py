import numpy as np
import pytest

import engine
from tests.engine.running import start


@pytest.fixture
def run():
    arms = engine.from_outcomes([("a", "poor", "end", 1, 1), ("a", "rich", "end", 1, 3)])
    return start(arms, "reinforce", baseline=False, alpha=0.02, episodes=400)


def policy_of(run):
    return run.process.estimate().policy_probs(run.problem.choices, None)


def test_a_rule_that_owns_its_policy_starts_uniform_and_follows_what_it_learns(run):
    assert list(policy_of(run)) == [0.5, 0.5]
    run.finish()
    assert 0.9 < policy_of(run)[1] < 1
    assert run.process.agent.clock.total_return / 400 > 2.5


def test_a_rules_own_policy_is_restored_with_the_rest_of_the_learner(run):
    learner = run.process
    learner.advance(20, 400)
    saved = learner.save()
    learner.advance(200, 400)
    first = policy_of(run)
    learner.load(saved)
    learner.advance(200, 400)
    assert np.array_equal(policy_of(run), first)
