import math

import gymnasium
import numpy as np
import pytest

import engine
from engine.errors import InputError
from engine.problems.blackjack import HANDS, STATE_NUMBERS, Hand, hand_of
from tests.engine.running import OPTIMISERS

RETURNS = {
    "plain": {"optimal": -0.046556, "stick-on-20": -0.353554, "stick-on-17": -0.079295},
    "sab": {"optimal": -0.043113, "stick-on-20": -0.350111, "stick-on-17": -0.075852},
    "natural": {"optimal": -0.025729, "stick-on-20": -0.332727, "stick-on-17": -0.058468},
}
HARD_STICK = (17, 13, 13, 12, 12, 12, 17, 17, 17, 17)
SOFT_STICK = (19, 18, 18, 18, 18, 18, 18, 18, 19, 19)


def state(name):
    return engine.load("blackjack").state_names.index(name)


@pytest.mark.parametrize("algo", OPTIMISERS)
@pytest.mark.parametrize("rules", RETURNS)
def test_every_planner_finds_the_known_optimum_and_strategy(rules, algo):
    result = engine.solve(engine.load("blackjack", rules=rules), algo)
    assert result.converged
    for found in (result.start_value, result.policy_return, result.optimal_return):
        assert found == pytest.approx(RETURNS[rules]["optimal"], abs=1e-6)
    for (hand, showing), number in STATE_NUMBERS.items():
        sticks = hand.total >= (SOFT_STICK if hand.soft else HARD_STICK)[showing - 1]
        assert result.policy[number] == (0 if sticks else 1), (hand, showing)


@pytest.mark.parametrize(
    ("name", "stick", "hit"),
    [
        ("hard 16 v 10", -0.575782, -0.569307),
        ("hard 12 v 4", -0.211063, -0.213537),
        ("soft 18 v A", -0.377061, -0.337748),
    ],
)
def test_close_decisions_have_their_known_values(name, stick, hit):
    assert engine.solve("blackjack").q[state(name)] == pytest.approx([stick, hit], abs=1e-6)


@pytest.mark.parametrize("policy", RETURNS["plain"])
@pytest.mark.parametrize("rules", RETURNS)
def test_policy_evaluation_gives_the_known_return(rules, policy):
    result = engine.solve(engine.load("blackjack", rules=rules), "policy-evaluation", policy=policy)
    assert result.converged
    assert result.start_value == pytest.approx(RETURNS[rules][policy], abs=1e-6)


def test_soft_13_against_a_2_has_sutton_and_bartos_value():
    result = engine.solve("blackjack", "policy-evaluation", policy="stick-on-20")
    assert result.values[state("soft 13 v 2")] == pytest.approx(-0.277204, abs=1e-6)


@pytest.mark.parametrize(("policy", "value"), [("stick-on-20", -0.277204), ("random", -0.252830)])
@pytest.mark.parametrize("start", ["soft-13-v-2", "Soft 13 v 2"])
def test_every_hand_can_start_in_one_state(start, policy, value):
    result = engine.solve(engine.load("blackjack", start=start), "policy-evaluation", policy=policy)
    assert result.start_value == pytest.approx(value, abs=1e-6)


def test_a_start_that_is_no_state_is_refused():
    with pytest.raises(InputError, match=r"start cannot be 'soft-3-v-2'.*such as soft-13-v-2"):
        engine.load("blackjack", start="soft-3-v-2")


@pytest.mark.parametrize(
    ("rules", "expected"), [("plain", -0.08324), ("sab", -0.07997), ("natural", -0.06345)]
)
def test_exploring_one_move_in_ten_has_its_known_cost(rules, expected):
    result = engine.solve(engine.load("blackjack", rules=rules))
    exploring = result.run.evaluator.return_stats(0.9 * result.probs + 0.05)
    assert exploring.expected_return == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("algo", ["mc-evaluation", "td-evaluation"])
@pytest.mark.parametrize("rules", RETURNS)
def test_sampling_agrees_with_the_known_return_of_sticking_on_20(rules, algo):
    problem, episodes = engine.load("blackjack", rules=rules), 500_000
    summary = engine.train(problem, algo, policy="stick-on-20", episodes=episodes).summary
    sampled = pytest.approx(RETURNS[rules]["stick-on-20"], abs=4 / math.sqrt(episodes))
    assert (summary["average_return"], summary["start_value"]) == (sampled, sampled)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("algo", "enough"), [("q-learning", -0.049), ("sarsa", -0.049), ("mc-control", -0.052)]
)
def test_learners_come_close_to_the_optimum_by_default(algo, enough, seed):
    assert engine.train("blackjack", algo, seed=seed).policy_return >= enough


@pytest.mark.parametrize(
    ("cards", "hand"),
    [
        ([1, 1], Hand(12, soft=True)),
        ([1, 1, 1, 8], Hand(21, soft=True)),
        ([1, 1, 10], Hand(12)),
        ([10, 1], Hand(21, soft=True, natural=True)),
        ([10, 10, 1], Hand(21)),
    ],
)
def test_at_most_one_ace_counts_as_eleven(cards, hand):
    assert hand_of(cards) == hand
    assert hand in HANDS


@pytest.mark.parametrize(
    ("rules", "options"),
    [("plain", {"sab": False}), ("sab", {}), ("natural", {"sab": False, "natural": True})],
)
def test_gymnasium_deals_and_pays_as_the_model_says(rules, options):
    """Each move's surprise, r + V(s′) − Q(s, a), averages 0 if the two agree."""
    result = engine.solve(engine.load("blackjack", rules=rules))
    model, env = result.problem.model, gymnasium.make("Blackjack-v1", **options).unwrapped
    rng, surprises, dealt = np.random.default_rng(0), [], []

    def seen():
        return STATE_NUMBERS[hand_of(env.player), env.dealer[0]]

    env.reset(seed=0)
    for _ in range(8000):
        env.reset()
        dealt.append(result.values[here := seen()])
        while here is not None:
            action = int(rng.integers(2) if rng.random() < 0.2 else result.policy[here])
            _, reward, over, _, _ = env.step(action)
            there = None if over else seen()
            assert (there, reward) in [
                (None if model.terminated[o] else model.next_state[o], model.reward[o])
                for o in model.outcomes_of(2 * here + action)
            ]
            later = 0 if over else result.values[there]
            surprises.append(reward + later - result.q[here, action])
            here = there
    for sample, mean in ((surprises, 0), (dealt, result.start_value)):
        assert abs(np.mean(sample) - mean) < 3 * np.std(sample) / math.sqrt(len(sample))
