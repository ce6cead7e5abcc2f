from dataclasses import replace

import numpy as np
import pytest

import engine
from engine.compiled import never_compiling
from engine.learners.agent import Move
from engine.learners.loop import learn_from
from tests.engine.learners.test_off_policy_td import finished
from tests.engine.learners.test_rules import FORK, begin
from tests.engine.running import start

ARMS = [("a", arm, "end", 1, 0) for arm in range(3)]


@pytest.mark.parametrize("baseline", [True, False])
def test_on_a_bandit_it_is_the_gradient_bandit(baseline):
    learner = begin(ARMS, "reinforce", baseline=baseline, baseline_alpha="1/n").process
    h, rewards = np.zeros(3), []
    for arm, reward in [(0, 4.0), (2, 6.0), (1, 2.0), (2, 3.0)]:
        learn_from(learner.agent, learner.rule, Move(0, arm, reward, 1, True, False))
        mean = np.mean(rewards or [reward]) if baseline else 0
        h += 0.5 * (reward - mean) * ((np.arange(3) == arm) - np.exp(h) / np.exp(h).sum())
        rewards.append(reward)
    assert learner.estimate().stochastic_policy == pytest.approx(np.exp(h) / np.exp(h).sum())


def test_a_later_moves_step_is_discounted():
    learner = begin(FORK, "reinforce", baseline=False).process
    for move in Move(0, 0, 2.0, 1, False, False), Move(1, 2, 8.0, 2, True, False):
        learn_from(learner.agent, learner.rule, move)
    assert list(learner.rule.actor.preferences.values) == [0, -1, 1]
    assert list(learner.estimate().tied(learner.choices, None)) == [True, False, True]


def test_an_episode_is_learned_as_in_the_pseudocode_of_section_13_4():
    rows = [("a", "stay", "a", 1, 0), ("a", "go", "end", 1, 0)]
    learner = begin(rows, "reinforce", baseline_alpha=0.25).process
    episode, gamma = [(0, -1.0), (0, 3.0), (1, -4.0)], learner.agent.gamma
    h, v = np.zeros(2), 0.0
    for t, (action, reward) in enumerate(episode):
        learn_from(learner.agent, learner.rule, Move(0, action, reward, action, action == 1, False))
        delta = sum(gamma**k * r for k, (_, r) in enumerate(episode[t:])) - v
        v += 0.25 * delta
        h += 0.5 * gamma**t * delta * (np.eye(2)[action] - np.exp(h) / np.exp(h).sum())
    assert learner.rule.actor.preferences.values == pytest.approx(h)
    assert learner.agent.table.values[0] == pytest.approx(v)


def test_actor_critic_follows_the_pseudocode_of_section_13_5_in_states_that_look_alike():
    settings = {"alpha": 0.5, "baseline_alpha": 0.25, "gamma": 0.9, "critic": "features"}
    learner = start("short-corridor", "actor-critic", **settings).learner
    h, v = np.log([0.95, 0.05]), 0.0
    for t, (state, action, following) in enumerate([(0, 0, 0), (0, 1, 1), (1, 0, 2), (2, 1, 3)]):
        move = Move(state, 2 * state + action, -1.0, following, following == 3, False)
        learn_from(learner.agent, learner.rule, move)
        delta = -1 + (0 if move.terminated else 0.9 * v) - v
        v += 0.25 * delta
        h += 0.5 * 0.9**t * delta * (np.eye(2)[action] - np.exp(h) / np.exp(h).sum())
    estimate = learner.estimate()
    assert estimate.stochastic_policy == pytest.approx(np.tile(np.exp(h) / np.exp(h).sum(), 3))
    assert estimate.values == pytest.approx([v, v, v, 0])


@pytest.mark.parametrize(
    ("right", "value"),
    [(2 - 2**0.5, -11.656854), (0.5, -12), (0.95, -44.210526), (0.05, -82.105263)],
)
def test_the_short_corridor_has_the_values_of_example_13_1(right, value):
    policy = np.array([[1 - right, right]] * 3 + [[0, 0]])
    result = engine.solve("short-corridor", "policy-evaluation", policy=policy)
    assert result.start_value == pytest.approx(value, abs=1e-6)


@pytest.mark.parametrize("algo", ["reinforce", "actor-critic"])
def test_in_the_short_corridor_a_policy_gradient_learns_to_act_at_random(algo):
    result = finished("short-corridor", algo, episodes=400)
    assert result.probs[1::2] == pytest.approx([2 - 2**0.5] * 3, abs=0.15)
    assert np.ptp(result.probs[1::2]) == 0
    assert not result.advice  # It is near the best that its features allow.
    limited = replace(result.problem, time_limit=100)  # There that best is not known.
    advice = result.estimate.advice(limited, result.run.settings, lambda: (-12, -3))
    assert "features may allow no better" in advice[1]


@pytest.mark.parametrize("algo", ["reinforce", "actor-critic"])
def test_on_real_observations_a_rewound_run_goes_the_same_way(algo):
    with never_compiling():
        run = start("cartpole", algo, 10**8, features="tiles", tilings=2, tiles=2, episodes=4)
        run.advance()
        first = run.learner.linear_policy().weights
        run.seek(rounds=2)
        run.advance()
    assert first.any()
    assert np.array_equal(run.learner.linear_policy().weights, first)
