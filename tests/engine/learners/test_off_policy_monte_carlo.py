import pytest

from engine.learners.agent import Move
from engine.learners.loop import learn_from
from tests.engine.learners.test_rules import begin

FORK = [("a", "go", "b", 1, 2), ("b", "poor", "end", 1, 0), ("b", "rich", "end", 1, 8)]
GO, POOR, RICH = range(3)


def shown(run, *episodes):
    """Each episode is the pair that is taken at b, and its reward."""
    agent, rule = run.process.agent, run.process.rule
    for pair, reward in episodes:
        learn_from(agent, rule, Move(0, GO, 2.0, 1, False, False))
        learn_from(agent, rule, Move(1, pair, reward, 2, True, False))
    return list(agent.table.values)


@pytest.mark.parametrize(
    ("sampling", "values"), [("weighted", [5, 6, 0]), ("ordinary", [20 / 3, 8, 0])]
)
def test_the_target_policys_returns_count_twice_under_a_coin(sampling, values):
    settings = {"policy": "optimal", "behaviour_epsilon": 1, "alpha": "1/n"}
    run = begin(FORK, "off-policy-mc-evaluation", sampling=sampling, **settings)
    assert shown(run, (RICH, 8.0), (POOR, 0.0), (RICH, 4.0)) == pytest.approx(values)


def test_control_weighs_returns_by_the_greedy_policy_that_they_were_played_with():
    run = begin(FORK, "off-policy-mc", epsilon=1, alpha="1/n")
    # The weights of a's returns are 1 while b's actions tie, 0, and 2 although rich then drops.
    q = shown(run, (RICH, 8.0), (POOR, 1.0), (RICH, -10.0))
    assert q == pytest.approx([(6 + 2 * -3) / 3, 1, -1])
